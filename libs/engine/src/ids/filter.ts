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
   * Loads a word of the id's place, to bring that into the processor's cache. In a loop of such loads the
   * misses overlap, which they do not where each is followed by a branch.
   */
  touch(first: number): number;
  /** Forgets one earlier `add` of this id, if this kind of filter can. */
  remove(first: number, second: number): void;
  /** Gives up memory, at the price of more false positives. In the end it holds none and always says "maybe". */
  shrink(): void;
  /** The filter's state, which its constructor accepts. Not a copy. */
  readonly words: Int32Array;
}
