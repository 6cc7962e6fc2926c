import { decodeText, viewOf } from '@ticksieve/engine';
import { Cell, type Cells } from '../../mapping/cells';
import { AvroInput, DAMAGED, MAX_DEPTH } from '../avro/avro-input';
import { Wire, type ProtoNode } from './message-tree';

const MAX_SCALE = 1000;

/**
 * Protobuf's primitives. A method that reads takes a position and returns the next one, which its caller checks
 * against the message's end. What it read is left in a field, so that no double is boxed.
 */
export class ProtobufInput {
  bytes: Uint8Array = new Uint8Array(0);
  view: DataView = viewOf(this.bytes);
  /** The two halves of the latest integer, as signed 32-bit numbers. */
  low = 0;
  high = 0;
  /** Bytes and decimals are read alike in both formats. */
  readonly blobs = new AvroInput();

  use(bytes: Uint8Array, view: DataView): void {
    if (view === this.view) return;
    this.bytes = bytes;
    this.view = view;
    this.blobs.use(bytes, view);
  }

  varint(start: number): number {
    const { bytes } = this;
    let at = start;
    let low = 0;
    let high = 0;
    for (let shift = 0; ; shift += 7) {
      if (shift > 63) throw DAMAGED;
      const byte = bytes[at++];
      if (shift < 32) low |= (byte & 0x7f) << shift;
      if (shift >= 28) high |= shift === 28 ? (byte & 0x7f) >> 4 : (byte & 0x7f) << (shift - 32);
      if ((byte & 0x80) === 0) break;
    }
    this.low = low;
    this.high = high;
    return at;
  }

  /** Reads a length into `low`. */
  size(start: number): number {
    const at = this.varint(start);
    if (this.high !== 0 || this.low >>> 30 !== 0) throw DAMAGED;
    return at;
  }

  /** Reads an integer of any type, and widens it to 64 bits. */
  integer(start: number, type: ProtoNode['type']): number {
    switch (type) {
      case 'int64':
      case 'uint64':
      case 'bool':
        return this.varint(start);
      case 'fixed64':
      case 'sfixed64':
        this.low = this.view.getInt32(start, true);
        this.high = this.view.getInt32(start + 4, true);
        return start + 8;
      case 'fixed32':
      case 'sfixed32':
        this.low = this.view.getInt32(start, true);
        this.high = type === 'fixed32' ? 0 : this.low >> 31;
        return start + 4;
    }
    const at = this.varint(start);
    const sign = -(this.low & 1);
    if (type === 'sint64') {
      this.low = ((this.low >>> 1) | (this.high << 31)) ^ sign;
      this.high = (this.high >>> 1) ^ sign;
      return at;
    }
    if (type === 'sint32') this.low = (this.low >>> 1) ^ sign;
    this.high = type === 'uint32' ? 0 : this.low >> 31;
    return at;
  }

  /** Puts the latest integer in a cell. One that a double would round goes there as digits. */
  integerTo(cells: Cells, slot: number, unsigned: boolean): void {
    const high = unsigned ? this.high >>> 0 : this.high;
    const low = this.low >>> 0;
    cells.type[slot] = Cell.Number;
    cells.number[slot] = high * 2 ** 32 + low;
    if (Number.isSafeInteger(cells.number[slot])) return;
    if (high < 0) return cells.setString(slot, String((BigInt(high) << 32n) + BigInt(low)));
    const start = cells.own.length;
    cells.own.wideInteger(this.high, this.low);
    cells.claim(slot, start);
  }

  /** Puts a `Timestamp` in a cell as nanoseconds. Its seconds are in the slot's `number`. */
  timestampTo(cells: Cells, slot: number, nanos: number): void {
    if (nanos < 0 || nanos > 999_999_999) throw DAMAGED;
    if (!(cells.number[slot] > 0 && cells.number[slot] < 2 ** 53))
      return cells.setString(slot, String(BigInt(cells.number[slot]) * 1_000_000_000n + BigInt(nanos)));
    const { own } = cells;
    const start = own.length;
    own.number(cells.number, slot);
    own.digits(nanos, 100_000_000);
    cells.claim(slot, start);
  }

  decimalTo(cells: Cells, slot: number, at: number, length: number, scale: number): void {
    if (Math.abs(scale) > MAX_SCALE) throw DAMAGED;
    this.blobs.decimalTo(cells, slot, at, length, Math.max(scale, 0));
    if (scale < 0) cells.setString(slot, `${cells.stringOf(slot)}e${-scale}`);
  }

  /** Passes over the value of a field that has this tag. */
  skip(start: number, tag: number, end: number, depth = 0): number {
    if (tag >>> 3 === 0 || depth > MAX_DEPTH) throw DAMAGED;
    switch (tag & 7) {
      case Wire.Varint:
        return this.varint(start);
      case Wire.Fixed64:
        return start + 8;
      case Wire.Fixed32:
        return start + 4;
      case Wire.Sized:
        return this.size(start) + this.low;
      case Wire.GroupStart:
        for (let at = start; at < end; at = this.skip(at, this.low, end, depth + 1)) {
          at = this.varint(at);
          if (this.low === tag + 1) return at;
        }
    }
    throw DAMAGED;
  }

  /** The key of the map entry that lies from `start` to `end`, as text. */
  keyOf(start: number, end: number, type: ProtoNode['type'], wire: number): string {
    let key = type === 'string' ? '' : type === 'bool' ? 'false' : '0';
    for (let at = start; at < end;) {
      const value = this.varint(at);
      const tag = this.low;
      at = this.skip(value, tag, end);
      if (at > end) throw DAMAGED;
      if (tag !== (8 | wire)) continue;
      if (type === 'string') key = decodeText(this.bytes, at - this.low, this.low);
      else key = (this.integer(value, type), this.integerText(type));
    }
    return key;
  }

  /** The latest integer or boolean, with every digit. */
  integerText(type: ProtoNode['type']): string {
    if (type === 'bool') return String((this.low | this.high) !== 0);
    return String((BigInt(isUnsigned(type) ? this.high >>> 0 : this.high) << 32n) + BigInt(this.low >>> 0));
  }
}

export function isUnsigned(type: ProtoNode['type']): boolean {
  return type === 'uint64' || type === 'fixed64';
}
