import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { addTick } from '@ticksieve/engine';
import { TickGenerator } from '@ticksieve/generator';
import type { Child } from '../measure/child';
import { sum } from '../measure/statistics';
import { cpuSeconds } from '../measure/usage';
import type { Row, Session } from '../suite';
import { PARTITIONS } from '../workload';
import { DEFAULT_LAUNCH, type Contender } from './contender';
import type { Backlog } from './feed';
import type { App, Lab } from './lab';
import { watchFeatures } from './watch-features';

const FRESH_TICKS = 1000;
/** Instances that together use less than this much of a core have nothing left to restore. */
const RESTING_CORES = 0.25;

/** Stops and starts one contender over the state that its drain left. */
export class Restarts {
  readonly #children: Child[] = [];

  constructor(
    readonly session: Session,
    readonly lab: Lab,
    readonly contender: Contender,
    readonly app: App,
    readonly backlog: Backlog,
  ) {}

  async measure(): Promise<Row[]> {
    try {
      const [killed, first] = await this.#timeStart('after SIGKILL, same disk', 'first');
      const second = await this.#start('second');
      await this.#untilResting([first, second]);
      const handedOver = await this.#timeHandOver(first, second);
      await second.stop('SIGTERM');
      await rm(join(this.app.dir, 'second'), { recursive: true });
      const [emptied] = await this.#timeStart('empty disk', 'second');
      return [killed, handedOver, emptied];
    } finally {
      await Promise.all(this.#children.map((child) => child.stop('SIGKILL')));
    }
  }

  async #start(instance: string): Promise<Child> {
    const child = await this.contender.start(this.app, { ...DEFAULT_LAUNCH, instance, standbys: 1 });
    this.#children.push(child);
    return child;
  }

  async #timeStart(name: string, instance: string): Promise<[Row, Child]> {
    const output = await this.#publish();
    const child = await this.#start(instance);
    return [await output(name, child, child.startedMs), child];
  }

  async #timeHandOver(leaving: Child, staying: Child): Promise<Row> {
    const signalledMs = performance.now();
    await leaving.stop('SIGTERM');
    return (await this.#publish())('hand-over to a standby', staying, signalledMs);
  }

  async #untilResting(children: readonly Child[]): Promise<void> {
    const stepSeconds = this.session.sized(2, 0.5);
    const used = (): number => sum(children.map(({ pid }) => cpuSeconds(pid)));
    let restingSteps = 0;
    const rested = async (): Promise<boolean> => {
      const before = used();
      await sleep(1000 * stepSeconds);
      restingSteps = used() - before < RESTING_CORES * stepSeconds ? restingSteps + 1 : 0;
      return restingSteps >= this.session.sized(2, 1);
    };
    await children[1].until('coming to rest', rested, 0);
  }

  /** Sends copies of the last ticks, which only restored state can recognise, and then new ones. Returns the wait for their output. */
  async #publish(): Promise<(name: string, child: Child, sinceMs: number) => Promise<Row>> {
    const { feed, lastTicks } = this.backlog;
    const startUs = Math.max(...feed.batch.timeUs.subarray(0, feed.batch.count)) + 1_000_000;
    const firstSeenMs = new Map<number, number>();
    const seenUs = new Set<number>();
    const stopWatching = await watchFeatures(this.lab, this.app, (timeUs, partition, nowMs) => {
      seenUs.add(timeUs);
      if (timeUs >= startUs && !firstSeenMs.has(partition)) firstSeenMs.set(partition, nowMs);
    });
    feed.batch.clear();
    for (const tick of lastTicks) addTick(feed.batch, tick);
    feed.write();
    const seed = Math.floor(startUs / 1e6);
    const fresh = new TickGenerator({ ...this.backlog.stream, seed, startUs, ticks: FRESH_TICKS });
    await feed.load(fresh);
    const freshUs = [...feed.batch.timeUs.subarray(0, feed.batch.count)];

    return async (name, child, sinceMs) => {
      const complete = (): boolean =>
        firstSeenMs.size === PARTITIONS && freshUs.every((timeUs) => seenUs.has(timeUs));
      await child.until(`output ${name}`, complete, 20).finally(stopWatching);
      if (lastTicks.some((tick) => seenUs.has(tick.event_time_us)))
        throw new Error(`a copy was accepted: ${name}`);
      return this.session.note({
        case: name,
        program: this.contender.name,
        firstOutputSeconds: (Math.min(...firstSeenMs.values()) - sinceMs) / 1000,
        everyPartitionSeconds: (Math.max(...firstSeenMs.values()) - sinceMs) / 1000,
      });
    };
  }
}
