import type { Host } from '../ports/host';

/** Lets one partition work between two visits to the event loop, first come first served. */
export class Turns {
  readonly #host: Host;
  readonly #waiting: (() => void)[] = [];

  constructor(host: Host) {
    this.#host = host;
  }

  /** `again` jumps the queue, for a partition whose state is in the processor's cache from its last turn. */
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
