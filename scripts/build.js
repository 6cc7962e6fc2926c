import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { bundle } from './bundle.js';
import { writeDeclarations } from './declarations.js';

// Another directory must lie inside the checkout, so that the bundle finds node_modules.
const outdir = process.env.TICKSIEVE_DIST ?? 'dist';

const entryPoints = {
  ticksieve: 'apps/cli/src/main.ts',
  index: 'apps/cli/src/library/index.ts',
};

// Each command is a chunk of its own, so a process loads only the libraries that it uses.
await rm(join(outdir, 'chunks'), { recursive: true, force: true });
await bundle(entryPoints, outdir, { splitting: true, chunkNames: 'chunks/[name]-[hash]' });
await writeDeclarations(join(outdir, 'types/index.d.ts'));
