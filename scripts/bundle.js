import { readFile } from 'node:fs/promises';
import { basename, isAbsolute, resolve } from 'node:path';
import { build } from 'rolldown';
import { browserScript } from './browser-script.js';
import { chunkScope } from './chunk-scope.js';

const isPackage = (id) => !id.startsWith('.') && !isAbsolute(id) && !id.startsWith('@ticksieve/');

/** `import text from './file?raw'`, as under Vitest. */
const rawText = {
  name: 'raw-text',
  load: {
    filter: { id: /\?raw$/ },
    handler: async (id) => ({ code: await readFile(id.replace('?raw', ''), 'utf8'), moduleType: 'text' }),
  },
};

/**
 * Bundles the workspace's own code, and returns the files written. `entries` maps output names to source paths.
 * Third-party packages stay external, so their binaries load. Whatever is imported lazily becomes a chunk of its own.
 *
 * Rolldown keeps top-level constants constant. A bundler that turns them into `var`, as esbuild does, stops V8 from
 * folding them, and the hot loops take a third longer.
 */
export async function bundle(entries, outdir) {
  const { output } = await build({
    input: Object.fromEntries(Object.entries(entries).map(([name, path]) => [name, resolve(path)])),
    external: (id) => isPackage(id) && !id.endsWith('?raw'),
    plugins: [rawText, browserScript, chunkScope],
    platform: 'node',
    tsconfig: 'tsconfig.base.json',
    moduleTypes: { '.avsc': 'json' },
    optimization: { inlineConst: { mode: 'all', pass: 3 } },
    output: { dir: outdir, format: 'esm', chunkFileNames: 'chunks/[name]-[hash].js' },
  });
  return output.map(({ fileName }) => basename(fileName));
}
