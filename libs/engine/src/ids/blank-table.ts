/** Memory that is read before it is written costs two page faults, so up to this much new memory is written at once. */
const MOST_TOUCHED_BYTES = 8 << 20;
/** A larger table would take too long to clear. */
const MOST_REUSED_BYTES = 64 << 20;

/**
 * Shared by all engines of a thread, whose tables mostly have one size. A table that is dropped stays resident until a
 * full garbage collection, which may come after the next one is made.
 */
let spareTable: Int32Array | undefined;

export function recycleTable(table: Int32Array): void {
  if (table.byteLength <= MOST_REUSED_BYTES) spareTable = table;
}

/**
 * A hash table that is not in use yet. It can be cleared a piece at a time. Otherwise its first few batches would touch
 * all of its memory, and take ten times as long.
 */
export class BlankTable {
  readonly #table: Int32Array;
  readonly #isReused: boolean;
  #clearedWords = 0;

  constructor(readonly bytes: number) {
    const spare = spareTable?.byteLength === bytes ? spareTable : undefined;
    spareTable = undefined;
    this.#isReused = spare !== undefined;
    this.#table = spare ?? new Int32Array(bytes / 4);
  }

  clearAllBut(bytes: number): void {
    const words = Math.floor((this.bytes - bytes) / 4);
    if (words <= this.#clearedWords) return;
    this.#table.fill(0, this.#clearedWords, words);
    this.#clearedWords = words;
  }

  take(): Int32Array {
    if (this.#isReused || this.bytes - 4 * this.#clearedWords <= MOST_TOUCHED_BYTES) this.clearAllBut(0);
    return this.#table;
  }
}
