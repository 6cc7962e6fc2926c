import { readdir, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { bundle } from './bundle.js';
import { writeDeclarations } from './declarations.js';

// Another directory must lie inside the checkout, so that the bundle finds node_modules.
const outdir = process.env.TICKSIEVE_DIST ?? 'dist';

const entryPoints = {
  ticksieve: 'apps/cli/src/main.ts',
  worker: 'apps/cli/src/run/thread-main.ts',
  index: 'apps/cli/src/library/index.ts',
};

// Each command is a chunk of its own, so a process loads only the libraries that it uses.
const options = { splitting: true, chunkNames: 'chunks/[name]-[hash]', metafile: true };
const { metafile } = await bundle(entryPoints, outdir, options);

// Only now, so that a build that fails leaves the last one working.
const written = new Set(Object.keys(metafile.outputs).map((path) => basename(path)));
for (const name of await readdir(join(outdir, 'chunks'))) {
  if (!written.has(name)) await rm(join(outdir, 'chunks', name), { force: true });
}
await writeDeclarations(join(outdir, 'types/index.d.ts'));
