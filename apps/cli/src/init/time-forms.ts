import { TIME_UNITS } from '@ticksieve/codec';
import { isNumber, most, toNumber } from './table';

type TimeUnit = (typeof TIME_UNITS)[number];

/** Units are a thousand times apart, so at most one of them puts a number between these. */
const EARLIEST_MS = Date.UTC(1995, 0);
const LATEST_MS = Date.UTC(2100, 0);

const DATE = '(19|20)\\d\\d(0[1-9]|1[0-2])(0[1-9]|[12]\\d|3[01])';
const CLOCK = '([01]\\d|2[0-3])[0-5]\\d[0-5]\\d';
const PACKED_DATE = new RegExp(`^${DATE}$`);
const PACKED_DATE_TIME = new RegExp(`^${DATE}${CLOCK}\\d*$`);
const PACKED_CLOCK = new RegExp(`^${CLOCK}`);

export const ZONED = /\d:?\d\d(:\d\d)?([.,]\d+)? ?(z|utc|gmt|(?<=:.*)[-+]\d\d(:?\d\d)?)$/i;
export const TIME_OF_DAY = /^\d\d?:\d\d/;
export const DATE_IN_NAME = /(?<!\d)(19|20)\d\d([-_.]?)(0[1-9]|1[0-2])\2(0[1-9]|[12]\d|3[01])(?!\d)/;

export function toMs(value: string, unit: TimeUnit): number {
  return toNumber(value) * 1000 ** (1 - TIME_UNITS.indexOf(unit));
}

export function epochUnit(values: readonly string[]): TimeUnit | undefined {
  return TIME_UNITS.find((unit) =>
    most(values, (value) => toMs(value, unit) >= EARLIEST_MS && toMs(value, unit) < LATEST_MS),
  );
}

export function isDate(value: string): boolean {
  return PACKED_DATE.test(value) || /^\d{1,4}([-/. ])(\d\d?|[a-z]{3,9})\1\d{1,4}$/i.test(value);
}

/** A number since 1970, or a date with a time. */
export function isMoment(values: readonly string[]): boolean {
  const written = (value: string): boolean => /^\d.{5,}\d:\d\d/.test(value) && !TIME_OF_DAY.test(value);
  return epochUnit(values) !== undefined || packedDateTime(values) !== undefined || most(values, written);
}

/** The values in milliseconds, where they need no setting. One with no zone is taken as UTC. */
export function momentsMs(values: readonly string[]): number[] {
  const unit = epochUnit(values);
  return values.map((value) =>
    unit ? toMs(value, unit) : isNumber(value) ? NaN : Date.parse(ZONED.test(value) ? value : `${value}Z`),
  );
}

const longest = (values: readonly string[]): number =>
  values.reduce((length, value) => Math.max(length, value.length), 0);

/** The format of numbers like 20231114093000120. */
export function packedDateTime(values: readonly string[]): string | undefined {
  if (!most(values, (value) => PACKED_DATE_TIME.test(value)) || epochUnit(values)) return undefined;
  return `yyyyMMddHHmmss${'S'.repeat(Math.min(longest(values) - 14, 9))}`;
}

/** The format of numbers like 93000120, which may have lost a leading zero. */
export function packedClock(values: readonly string[]): string | undefined {
  const digits = longest(values);
  // Seven digits are hundredths of a second. Otherwise the fraction comes in threes.
  const width = digits === 7 ? 8 : Math.max(6, 3 * Math.ceil(digits / 3));
  const fits = (value: string): boolean =>
    /^\d+$/.test(value) && value.length >= width - 1 && PACKED_CLOCK.test(value.padStart(width, '0'));
  return width <= 15 && most(values, fits) ? `HHmmss${'S'.repeat(width - 6)}` : undefined;
}

/** The coarsest unit in which the numbers stay within a day. */
export function unitSinceMidnight(values: readonly string[]): TimeUnit | undefined {
  return TIME_UNITS.find((unit) => most(values, (value) => toMs(value, unit) <= 86_400_000));
}

export interface DateFormat {
  readonly format: string;
  /** Whether such a date is read without `timeFormat`. */
  readonly known: boolean;
  readonly doubt?: string;
}

/** The format of the date with which each value starts. */
export function dateFormat(values: readonly string[]): DateFormat | undefined {
  const [first] = values;
  if (PACKED_DATE.test(first.slice(0, 8))) return { format: 'yyyyMMdd', known: true };
  const parts = /^(\d{1,4})([-/. ])(\d\d?|[a-z]+)\2(\d{1,4})/i.exec(first);
  if (!parts) return undefined;
  const [, lead, mark, middle, last] = parts;
  const year = last.length === 2 ? 'yy' : 'yyyy';
  const fullYear = last.length === 4;
  if (lead.length === 4) return { format: ['yyyy', 'M', 'd'].join(mark), known: true };
  if (!isNumber(middle))
    return { format: ['d', middle.length > 3 ? 'MMMM' : 'MMM', year].join(mark), known: fullYear };
  const beyondMonths = (part: number): boolean =>
    values.some((value) => Number(value.split(/\D/)[part]) > 12);
  const dayFirst = mark === '.' || beyondMonths(0);
  const settled = fullYear && dayFirst !== beyondMonths(1);
  return {
    format: (dayFirst ? ['d', 'M', year] : ['M', 'd', year]).join(mark),
    // Another day of the same feed may be readable both ways.
    known: settled && mark === '.',
    doubt: settled ? undefined : 'The day (d) and the month (M) could be the other way round.',
  };
}

/** The format of the written time of day with which the value ends. */
export function clockFormat(value: string): string {
  const [, seconds, fraction, half, zone] =
    /\d:\d\d(:\d\d)?([.,:](?=\d))?\d*( ?[ap]m)?( ?(?:[-+]\d\d:?\d\d|Z))?/i.exec(value) ?? [];
  return [
    half ? 'h:mm' : 'H:mm',
    seconds ? ':ss' : '',
    fraction ? `${fraction}u` : '',
    half?.replace(/\w+/, 'a') ?? '',
    zone?.replace(/\S+/, (offset) => (offset === 'Z' ? "'Z'" : offset.includes(':') ? 'ZZ' : 'ZZZ')) ?? '',
  ].join('');
}
