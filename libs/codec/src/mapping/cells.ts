import { decodeText, viewOf } from '@ticksieve/engine';
import { TextBuffer } from '../text/text-buffer';

/** `Text` lies in the record and `OwnText` in `own`. `Compound` is an object or a list. */
export const Cell = { Absent: 0, Text: 1, OwnText: 2, Number: 3, Compound: 4 } as const;

/**
 * The values of one record at the paths that the mapping names, one slot a path. Every format fills
 * these, and the mapping reads nothing else. Null and empty text are absent. A number that was written
 * in digits stays text, so that none of them is lost.
 */
export class Cells {
  readonly type: Uint8Array;
  readonly at: Int32Array;
  readonly length: Int32Array;
  readonly number: Float64Array;
  readonly own = new TextBuffer();
  record: DataView = viewOf(new Uint8Array(0));
  /** One more slot, for a value that the mapping puts together. */
  readonly spare: number;
  readonly #typeWords: Int32Array;

  constructor(slots: number) {
    this.spare = slots;
    this.#typeWords = new Int32Array((slots >> 2) + 1);
    this.type = new Uint8Array(this.#typeWords.buffer);
    this.at = new Int32Array(slots + 1);
    this.length = new Int32Array(slots + 1);
    this.number = new Float64Array(slots + 1);
  }

  clear(): void {
    const words = this.#typeWords;
    for (let i = 0; i < words.length; i++) words[i] = 0;
    this.own.length = 0;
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
}
