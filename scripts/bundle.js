import { build } from 'esbuild';

/** Bundles the workspace's own code. Third-party packages stay external, so their binaries load. */
export function bundle(entryPoints, outdir, options = {}) {
  return build({
    entryPoints,
    outdir,
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    target: 'node20',
    tsconfig: 'tsconfig.base.json',
    loader: { '.avsc': 'json' },
    logLevel: 'warning',
    ...options,
  });
}
