import { POWERS_OF_TEN } from '@ticksieve/engine';
import { VarintReader } from '@ticksieve/runtime';
import { Cell, type Cells } from '../../mapping/cells';

/** Confluent's framing: a zero byte, then the schema's id in four. */
export const FRAME_BYTES = 5;
export const MAX_DEPTH = 64;
const MAX_DECIMAL_BYTES = 64;

/** Thrown for bytes that the schema cannot have produced. It is made once, since a stack trace is dear. */
export const DAMAGED = new Error('damaged Avro');

export function schemaIdOf(view: DataView, at: number, length: number): number | undefined {
  return length >= FRAME_BYTES && view.getUint8(at) === 0 ? view.getInt32(at + 1) : undefined;
}

/**
 * Avro's primitives, over one value that ends at `end`. A method that reads takes a position and
 * returns the next one. What it read is left in a field, so that no double is boxed.
 */
export class AvroInput extends VarintReader {
  end = 0;
  /** The latest long, rounded if it is beyond 2^53. */
  readonly value = new Float64Array(1);
  /** The latest length, count or index. */
  count = 0;

  /** Reads a long into `value`. */
  number(start: number): number {
    return this.numberTo(start, this.value, 0);
  }

  numberTo(start: number, column: Float64Array, row: number): number {
    this.at = start;
    this.long(column, row);
    if (this.top > 0xff || this.at > this.end) throw DAMAGED;
    return this.at;
  }

  /** Reads a length or an index. */
  size(start: number): number {
    const at = this.number(start);
    if (this.value[0] < 0 || this.value[0] > 0x3fffffff) throw DAMAGED;
    this.count = this.value[0] | 0;
    return at;
  }

  /** Reads the head of a block of a list or map. Items that take no bytes are counted as one. */
  block(start: number, itemsAreEmpty: boolean): number {
    const at = this.number(start);
    const items = itemsAreEmpty ? Math.min(Math.abs(this.value[0]), 1) : Math.abs(this.value[0]);
    if (items > this.end - at) throw DAMAGED;
    const first = this.value[0] < 0 ? this.size(at) : at;
    this.count = items | 0;
    return first;
  }

  /** Puts the latest long in a cell. One that a double would round goes there as digits. */
  longTo(cells: Cells, slot: number): void {
    if (Number.isSafeInteger(this.value[0])) {
      cells.type[slot] = Cell.Number;
      cells.number[slot] = this.value[0];
      return;
    }
    // 2^27 = 13421 × 10^4 + 7728, which splits the size into two parts that doubles hold exactly.
    const high = this.top * 2 ** 28 + this.middle;
    const rest = high * 7728 + (this.low >> 1) + (this.low & 1);
    const carry = Math.floor(rest / 10_000);
    const lastDigits = (rest - carry * 10_000) | 0;
    const { own } = cells;
    const start = own.length;
    cells.number[slot] = (this.low & 1 ? -1 : 1) * (high * 13_421 + carry);
    own.number(cells.number, slot);
    for (let unit = 1000; unit > 0; unit = (unit / 10) | 0) own.byte(0x30 + (((lastDigits / unit) | 0) % 10));
    cells.claim(slot, start);
  }

  /** Puts the latest number in a cell as a date or a time of day, so that the two can be joined. */
  calendarTo(cells: Cells, slot: number, logical: string): void {
    const us = this.value[0] * (logical === 'date' ? 86_400_000_000 : logical === 'time-millis' ? 1000 : 1);
    const iso = new Date(Math.floor(us / 1000)).toJSON() as string | null;
    if (iso === null || (logical !== 'date' && (us < 0 || us >= 86_400_000_000))) throw DAMAGED;
    const micros = String(us % 1000).padStart(3, '0');
    cells.setString(slot, logical === 'date' ? iso.slice(0, -14) : iso.slice(11, -1) + micros);
  }

  decimalTo(cells: Cells, slot: number, at: number, length: number, scale: number): void {
    if (length > MAX_DECIMAL_BYTES) throw DAMAGED;
    let unscaled = length > 0 ? this.view.getInt8(at) : 0;
    for (let i = 1; i < length; i++) unscaled = unscaled * 256 + this.bytes[at + i];
    // Up to 15 digits, a double also gives the same digits back.
    if (Math.abs(unscaled) < 1e15 && scale < POWERS_OF_TEN.length) {
      cells.type[slot] = Cell.Number;
      cells.number[slot] = unscaled / POWERS_OF_TEN[scale];
    } else cells.setString(slot, this.#decimalText(at, length, scale));
  }

  /** Printable bytes are text. Others, such as a UUID's, are written in hexadecimal after `\x`. */
  bytesTo(cells: Cells, slot: number, at: number, length: number): void {
    let printable = true;
    for (let i = at; i < at + length && printable; i++) {
      printable = this.bytes[i] >= 0x20 && this.bytes[i] < 0x7f && this.bytes[i] !== 0x5c;
    }
    if (printable) cells.setText(slot, at, length);
    else cells.setString(slot, `\\x${this.#hex(at, length)}`);
  }

  #decimalText(at: number, length: number, scale: number): string {
    const unscaled = BigInt.asIntN(8 * length, BigInt(`0x0${this.#hex(at, length)}`));
    const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0');
    const whole = digits.length - scale;
    const fraction = `.${digits.slice(whole)}`.replace(/\.?0*$/, '');
    return `${unscaled < 0n ? '-' : ''}${digits.slice(0, whole)}${fraction}`;
  }

  #hex(at: number, length: number): string {
    return Buffer.from(this.bytes.buffer, this.bytes.byteOffset + at, length).toString('hex');
  }
}
