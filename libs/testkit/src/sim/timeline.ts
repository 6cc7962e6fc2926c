/** 2024-01-01. */
export const START_MS = 1_704_067_200_000;
/** More steps than this in one run means that something spins. */
const MAX_STEPS = 2_000_000;

interface Step {
  readonly atMs: number;
  run: (() => void) | undefined;
}

/** Virtual time. Steps run one by one, and every promise that one settles has run before the next. */
export class Timeline {
  nowMs = START_MS;
  steps = 0;
  /** Latest first. It stays short, so insertion beats a heap. */
  readonly #queue: Step[] = [];

  /** Returns the function that cancels it. */
  after(delayMs: number, run: () => void): () => void {
    const step: Step = { atMs: this.nowMs + delayMs, run };
    const queue = this.#queue;
    let at = queue.push(step) - 1;
    for (; at > 0 && queue[at - 1].atMs <= step.atMs; at--) queue[at] = queue[at - 1];
    queue[at] = step;
    return () => (step.run = undefined);
  }

  /** Runs until the condition holds, or for `limitMs`. Returns whether it held. */
  run(limitMs: number, condition: () => boolean = () => false): Promise<boolean> {
    const endMs = this.nowMs + limitMs;
    return new Promise((resolve, reject) => {
      const advance = (): void => {
        try {
          if (condition()) return resolve(true);
          if (!this.#step(endMs)) return resolve(false);
          queueMicrotask(afterMicrotasks);
        } catch (error) {
          reject(error);
        }
      };
      // A tick that is queued from a microtask runs once no microtask is left.
      const afterMicrotasks = (): void => process.nextTick(advance);
      queueMicrotask(afterMicrotasks);
    });
  }

  #step(endMs: number): boolean {
    if (++this.steps > MAX_STEPS) throw new Error('the run spins without end');
    for (let step = this.#queue.at(-1); step && step.atMs <= endMs; step = this.#queue.at(-1)) {
      this.#queue.pop();
      if (!step.run) continue;
      this.nowMs = step.atMs;
      step.run();
      return true;
    }
    this.nowMs = endMs;
    return false;
  }
}
