import { SieveError } from '@ticksieve/engine';
import { Logger } from '@ticksieve/telemetry';
import { parseConfig, readConfigText, type Config } from '../config';
import { startHttp } from '../http/server';
import { registryOf } from '../topics/connect';
import { needsRegistry } from '../topics/formats';
import { writeOutput } from '../topics/standard-output';
import { describeCounts } from './counts-text';
import { Crew } from './crew';
import { onStopSignal } from './stop-signals';
import type { ConfigSource } from './thread-link';
import { startWorker, type Worker, type WorkerPlan } from './worker';

export interface RunOptions {
  readonly config?: string;
  readonly untilCaughtUp?: boolean;
}

export async function run({ config: path, untilCaughtUp }: RunOptions): Promise<void> {
  const source = { text: await readConfigText(path), path };
  const config = await parseConfig(source.text, path);
  const logger = new Logger(config.log.level);
  const crew = new Crew();
  let stoppedBy: string | undefined;
  onStopSignal((signal) => {
    stoppedBy = signal;
    logger.log('info', 'stopping', { signal });
    crew.stop();
  });

  const starters = await prepareWorkers(config, source);
  await requireRegistry(config);
  const http = await startHttp({ config, members: () => crew.members, log: logger.log });
  try {
    const plan = { httpAddress: http.address, untilCaughtUp };
    const counts = await crew.run(
      starters.map(
        (start, index) => (first?: Worker) => start({ ...plan, index, siblingOf: first?.instanceId }),
      ),
    );
    await writeOutput(describeCounts(counts));
  } finally {
    await http.close();
    logger.close();
  }
  if (untilCaughtUp && stoppedBy) {
    throw new SieveError(
      'fatal',
      'interrupted',
      `stopped by ${stoppedBy} before it had caught up. Run it again to go on.`,
    );
  }
}

/** The first worker has the main thread, so that a single one costs no second heap. */
async function prepareWorkers(
  config: Config,
  source: ConfigSource,
): Promise<((plan: WorkerPlan) => Promise<Worker>)[]> {
  const first = (plan: WorkerPlan): Promise<Worker> => startWorker(config, plan);
  if (config.workers === 1) return [first];
  const { prepareThread } = await import('./worker-thread');
  return [first, ...Array.from({ length: config.workers - 1 }, () => prepareThread(source))];
}

/** A running instance waits out an outage. At the start a wrong address is likelier, so that fails at once. */
async function requireRegistry(config: Config): Promise<void> {
  if (!needsRegistry(config)) return;
  await registryOf(config).latest(`${config.topics.input}-value`);
}
