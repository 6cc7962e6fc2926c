import { BYTE_MARKS, decodeText } from './bytes';

/** Every power of ten that a double holds exactly. */
export const POWERS_OF_TEN = Float64Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));

const ZERO = 0x30;
const POINT = 0x2e;
const MINUS = 0x2d;
const PLUS = 0x2b;
const EXACT_BELOW = 2 ** 53;

const ZEROS = 0x30303030;

/** Marks the bytes of a word that are not digits. */
export function markNonDigits(word: number): number {
  const values = word ^ ZEROS;
  return (((values & ~BYTE_MARKS) + 0x76767676) | values) & BYTE_MARKS;
}

/** The number that a little-endian word of four digits spells. */
function valueOfFour(word: number): number {
  const values = word ^ ZEROS;
  const pairs = (Math.imul(values, 10) + (values >>> 8)) & 0x00ff00ff;
  return (pairs & 0xff) * 100 + (pairs >>> 16);
}

/** Reads numbers like `-12.5e3`. Nothing else is one: no hexadecimal, `NaN`, grouping or decimal comma. */
export class DecimalReader {
  /** The digits as one whole number, which is exact below 2^53. */
  readonly #digits = new Float64Array(1);
  /** The power of ten of the last digit. */
  #power = 0;
  #count = 0;
  #sign = 1;

  /** Reads a number, and stores the double that is nearest to it. */
  read(view: DataView, at: number, end: number, column: Float64Array, row: number): boolean {
    if (!this.#scan(view, at, end)) return false;
    const digits = this.#digits[0];
    const power = this.#power;
    if (digits >= EXACT_BELOW || Math.abs(power) >= POWERS_OF_TEN.length) {
      column[row] = Number(decodeText(new Uint8Array(view.buffer, view.byteOffset + at, end - at)));
    } else {
      // One operation on two exact doubles is rounded correctly.
      column[row] = this.#sign * (power < 0 ? digits / POWERS_OF_TEN[-power] : digits * POWERS_OF_TEN[power]);
    }
    return true;
  }

  /** Stores the number times 10^`shift`, cut to a whole number by its digits and so with no rounding. */
  readScaled(
    view: DataView,
    at: number,
    end: number,
    shift: number,
    column: Float64Array,
    row: number,
  ): boolean {
    if (!this.#scan(view, at, end)) return false;
    const power = this.#power + shift;
    if (power >= 0) {
      const scale = power < POWERS_OF_TEN.length ? POWERS_OF_TEN[power] : Number.MAX_VALUE;
      column[row] = this.#sign * this.#digits[0] * scale;
      return true;
    }
    let whole = 0;
    for (let i = at, wanted = this.#count + power; wanted > 0; i++) {
      const digit = view.getUint8(i) - ZERO;
      if (digit < 0) continue;
      whole = whole * 10 + digit;
      wanted--;
    }
    column[row] = this.#sign * whole + 0;
    return true;
  }

  #scan(view: DataView, start: number, end: number): boolean {
    const first = view.getUint8(start);
    let at = first === MINUS || first === PLUS ? start + 1 : start;
    let digits = 0;
    let count = 0;
    let wholeCount = -1;
    for (let word; at + 4 <= end && markNonDigits((word = view.getInt32(at, true))) === 0; at += 4) {
      digits = digits * 10_000 + valueOfFour(word);
      count += 4;
    }
    for (; at < end; at++) {
      const byte = view.getUint8(at);
      if (byte >= ZERO && byte <= ZERO + 9) {
        digits = digits * 10 + (byte - ZERO);
        count++;
      } else if (byte === POINT && wholeCount < 0) wholeCount = count;
      else break;
    }
    this.#digits[0] = digits;
    this.#count = count;
    this.#sign = first === MINUS ? -1 : 1;
    this.#power = wholeCount < 0 ? 0 : wholeCount - count;
    return count > 0 && (at === end || this.#scanExponent(view, at, end));
  }

  #scanExponent(view: DataView, start: number, end: number): boolean {
    if ((view.getUint8(start) | 0x20) !== 0x65 || start + 1 === end) return false;
    const sign = view.getUint8(start + 1);
    const first = sign === MINUS || sign === PLUS ? start + 2 : start + 1;
    let exponent = 0;
    for (let at = first; at < end; at++) {
      const digit = view.getUint8(at) - ZERO;
      if (digit < 0 || digit > 9) return false;
      exponent = Math.min(exponent * 10 + digit, 1e8);
    }
    this.#power += sign === MINUS ? -exponent : exponent;
    return first < end;
  }
}
