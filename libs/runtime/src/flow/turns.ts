import type { Host } from '../ports/host';

/** Lets one partition work between two visits to the event loop, first come first served. */
export class Turns {
  readonly #host: Host;
  readonly #waiting: (() => void)[] = [];

  constructor(host: Host) {
    this.#host = host;
  }

  take(): Promise<void> {
    return new Promise((resolve) => {
      if (this.#waiting.push(resolve) === 1) this.#host.defer(this.#grant);
    });
  }

  readonly #grant = (): void => {
    this.#waiting.shift()?.();
    if (this.#waiting.length > 0) this.#host.defer(this.#grant);
  };
}
