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
  /** Lists in `into` those of the first `count` of `rows` whose hashes it may hold. Returns how many there are. */
  sift(first: Int32Array, second: Int32Array, rows: Int32Array, count: number, into: Int32Array): number;
  /** Forgets one earlier `add` of this id, if this kind of filter can. */
  remove(first: number, second: number): void;
  /** Gives up memory, at the price of more false positives. In the end it holds none and always says "maybe". */
  shrink(): void;
  /** The filter's state, which its constructor accepts. Not a copy. */
  readonly words: Int32Array;
}

/** Does a filter's `sift` by asking about one row after another. `into` may be `rows` itself. */
export function siftEach(
  filter: Filter,
  first: Int32Array,
  second: Int32Array,
  rows: Int32Array,
  count: number,
  into: Int32Array,
): number {
  let held = 0;
  for (let index = 0; index < count; index++) {
    const row = rows[index];
    if (filter.mayHold(first[row], second[row])) into[held++] = row;
  }
  return held;
}
