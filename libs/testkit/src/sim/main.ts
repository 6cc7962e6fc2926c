import { Command, InvalidArgumentError, Option } from 'commander';
import { BUGS } from './bugs';
import { PLOT_NAMES, type PlotName } from './plot';
import { simulate } from './simulate';

const MAX_FINDINGS = 10;

function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

const options = new Command('npm run sim --')
  .description('Runs the runtime against a simulated cluster with faults, and audits what it commits.')
  .option('--seed <n>', 'replay this seed and print its story, or with --seeds, start from it', wholeNumber)
  .option('--seeds <count>', 'run this many seeds (default: 100)', wholeNumber)
  .addOption(new Option('--bug <name>', 'plant a protocol bug').choices(Object.keys(BUGS)))
  .addOption(new Option('--plot <name>', 'give every seed this plot').choices(PLOT_NAMES))
  .parse()
  .opts<{ seed?: number; seeds?: number; bug?: keyof typeof BUGS; plot?: PlotName }>();

const replaying = options.seed !== undefined && options.seeds === undefined;
const first = options.seed ?? 1;
const last = first + (replaying ? 1 : (options.seeds ?? 100)) - 1;
const bug = options.bug && BUGS[options.bug];
const totals = { seeds: 0, failed: 0, faults: 0, records: 0, commits: 0, steps: 0 };
const startedMs = performance.now();

for (let seed = first; seed <= last && totals.failed < MAX_FINDINGS; seed++) {
  const report = await simulate(seed, {
    bug,
    plot: options.plot,
    trace: replaying ? console.log : undefined,
  });
  totals.seeds++;
  for (const key of ['faults', 'records', 'commits', 'steps'] as const) totals[key] += report[key];
  if (report.finding === undefined) continue;
  totals.failed++;
  console.log(`seed ${seed}: ${report.finding}`);
}

const { user, system } = process.cpuUsage();
console.log(
  `${totals.seeds} seeds, ${totals.failed} failed: ${totals.faults} faults, ${totals.records} input records, ` +
    `${totals.commits} committed offsets, ${totals.steps} steps, in ${((performance.now() - startedMs) / 1000).toFixed(1)} s ` +
    `(${((user + system) / 1000 / totals.seeds).toFixed(0)} ms of CPU a seed)`,
);
process.exitCode = totals.failed > 0 ? 1 : 0;
