import { brokerUnavailable, KAFKA_VERSION, startServices } from '@ticksieve/testkit';
import { Command, InvalidArgumentError } from 'commander';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { App } from '../harness/app';
import { CommandFailure } from '../harness/cli-process';
import { exitOnInterrupt } from '../harness/interrupt';
import { startProcessor, streamFiles, streamGenerated } from './on-broker';
import { heading } from './screen';
import { processingSettings, replayFiles, type Replayed } from './user-file';
import { replayGenerated, replayUserFiles } from './without-broker';

const LONGEST_SECONDS = 3600;

interface Options {
  readonly config?: string;
  readonly seconds: number;
  readonly keep?: boolean;
}

/** npm runs a script in the package's directory, and remembers the user's. */
function typedPath(path: string): string {
  return resolve(process.env.INIT_CWD ?? '.', path);
}

function parseSeconds(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= LONGEST_SECONDS) return Number(text);
  throw new InvalidArgumentError(`It must be a whole number from 1 to ${LONGEST_SECONDS}.`);
}

async function onBroker(
  replayed: Replayed | undefined,
  { config, seconds, keep = false }: Options,
): Promise<boolean> {
  const settings = await processingSettings(replayed?.config ?? config);
  const services = await startServices();
  const { brokers } = services.cluster;
  const app = new App(
    { brokers, registryUrl: services.registry.url },
    { ...settings, ...(replayed && { idle: { every: 'off' } }), app: 'demo' },
  );
  try {
    console.log(
      `  Kafka ${KAFKA_VERSION}       ${brokers.join()}\n  schema registry   ${services.registry.url}`,
    );
    const processor = await startProcessor(app);
    return await (replayed
      ? streamFiles(app, processor, replayed, keep)
      : streamGenerated(app, processor, seconds, keep));
  } finally {
    await app.dispose();
    await services.stop();
    console.log('Kafka is stopped, and its data is deleted.');
  }
}

async function demo(files: string[], options: Options, dir: string): Promise<boolean> {
  // The files go first, so that a wrong mapping is reported before any download.
  const replayed = files.length > 0 ? await replayFiles(files, options.config, dir) : undefined;
  heading('Starting Apache Kafka and a schema registry on this machine');
  const problem = await brokerUnavailable();
  if (!problem) return onBroker(replayed, options);
  console.log(`  ${problem}.\n  So the same engine runs on a file, with no broker: "ticksieve replay".`);
  return replayed ? replayUserFiles(replayed) : replayGenerated(options.seconds, options.config, dir);
}

const command = new Command('npm run demo --')
  .description(
    'Starts a real Kafka broker, streams ticks through ticksieve, shows the results and cleans up.',
  )
  .argument('[file...]', 'your own CSV or JSON Lines, in place of a generated stream')
  .option(
    '-c, --config <file>',
    'your mapping and features; its brokers, topics and state are not used',
    typedPath,
  )
  .option('--seconds <count>', 'how long the generated stream lasts', parseSeconds, 15)
  .option('--keep', 'leave the status page up at the end, until Enter')
  .parse();

const dir = mkdtempSync(join(tmpdir(), 'ticksieve-demo-'));
process.on('exit', () => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
exitOnInterrupt();
try {
  process.exit((await demo(command.args.map(typedPath), command.opts<Options>(), dir)) ? 0 : 1);
} catch (error) {
  if (!(error instanceof CommandFailure)) throw error;
  process.stderr.write(error.ending.stderr);
  process.exit(error.ending.status ?? 1);
}
