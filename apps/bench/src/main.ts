import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { Argument, Command, InvalidArgumentError, Option } from 'commander';
import { markdownTable } from './report/markdown';
import { describeMachine, mergeResult } from './report/results-file';
import { openSession } from './session';
import type { Choices, Session } from './suite';
import { DEFAULT_SUITES, SUITES } from './suites';

interface Options extends Choices {
  readonly json?: string;
}

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}

function builtCli(dir: string): string {
  const path = resolve(dir, 'dist/ticksieve.js');
  if (!existsSync(path)) throw new InvalidArgumentError(`${path} is missing. Run npm ci in that checkout.`);
  return path;
}

/** The choices that change a suite's method, which its stored figures must show. */
function describeChoices({ only, runs, ticks, minutes }: Choices): string {
  return Object.entries({ only: only?.source, runs, ticks, minutes })
    .flatMap(([name, value]) => (value === undefined ? [] : `--${name} ${value}`))
    .join(' ');
}

async function runSuite(session: Session, name: string, jsonPath: string | undefined): Promise<void> {
  console.error(`${name}: ${SUITES[name].about}`);
  const startMs = performance.now();
  const tables = await SUITES[name].run(session);
  const seconds = Math.round((performance.now() - startMs) / 1000);
  console.log(`\n## ${name} (${seconds} s${session.toy ? ', toy size' : ''})\n`);
  for (const rows of Object.values(tables)) if (rows.length > 0) console.log(`${markdownTable(rows)}\n`);
  if (jsonPath === undefined) return;
  const date = new Date().toISOString().slice(0, 10);
  const machine = describeMachine();
  const { toy } = session;
  const options = describeChoices(session);
  mergeResult(jsonPath, name, { toy, date, seconds, machine, node: process.version, options, tables });
}

async function bench(named: readonly string[], options: Options): Promise<void> {
  const everything = named.includes('all') || (named.length === 0 && options.toy);
  const wanted = named.length > 0 ? named : DEFAULT_SUITES;
  const names = Object.keys(SUITES).filter((name) => everything || wanted.includes(name));
  const session = await openSession(options);
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.once(signal, () => void session.close().then(() => process.exit(1)));
  }
  for (const name of names) {
    await runSuite(session, name, options.json).catch((error: unknown) => {
      console.error(`${name} failed:`, error);
      process.exitCode = 1;
    });
  }
  await session.close();
  process.exit();
}

const suiteList = Object.entries(SUITES).map(([name, { about }]) => `  ${name.padEnd(12)}${about}`);

await new Command('npm run bench --')
  .description('Measures ticksieve. Needs Linux, and a machine with nothing else to do.')
  .addArgument(
    new Argument('[suites...]', `by default ${DEFAULT_SUITES.join(', ')}`).choices([
      ...Object.keys(SUITES),
      'all',
    ]),
  )
  .option('--json <file>', 'merge each suite into this file as soon as it ends')
  .option('--toy', 'tiny inputs, to check that the suites work; by default all of them', false)
  .option('--only <pattern>', 'only the cases whose names match', (pattern) => new RegExp(pattern))
  .option(
    '--runs <count>',
    'take medians of this many runs in drain, baseline, repartition, variants, engine and scaling',
    count,
  )
  .option(
    '--ticks <count>',
    'the number of ticks in drain, baseline, repartition, recovery, heap, memory, soak and variants',
    count,
  )
  .option('--minutes <count>', 'the length of soak', count)
  .option(
    '--against <dir>',
    'a built checkout for library, variants and state-bytes to compare with',
    builtCli,
  )
  .addOption(new Option('--no-audit', 'do not check the output of drain').conflicts('json'))
  .addOption(
    new Option('--profile <dir>', 'write a V8 CPU profile of each thread of `ticksieve run`').conflicts(
      'json',
    ),
  )
  .addHelpText(
    'after',
    `\nSuites:\n${suiteList.join('\n')}\n\nExample:\n  npm run bench -- engine scaling --json results.json`,
  )
  .action(bench)
  .parseAsync();
