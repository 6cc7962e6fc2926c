import { sameBytes, viewOf } from '@ticksieve/engine';
import { daysOf, readWrittenDate } from './written-date';

/** `EitherWay` has a date that can be read as more than one day. */
export const Written = { Unreadable: 0, Local: 1, Zoned: 2, EitherWay: 3 } as const;

const SPACE = 0x20;
const COLON = 0x3a;
const MINUS = 0x2d;
const PLUS = 0x2b;
const DATE_MARKS = marks('-./');
const TIME_LEADS = marks('Tt D-_:');
const COMMA = 0x2c;
const MAX_DATE_BYTES = 40;
const FRACTION_MARKS = marks('.,');

function marks(characters: string): Uint8Array {
  return Uint8Array.from({ length: 256 }, (_, byte) =>
    Number(characters.includes(String.fromCharCode(byte))),
  );
}

/**
 * Reads a time that has no format: ISO 8601, and relatives such as `2023.02.01T09:25:00.320`, `2023/2/1 9:25 PM`,
 * `20230201-09:25:00` and `14 Nov 2023 09:25`. It keeps microseconds, which date libraries drop.
 */
export class WrittenTimeReader {
  #view: DataView = viewOf(new Uint8Array(0));
  #at = 0;
  #end = 0;
  #lastDate = -1;
  #lastDays = 0;
  /** The latest date that did not start with its year, and the byte after it. */
  #other = { view: this.#view, bytes: -1, length: 0, days: [] as readonly number[] };
  #days = 0;
  #seconds = 0;
  #micros = 0;

  /** `defaultDays` is the date of a time that has none. */
  constructor(readonly defaultDays?: number) {}

  /** Stores microseconds since 1970. A `Local` time is stored as if it were in UTC. */
  read(view: DataView, at: number, end: number, timesUs: Float64Array, row: number): number {
    this.#view = view;
    this.#at = at;
    this.#end = end;
    this.#seconds = this.#micros = 0;
    let readings = 1;
    if (this.defaultDays !== undefined && (this.#peek(1) === COLON || this.#peek(2) === COLON)) {
      this.#days = this.defaultDays;
      if (!this.#time()) return Written.Unreadable;
    } else {
      if (!this.#date()) readings = this.#otherDate(at);
      if (readings === 0 || (this.#at < end && !(this.#lead() && this.#time()))) return Written.Unreadable;
    }
    const zoned = this.#at < end;
    if (zoned && !(this.#zone() && this.#at === end)) return Written.Unreadable;
    if (readings > 1) return Written.EitherWay;
    timesUs[row] = (this.#days * 86_400 + this.#seconds) * 1_000_000 + this.#micros;
    return zoned ? Written.Zoned : Written.Local;
  }

  #date(): boolean {
    const year = this.#digits(4, 4);
    const fewest = this.#takeOneOf(DATE_MARKS) ? 1 : 2;
    const month = this.#digits(fewest, 2);
    if (fewest === 1 && !this.#takeOneOf(DATE_MARKS)) return false;
    const day = this.#digits(fewest, 2);
    if (year < 1000 || month < 0 || day < 0) return false;
    const date = year * 10_000 + month * 100 + day;
    if (date !== this.#lastDate) {
      const days = daysOf(year, month, day);
      if (days === undefined) return false;
      this.#lastDate = date;
      this.#lastDays = days | 0;
    }
    this.#days = this.#lastDays;
    return true;
  }

  /** Returns how many days the date may be. */
  #otherDate(at: number): number {
    const view = this.#view;
    const left = this.#end - at;
    let other = this.#other;
    if (
      other.bytes !== Math.min(left, other.length + 1) ||
      !sameBytes(other.view, 0, other.bytes, view, at)
    ) {
      const start = Buffer.from(view.buffer, view.byteOffset + at, Math.min(left, MAX_DATE_BYTES));
      const date = readWrittenDate(start.toString('latin1'));
      if (date === undefined) return 0;
      const copy = Uint8Array.from(start.subarray(0, date.length + 1));
      other = this.#other = { view: viewOf(copy), bytes: copy.length, ...date };
    }
    this.#at = at + other.length;
    if (other.days.length > 0) this.#days = other.days[0] | 0;
    return other.days.length;
  }

  /** What parts a date from its time. */
  #lead(): boolean {
    this.#take(COMMA);
    if (!this.#takeOneOf(TIME_LEADS)) return false;
    return this.#peek(0) !== 0x61 || this.#takeWord('at ');
  }

  #time(): boolean {
    const hour = this.#digits(1, 2);
    const spaced = this.#take(COLON);
    const minute = this.#digits(2, 2);
    // Without colons all six digits are needed: 1125 might be 11:25 or 00:11:25.
    const hasSeconds = !spaced || this.#take(COLON);
    const second = hasSeconds ? this.#digits(2, 2) : 0;
    if ((hour | minute | second) < 0 || hour > 23 || minute > 59 || second > 60) return false;
    if (hasSeconds && this.#takeOneOf(FRACTION_MARKS) && !this.#fraction()) return false;
    this.#seconds = hour * 3600 + minute * 60 + second;
    const apart = this.#take(SPACE);
    return (!apart && (this.#peek(1) | 0x20) !== 0x6d) || this.#halfOfDay(hour);
  }

  #fraction(): boolean {
    const start = this.#at;
    let micros = this.#digits(1, 6);
    for (let places = this.#at - start; places < 6; places++) micros *= 10;
    this.#micros = micros;
    while (this.#digits(1, 1) >= 0);
    return micros >= 0;
  }

  #halfOfDay(hour: number): boolean {
    const afternoon = this.#takeWord('pm');
    if (!afternoon && !this.#takeWord('am')) return true;
    this.#seconds += ((hour % 12) + (afternoon ? 12 : 0) - hour) * 3600;
    this.#take(SPACE);
    return hour >= 1 && hour <= 12;
  }

  #zone(): boolean {
    if (this.#takeWord('z')) return true;
    if ((this.#takeWord('utc') || this.#takeWord('gmt')) && this.#at === this.#end) return true;
    const sign = this.#take(PLUS) ? 1 : this.#take(MINUS) ? -1 : 0;
    const hours = this.#digits(2, 2);
    const minutes = this.#take(COLON) || this.#at < this.#end ? this.#digits(2, 2) : 0;
    this.#seconds -= sign * (hours * 3600 + minutes * 60);
    return sign !== 0 && (hours | minutes) >= 0 && hours <= 23 && minutes <= 59;
  }

  /** Returns -1 where there are too few. */
  #digits(fewest: number, most: number): number {
    const view = this.#view;
    const start = this.#at;
    const end = Math.min(this.#end, start + most);
    let value = 0;
    let at = start;
    for (; at < end; at++) {
      const digit = view.getUint8(at) - 0x30;
      if (digit < 0 || digit > 9) break;
      value = value * 10 + digit;
    }
    this.#at = at;
    return at - start < fewest ? -1 : value;
  }

  #peek(ahead: number): number {
    return this.#at + ahead < this.#end ? this.#view.getUint8(this.#at + ahead) : 0;
  }

  #take(byte: number): boolean {
    if (this.#peek(0) !== byte) return false;
    this.#at++;
    return true;
  }

  #takeOneOf(set: Uint8Array): boolean {
    if (set[this.#peek(0)] === 0) return false;
    this.#at++;
    return true;
  }

  #takeWord(lowerCase: string): boolean {
    for (let i = 0; i < lowerCase.length; i++)
      if ((this.#peek(i) | 0x20) !== lowerCase.charCodeAt(i)) return false;
    this.#at += lowerCase.length;
    return true;
  }
}
