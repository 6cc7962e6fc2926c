import { Child } from './child';

const bundles = new Map<string, Promise<string>>();

/** For profiling a measured process, such as `--cpu-prof`. */
export function nodeFlags(): string[] {
  return process.env.BENCH_NODE_FLAGS?.match(/\S+/g) ?? [];
}

async function bundle(name: string): Promise<string> {
  const script = `import { bundle } from './scripts/bundle.js';
    await bundle({ '${name}': 'apps/bench/src/probes/${name}.ts' }, '.tools/probes');`;
  await new Child(process.execPath, ['--input-type=module', '--eval', script]).finished();
  return `.tools/probes/${name}.js`;
}

/** Starts a file of probes/ as a process of its own, so that its memory and compiled code are its own. */
export async function startProbe(name: string, job: object): Promise<Child> {
  const bundled = bundles.get(name) ?? bundle(name);
  bundles.set(name, bundled);
  return new Child(process.execPath, [...nodeFlags(), await bundled, JSON.stringify(job)]);
}

/** A probe takes its job as JSON in its one argument, and prints its figures as JSON on its last line. */
export async function runProbe<Figures>(name: string, job: object): Promise<Figures> {
  const lines = (await (await startProbe(name, job)).finished()).output.trimEnd().split('\n');
  const figures = JSON.parse(lines.pop() ?? '') as Figures;
  for (const line of lines) console.error(line);
  return figures;
}
