import type { Host } from '../ports/host';

/** A partition that is fewer full batches behind than this never gives way, so a live one stays live. */
const BACKLOG_BATCHES = 16;
/** A partition with a backlog gives way at most this many times in a row. */
const MOST_PASSES = 24;

interface Waiter {
  readonly resolve: () => void;
  readonly lag: number;
  passesLeft: number;
}

/**
 * Lets the partitions work one at a time, in the order in which they asked. The event loop runs between two turns.
 *
 * A partition with a backlog gives way to one that is further behind, so that they catch up together. Otherwise the
 * largest would be left to finish alone, and the thread would idle whenever that one waits for a fetch.
 */
export class Turns {
  readonly #host: Host;
  readonly #backlogRecords: number;
  readonly #waiting: Waiter[] = [];

  constructor(host: Host, batchRows: number) {
    this.#host = host;
    this.#backlogRecords = BACKLOG_BATCHES * batchRows;
  }

  /**
   * Waits for a turn. `lag` counts the records that the partition has yet to read. With `again` it goes first, because
   * its state is still in the processor's cache.
   */
  take(lag = 0, again = false): Promise<void> {
    return new Promise((resolve) => {
      const waiter = { resolve, lag, passesLeft: again || lag < this.#backlogRecords ? 0 : MOST_PASSES };
      const waiting = again ? this.#waiting.unshift(waiter) : this.#waiting.push(waiter);
      if (waiting === 1) this.#host.defer(this.#grant);
    });
  }

  readonly #grant = (): void => {
    const waiting = this.#waiting;
    let next = waiting.shift() as Waiter;
    for (; this.#givesWay(next); next = waiting.shift() as Waiter) waiting.push(next);
    next.resolve();
    if (waiting.length > 0) this.#host.defer(this.#grant);
  };

  #givesWay(waiter: Waiter): boolean {
    return waiter.passesLeft-- > 0 && this.#waiting.some(({ lag }) => lag > waiter.lag);
  }
}
