/** Written bytes in all stores of a disk, beyond which the fullest is flushed. */
const FLUSH_ABOVE_BYTES = 3 << 20;
/** Writes wait while more than this is in memory. It also bounds the log that is replayed after a kill. */
const WAIT_ABOVE_BYTES = 12 << 20;
/** Each occupies one of Node's four I/O threads, which reads need too. */
const MAX_FLUSHES = 2;

export interface Flushable {
  /** Never rejects. */
  flush(): Promise<void>;
}

/**
 * Bounds the stores' write buffers in total, which the binding can only do for each alone. Writes take
 * turns, since RocksDB holds two copies of a batch while it writes.
 */
export class MemtableBudget {
  readonly #unflushedBytes = new Map<Flushable, number>();
  readonly #flushingBytes = new Map<Promise<void>, number>();
  #turn: Promise<void> = Promise.resolve();

  write(store: Flushable, bytes: number, write: () => Promise<void>): Promise<void> {
    const written = this.#turn.then(write);
    this.#turn = written.then(
      () => this.#charge(store, bytes),
      () => undefined,
    );
    return written;
  }

  async #charge(store: Flushable, bytes: number): Promise<void> {
    this.#unflushedBytes.set(store, (this.#unflushedBytes.get(store) ?? 0) + bytes);
    this.#startFlushes();
    while (total(this.#unflushedBytes) + total(this.#flushingBytes) > WAIT_ABOVE_BYTES) {
      await Promise.race(this.#flushingBytes.keys());
    }
  }

  #startFlushes(): void {
    while (total(this.#unflushedBytes) > FLUSH_ABOVE_BYTES && this.#flushingBytes.size < MAX_FLUSHES) {
      const [fullest, bytes] = [...this.#unflushedBytes].reduce((a, b) => (b[1] > a[1] ? b : a));
      const flush: Promise<void> = fullest.flush().then(() => {
        this.#flushingBytes.delete(flush);
        this.#startFlushes();
      });
      this.#unflushedBytes.delete(fullest);
      this.#flushingBytes.set(flush, bytes);
    }
  }
}

function total(sizes: ReadonlyMap<unknown, number>): number {
  return [...sizes.values()].reduce((sum, bytes) => sum + bytes, 0);
}
