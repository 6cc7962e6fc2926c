/** The date at the start of a text. */
export interface WrittenDate {
  /** How many characters it takes. */
  readonly length: number;
  /** Each day since 1970 that it may be. */
  readonly days: readonly number[];
}

const MONTHS = 'january february march april may june july august september october november december'.split(
  ' ',
);
const WEEKDAY = String.raw`(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?`;
const DAY = String.raw`(?<day>\d\d?)(?:st|nd|rd|th)?`;
const MONTH = String.raw`(?<month>[a-z]{3,9})\.?`;
const YEAR = String.raw`(?<year>\d{4}(?!\d)|\d\d(?![\d:]))`;
const WITH_NAME = [
  String.raw`${DAY}(?:[-/ ]|\. ?)?${MONTH}(?:[-/ ]|, )?${YEAR}`,
  String.raw`${MONTH}[-/ ]${DAY}(?:[-/ ]|, ?)${YEAR}`,
  String.raw`(?<year>\d{4})[-/. ]?${MONTH}[-/ ]?${DAY}(?![\d:])`,
].map((form) => new RegExp(`^${WEEKDAY}${form}`, 'i'));
const IN_NUMBERS = /^(\d\d?)([-./])(\d\d?)\2(\d{4}|\d\d)(?!\d)/;
const IN_FILE_NAME =
  /(?<!\d)((?:19|20)\d\d)([-_.]?)(\d\d)\2(\d\d)(?=\D|$|(?:\d{2}|\d{4}|\d{6}|\d{9})(?!\d))/g;
const DAY_MS = 86_400_000;

/** Days since 1970. Undefined where the calendar has no such day. */
export function daysOf(year: number, month: number, day: number): number | undefined {
  const midnight = new Date(Date.UTC(year, month - 1, day));
  const exists = year >= 1000 && midnight.getUTCMonth() === month - 1 && midnight.getUTCDate() === day;
  return exists ? midnight.getTime() / DAY_MS : undefined;
}

/** Reads a date with an English month's name, or in numbers that do not start with a full year. */
export function readWrittenDate(text: string): WrittenDate | undefined {
  const numbers = IN_NUMBERS.exec(text);
  if (numbers !== null) {
    const [{ length }, first, mark, second, last] = numbers;
    const orders = [[last, second, first]];
    if (mark !== '.') orders.push([last, first, second]);
    if (first.length === 2 && last.length === 2) orders.push([first, second, last]);
    const days = orders.flatMap(([year, month, day]) => daysOf(fullYear(year), +month, +day) ?? []);
    return { length, days: [...new Set(days)] };
  }
  for (const form of WITH_NAME) {
    const match = form.exec(text);
    if (match?.groups === undefined) continue;
    const { year, month, day } = match.groups;
    const number = MONTHS.findIndex((name) => name.startsWith(month.toLowerCase())) + 1;
    const days = daysOf(fullYear(year), number, +day);
    return { length: match[0].length, days: days === undefined ? [] : [days] };
  }
  return undefined;
}

/** No tick is from before 1970. */
function fullYear(year: string): number {
  return year.length > 2 ? +year : +year + (+year < 70 ? 2000 : 1900);
}

/** The first date like 2023-11-14 or 20231114 in a file's name, written with dashes. */
export function dateInName(name: string): string | undefined {
  const dates = [...name.matchAll(IN_FILE_NAME)].map(([, year, , month, day]) => [year, month, day]);
  return dates.find(([year, month, day]) => (daysOf(+year, +month, +day) ?? -1) >= 0)?.join('-');
}
