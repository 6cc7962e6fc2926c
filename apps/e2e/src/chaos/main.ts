import { brokerUnavailable, startServices } from '@ticksieve/testkit';
import { Command, InvalidArgumentError, Option } from 'commander';
import { randomInt } from 'node:crypto';
import { App } from '../harness/app';
import { exitOnInterrupt } from '../harness/interrupt';
import { runOnCluster } from './cluster-run';
import { FAULTS } from './faults';
import { killWhileDraining } from './killed-backlog';
import { KEYED, REPARTITIONED } from './trials';

const BACKLOG_KILLS = 5;

function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
  };
}

function report(line: string): void {
  console.log(
    `${(performance.now() / 1000).toFixed(1).padStart(6)}s  ${line.replaceAll('\n', '\n         ')}`,
  );
}

async function runOnBacklog(ticks: number, killCount: number, seed: number): Promise<boolean> {
  const services = await startServices();
  const app = new App(
    { brokers: services.cluster.brokers, registryUrl: services.registry.url },
    { bars: [{ name: 's1', every: '1s', grace: '10ms' }] },
  );
  try {
    const { findings, kills, distinct } = await killWhileDraining(app, ticks, killCount, seed);
    for (const { committed, published } of kills)
      report(`SIGKILL with ${committed} of ${published} records committed`);
    report(`The stream has ${distinct} distinct ticks.\n${findings.describe()}`);
    return findings.clean && findings.checked.get('features records against it') === distinct;
  } finally {
    await app.dispose();
    await services.stop();
  }
}

const { faults, seed, backlog, repartition } = new Command('npm run chaos --')
  .description('Runs instances on three real brokers under faults, and audits what they committed.')
  .option('--faults <count>', `by default one of each of the ${FAULTS.length} kinds`, wholeNumber(1, 1000))
  .option('--seed <number>', 'fixes the stream and the choices', wholeNumber(0, 2 ** 31), randomInt(1e6))
  .option(
    '--backlog <ticks>',
    `instead, drain this many on one broker, with SIGKILLs (by default ${BACKLOG_KILLS})`,
    wholeNumber(10_000, 3e6),
  )
  .addOption(
    new Option(
      '--repartition',
      'instead, two apps with repartitioned input in turn, each on two instances of two workers',
    ).conflicts('backlog'),
  )
  .parse()
  .opts<{ faults?: number; seed: number; backlog?: number; repartition?: true }>();

exitOnInterrupt();
const problem = await brokerUnavailable();
if (problem) {
  console.error(`No broker can start here: ${problem}`);
  process.exit(1);
}
report(`Seed ${seed}`);
const passed = await (backlog
  ? runOnBacklog(backlog, faults ?? BACKLOG_KILLS, seed)
  : runOnCluster(repartition ? REPARTITIONED : [KEYED], faults ?? FAULTS.length, seed, report));
// The feed's client may still be retrying brokers that are gone.
process.exit(passed ? 0 : 1);
