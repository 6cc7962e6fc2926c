import { chmod, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { bundle } from './bundle.js';
import { writeDeclarations } from './declarations.js';

// Another directory must lie inside the checkout, so that the bundle finds node_modules.
const outdir = process.env.TICKSIEVE_DIST ?? 'dist';

const entryPoints = {
  ticksieve: 'apps/cli/src/main.ts',
  worker: 'apps/cli/src/run/thread-main.ts',
  writer: 'apps/cli/src/replay/writer-main.ts',
  index: 'apps/cli/src/library/index.ts',
};

// Each command is a chunk of its own, so a process loads only the libraries that it uses.
const written = await bundle(entryPoints, outdir);

// Only now, so that a build that fails leaves the last one working.
for (const name of await readdir(join(outdir, 'chunks'))) {
  if (!written.includes(name)) await rm(join(outdir, 'chunks', name), { force: true });
}
await chmod(join(outdir, 'ticksieve.js'), 0o755);
await writeDeclarations(join(outdir, 'types/index.d.ts'));
