/** A forwarded partition, as the others see it. */
export interface Runner {
  /** The event time of its next record. Infinity when it has none, or cannot be waited for. */
  headUs: number;
  wake(): void;
}

/**
 * Merges the partitions that an instance forwards by event time. Otherwise one partition's backlog would
 * move a symbol's clock hours past the same symbol's ticks in another, which would then be too old.
 */
export class Pace {
  readonly #runners = new Set<Runner>();

  /** True while input is waiting to be forwarded. */
  get behind(): boolean {
    return this.limitUs() < Infinity;
  }

  /** Returns the function that takes it out again. */
  enter(runner: Runner): () => void {
    this.#runners.add(runner);
    return () => {
      this.#runners.delete(runner);
      this.wakeFirst();
    };
  }

  /** The time up to which a runner may forward. */
  limitUs(runner?: Runner): number {
    let limitUs = Infinity;
    for (const other of this.#runners) if (other !== runner && other.headUs < limitUs) limitUs = other.headUs;
    return limitUs;
  }

  wakeFirst(): void {
    const firstUs = this.limitUs();
    if (firstUs === Infinity) return;
    for (const runner of this.#runners) if (runner.headUs === firstUs) runner.wake();
  }
}
