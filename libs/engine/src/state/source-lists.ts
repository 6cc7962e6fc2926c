import { copyBytes, decodeText, sameBytes } from '../bytes';
import { MAX_LABEL_BYTES } from '../tick/fields';
import type { Arena } from './arena';
import type { PageReader } from './page-reader';
import type { PageWriter } from './page-writer';

/** The sources that one operator follows for one symbol. */
export const MAX_SOURCES = 512;

/**
 * For each symbol, a record for each of its sources, in the order of their first ticks. A list takes one cell of its
 * operator's section. `at` is the address of a symbol.
 *
 *   record | the operator's own cells | next record, source's length | source |
 */
export class SourceLists {
  readonly #arena: Arena;
  readonly #firstWord: number;
  readonly #countWord: number;
  readonly #ownCells: number;

  constructor(arena: Arena, listCell: number, ownCells: number) {
    this.#arena = arena;
    this.#firstWord = 2 * listCell;
    this.#countWord = 2 * listCell + 1;
    this.#ownCells = ownCells;
  }

  count(at: number): number {
    return this.#arena.words[2 * at + this.#countWord];
  }

  /** Returns the symbol's first record, or 0 where it has none. */
  first(at: number): number {
    return this.#arena.words[2 * at + this.#firstWord];
  }

  next(record: number): number {
    return this.#arena.words[2 * (record + this.#ownCells)];
  }

  all(at: number): number[] {
    const records: number[] = [];
    for (let record = this.first(at); record !== 0; record = this.next(record)) records.push(record);
    return records;
  }

  /** The record of this source, or 0. */
  find(at: number, text: DataView, sourceAt: number, length: number): number {
    const { words, view } = this.#arena;
    let record = words[2 * at + this.#firstWord];
    for (; record !== 0; record = words[2 * (record + this.#ownCells)]) {
      if (words[2 * (record + this.#ownCells) + 1] !== length) continue;
      if (length === 0 || sameBytes(text, sourceAt, length, view, this.#sourceAt(record))) break;
    }
    return record;
  }

  /** The new record's own cells are all NaN. */
  add(at: number, text: DataView, sourceAt: number, length: number): number {
    const last = this.all(at).at(-1);
    const record = this.#arena.allocateZeroed(this.#cellsFor(length));
    const { cells, words, view } = this.#arena;
    cells.fill(NaN, record, record + this.#ownCells);
    words[2 * (record + this.#ownCells) + 1] = length;
    copyBytes(text, sourceAt, length, view, this.#sourceAt(record));
    words[last === undefined ? 2 * at + this.#firstWord : 2 * (last + this.#ownCells)] = record;
    words[2 * at + this.#countWord]++;
    return record;
  }

  sourceOf(record: number): string {
    return decodeText(this.#source(record));
  }

  /*   | records | for each: its source, and what the operator adds |   */
  read(at: number, page: PageReader, readOwn: (record: number) => void): void {
    for (let left = page.count(MAX_SOURCES); left > 0; left--) {
      const length = page.count(MAX_LABEL_BYTES);
      readOwn(this.add(at, page.view, page.skip(length), length));
    }
  }

  write(at: number, out: PageWriter, writeOwn: (record: number) => void): void {
    out.int(this.count(at));
    for (const record of this.all(at)) {
      const source = this.#source(record);
      out.int(source.length);
      out.bytes(source);
      writeOwn(record);
    }
  }

  release(at: number): void {
    for (const record of this.all(at))
      this.#arena.release(record, this.#cellsFor(this.#source(record).length));
  }

  #source(record: number): Uint8Array {
    const { bytes, words } = this.#arena;
    const at = this.#sourceAt(record);
    return bytes.subarray(at, at + words[2 * (record + this.#ownCells) + 1]);
  }

  #sourceAt(record: number): number {
    return 8 * (record + this.#ownCells + 1);
  }

  #cellsFor(sourceBytes: number): number {
    return this.#ownCells + 1 + Math.ceil(sourceBytes / 8);
  }
}
