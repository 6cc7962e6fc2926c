import type { Host } from '../ports/host';

/** Lets the partitions work one at a time, in the order in which they asked. The event loop runs between two turns. */
export class Turns {
  readonly #host: Host;
  readonly #waiting: (() => void)[] = [];

  constructor(host: Host) {
    this.#host = host;
  }

  /** Waits for a turn. With `again` the partition goes first, because its state is still in the processor's cache. */
  take(again = false): Promise<void> {
    return new Promise((resolve) => {
      const waiting = again ? this.#waiting.unshift(resolve) : this.#waiting.push(resolve);
      if (waiting === 1) this.#host.defer(this.#grant);
    });
  }

  readonly #grant = (): void => {
    this.#waiting.shift()?.();
    if (this.#waiting.length > 0) this.#host.defer(this.#grant);
  };
}
