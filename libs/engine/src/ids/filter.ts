/**
 * An approximate set of ids, each given as two independent 32-bit hashes.
 * It only ever proves absence: `mayHold` is true for everything added and not removed.
 */
export interface Filter {
  readonly bytes: number;
  /** Set bits, or used slots, as a share of all. */
  readonly fill: number;
  /** False if `words` came from the store and make no sense. */
  readonly sound: boolean;
  add(first: number, second: number): void;
  mayHold(first: number, second: number): boolean;
  /**
   * `mayHold` for up to `BATCH_ROWS` ids. It lists the indexes of those that may be held, and returns their count.
   * All their places are loaded first, in a loop with no branch, so that the cache misses overlap.
   */
  sift(firsts: Int32Array, seconds: Int32Array, count: number, maybe: Int32Array): number;
  /** Forgets one earlier `add` of this id, if this kind of filter can. */
  remove(first: number, second: number): void;
  /** Gives up memory, at the price of more false positives. In the end it holds none and always says "maybe". */
  shrink(): void;
  /** The filter's state, which its constructor accepts. Not a copy. */
  readonly words: Int32Array;
}
