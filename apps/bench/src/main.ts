import { Argument, Command } from 'commander';
import { markdownTable } from './report/markdown';
import { describeMachine, mergeResult } from './report/results-file';
import { openSession } from './session';
import type { Session } from './suite';
import { DEFAULT_SUITES, SUITES } from './suites';

interface Options {
  readonly json?: string;
  readonly toy?: true;
  readonly only?: RegExp;
}

async function runSuite(session: Session, name: string, jsonPath: string | undefined): Promise<void> {
  console.error(`${name}: ${SUITES[name].about}`);
  const startMs = performance.now();
  const tables = await SUITES[name].run(session);
  const seconds = Math.round((performance.now() - startMs) / 1000);
  console.log(`\n## ${name} (${seconds} s${session.toy ? ', toy size' : ''})\n`);
  for (const rows of Object.values(tables)) console.log(`${markdownTable(rows)}\n`);
  if (jsonPath === undefined) return;
  const date = new Date().toISOString().slice(0, 10);
  const machine = describeMachine();
  mergeResult(jsonPath, name, { toy: session.toy, date, seconds, machine, node: process.version, tables });
}

async function bench(named: readonly string[], options: Options): Promise<void> {
  const everything = named.includes('all') || (named.length === 0 && options.toy);
  const wanted = named.length > 0 ? named : DEFAULT_SUITES;
  const names = Object.keys(SUITES).filter((name) => everything || wanted.includes(name));
  const session = await openSession(options.toy ?? false, options.only ?? /^/);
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
  .option('--toy', 'tiny inputs, to check that the suites work; by default all of them')
  .option('--only <pattern>', 'only the cases whose names match', (pattern) => new RegExp(pattern))
  .addHelpText(
    'after',
    `\nSuites:\n${suiteList.join('\n')}\n\nExample:\n  npm run bench -- engine scaling --json results.json`,
  )
  .action(bench)
  .parseAsync();
