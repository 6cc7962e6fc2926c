import { DAY_US } from '@ticksieve/engine';
import { VarintReader } from '@ticksieve/runtime';
import { Cell, type Cells } from '../../mapping/cells';
import { calendarText, decimalText, exactDecimal, hexOf, isPrintable } from '../../mapping/value-text';

/** Confluent's framing: a zero byte, then the schema's id in four. */
export const FRAME_BYTES = 5;
export const MAX_DEPTH = 64;
const MAX_DECIMAL_BYTES = 64;
const MINUS = 0x2d;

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
    // Zigzag keeps the sign in the lowest bit. The size is the other 63 bits, plus 1 for a negative number.
    const negative = this.low & 1;
    const low = (((this.low >>> 1) | (this.middle << 27)) + negative) | 0;
    const high = ((this.middle >>> 5) | (this.top << 23)) + (negative === 1 && low === 0 ? 1 : 0);
    const { own } = cells;
    const start = own.length;
    if (negative === 1) own.byte(MINUS);
    own.wideInteger(high | 0, low);
    cells.claim(slot, start);
  }

  /** Puts the latest number in a cell as a date or a time of day, so that the two can be joined. */
  calendarTo(cells: Cells, slot: number, logical: string): void {
    const us = this.value[0] * (logical === 'date' ? DAY_US : logical === 'time-millis' ? 1000 : 1);
    const text = calendarText(us, logical === 'date');
    if (text === undefined) throw DAMAGED;
    cells.setString(slot, text);
  }

  decimalTo(cells: Cells, slot: number, at: number, length: number, scale: number): void {
    if (length > MAX_DECIMAL_BYTES) throw DAMAGED;
    let unscaled = length > 0 ? this.view.getInt8(at) : 0;
    for (let i = 1; i < length; i++) unscaled = unscaled * 256 + this.bytes[at + i];
    const exact = exactDecimal(unscaled, scale);
    if (exact !== undefined) {
      cells.type[slot] = Cell.Number;
      cells.number[slot] = exact;
    } else cells.setString(slot, decimalText(this.bytes.subarray(at, at + length), scale));
  }

  bytesTo(cells: Cells, slot: number, at: number, length: number): void {
    if (isPrintable(this.bytes, at, length)) cells.setText(slot, at, length);
    else cells.setString(slot, `\\x${hexOf(this.bytes.subarray(at, at + length))}`);
  }
}
