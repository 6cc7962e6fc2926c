import { SieveError } from '@ticksieve/engine';
import { DateTime, type TokenParser } from 'luxon';
import { Written } from './written-time';

interface Token {
  readonly literal: boolean;
  readonly val: string;
}

/** Where each group of a pattern starts and ends. */
type Spans = readonly (readonly [number, number])[];

/** The digits that one word of a format has before and after its decimal point, where it is nothing but a number. */
interface PackedWord {
  readonly whole: number;
  readonly fraction: number;
}

/**
 * All values that differ from one that Luxon has read only in the digits of their time of day. Each byte has a
 * range, and each step above its lowest value adds that byte's weight to the time.
 */
interface Shape {
  readonly lowest: Uint8Array;
  readonly steps: Uint8Array;
  readonly weightsUs: Float64Array;
  readonly baseUs: number;
}

// The machine's own locale would make results depend on where they are computed.
const LOCALE = { locale: 'en-US', numberingSystem: 'latn' } as const;
const KNOWN_TOKEN =
  /^(G{1,2}|y{1,2}|y{4,6}|[ML]{1,4}|([dHhmsqW])\2?|o|ooo|S{1,9}|u{1,3}|a|kk|kkkk|[Ec]|E{3,4}|c{3,4}|Z{1,3}|z)$/;
/** Luxon has no such tokens, and takes them for literal text. */
const OTHER_FRACTION = /^(SS|S{4,9})$/;
const PACKED_TOKEN = /^(yy|yyyy|([MLdHhms])\2?|ooo|S{2,9})$/;
const SAME_UNIT: Readonly<Record<string, string>> = { L: 'M', h: 'H', u: 'S', c: 'E' };
const UNITS_US: Readonly<Record<string, number>> = { H: 3600e6, m: 60e6, s: 1e6 };
const ZERO = 0x30;
const MAX_SHAPES = 32;
const MAX_VALUE_BYTES = 256;

/**
 * Reads times by `input.timeFormat`. Luxon takes many microseconds for a value and stops at milliseconds, so it
 * reads one value of each shape, which is a few a day, and the digits of the time of day are added up here.
 */
export class TimeFormat {
  /** Goes before each value of a format that has no date. */
  readonly #prefix: string;
  readonly #parser: TokenParser;
  readonly #pattern: RegExp;
  /** Each token that is not literal, with its group in the pattern. */
  readonly #fields: { readonly token: string; readonly group: number }[] = [];
  readonly #words: readonly (PackedWord | undefined)[];
  readonly #kind: number;
  /** The latest to be used comes first. */
  readonly #shapes: Shape[] = [];

  /** `date` is like 2023-11-14. */
  constructor(
    readonly format: string,
    date: string | undefined,
  ) {
    const own = explain(format).tokens;
    const needsDate = !checkTokens(format, own, date !== undefined);
    const whole = needsDate ? `yyyy-MM-dd ${format}` : format;
    const { tokens, regex } = explain(whole);
    let { source } = regex;
    let group = 1;
    for (const { literal, val: token } of tokens) {
      const isField = !literal && KNOWN_TOKEN.test(token);
      if (isField) this.#fields.push({ token, group });
      if (isField && OTHER_FRACTION.test(token))
        source = source.replace(`(${token})`, `(\\d{${token.length}})`);
      group += isField && token[0] === 'Z' ? 3 : 1;
    }
    this.#prefix = needsDate ? `${date} ` : '';
    this.#parser = DateTime.buildFormatParser(whole, LOCALE);
    this.#pattern = new RegExp(source, 'di');
    this.#words = wordsOf(own).map(packedWord);
    this.#kind = this.#fields.some(({ token }) => /^z/i.test(token)) ? Written.Zoned : Written.Local;
  }

  /** As `WrittenTimeReader.read`. */
  read(view: DataView, at: number, end: number, timesUs: Float64Array, row: number): number {
    const shapes = this.#shapes;
    for (let i = 0; i < shapes.length; i++) {
      const shape = shapes[i];
      if (shape.lowest.length !== end - at || !readShape(shape, view, at, timesUs, row)) continue;
      for (; i > 0; i--) shapes[i] = shapes[i - 1];
      shapes[0] = shape;
      return this.#kind;
    }
    if (end - at > MAX_VALUE_BYTES) return Written.Unreadable;
    const shape = this.#learn(Buffer.from(view.buffer, view.byteOffset + at, end - at));
    if (shape === undefined || !readShape(shape, view, at, timesUs, row)) return Written.Unreadable;
    if (shapes.unshift(shape) > MAX_SHAPES) shapes.pop();
    return this.#kind;
  }

  #learn(bytes: Buffer): Shape | undefined {
    const value = bytes.toString();
    const { text, origins, padded } = this.#restore(value);
    const spans = this.#pattern.exec(text)?.indices as Spans | undefined;
    const time = spans && this.#parse(text, spans);
    if (spans === undefined || !time?.isValid) return undefined;
    const lowest = Uint8Array.from(bytes);
    const steps = new Uint8Array(bytes.length);
    const weightsUs = new Float64Array(bytes.length);
    let baseUs = (time.toMillis() - time.millisecond) * 1000;
    // Luxon reads 24:00:00, but no other time in that hour. A named zone may change its offset at any minute.
    const isEndOfDay = this.#fields.some(
      ({ token, group }) => /^h/i.test(token) && text.slice(...spans[group]) === '24',
    );
    const fixed = isEndOfDay
      ? /^[HmsSu]/
      : this.#fields.some(({ token }) => token === 'z')
        ? /^[Hm]/
        : undefined;
    for (const { token, group } of this.#fields) {
      const [start, end] = spans[group];
      for (let index = start; index < end; index++) {
        const digit = fixed?.test(token) ? undefined : digitOf(token, text.slice(start, end), index - start);
        if (digit === undefined || origins[index] < 0) continue;
        const at = Buffer.byteLength(value.slice(0, origins[index]));
        const least = padded.includes(origins[index]) ? 1 : 0;
        lowest[at] = ZERO + least;
        steps[at] = digit.most - least;
        weightsUs[at] = digit.weightUs;
        baseUs += (least - (token[0] in UNITS_US ? bytes[at] - ZERO : 0)) * digit.weightUs;
      }
    }
    return { lowest, steps, weightsUs, baseUs };
  }

  #parse(text: string, spans: Spans): DateTime {
    const fraction = this.#fields.find(({ token }) => OTHER_FRACTION.test(token));
    const [start, end] = fraction ? spans[fraction.group] : [0, 0];
    const known = text.slice(0, start) + (fraction?.token ?? '') + text.slice(end);
    return DateTime.fromFormatParser(known, this.#parser, { ...LOCALE, zone: 'utc', setZone: true });
  }

  /**
   * Gives packed words back the leading zeros that they lost as numbers. `origins` has each character's index in the
   * value, or -1. `padded` has the first digit of each word that was short. That digit is never a zero, or the word
   * would have lost none.
   */
  #restore(value: string): { text: string; origins: number[]; padded: number[] } {
    let text = '';
    const origins: number[] = [];
    const padded: number[] = [];
    const add = (part: string, origin: number): void => {
      for (let i = 0; i < part.length; i++) origins.push(origin < 0 ? -1 : origin + i);
      text += part;
    };
    const zeros = (count: number): string => '0'.repeat(Math.max(count, 0));
    add(this.#prefix, -1);
    const words = [...value.matchAll(/(\S+)(\s*)/g)];
    if (words.length !== this.#words.length || words[0].index > 0) add(value, 0);
    else {
      for (const [place, { 1: word, 2: space, index }] of words.entries()) {
        const packed = this.#words[place];
        const [, whole, fraction] = /^(\d+)(\.\d+)?$/.exec(word) ?? [];
        const lostZeros = packed && whole !== undefined && whole.length < packed.whole && !/^0\d/.test(whole);
        if (lostZeros) add(zeros(packed.whole - whole.length), -1);
        if (lostZeros && whole.length > 1) padded.push(index);
        add(word, index);
        if (packed?.fraction && whole !== undefined)
          add(fraction ? zeros(packed.fraction + 1 - fraction.length) : `.${zeros(packed.fraction)}`, -1);
        add(space, index + word.length);
      }
    }
    return { text, origins, padded };
  }
}

function readShape(shape: Shape, view: DataView, at: number, timesUs: Float64Array, row: number): boolean {
  const { lowest, steps, weightsUs } = shape;
  let sumUs = 0;
  for (let i = 0; i < lowest.length; i++) {
    const step = view.getUint8(at + i) - lowest[i];
    if (step < 0 || step > steps[i]) return false;
    sumUs += step * weightsUs[i];
  }
  timesUs[row] = shape.baseUs + sumUs;
  return true;
}

/** What one digit of a token's value is worth, and how high it may go. Undefined where it is Luxon's to read. */
function digitOf(
  token: string,
  digits: string,
  place: number,
): { weightUs: number; most: number } | undefined {
  const power = digits.length - 1 - place;
  // A lone S counts milliseconds, so 5 is not half a second.
  if (token === 'S') return { weightUs: 1000 * 10 ** power, most: 9 };
  if (/^[Su]/.test(token)) return { weightUs: place < 6 ? 10 ** (5 - place) : 0, most: 9 };
  const unitUs = UNITS_US[token[0]] as number | undefined;
  if (unitUs === undefined) return undefined;
  if (token[0] !== 'H') return { weightUs: unitUs * 10 ** power, most: power === 0 ? 9 : 5 };
  return power === 0 ? { weightUs: unitUs, most: Number(digits) >= 20 ? 3 : 9 } : undefined;
}

function explain(format: string): { tokens: Token[]; regex: RegExp } {
  const { tokens, regex } = DateTime.fromFormatExplain('', format, LOCALE);
  return { tokens, regex: regex as RegExp };
}

function wordsOf(tokens: readonly Token[]): Token[][] {
  const words: Token[][] = [[]];
  for (const token of tokens) {
    if (token.val.trim() === '') words.push([]);
    else words[words.length - 1].push(token);
  }
  return words;
}

function packedWord(tokens: readonly Token[]): PackedWord | undefined {
  const names = tokens.map(({ val }) => val);
  const hasPoint = names.at(-2) === '.' && /^S{2,9}$/.test(names[names.length - 1]);
  const whole = hasPoint ? tokens.slice(0, -2) : tokens;
  if (!whole.every(({ literal, val }) => !literal && PACKED_TOKEN.test(val))) return undefined;
  return {
    // A full year starts with no zero, so such a word that is short is wrong.
    whole: names[0] === 'yyyy' ? 0 : whole.reduce((digits, { val }) => digits + val.length, 0),
    fraction: hasPoint ? names[names.length - 1].length : 0,
  };
}

/** Refuses what Luxon would quietly read as literal text, or fill in from today. Returns whether there is a date. */
function checkTokens(format: string, tokens: readonly Token[], dateIsGiven: boolean): boolean {
  const refuse = (problem: string): never => {
    const example = `It takes Luxon's tokens, as in "yyyy-MM-dd'T'HH:mm:ss.SSS", with other letters in single quotes.`;
    const message = `input.timeFormat ${JSON.stringify(format)} ${problem}. ${example}`;
    throw new SieveError('usage', 'input_settings', message);
  };
  const fields = tokens.filter(({ literal, val }) => !literal && /^[a-z%]/i.test(val)).map(({ val }) => val);
  const unknown = fields.find((token) => !KNOWN_TOKEN.test(token));
  if (unknown !== undefined) refuse(`has ${unknown}, which is not a token that can be read`);
  const units = fields.map(([letter]) => SAME_UNIT[letter] ?? letter).join('');
  const has = (wanted: string): boolean => [...wanted].every((unit) => units.includes(unit));
  if (/HMs|ymd|dmy|mdy/.test(units)) refuse('mixes up MM, the month, and mm, the minute');
  if (/(.).*\1/.test(units)) refuse('has a part of the date or the time twice');
  if (has('a') && !fields.some((token) => token[0] === 'h')) refuse('has AM or PM, which goes with h or hh');
  if (['Ss', 'sm', 'mH'].some(([fine, coarse]) => has(fine) && !has(coarse)))
    refuse('leaves out the hour, the minute or the second');
  const date = [...units.replace(/[^yMdokWq]/g, '')].sort().join('');
  if (date === 'Mdy' || date === 'oy' || (date === 'Wk' && has('E'))) return true;
  if (date !== '' || /[EG]/.test(units)) refuse('needs a year, a month and a day, or none of them');
  if (!has('H')) refuse('has neither a date nor an hour');
  if (!dateIsGiven) refuse('has no date. Set input.date, or join a date column in input.fields.event_time');
  return false;
}
