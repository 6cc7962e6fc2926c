import { SieveError, type Engine, type Work } from '@ticksieve/engine';
import { Deferred } from '../flow/signal';
import type { StateManager } from '../state/state-manager';
import type { TaskAttempt } from './task-attempt';

/**
 * Lets queries read a task's engine while nothing else uses it: between two batches, or at once while the task is
 * paused. A pause may end during such a read, so the task waits for `idle` before it next uses the engine.
 */
export class LookUps {
  readonly #attempt: TaskAttempt;
  readonly #stateManager: StateManager;
  readonly #waiting: (() => Promise<void>)[] = [];
  #serving: Promise<void> | undefined;

  constructor(attempt: TaskAttempt, stateManager: StateManager) {
    this.#attempt = attempt;
    this.#stateManager = stateManager;
  }

  /** Undefined while no read is under way. */
  get idle(): Promise<void> | undefined {
    return this.#serving;
  }

  /** `committed` is called as the read ends, and the answer waits for it. */
  ask<T>(read: (engine: Engine) => Work<T>, committed: () => Promise<void>): Promise<T> {
    const answer = new Deferred<T>();
    this.#waiting.push(async () => {
      const value = await this.#stateManager.run(read(this.#stateManager.engine));
      committed().then(() => answer.resolve(value), answer.reject);
    });
    this.wake();
    return this.#attempt.scope.race(answer.promise).catch((cause: unknown) => {
      // The task deals with whatever has ended its attempt. The asker can only try again.
      if (!(cause instanceof SieveError) || cause.code === 'not_ready') throw cause;
      throw new SieveError('retry', 'not_ready', `The partition is recovering. Try again. ${cause.message}`, {
        cause,
      });
    });
  }

  /** Has the waiting reads run as soon as they may. */
  wake(): void {
    const { scope, signal, pausedBy } = this.#attempt;
    if (pausedBy === undefined) signal.raise();
    else this.serve()?.catch(scope.end);
  }

  /** Runs the reads that wait, and gives `idle`. */
  serve(): Promise<void> | undefined {
    if (this.#waiting.length > 0) {
      const serving = this.#readAll(this.#serving, this.#waiting.splice(0)).finally(() => {
        if (this.#serving === serving) this.#serving = undefined;
      });
      this.#serving = serving;
    }
    return this.#serving;
  }

  async #readAll(earlier: Promise<void> | undefined, reads: readonly (() => Promise<void>)[]): Promise<void> {
    await earlier;
    for (const read of reads) await read();
  }
}
