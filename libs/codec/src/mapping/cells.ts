import { decodeText, viewOf } from '@ticksieve/engine';
import { TextBuffer } from '../text/text-buffer';
import { CellStack } from './cell-stack';
import type { WalkedList } from './lists';

/** `Text` lies in the record and `OwnText` in `own`. `Compound` is an object or a list. */
export const Cell = { Absent: 0, Text: 1, OwnText: 2, Number: 3, Compound: 4 } as const;

/** The most ticks that one record may hold. */
export const MOST_ELEMENTS = 100_000;

const NO_ITEM = -1;

/**
 * The values of one record at the paths that the mapping names, one slot a path. Every format fills
 * these, and the mapping reads nothing else. Null and empty text are absent. A number that was written
 * in digits stays text, so that none of them is lost.
 *
 * A format reads a record in one pass. For each element of a list that `*` walks, it fills the starred slots and
 * calls `endElement`. For an object or a list at a wanted path it calls `setCompound`, and it then reads each
 * scalar of such a list into the slot `item` and calls `endItem`.
 */
export class Cells {
  readonly type: Uint8Array;
  readonly at: Int32Array;
  readonly length: Int32Array;
  readonly number: Float64Array;
  readonly own = new TextBuffer();
  record: DataView = viewOf(new Uint8Array(0));
  /** Where the batch's text has a copy of `record`, this leads from a place in one to the same in the other. */
  shift: number | undefined = undefined;
  /** True when `record` is JSON, so that text with no quote before it is a number or a boolean. */
  isJson = false;
  /** True when the file has shown a decimal point, so that `1,234` is a whole number. */
  hasDecimalPoint = false;
  /** One more slot, for a value that the mapping puts together. */
  readonly spare: number;
  /** A further slot, for one item of a list of scalars. */
  readonly item: number;
  readonly #typeWords: Int32Array;
  /** By list, the starred cells of all its elements. */
  readonly #elements: readonly CellStack[];
  readonly #elementCounts: Int32Array;
  /** A compound cell's `number` leads to its last item, and each item's link to the one before. */
  readonly #items = new CellStack();
  #stacked = false;

  /** `lists` is `listsOf(paths)`. */
  constructor(
    slots: number,
    readonly lists: readonly WalkedList[] = [],
  ) {
    this.spare = slots;
    this.item = slots + 1;
    this.#elements = lists.map(() => new CellStack());
    this.#elementCounts = new Int32Array(lists.length);
    this.#typeWords = new Int32Array(((slots + 1) >> 2) + 1);
    this.type = new Uint8Array(this.#typeWords.buffer);
    this.at = new Int32Array(slots + 2);
    this.length = new Int32Array(slots + 2);
    this.number = new Float64Array(slots + 2);
  }

  clear(): void {
    const words = this.#typeWords;
    for (let i = 0; i < words.length; i++) words[i] = 0;
    this.own.length = 0;
    if (this.#stacked) this.#clearStacks();
  }

  /** Puts the list's starred cells aside, and leaves their slots absent. Past the limit it only counts. */
  endElement(list = 0): void {
    const { slots } = this.lists[list];
    const kept = this.#elementCounts[list]++ < MOST_ELEMENTS;
    for (let i = 0; i < slots.length; i++) {
      if (kept) this.#elements[list].push(this, slots[i]);
      this.type[slots[i]] = Cell.Absent;
    }
    this.#stacked = true;
  }

  elements(list = 0): number {
    return this.#elementCounts[list];
  }

  /** Brings back one element's cells. With -1, the starred slots are absent. */
  select(index: number, list = 0): void {
    const { slots } = this.lists[list];
    for (let i = 0; i < slots.length; i++) {
      if (index < 0) this.type[slots[i]] = Cell.Absent;
      else this.#elements[list].load(index * slots.length + i, this, slots[i]);
    }
  }

  setCompound(slot: number): void {
    this.type[slot] = Cell.Compound;
    this.number[slot] = NO_ITEM;
  }

  /** Adds what is in `item` to the compound cell's items, unless it is absent or compound itself. */
  endItem(slot: number): void {
    const type = this.type[this.item];
    if (type !== Cell.Absent && type !== Cell.Compound)
      this.number[slot] = this.#items.push(this, this.item, this.number[slot]);
    this.type[this.item] = Cell.Absent;
    this.#stacked = true;
  }

  /** Puts a compound cell's scalars in the slot `item`, last to first, until one passes the test. */
  someItem(slot: number, test: (item: number) => boolean): boolean {
    for (let next = this.number[slot] | 0; next !== NO_ITEM;) {
      next = this.#items.load(next, this, this.item);
      if (test(this.item)) return true;
    }
    return false;
  }

  /** Returns how many bytes a text has, or how many scalars a list has. */
  sizeOf(slot: number): number {
    const type = this.type[slot];
    if (type !== Cell.Compound) return type === Cell.Text || type === Cell.OwnText ? this.length[slot] : 0;
    let items = 0;
    for (let next = this.number[slot] | 0; next !== NO_ITEM; items++)
      next = this.#items.load(next, this, this.item);
    return items;
  }

  setText(slot: number, at: number, length: number): void {
    this.type[slot] = length > 0 ? Cell.Text : Cell.Absent;
    this.at[slot] = at;
    this.length[slot] = length;
  }

  /** Gives the slot what has been written to `own` from `start` on. */
  claim(slot: number, start: number): void {
    this.type[slot] = this.own.length > start ? Cell.OwnText : Cell.Absent;
    this.at[slot] = start;
    this.length[slot] = this.own.length - start;
  }

  setString(slot: number, value: string): void {
    const start = this.own.length;
    this.own.text(value);
    this.claim(slot, start);
  }

  setCopy(slot: number, from: DataView, length: number): void {
    const start = this.own.length;
    this.own.copy(from, 0, length);
    this.claim(slot, start);
  }

  /** The bytes that `at` and `length` refer to. A number is turned into its digits first. */
  textOf(slot: number): DataView {
    if (this.type[slot] === Cell.Text) return this.record;
    if (this.type[slot] !== Cell.OwnText) {
      const start = this.own.length;
      if (this.type[slot] === Cell.Number) this.own.number(this.number, slot);
      this.at[slot] = start;
      this.length[slot] = this.own.length - start;
    }
    return this.own.view;
  }

  stringOf(slot: number): string {
    const view = this.textOf(slot);
    return decodeText(new Uint8Array(view.buffer, view.byteOffset + this.at[slot], this.length[slot]));
  }

  #clearStacks(): void {
    for (let list = 0; list < this.#elements.length; list++)
      this.#elements[list].count = this.#elementCounts[list] = 0;
    this.#items.count = 0;
    this.#stacked = false;
  }
}
