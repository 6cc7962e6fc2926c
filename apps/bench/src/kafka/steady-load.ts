import { TickGenerator } from '@ticksieve/generator';
import type { Child } from '../measure/child';
import { Histogram } from '../measure/histogram';
import type { Session } from '../suite';
import { workload } from '../workload';
import { DEFAULT_LAUNCH, type Contender } from './contender';
import { progressOf } from './drain';
import { Feed } from './feed';
import { openLab, type App, type Lab } from './lab';
import { watchFeatures } from './watch-features';

export interface SteadyLoad {
  readonly ticksPerSecond: number;
  readonly commitEveryMs: number;
  /** A backlog that compiles the contender's code before the steady load starts. */
  readonly backlogTicks: number;
  readonly warmUpSeconds: number;
  readonly timedSeconds: number;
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

async function time(lab: Lab, app: App, child: Child, feed: Feed, load: SteadyLoad): Promise<Histogram> {
  const steadyTicks = load.ticksPerSecond * (load.warmUpSeconds + load.timedSeconds);
  const generator = new TickGenerator(workload('random', load.backlogTicks + steadyTicks));
  await feed.load(generator, load.backlogTicks);
  const progress = progressOf(lab, app);
  await child.until('catching up', async () => (await progress()) >= load.backlogTicks, 100);

  const schedule = new Schedule(generator, generator.counts.accepted);
  const stopWatching = await watchFeatures(lab, app, (timeUs, _, nowMs) => schedule.read(timeUs, nowMs));
  try {
    const timedFromMs = performance.now() + 1000 * load.warmUpSeconds;
    await feed.pace(generator, load.ticksPerSecond, (timeUs, dueMs) =>
      schedule.sent(timeUs, dueMs >= timedFromMs ? dueMs : NaN),
    );
    await child.until('writing the features of every tick', () => schedule.awaited === 0, 20, 60_000);
  } finally {
    await stopWatching();
  }
  return schedule.latencies;
}

/** Latencies from each tick's intended send time to its features record reaching a read_committed reader. */
export async function timeSteadyLoad(
  session: Session,
  contender: Contender,
  load: SteadyLoad,
): Promise<Histogram> {
  const lab = await session.shared(openLab);
  const feed = await Feed.open(session);
  const app = await lab.newApp(feed.topic);
  const child = await contender.start(app, { ...DEFAULT_LAUNCH, commitEveryMs: load.commitEveryMs });
  try {
    return await time(lab, app, child, feed, load);
  } finally {
    await child.stop('SIGKILL');
    await lab.remove(app);
  }
}
