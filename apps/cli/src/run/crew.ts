import type { Counts } from '@ticksieve/runtime';
import type { Member } from '../http/member';
import type { Worker } from './worker';

/** The workers of one process. They stop together: on request, or when any of them fails. */
export class Crew {
  readonly #workers: Worker[] = [];
  readonly #failures: unknown[] = [];
  #stopping = false;

  get members(): Member[] {
    return this.#workers.map(({ member }) => member);
  }

  /**
   * Starts them in order, so that each finds the state slot that it had before. Resolves with what each
   * has committed, or rejects with the first failure, once all have ended.
   */
  async run(starters: readonly ((first?: Worker) => Promise<Worker>)[]): Promise<Counts[]> {
    const counts: Counts[] = [];
    const endings: Promise<unknown>[] = [];
    const fail = (error: unknown): undefined => {
      this.#failures.push(error);
      this.stop();
    };
    for (const start of starters) {
      const worker = this.#stopping ? undefined : await start(this.#workers.at(0)).catch(fail);
      if (!worker) break;
      this.#workers.push(worker);
      endings.push(worker.done.then((committed) => counts.push(committed), fail));
      if (this.#stopping) worker.stop();
    }
    await Promise.all(endings);
    if (this.#failures.length > 0) throw this.#failures[0];
    return counts;
  }

  stop(): void {
    this.#stopping = true;
    for (const worker of this.#workers) worker.stop();
  }
}
