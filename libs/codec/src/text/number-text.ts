import { POWERS_OF_TEN, viewOf } from '@ticksieve/engine';

/** The longest that `String(number)` gets, with room for the digits that are written and then dropped. */
export const MAX_NUMBER_BYTES = 32;

const ZERO = 0x30;
const SPLITTER = 2 ** 27 + 1;
const TOO_CLOSE = 1e-6;

/** 0000 to 9999 in ASCII, as little-endian words. */
const QUADS = Int32Array.from({ length: 10_000 }, (_, n) =>
  [1000, 100, 10, 1].reduce((word, unit, i) => word | ((ZERO + (Math.floor(n / unit) % 10)) << (8 * i)), 0),
);
const bits = viewOf(new Uint8Array(8));

/**
 * Writes `column[index]` exactly as `String` would, and returns where it ends. Most of the cost of text
 * output lies here, so whole numbers and fractions from 0.00001 to 1e15 make no string.
 */
export function writeNumber(to: DataView, start: number, column: Float64Array, index: number): number {
  const value = column[index];
  const size = Math.abs(value);
  let at = start;
  if (value < 0) to.setUint8(at++, 0x2d);
  if (Number.isSafeInteger(size)) {
    if (size < 1e8) return writeDigits(to, at, size | 0);
    const high = Math.floor(size / 1e8);
    return writeEightDigits(to, writeDigits(to, at, high | 0), (size - high * 1e8) | 0);
  }
  const end = size >= 1e-5 && size < 1e15 ? writeFraction(to, at, column, index) : -1;
  if (end >= 0) return end;
  const text = String(value);
  for (let i = 0; i < text.length; i++) to.setUint8(start + i, text.charCodeAt(i));
  return start + text.length;
}

/** Writes a whole number below 1e8. It may overwrite three bytes past its end. */
function writeDigits(to: DataView, at: number, n: number): number {
  const lead = n < 10_000 ? n : (n / 10_000) | 0;
  const digits = lead < 10 ? 1 : lead < 100 ? 2 : lead < 1000 ? 3 : 4;
  to.setInt32(at, QUADS[lead] >> (32 - 8 * digits), true);
  if (n < 10_000) return at + digits;
  to.setInt32(at + digits, QUADS[n - lead * 10_000], true);
  return at + digits + 4;
}

function writeEightDigits(to: DataView, at: number, n: number): number {
  const high = (n / 10_000) | 0;
  to.setInt32(at, QUADS[high], true);
  to.setInt32(at + 4, QUADS[n - high * 10_000], true);
  return at + 8;
}

/**
 * Scales the number to 17 digits with no rounding error (Dekker's product), then takes the shortest of
 * its 15-, 16- and 17-digit roundings that lies within half a unit in the double's last place.
 * Returns -1 where the choice is too close to call.
 */
function writeFraction(to: DataView, at: number, column: Float64Array, index: number): number {
  const size = Math.abs(column[index]);
  bits.setFloat64(0, size);
  const exponent = bits.getInt32(0) >> 20;
  let power = 16 - (((exponent - 1023) * 78_913) >> 18);
  if (size * POWERS_OF_TEN[power] >= 1e17) power--;
  const scale = POWERS_OF_TEN[power];
  bits.setInt32(0, (exponent - 53) << 20);
  bits.setInt32(4, 0);
  const slack = bits.getFloat64(0) * scale;

  const product = size * scale;
  const sizeHigh = SPLITTER * size - (SPLITTER * size - size);
  const scaleHigh = SPLITTER * scale - (SPLITTER * scale - scale);
  const sizeLow = size - sizeHigh;
  const scaleLow = scale - scaleHigh;
  const error =
    sizeHigh * scaleHigh - product + sizeHigh * scaleLow + sizeLow * scaleHigh + sizeLow * scaleLow;
  let high = Math.floor(product / 1e8);
  const low = product - high * 1e8 + error;

  let rounded = Math.floor(low / 100 + 0.5) * 100;
  let miss = Math.abs(rounded - low);
  if (miss > slack + TOO_CLOSE) {
    rounded = Math.floor(low / 10 + 0.5) * 10;
    miss = Math.abs(rounded - low);
    if (miss > 5 - TOO_CLOSE && slack > 4) return -1;
  }
  if (Math.abs(miss - slack) <= TOO_CLOSE) return -1;
  if (miss > slack) {
    rounded = Math.floor(low + 0.5);
    if (Math.abs(rounded - low) > 0.5 - TOO_CLOSE) return -1;
  }
  const carry = Math.floor(rounded / 1e8);
  high += carry;
  if (high < 1e8 || high >= 1e9) return -1;
  return placeDigits(to, at, high | 0, (rounded - carry * 1e8) | 0, 17 - power);
}

/** Writes nine digits and eight more, with the point after `whole` of them and no trailing zeros. */
function placeDigits(to: DataView, at: number, high: number, low: number, whole: number): number {
  const first = whole > 0 ? at + 1 : at + 2 - whole;
  const lead = (high / 1e8) | 0;
  to.setUint8(first, ZERO + lead);
  let end = writeEightDigits(to, first + 1, high - lead * 1e8);
  if (low !== 0 || whole > 8) end = writeEightDigits(to, end, low);
  if (whole > 0) for (let i = at; i < at + whole; i++) to.setUint8(i, to.getUint8(i + 1));
  else for (let i = at; i < first; i++) to.setUint8(i, ZERO);
  to.setUint8(at + Math.max(whole, 1), 0x2e);
  while (to.getUint8(end - 1) === ZERO) end--;
  return end;
}
