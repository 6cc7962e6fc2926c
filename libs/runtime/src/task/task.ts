import { assert, SieveError } from '@ticksieve/engine';
import { SHARED_PRODUCER } from '../transaction/producers';
import { sumOf, type Position } from './position';
import { TaskCommit } from './task-commit';
import type { Context } from '../context';
import { errorFields, hasCode, hasRemedy, type Scope } from '../flow/scope';
import { ignore } from '../flow/signal';
import type { PartitionStatus } from '../queries/inspection';
import type { TopicPartition } from '../ports/probe';
import { stateLost } from '../refusals';
import { rulesOf } from '../state/rules';
import { recheckTopics, sizeLimits } from '../topology';
import { PollLoop, type Stage } from './poll-loop';
import { producerNameOf, TaskAttempt } from './task-attempt';

type State = 'restoring' | 'running' | 'releasing' | 'closed';

/** A task's states, and the moves from each. */
const MOVES: Readonly<Record<State, readonly State[]>> = {
  restoring: ['running', 'restoring', 'closed'], // restored | failed | released or lost
  running: ['restoring', 'releasing', 'closed'], // failed | asked to hand over | lost
  releasing: ['closed'], // committed, failed or lost
  closed: [],
};

/**
 * These errors can also mean that another member has taken over the partition unnoticed. So membership is confirmed
 * before they stop the instance.
 */
const SUSPECT_CODES = ['state_lost', 'offsets_missing', 'input_lost'];
/** State that is unusable this many times running, though fetched afresh, is damaged in Kafka. */
const MAX_REBUILDS = 4;

/** Recovers a partition, hands its stage to `run`, and clears up after it. */
export type Job<S extends Stage> = (attempt: TaskAttempt, run: (stage: S) => Promise<void>) => Promise<void>;

/** The life of an owned partition: one attempt after another, until it is released or lost. */
export class Task<S extends Stage = Stage> {
  readonly place: TopicPartition;
  /** Rejects only with what has to stop the instance. */
  readonly done: Promise<void>;
  readonly #context: Context;
  readonly #scope: Scope;
  readonly #job: Job<S>;
  #state: State = 'restoring';
  #attempt: TaskAttempt | undefined;
  #running: { stage: S; loop: PollLoop } | undefined;
  #trouble: string | undefined;
  #failures = 0;
  #rebuilds = 0;
  #alone: boolean;

  constructor(context: Context, parent: Scope, place: TopicPartition, job: Job<S>) {
    this.place = place;
    this.#context = context;
    this.#scope = parent.child();
    this.#job = job;
    this.#alone = context.tuning.producerPerPartition;
    this.done = this.#live();
  }

  /** Only while it is running. */
  get stage(): S | undefined {
    return this.#state === 'running' && !this.#attempt?.scope.ended ? this.#running?.stage : undefined;
  }

  get committed(): Position {
    return this.#attempt?.commit.committed ?? [];
  }

  status(): NonNullable<PartitionStatus['local']> {
    const pausedBy = this.#attempt?.pausedBy;
    const { committed } = this;
    const committedOffset = committed.at(0)?.offset;
    const lag =
      (this.#running?.loop.reader.end ?? Infinity) - (committed.length > 0 ? sumOf(committed) : NaN);
    const state = this.#state === 'closed' ? 'releasing' : this.#state;
    return {
      state: pausedBy && state === 'running' ? 'paused' : state,
      trouble: pausedBy ?? this.#trouble,
      committedOffset,
      counts: this.#attempt?.commit.counts,
      lag: Number.isFinite(lag) ? Math.max(lag, 0) : undefined,
    };
  }

  /** Commits and checkpoints, then ends. */
  release(): void {
    if (this.#state === 'restoring') this.drop();
    if (this.#state !== 'running' || !this.#attempt) return;
    this.#move('releasing');
    this.#attempt.stopping = true;
    this.#attempt.signal.raise();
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
    const { producers } = this.#context;
    const transactions = await this.#scope.race(
      producers.open(this.#alone ? producerNameOf(this.#context, this.place) : SHARED_PRODUCER),
    );
    const attempt = new TaskAttempt(
      this.#context,
      new TaskCommit(this.place, this.#scope.child(), transactions),
    );
    this.#attempt = attempt;
    try {
      await this.#job(attempt, (stage) => this.#loop(attempt, stage));
    } finally {
      attempt.scope.end();
      this.#running = undefined;
      producers.retire(attempt.commit.transactions);
      await attempt.commit.vacated();
    }
  }

  async #loop(attempt: TaskAttempt, stage: S): Promise<void> {
    const { settings, topology } = this.#context;
    const { position } = attempt.commit;
    attempt.scope.check();
    const loop = new PollLoop(attempt, await attempt.read(position, rulesOf(settings, topology)), stage);
    attempt.scope.check();
    this.#running = { stage, loop };
    this.#trouble = undefined;
    this.#move('running');
    try {
      await loop.run();
    } finally {
      if (sumOf(attempt.commit.committed) > sumOf(position)) this.#failures = this.#rebuilds = 0;
    }
  }

  /** Where a topic's limit has been lowered since `limits`, the next attempt keeps to the new one. */
  async #explainSize(error: unknown, limits: string): Promise<unknown> {
    const { log, settings, topology } = this.#context;
    await this.#scope.retry(() => recheckTopics(log, settings, topology), ignore);
    // In the shared producer, the record may be that of a partition whose attempt is older.
    if (sizeLimits(topology) === limits && this.#attempt?.commit.transactions.name !== SHARED_PRODUCER)
      return error;
    return new SieveError('retry', 'record_too_large', errorFields(error).error, { cause: error });
  }

  /** Returns when it is time for the next attempt, or throws if there is to be none. */
  async #survive(error: unknown): Promise<void> {
    const { producers, membership, probe, topology } = this.#context;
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
    // When a shared producer fails, the partition at fault is unknown, so each partition continues with a producer of
    // its own. A quota is the exception: it is no partition's fault, and more transactions would only wait for it.
    if (error.code !== 'produce_throttled') this.#alone ||= this.#attempt?.commit.transactions.failed ?? true;
    producers.sharedIfOpen();
    await this.#scope.backOff(this.#failures++);
  }

  #move(next: State): void {
    assert(MOVES[this.#state].includes(next), `a task can go from ${this.#state} to ${next}`);
    this.#state = next;
  }
}
