import type { Scope } from '../flow/scope';
import { ignore } from '../flow/signal';
import type { TopicPartition } from '../ports/probe';
import { samePartition, sumOf } from '../task/position';
import type { Task } from '../task/task';
import type { TaskManager } from '../task/task-manager';

const CHECK_EVERY_MS = 1_000;
/** After this long without a newer answer, the lag is unknown. */
const ANSWER_HOLDS_MS = 5_000;

/** A task that has work to do, and has committed nothing since it was at `offsets`. */
interface Standstill {
  readonly offsets: number;
  answer?: { readonly lag: number; readonly atMs: number };
  asking: boolean;
}

/**
 * A task learns where its input ends from its own fetches. One that is restoring, paused or held up fetches nothing,
 * so its lag would stand still just when it matters. For such a task, this asks the brokers.
 */
export class LagWatch {
  readonly #manager: TaskManager;
  readonly #standstills = new WeakMap<Task, Standstill>();

  constructor(manager: TaskManager) {
    this.#manager = manager;
  }

  lagOf(task: Task): number | undefined {
    const answer = this.#standstillOf(task)?.answer;
    if (answer === undefined) return task.status().lag;
    return this.#manager.context.host.nowMs() - answer.atMs < ANSWER_HOLDS_MS ? answer.lag : undefined;
  }

  /** Ends only by throwing the scope's reason. */
  async run(scope: Scope): Promise<never> {
    for (;;) {
      await scope.sleep(CHECK_EVERY_MS);
      for (const task of this.#manager.tasks) this.#check(task);
    }
  }

  #check(task: Task): void {
    const known = this.#standstillOf(task);
    const standstill = known ?? { offsets: sumOf(task.committed), asking: false };
    if (isIdle(task)) return void this.#standstills.delete(task);
    this.#standstills.set(task, standstill);
    if (standstill.asking || (!known && task.status().state === 'running')) return;
    standstill.asking = true;
    void Promise.all(this.#manager.inputsOf(task).map((place) => this.#lagAt(task, place)))
      .then((lags) => {
        const lag = lags.reduce((sum, each) => sum + each, 0);
        standstill.answer = { lag, atMs: this.#manager.context.host.nowMs() };
      }, ignore)
      .then(() => (standstill.asking = false));
  }

  #standstillOf(task: Task): Standstill | undefined {
    const standstill = this.#standstills.get(task);
    return standstill?.offsets === sumOf(task.committed) && !isIdle(task) ? standstill : undefined;
  }

  async #lagAt(task: Task, place: TopicPartition): Promise<number> {
    const { log, settings } = this.#manager.context;
    const committed =
      task.committed.find((input) => samePartition(input, place)) ??
      (await log.committedOffset(settings.app, place.topic, place.partition));
    const { start, stableEnd } = await log.bounds(place.topic, place.partition);
    return Math.max(stableEnd - (committed?.offset ?? start), 0);
  }
}

function isIdle(task: Task): boolean {
  const { state, lag } = task.status();
  return state === 'running' && lag === 0;
}
