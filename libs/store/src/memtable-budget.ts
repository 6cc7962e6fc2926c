/** Written bytes that all stores of a disk may hold in memory together. It also bounds the log replayed after a kill. */
const UNFLUSHED_BYTES = 12 << 20;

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
    for (;;) {
      const held = [...this.#unflushedBytes];
      if (held.reduce((total, [, size]) => total + size, 0) <= UNFLUSHED_BYTES) return;
      const [fullest] = held.reduce((a, b) => (b[1] > a[1] ? b : a));
      this.#unflushedBytes.delete(fullest);
      await fullest.flush();
    }
  }
}
