import { assert, SieveError } from '@ticksieve/engine';
import { SHARED_LANE } from '../commit/lanes';
import { sumOf, type Position } from '../commit/position';
import { Seat } from '../commit/seat';
import type { Context } from '../context';
import { errorFields, hasCode, hasRemedy, type Scope } from '../flow/scope';
import { ignore } from '../flow/signal';
import type { PartitionStatus } from '../inspection';
import type { Place } from '../ports/probe';
import { stateLost } from '../refusals';
import { rulesOf } from '../state/rules';
import { recheckTopics, sizeLimits } from '../topology';
import { Pump, type Stage } from './pump';
import { laneOf, Stint } from './stint';

type State = 'restoring' | 'running' | 'releasing' | 'closed';

/** A task's states, and the moves from each. */
const MOVES: Readonly<Record<State, readonly State[]>> = {
  restoring: ['running', 'restoring', 'closed'], // restored | failed | released or lost
  running: ['restoring', 'releasing', 'closed'], // failed | asked to hand over | lost
  releasing: ['closed'], // committed, failed or lost
  closed: [],
};

/** What an owner finds when another has taken its place unnoticed, and what a person has to mend otherwise. */
const SUSPECT_CODES = ['state_lost', 'offsets_missing', 'input_lost'];
/** State that is unusable this many times running, though fetched afresh, is damaged in Kafka. */
const MAX_REBUILDS = 4;

/** Recovers a partition, hands its stage to `run`, and clears up after it. */
export type Job<S extends Stage> = (stint: Stint, run: (stage: S) => Promise<void>) => Promise<void>;

/** The life of an owned partition: one stint after another, until it is released or lost. */
export class Task<S extends Stage = Stage> {
  readonly place: Place;
  /** Rejects only with what has to stop the instance. */
  readonly done: Promise<void>;
  readonly #context: Context;
  readonly #scope: Scope;
  readonly #job: Job<S>;
  #state: State = 'restoring';
  #stint: Stint | undefined;
  #running: { stage: S; pump: Pump } | undefined;
  #trouble: string | undefined;
  #failures = 0;
  #rebuilds = 0;
  #alone: boolean;

  constructor(context: Context, parent: Scope, place: Place, job: Job<S>) {
    this.place = place;
    this.#context = context;
    this.#scope = parent.child();
    this.#job = job;
    this.#alone = context.tuning.lanePerPartition;
    this.done = this.#live();
  }

  /** Only while it is running. */
  get stage(): S | undefined {
    return this.#state === 'running' && !this.#stint?.scope.ended ? this.#running?.stage : undefined;
  }

  get committed(): Position {
    return this.#stint?.seat.committed ?? [];
  }

  status(): NonNullable<PartitionStatus['local']> {
    const pausedBy = this.#stint?.pausedBy;
    const { committed } = this;
    const committedOffset = committed.at(0)?.offset;
    const lag =
      (this.#running?.pump.reader.end ?? Infinity) - (committed.length > 0 ? sumOf(committed) : NaN);
    const state = this.#state === 'closed' ? 'releasing' : this.#state;
    return {
      state: pausedBy && state === 'running' ? 'paused' : state,
      trouble: pausedBy ?? this.#trouble,
      committedOffset,
      lag: Number.isFinite(lag) ? Math.max(lag, 0) : undefined,
    };
  }

  /** Commits and checkpoints, then ends. */
  release(): void {
    if (this.#state === 'restoring') this.drop();
    if (this.#state !== 'running' || !this.#stint) return;
    this.#move('releasing');
    this.#stint.stopping = true;
    this.#stint.signal.raise();
  }

  /** Ends at once. What is uncommitted is aborted. */
  drop(): void {
    this.#scope.end();
  }

  async #live(): Promise<void> {
    try {
      for (;;) {
        const limits = sizeLimits(this.#context.topology);
        try {
          return await this.#serve();
        } catch (error) {
          await this.#survive(
            hasCode(error, 'record_too_large') ? await this.#explainSize(error, limits) : error,
          );
        }
      }
    } catch (error) {
      const released = this.#state === 'releasing' && hasRemedy(error, 'retry', 'fenced', 'rebuild');
      if (!this.#scope.ended && !released) throw error;
    } finally {
      this.#move('closed');
      this.#scope.end();
    }
  }

  async #serve(): Promise<void> {
    const { lanes } = this.#context;
    const lane = await this.#scope.race(
      lanes.open(this.#alone ? laneOf(this.#context, this.place) : SHARED_LANE),
    );
    const stint = new Stint(this.#context, new Seat(this.place, this.#scope.child(), lane));
    this.#stint = stint;
    try {
      await this.#job(stint, (stage) => this.#pump(stint, stage));
    } finally {
      stint.scope.end();
      this.#running = undefined;
      lanes.retire(stint.seat.lane);
      await stint.seat.vacated();
    }
  }

  async #pump(stint: Stint, stage: S): Promise<void> {
    const { settings, topology } = this.#context;
    const { position } = stint.seat;
    stint.scope.check();
    const pump = new Pump(stint, await stint.read(position, rulesOf(settings, topology)), stage);
    stint.scope.check();
    this.#running = { stage, pump };
    this.#trouble = undefined;
    this.#move('running');
    try {
      await pump.run();
    } finally {
      if (sumOf(stint.seat.committed) > sumOf(position)) this.#failures = this.#rebuilds = 0;
    }
  }

  /** Where a topic's limit has been lowered since `limits`, the next stint keeps to the new one. */
  async #explainSize(error: unknown, limits: string): Promise<unknown> {
    const { log, settings, topology } = this.#context;
    await this.#scope.retry(() => recheckTopics(log, settings, topology), ignore);
    // In the shared lane, the record may be that of a partition whose stint is older.
    if (sizeLimits(topology) === limits && this.#stint?.seat.lane.name !== SHARED_LANE) return error;
    return new SieveError('retry', 'record_too_large', errorFields(error).error, { cause: error });
  }

  /** Returns when it is time for the next stint, or throws if there is to be none. */
  async #survive(error: unknown): Promise<void> {
    const { lanes, membership, probe, topology } = this.#context;
    if (this.#scope.ended || this.#state === 'releasing') throw error;
    this.#move('restoring');
    if (error instanceof SieveError && SUSPECT_CODES.includes(error.code)) {
      await this.#scope.race(membership.confirm(0));
    }
    if (!hasRemedy(error, 'retry', 'fenced', 'rebuild')) throw error;
    if (error.remedy === 'rebuild' && ++this.#rebuilds >= MAX_REBUILDS) {
      throw stateLost(
        topology.state.name,
        this.place.partition,
        `it is damaged there too (${error.message})`,
      );
    }
    probe.log('warn', 'A partition is recovering', { ...this.place, ...errorFields(error) });
    this.#trouble = error.message;
    // Nobody knows whose fault a lane's failure was, so each of its partitions goes on by itself.
    // A quota is no partition's fault, and more transactions would only queue for it.
    if (error.code !== 'produce_throttled') this.#alone ||= this.#stint?.seat.lane.failed ?? true;
    lanes.sharedIfOpen();
    await this.#scope.backOff(this.#failures++);
  }

  #move(next: State): void {
    assert(MOVES[this.#state].includes(next), `a task can go from ${this.#state} to ${next}`);
    this.#state = next;
  }
}
