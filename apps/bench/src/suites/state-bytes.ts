import { setTimeout as sleep } from 'node:timers/promises';
import { TickGenerator } from '@ticksieve/generator';
import { stateTopicName } from '@ticksieve/runtime';
import { DEFAULT_LAUNCH } from '../kafka/contender';
import { progressOf } from '../kafka/drain';
import { Feed } from '../kafka/feed';
import { openLab } from '../kafka/lab';
import { BOTH_CORES, ticksieve } from '../kafka/ticksieve';
import { watchTopicSize } from '../kafka/topic-size';
import type { Session, Tables } from '../suite';
import { DUPLICATE_SHARE, HORIZON_US, SECOND_US, workload } from '../workload';

const SYMBOLS = 10_000;
const TICKS_PER_SECOND = 2000;

interface Reading {
  readonly ticks: number;
  readonly bytes: number;
}

interface Running {
  read(): Promise<Reading>;
  untilCommitted(ticks: number): Promise<void>;
}

async function start(
  session: Session,
  feed: Feed,
  cli: string | undefined,
  cleanUps: (() => Promise<void>)[],
): Promise<Running> {
  const lab = await session.shared(openLab);
  const app = await lab.newApp(feed.topic);
  const child = await ticksieve(session, { ...BOTH_CORES, cli }).start(app, DEFAULT_LAUNCH);
  cleanUps.push(() => child.stop('SIGKILL').then(() => lab.remove(app)));
  const progress = progressOf(lab, app);
  const untilCommitted = (ticks: number): Promise<void> =>
    child.until(`committing ${ticks} ticks`, async () => (await progress()) >= ticks, 100);
  await untilCommitted(1);
  const size = await watchTopicSize(lab, stateTopicName(app.name));
  return { untilCommitted, read: async () => ({ ticks: await progress(), bytes: await size() }) };
}

/** A backlog as long as the horizon comes first, so that windows are full and ids expire in the timed stretch. */
export async function stateBytesSuite(session: Session): Promise<Tables> {
  const backlogSeconds = session.sized(HORIZON_US / SECOND_US, 1);
  const warmUpSeconds = session.sized(10, 0);
  const timedSeconds = session.sized(30, 4);
  const backlogTicks = TICKS_PER_SECOND * backlogSeconds;
  const ticks = backlogTicks + TICKS_PER_SECOND * (warmUpSeconds + timedSeconds);
  const generator = new TickGenerator({
    ...workload('random', ticks),
    symbols: SYMBOLS,
    ticksPerSecond: TICKS_PER_SECOND * (1 - DUPLICATE_SHARE),
    startUs: Date.now() * 1000 - backlogSeconds * SECOND_US,
  });
  const feed = await Feed.open(session);
  await feed.load(generator, backlogTicks);

  // The load is light and bytes are counted, not time, so both builds read the one feed side by side.
  const builds = session.against === undefined ? [undefined] : [undefined, session.against];
  const cleanUps: (() => Promise<void>)[] = [];
  try {
    const apps: Running[] = [];
    for (const cli of builds) apps.push(await start(session, feed, cli, cleanUps));
    for (const app of apps) await app.untilCommitted(backlogTicks);
    const readAll = (): Promise<Reading[]> => Promise.all(apps.map((app) => app.read()));
    const [before] = await Promise.all([
      sleep(1000 * warmUpSeconds).then(readAll),
      feed.pace(generator, TICKS_PER_SECOND),
    ]);
    for (const app of apps) await app.untilCommitted(ticks);
    const stateBytes = (await readAll()).map((after, index) => {
      const timedTicks = after.ticks - before[index].ticks;
      return session.note({
        case: builds[index] === undefined ? 'this build' : 'the other build',
        ticks: timedTicks,
        bytesPerTick: (after.bytes - before[index].bytes) / timedTicks,
      });
    });
    return { stateBytes };
  } finally {
    for (const cleanUp of cleanUps) await cleanUp();
  }
}
