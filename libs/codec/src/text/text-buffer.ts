import { copyBytes, encodeText, viewOf } from '@ticksieve/engine';
import { MAX_NUMBER_BYTES, QUADS, writeNumber } from './number-text';

/** Holds all but the last four digits of an integer that `wideInteger` is writing. */
const leading = new Float64Array(1);

/** Text that is encoded once and written many times. */
export class Literal {
  readonly view: DataView;
  /** Eight bytes each. No eight bytes of UTF-8 are a NaN, so every bit survives a copy. */
  readonly words: Float64Array;
  readonly length: number;

  constructor(text: string) {
    const bytes = encodeText(text);
    const padded = new Uint8Array(Math.max(bytes.length + 7, 16));
    padded.set(bytes);
    const view = (this.view = viewOf(padded));
    this.words = Float64Array.from({ length: padded.length >> 3 }, (_, i) => view.getFloat64(8 * i, true));
    this.length = bytes.length;
  }
}

/** A reused run of bytes that grows as it is written. `bytes` and `view` are replaced when it does. */
export class TextBuffer {
  bytes = Buffer.alloc(4096);
  view: DataView = viewOf(this.bytes);
  length = 0;
  #capacity = this.bytes.length;

  reserve(extraBytes: number): void {
    if (this.length + extraBytes > this.#capacity) this.#grow(extraBytes);
  }

  byte(value: number): void {
    this.reserve(1);
    this.bytes[this.length++] = value;
  }

  copy(from: DataView, at: number, length: number): void {
    this.reserve(length);
    copyBytes(from, at, length, this.view, this.length);
    this.length += length;
  }

  literal({ words, length }: Literal): void {
    this.reserve(length + 16);
    const { view, length: at } = this;
    // Most are the name of a column, which this writes with no loop.
    view.setFloat64(at, words[0], true);
    view.setFloat64(at + 8, words[1], true);
    for (let i = 2; i < words.length; i++) view.setFloat64(at + 8 * i, words[i], true);
    this.length = at + length;
  }

  text(value: string): void {
    this.reserve(3 * value.length);
    this.length += this.bytes.write(value, this.length);
  }

  number(column: Float64Array, index: number): void {
    this.reserve(MAX_NUMBER_BYTES);
    this.length = writeNumber(this.view, this.length, column, index);
  }

  /** Writes the digits of `value` from the place `highestUnit` down, with zeros in front where it is smaller. */
  digits(value: number, highestUnit: number): void {
    for (let unit = highestUnit; unit > 0; unit = (unit / 10) | 0)
      this.byte(0x30 + (((value / unit) | 0) % 10));
  }

  /**
   * Writes an unsigned 64-bit integer of at least 2^53 without making a BigInt. Its halves are passed as signed 32-bit
   * numbers, which are not boxed.
   */
  wideInteger(high: number, low: number): void {
    // 2^32 = 429496 × 10^4 + 7296, which splits the number into two parts that doubles hold exactly.
    const rest = (high >>> 0) * 7296 + (low >>> 0);
    const carry = Math.floor(rest / 10_000);
    leading[0] = (high >>> 0) * 429_496 + carry;
    this.number(leading, 0);
    this.reserve(4);
    this.view.setInt32(this.length, QUADS[(rest - carry * 10_000) | 0], true);
    this.length += 4;
  }

  /** Empties the buffer. What it returns is valid until the next write. */
  take(): Uint8Array {
    const taken = this.bytes.subarray(0, this.length);
    this.length = 0;
    return taken;
  }

  #grow(extraBytes: number): void {
    this.#capacity = 2 * (this.length + extraBytes);
    const bytes = Buffer.alloc(this.#capacity);
    this.bytes.copy(bytes, 0, 0, this.length);
    this.bytes = bytes;
    this.view = viewOf(bytes);
  }
}
