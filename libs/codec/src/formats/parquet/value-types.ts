import { DAY_US } from '@ticksieve/engine';
import type { DecodedArray, SchemaElement } from 'hyparquet';
import { parseFloat16 } from 'hyparquet/src/convert.js';
import type { TimeType } from '../../mapping/field-reader';
import { calendarText, decimalText, exactDecimal, hexOf, isPrintable } from '../../mapping/value-text';
import { TextBuffer } from '../../text/text-buffer';

/** The values of a page or a dictionary, as cells want them. Each is text, or else a number, or else NaN. */
export class Values {
  count = 0;
  numbers = new Float64Array(0);
  /** Value `i` has the bytes of `text` from `bounds[i]` to `bounds[i + 1]`. */
  bounds = new Int32Array(1);
  readonly text = new TextBuffer();

  fill(type: ValueType, stored: DecodedArray): void {
    this.count = stored.length;
    this.text.length = 0;
    if (this.count > this.numbers.length) {
      this.numbers = new Float64Array(this.count);
      this.bounds = new Int32Array(this.count + 1);
    }
    this.numbers.fill(NaN, 0, this.count);
    this.bounds.fill(0, 0, this.count + 1);
    if (this.count > 0) type.convert(stored, this);
  }
}

export interface ValueType {
  /** False where JSON has its text without quotes: the digits of a number, or a boolean. */
  readonly quoted: boolean;
  readonly time?: TimeType;
  convert(stored: DecodedArray, values: Values): void;
}

const UNITS = { MILLIS: 'ms', MICROS: 'us', NANOS: 'ns' } as const;
export const PER_SECOND = { s: 1n, ms: 1000n, us: 1_000_000n, ns: 1_000_000_000n };
const JULIAN_DAY_OF_1970 = 2_440_588n;

export function valueTypeOf(element: SchemaElement): ValueType {
  const { type, converted_type: converted = '', logical_type: logical } = element;
  const name = logical?.type ?? converted.replace(/_.*/, '');
  const unit =
    UNITS[logical && 'unit' in logical ? logical.unit : /MILLIS/.test(converted) ? 'MILLIS' : 'MICROS'];
  if (type === 'INT96') return { ...oneByOne(false, int96Nanos), time: { unit: 'ns', local: false } };
  if (name === 'TIMESTAMP') {
    const local = logical?.type === 'TIMESTAMP' && !logical.isAdjustedToUTC;
    return { ...int64s(true), time: { unit, local } };
  }
  if (name === 'DATE') return oneByOne(true, (days: number) => calendarText(days * DAY_US, true) ?? days);
  if (name === 'TIME') {
    const toUs = (time: number | bigint): number => Number((BigInt(time) * 1_000_000n) / PER_SECOND[unit]);
    return oneByOne(true, (time: number | bigint) => calendarText(toUs(time), false) ?? String(time));
  }
  if (name === 'DECIMAL') return decimals((logical?.type === 'DECIMAL' ? logical.scale : element.scale) ?? 0);
  if (name === 'UUID')
    return oneByOne(true, (id: Uint8Array) => hexOf(id).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'));
  if (name === 'FLOAT16') return oneByOne(false, (bytes: Uint8Array) => parseFloat16(bytes) ?? NaN);
  if (type === 'BOOLEAN') return oneByOne(false, String);
  const signed = logical?.type === 'INTEGER' ? logical.isSigned : name !== 'UINT';
  if (type === 'INT64') return int64s(signed);
  if (type === 'INT32' && !signed) return oneByOne(false, (value: number) => value >>> 0);
  if (type === 'INT32' || type === 'FLOAT' || type === 'DOUBLE')
    return { quoted: false, convert: (stored, { numbers }) => numbers.set(stored as Float64Array) };
  if (['STRING', 'UTF8', 'ENUM', 'JSON'].includes(name)) return { quoted: true, convert: copyTexts };
  return oneByOne(true, (bytes: Uint8Array) =>
    isPrintable(bytes, 0, bytes.length) ? Buffer.from(bytes).toString() : `\\x${hexOf(bytes)}`,
  );
}

/** Equal neighbours, such as a day's dates, are converted once. */
function oneByOne<Stored>(quoted: boolean, read: (stored: Stored) => string | number): ValueType {
  return {
    quoted,
    convert(stored, { numbers, bounds, text }) {
      let value: string | number = NaN;
      for (let i = 0; i < stored.length; i++) {
        if (i === 0 || stored[i] !== stored[i - 1]) value = read(stored[i] as Stored);
        if (typeof value === 'number') numbers[i] = value;
        else text.text(value);
        bounds[i + 1] = text.length;
      }
    },
  };
}

function copyTexts(stored: DecodedArray, { bounds, text }: Values): void {
  for (let i = 0; i < stored.length; i++) {
    const value = stored[i] as Uint8Array;
    text.reserve(value.length);
    const { bytes, length: at } = text;
    for (let j = 0; j < value.length; j++) bytes[at + j] = value[j];
    bounds[i + 1] = text.length += value.length;
  }
}

/** Converts 64-bit integers. One that a double would round becomes its digits. */
function int64s(signed: boolean): ValueType {
  return {
    quoted: false,
    convert(stored, { numbers, bounds, text }) {
      const longs = stored as BigInt64Array;
      const view = new DataView(longs.buffer, longs.byteOffset, longs.byteLength);
      for (let i = 0; i < longs.length; i++) {
        const low = view.getUint32(8 * i, true);
        const high = signed ? view.getInt32(8 * i + 4, true) : view.getUint32(8 * i + 4, true);
        const value = high * 2 ** 32 + low;
        if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) numbers[i] = value;
        else if (high < 0) text.text(String(longs[i]));
        else text.wideInteger(high | 0, low | 0);
        bounds[i + 1] = text.length;
      }
    },
  };
}

function int96Nanos(stored: bigint): string {
  return String(((stored >> 64n) - JULIAN_DAY_OF_1970) * 86_400n * PER_SECOND.ns + BigInt.asIntN(64, stored));
}

function decimals(scale: number): ValueType {
  return oneByOne(false, (stored: number | bigint | Uint8Array) => {
    if (typeof stored !== 'object')
      return exactDecimal(Number(stored), scale) ?? decimalText(BigInt(stored), scale);
    let unscaled = (stored[0] << 24) >> 24;
    for (let i = 1; i < stored.length; i++) unscaled = unscaled * 256 + stored[i];
    return exactDecimal(unscaled, scale) ?? decimalText(stored, scale);
  });
}
