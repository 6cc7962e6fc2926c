import { POWERS_OF_TEN, viewOf } from '@ticksieve/engine';

/** The longest that `String(number)` gets, with room for the digits that are written and then dropped. */
export const MAX_NUMBER_BYTES = 32;

const ZERO = 0x30;
const POINT = 0x2e;
const FOUR_ZEROS = 0x30303030;
const SPLITTER = 2 ** 27 + 1;
const TOO_CLOSE = 1e-6;

/** 0000 to 9999 in ASCII, as little-endian words. */
export const QUADS = Int32Array.from({ length: 10_000 }, (_, n) =>
  [1000, 100, 10, 1].reduce((word, unit, i) => word | ((ZERO + (Math.floor(n / unit) % 10)) << (8 * i)), 0),
);
/** By binary exponent, half a unit in a double's last place. */
const LEAST_EXPONENT = -17;
const HALF_UNITS = Float64Array.from({ length: 68 }, (_, i) => 2 ** (i + LEAST_EXPONENT - 53));
const bits = viewOf(new Uint8Array(8));

/**
 * Writes `column[index]` exactly as `String` would, and returns where it ends. Most of the cost of text
 * output lies here, so whole numbers and fractions from 0.00001 to 1e15 make no string.
 */
export function writeNumber(to: DataView, start: number, column: Float64Array, index: number): number {
  const value = column[index];
  const size = Math.abs(value);
  let at = start;
  // The digits of a number that is not negative overwrite this.
  to.setUint8(at, 0x2d);
  at += Number(value < 0);
  if (size < 1e8) {
    const whole = size | 0;
    if (whole === size) return writeDigits(to, at, whole);
    const scaled = Math.floor(size * 1e4 + 0.5);
    if (scaled / 1e4 === size) return writeShort(to, at, whole, (scaled - whole * 1e4) | 0);
  } else if (Number.isSafeInteger(size)) {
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
  const digits = 1 + ((9 - lead) >>> 31) + ((99 - lead) >>> 31) + ((999 - lead) >>> 31);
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

/** Writes a number from 0.0001 to 1e8 that has at most four decimals, as most prices do. */
function writeShort(to: DataView, start: number, whole: number, tenThousandths: number): number {
  const at = writeDigits(to, start, whole);
  const decimals = QUADS[tenThousandths];
  to.setUint8(at, POINT);
  to.setInt32(at + 1, decimals, true);
  return at + 5 - (Math.clz32(decimals ^ FOUR_ZEROS) >> 3);
}

/**
 * Scales the number to 17 digits with no rounding error (Dekker's product), then takes the shortest of
 * its 15-, 16- and 17-digit roundings that lies within half a unit in the double's last place.
 * Returns -1 where the choice is too close to call.
 */
function writeFraction(to: DataView, at: number, column: Float64Array, index: number): number {
  const size = Math.abs(column[index]);
  bits.setFloat64(0, size, true);
  const exponent = (bits.getInt32(4, true) >> 20) - 1023;
  let power = 16 - ((exponent * 78_913) >> 18);
  power -= Number(size * POWERS_OF_TEN[power] >= 1e17);
  const scale = POWERS_OF_TEN[power];
  const slack = HALF_UNITS[exponent - LEAST_EXPONENT] * scale;

  const product = size * scale;
  const sizeHigh = SPLITTER * size - (SPLITTER * size - size);
  const scaleHigh = SPLITTER * scale - (SPLITTER * scale - scale);
  const sizeLow = size - sizeHigh;
  const scaleLow = scale - scaleHigh;
  const error =
    sizeHigh * scaleHigh - product + sizeHigh * scaleLow + sizeLow * scaleHigh + sizeLow * scaleLow;
  const upper = Math.floor(product * 1e-8);
  const lower = product - upper * 1e8 + error;

  const hundreds = Math.floor(lower * 0.01 + 0.5) * 100;
  const tens = Math.floor(lower * 0.1 + 0.5) * 10;
  const ones = Math.floor(lower + 0.5);
  const hundredsMiss = Math.abs(hundreds - lower);
  let low = hundreds | 0;
  let zeros = 2;
  if (hundredsMiss >= slack - TOO_CLOSE) {
    const tensMiss = Math.abs(tens - lower);
    if (hundredsMiss <= slack + TOO_CLOSE || Math.abs(tensMiss - slack) <= TOO_CLOSE) return -1;
    if (tensMiss > 5 - TOO_CLOSE && slack > 4) return -1;
    if (Math.abs(ones - lower) > 0.5 - TOO_CLOSE && tensMiss > slack) return -1;
    // Sixteen digits are enough about half of the time, so a branch here would often be mispredicted.
    zeros = Number(tensMiss < slack);
    low = ((ones | 0) + (((tens - ones) | 0) & -zeros)) | 0;
  }
  let high = upper | 0;
  if (low < 0 || low >= 1e8) {
    high = (high + (low < 0 ? -1 : 1)) | 0;
    low = (low + (low < 0 ? 1e8 : -1e8)) | 0;
  }
  if (high < 1e8 || high >= 1e9) return -1;
  let end = placeDigits(to, at, high, low, 17 - power) - zeros;
  if (zeros === 2) while (to.getUint8(end - 1) === ZERO) end--;
  return end;
}

/** Writes nine digits and eight more, with the point after `whole` of them. */
function placeDigits(to: DataView, at: number, high: number, low: number, whole: number): number {
  const top = (high / 10_000) | 0;
  const lead = (top / 10_000) | 0;
  const second = QUADS[top - lead * 10_000];
  const third = QUADS[high - top * 10_000];
  const head = (ZERO + lead) | (second << 8);
  const first = whole > 0 ? at + 1 : at + 2 - whole;
  if (whole <= 0) {
    to.setInt32(at, withPoint(FOUR_ZEROS, FOUR_ZEROS, 1), true);
    to.setInt32(at + 4, FOUR_ZEROS, true);
  }
  to.setUint8(first, ZERO + lead);
  to.setInt32(first + 1, second, true);
  to.setInt32(first + 5, third, true);
  const end = writeEightDigits(to, first + 9, low);
  if (whole >= 8) {
    for (let i = at; i < at + whole; i++) to.setUint8(i, to.getUint8(i + 1));
    to.setUint8(at + whole, POINT);
  } else if (whole >= 4) {
    to.setInt32(at, head, true);
    to.setInt32(
      at + 4,
      withPoint((second >> 24) | (third << 8), (second >> 16) | (third << 16), whole - 4),
      true,
    );
  } else if (whole > 0) to.setInt32(at, withPoint(head, head << 8, whole), true);
  return end;
}

/** Four characters: `place` of them from `before`, the point, and the rest from `after`. */
function withPoint(before: number, after: number, place: number): number {
  const shift = 8 * place;
  return (before & ~(-1 << shift)) | (POINT << shift) | (after & (-256 << shift));
}
