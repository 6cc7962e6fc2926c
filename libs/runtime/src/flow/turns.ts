import type { Host } from '../ports/host';

/** A partition that is fewer full batches behind than this never gives way, so a live one stays live. */
const BACKLOG_BATCHES = 16;
/** A partition with a backlog gives way for at most this long after its last turn. */
const MOST_WAIT_MS = 1_000;

/** A partition, as its producer sees it. */
interface Writer {
  /** It has written into the open transaction. */
  readonly dirty: boolean;
  /** It has to wait for the brokers, and so cannot use a turn. */
  readonly full: boolean;
}

interface Waiter {
  readonly resolve: () => void;
  readonly writer: Writer;
  /** The records that it has yet to read, or 0 where they are too few for a backlog. */
  readonly backlog: number;
  /** From then on it no longer gives way. */
  readonly dueAtMs: number;
}

const NO_WRITER: Writer = { dirty: false, full: false };

/**
 * Lets the partitions work one at a time, in the order in which they asked. The event loop runs between two turns.
 *
 * A partition with a backlog gives way to those that are already in the open transaction, because each further
 * partition costs the brokers requests and markers. Failing that, it gives way to the one furthest behind, so that all
 * catch up together. The largest would otherwise finish alone, and the thread would idle whenever it waits for a fetch.
 */
export class Turns {
  readonly #host: Host;
  readonly #backlogRecords: number;
  readonly #waiting: Waiter[] = [];
  /** By writer. One that has had no turn with a backlog is due at once. */
  readonly #dueTimesMs = new WeakMap<Writer, number>();

  constructor(host: Host, batchRows: number) {
    this.#host = host;
    this.#backlogRecords = BACKLOG_BATCHES * batchRows;
  }

  /** Waits for a turn. `lag` counts the records that the partition has yet to read. */
  take(lag = 0, writer = NO_WRITER): Promise<void> {
    const backlog = lag < this.#backlogRecords ? 0 : lag;
    return new Promise((resolve) => {
      const waiter = { resolve, writer, backlog, dueAtMs: this.#dueTimesMs.get(writer) ?? 0 };
      if (this.#waiting.push(waiter) === 1) this.#host.defer(this.#grant);
    });
  }

  readonly #grant = (): void => {
    const [{ resolve, writer, backlog }] = this.#waiting.splice(this.#nextIndex(), 1);
    if (backlog > 0 && !writer.full) this.#dueTimesMs.set(writer, this.#host.nowMs() + MOST_WAIT_MS);
    resolve();
    if (this.#waiting.length > 0) this.#host.defer(this.#grant);
  };

  #nextIndex(): number {
    const nowMs = this.#host.nowMs();
    const strongest = this.#waiting.reduce((claim, waiter) => Math.max(claim, claimOf(waiter)), 0);
    return this.#waiting.findIndex(
      (waiter) => waiter.backlog === 0 || waiter.dueAtMs <= nowMs || claimOf(waiter) === strongest,
    );
  }
}

function claimOf({ backlog, writer }: Waiter): number {
  return backlog > 0 && writer.dirty ? Infinity : backlog;
}
