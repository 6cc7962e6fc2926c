import { setTimeout as sleep } from 'node:timers/promises';
import { TickGenerator } from '@ticksieve/generator';
import { openLog } from '@ticksieve/kafka';
import type { Child } from '../measure/child';
import { Histogram } from '../measure/histogram';
import { cpuSeconds } from '../measure/usage';
import type { Session } from '../suite';
import { workload } from '../workload';
import { DEFAULT_LAUNCH, type Contender } from './contender';
import { progressOf } from './drain';
import { Feed } from './feed';
import { openLab, type App } from './lab';
import { watchFeatures } from './watch-features';

export interface SteadyLoad {
  readonly ticksPerSecond: number;
  readonly commitEveryMs: number;
  /** A backlog that compiles the contender's code before the steady load starts. */
  readonly backlogTicks: number;
  readonly warmUpSeconds: number;
  readonly timedSeconds: number;
}

export interface SteadyResult {
  /** From each tick's intended send time to its features record reaching a reader of each isolation level. */
  readonly committed: Histogram;
  readonly uncommitted: Histogram;
  /** Cores in use while timed. The broker's include serving the feed and both readers. */
  readonly appCores: number;
  readonly brokerCores: number;
}

/** When each distinct tick was due to be sent. The generator gives each a time of its own, in even steps. */
class Schedule {
  /** Timed ticks whose features have not been read yet. */
  awaited = 0;
  readonly latencies = new Histogram();
  /** 0 until sent, and NaN when not timed or already read. */
  readonly #dueMs: Float64Array;
  readonly #startUs: number;
  readonly #ticksPerUs: number;

  constructor({ options }: TickGenerator, backlogTicks: number) {
    this.#dueMs = new Float64Array(options.ticks).fill(NaN, 0, backlogTicks);
    this.#startUs = options.startUs;
    this.#ticksPerUs = options.ticksPerSecond / 1e6;
  }

  sent(timeUs: number, dueMs: number): void {
    const place = this.#placeOf(timeUs);
    if (this.#dueMs[place] !== 0) return;
    this.#dueMs[place] = dueMs;
    if (dueMs > 0) this.awaited++;
  }

  read(timeUs: number, nowMs: number): void {
    const place = this.#placeOf(timeUs);
    if (!(this.#dueMs[place] > 0)) return;
    this.latencies.add(nowMs - this.#dueMs[place]);
    this.#dueMs[place] = NaN;
    this.awaited--;
  }

  #placeOf(timeUs: number): number {
    return Math.round((timeUs - this.#startUs) * this.#ticksPerUs);
  }
}

async function coresOf(pid: number, { warmUpSeconds, timedSeconds }: SteadyLoad): Promise<number> {
  await sleep(1000 * warmUpSeconds);
  const before = cpuSeconds(pid);
  await sleep(1000 * timedSeconds);
  return (cpuSeconds(pid) - before) / timedSeconds;
}

async function time(
  session: Session,
  app: App,
  child: Child,
  feed: Feed,
  load: SteadyLoad,
): Promise<SteadyResult> {
  const lab = await session.shared(openLab);
  const steadyTicks = load.ticksPerSecond * (load.warmUpSeconds + load.timedSeconds);
  const generator = new TickGenerator(workload('random', load.backlogTicks + steadyTicks));
  await feed.load(generator, load.backlogTicks);
  const progress = progressOf(lab, app);
  await child.until('catching up', async () => (await progress()) >= load.backlogTicks, 100);

  const logs = [lab.log, await openLog({ brokers: lab.brokers, readUncommitted: true })];
  const schedules = logs.map(() => new Schedule(generator, generator.counts.accepted));
  const stops = await Promise.all(
    logs.map((log, index) =>
      watchFeatures({ log }, app, (timeUs, _, nowMs) => schedules[index].read(timeUs, nowMs)),
    ),
  );
  const stopWatching = (): Promise<unknown> => Promise.all(stops.map((stop) => stop()));
  // On an interrupt, a reader whose log had closed under it would spin.
  session.defer(stopWatching);
  try {
    const timedFromMs = performance.now() + 1000 * load.warmUpSeconds;
    const [appCores, brokerCores] = await Promise.all([
      coresOf(child.pid, load),
      coresOf(lab.brokerPid, load),
      feed.pace(generator, load.ticksPerSecond, (timeUs, dueMs) => {
        for (const schedule of schedules) schedule.sent(timeUs, dueMs >= timedFromMs ? dueMs : NaN);
      }),
    ]);
    const allRead = (): boolean => schedules.every(({ awaited }) => awaited === 0);
    await child.until('writing the features of every tick', allRead, 20, 60_000);
    return { committed: schedules[0].latencies, uncommitted: schedules[1].latencies, appCores, brokerCores };
  } finally {
    await stopWatching();
    await logs[1].close();
  }
}

export async function timeSteadyLoad(
  session: Session,
  contender: Contender,
  load: SteadyLoad,
): Promise<SteadyResult> {
  const lab = await session.shared(openLab);
  const feed = await Feed.open(session);
  const app = await lab.newApp(feed.topic);
  const child = await contender.start(app, { ...DEFAULT_LAUNCH, commitEveryMs: load.commitEveryMs });
  try {
    return await time(session, app, child, feed, load);
  } finally {
    await child.stop('SIGKILL');
    await lab.remove(app);
  }
}
