import type { Cells } from '../../mapping/cells';

const QUOTE = 0x22;
const HASH = 0x23;
const SPACE = 0x20;
const EACH_BYTE = 0x01010101;
const LOW_BITS = 0x7f7f7f7f;

/** Sets the top bit of each byte of the word that is `byte`, and no other bit. */
function matches(word: number, byte: number): number {
  const other = word ^ Math.imul(byte, EACH_BYTE);
  return ~(((other & LOW_BITS) + LOW_BITS) | other | LOW_BITS);
}

/** What is trimmed from a cell. In an ordinary line, a quote can only be at either end of one. */
function isPadding(byte: number): boolean {
  return byte <= SPACE || byte === QUOTE;
}

/**
 * Finds the cells of ordinary lines straight in the bytes. A line is ordinary when it has the right number of cells,
 * is not blank, can hold no remark, and has quotes only around whole cells. Any other is left to the parser.
 */
export class PlainRows {
  readonly #separator: number;
  readonly #leastCells: number;
  readonly #mostCells: number;
  /** By record, the place before each cell, and then the end of the last. */
  #edges = new Int32Array(1024);

  constructor(separator: string, leastCells: number, mostCells: number) {
    this.#separator = separator.charCodeAt(0);
    this.#leastCells = leastCells;
    this.#mostCells = mostCells;
  }

  /** False where the line is not ordinary. Records count up from 0. It reads up to three bytes past the line. */
  find(record: number, view: DataView, lineStart: number, lineEnd: number): boolean {
    const separator = this.#separator;
    const first = record * (this.#mostCells + 1);
    const limit = first + this.#mostCells;
    if (limit >= this.#edges.length) this.#grow(limit);
    const edges = this.#edges;
    let cell = first;
    let quoted = false;
    edges[cell] = lineStart - 1;
    for (let wordAt = lineStart; wordAt < lineEnd; wordAt += 4) {
      const word = view.getInt32(wordAt, true);
      const quotes = matches(word, QUOTE);
      for (let marks = quotes | matches(word, separator); marks !== 0; marks &= marks - 1) {
        const mark = marks & -marks;
        const at = wordAt + 3 - (Math.clz32(mark) >> 3);
        if (at >= lineEnd) break;
        if ((mark & quotes) !== 0) {
          const atEdge = quoted
            ? at + 1 === lineEnd || view.getUint8(at + 1) === separator
            : at === edges[cell] + 1;
          if (!atEdge) return false;
          quoted = !quoted;
        } else if (!quoted) {
          if (++cell === limit) return false;
          edges[cell] = at;
        }
      }
    }
    edges[cell + 1] = lineEnd;
    const last = first + this.#leastCells - 1;
    if (quoted || cell < last) return false;
    for (let at = edges[last] + 1; at < edges[last + 1]; at++) if (view.getUint8(at) === HASH) return false;
    for (let at = lineStart; at < lineEnd; at++)
      if (view.getUint8(at) !== separator && !isPadding(view.getUint8(at))) return true;
    return false;
  }

  /** Points each slot at its column in `cells.record`, unless that is -1. */
  read(record: number, columnOf: readonly number[], cells: Cells): void {
    const edges = this.#edges;
    const view = cells.record;
    const first = record * (this.#mostCells + 1);
    for (let slot = 0; slot < columnOf.length; slot++) {
      if (columnOf[slot] < 0) continue;
      let start = edges[first + columnOf[slot]] + 1;
      let end = edges[first + columnOf[slot] + 1];
      while (start < end && isPadding(view.getUint8(start))) start++;
      while (start < end && isPadding(view.getUint8(end - 1))) end--;
      cells.setText(slot, start, end - start);
    }
  }

  #grow(least: number): void {
    const edges = new Int32Array(2 * least);
    edges.set(this.#edges);
    this.#edges = edges;
  }
}
