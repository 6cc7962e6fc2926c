import type { Cells } from '../../mapping/cells';

const QUOTE = 0x22;
const HASH = 0x23;
const SPACE = 0x20;

/**
 * Finds the cells of ordinary lines straight in the bytes. A line is ordinary when it has the right number of cells,
 * is not blank, can hold no remark, and has quotes only around whole cells. Any other is left to the parser.
 */
export class PlainRows {
  readonly #separator: number;
  readonly #leastCells: number;
  readonly #mostCells: number;
  /** By record and then by column, where the cell starts and ends. */
  #bounds = new Int32Array(1024);

  constructor(separator: string, leastCells: number, mostCells: number) {
    this.#separator = separator.charCodeAt(0);
    this.#leastCells = leastCells;
    this.#mostCells = mostCells;
  }

  /** False where the line is not ordinary. Records count up from 0. */
  find(record: number, bytes: Uint8Array, lineStart: number, lineEnd: number): boolean {
    const separator = this.#separator;
    const first = 2 * record * this.#mostCells;
    const limit = first + 2 * this.#mostCells;
    if (limit > this.#bounds.length) this.#grow(limit);
    const bounds = this.#bounds;
    let next = first;
    let filled = 0;
    for (let at = lineStart; at <= lineEnd; at++) {
      let start = at;
      while (at < lineEnd && bytes[at] !== separator && bytes[at] !== QUOTE) at++;
      let end = at;
      if (at < lineEnd && bytes[at] === QUOTE) {
        if (at !== start) return false;
        for (start = ++at; at < lineEnd && bytes[at] !== QUOTE;) at++;
        end = at++;
        if (at > lineEnd || (at < lineEnd && bytes[at] !== separator)) return false;
      }
      if (next === limit) return false;
      while (start < end && bytes[start] <= SPACE) start++;
      while (start < end && bytes[end - 1] <= SPACE) end--;
      bounds[next++] = start;
      bounds[next++] = end;
      filled |= end - start;
    }
    const last = first + 2 * (this.#leastCells - 1);
    if (filled === 0 || next <= last) return false;
    for (let at = bounds[last]; at < bounds[last + 1]; at++) if (bytes[at] === HASH) return false;
    return true;
  }

  /** Points each slot at its column, unless that is -1. */
  read(record: number, columnOf: readonly number[], cells: Cells): void {
    const bounds = this.#bounds;
    const first = 2 * record * this.#mostCells;
    for (let slot = 0; slot < columnOf.length; slot++) {
      if (columnOf[slot] < 0) continue;
      const at = first + 2 * columnOf[slot];
      cells.setText(slot, bounds[at], bounds[at + 1] - bounds[at]);
    }
  }

  #grow(least: number): void {
    const bounds = new Int32Array(2 * least);
    bounds.set(this.#bounds);
    this.#bounds = bounds;
  }
}
