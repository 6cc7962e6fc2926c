import type { Results } from '@ticksieve/engine';
import { ignore } from '../flow/signal';
import type { StateManager } from '../state/state-manager';
import { decodeOffsetMetadata } from './offset-metadata';
import type { Outputs } from './outputs';
import type { TaskAttempt } from './task-attempt';

/** Each pass costs a checkpoint, so passes are this share of `state.retire` apart, within these bounds. */
const PAUSE_SHARE = 0.01;
const LEAST_PAUSE_MS = 100;
const MOST_PAUSE_MS = 600_000;

/** All that had been sent by this wall time lies below these offsets of the task's inputs. */
interface Mark {
  readonly atMs: number;
  readonly ends: readonly number[];
}

/**
 * Retires a task's silent symbols. That a reader has nothing to give proves nothing, since the process may have been
 * paused or cut off. So it asks the brokers where the input ends, and judges silence as of that question once it has
 * read so far.
 */
export class Retirer {
  readonly #attempt: TaskAttempt;
  readonly #stateManager: StateManager;
  readonly #results: Results;
  readonly #outputs: Outputs;
  readonly #afterMs: number;
  #askFromMs = 0;
  #asking = false;
  #mark: Mark | undefined;

  constructor(attempt: TaskAttempt, stateManager: StateManager, results: Results, outputs: Outputs) {
    this.#attempt = attempt;
    this.#stateManager = stateManager;
    this.#results = results;
    this.#outputs = outputs;
    this.#afterMs = attempt.context.settings.retireAfterMs ?? Infinity;
  }

  /** Call when caught up. Returns the wall time at which to be called again, unless input or an answer comes first. */
  async step(): Promise<number> {
    const { context, commit } = this.#attempt;
    const mark = this.#mark;
    if (mark !== undefined) {
      if (commit.position.some(({ offset }, input) => offset < mark.ends[input])) return Infinity;
      if (await this.#retire(mark.atMs)) return 0;
      this.#mark = undefined;
    }
    if (this.#asking) return Infinity;
    const nowMs = context.host.nowMs();
    const dueMs = this.#stateManager.engine.nextRetirementUs(this.#afterMs * 1000) / 1000;
    const askAtMs = Math.max(dueMs, this.#askFromMs);
    if (nowMs < askAtMs) return Math.min(askAtMs, nowMs + MOST_PAUSE_MS);
    this.#askFromMs = nowMs + Math.min(Math.max(PAUSE_SHARE * this.#afterMs, LEAST_PAUSE_MS), MOST_PAUSE_MS);
    this.#asking = true;
    void this.#ask(nowMs)
      .catch(ignore)
      .then(() => {
        this.#asking = false;
        this.#attempt.signal.raise();
      });
    return Infinity;
  }

  /** An end lies past any open transaction, whose ticks are waiting too. */
  async #ask(atMs: number): Promise<void> {
    const { context, commit, scope } = this.#attempt;
    const { input, inputs, source } = context.topology;
    if (source !== input) {
      for (const { name, partitions } of inputs)
        await Promise.all(Array.from({ length: partitions }, (_, index) => this.#forwarded(name, index)));
    }
    const ends = commit.position.map(({ topic, partition }) => context.log.endOffset(topic, partition));
    this.#mark = { atMs, ends: await scope.race(Promise.all(ends)) };
  }

  /** Resolves once the repartitioner has committed all that the partition has now. */
  async #forwarded(topic: string, partition: number): Promise<void> {
    const { context, scope } = this.#attempt;
    const { log, settings } = context;
    const { start, end } = await scope.race(log.bounds(topic, partition));
    for (;;) {
      const committed = await scope.retry(() => log.committedOffset(settings.app, topic, partition), ignore);
      if ((committed ? decodeOffsetMetadata(committed).offset : start) >= end) return;
      await scope.sleep(2 * LEAST_PAUSE_MS);
    }
  }

  /** The outputs and the checkpoint go into one commit. True where there is more to do at once. */
  async #retire(nowMs: number): Promise<boolean> {
    const stateManager = this.#stateManager;
    const results = this.#results;
    const more = await stateManager.run(
      stateManager.engine.retire(results, Math.ceil(nowMs * 1000), this.#afterMs * 1000),
    );
    if (!results.usedWallClock) return more;
    await stateManager.stored();
    this.#outputs.retirement(results);
    stateManager.checkpoint(this.#attempt.commit.position);
    return more;
  }
}
