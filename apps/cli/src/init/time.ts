import { parseFieldName } from '@ticksieve/codec';
import { fold, isPosition, lastStep, named, parentOf, tradeColumns } from './names';
import { cell, distinct, isNumber, most, Table, toNumber } from './table';
import {
  clockFormat,
  DATE_IN_NAME,
  dateFormat,
  epochUnit,
  isDate,
  isMoment,
  momentsMs,
  packedClock,
  packedDateTime,
  TIME_OF_DAY,
  toMs,
  unitSinceMidnight,
  ZONED,
} from './time-forms';
import { computedField, field, missingField, quote, reference, type Setting } from './yaml-text';

const ZONE: Setting = {
  key: 'timeZone',
  value: 'UTC',
  doubt: 'The times have no zone. Name it, like America/New_York.',
};
/** Excel counts days from 1899-12-30. */
const EXCEL_DAY_OF_1970 = 25_569;
const EXCEL_DAYS = [34_700, 73_050];

/** The settings that give `event_time`. `fileName` is undefined for a topic. */
export function timeSettings(table: Table, fileName: string | undefined): Setting[] {
  const own = table.columns.filter((column) => /^event_time_(s|ms|us|ns)$/.test(column));
  if (own.length > 0) return own.length === 1 ? [field(own[0], own[0])] : [];
  const [usual] = usualTimes(table);
  if (usual !== undefined) return readAs(table, finest(table, usual), fileName);
  const other =
    table.columns.find((column) => column !== '$timestamp' && isMoment(table.values(column))) ??
    table.columns.find((column) => most(table.values(column), (value) => TIME_OF_DAY.test(value)));
  if (other !== undefined) {
    const [time, ...rest] = readAs(table, other, fileName);
    const doubt = isPosition(other) ? undefined : 'Is this when the tick happened?';
    return [{ ...time, doubt: time.doubt ?? doubt }, ...rest];
  }
  if (!table.columns.includes('$timestamp')) return [missingField('event_time')];
  return [field('event_time', '$timestamp', "No field looks like a time. Will Kafka's timestamp do?")];
}

function usualTimes(table: Table): string[] {
  const letter = (column: string): boolean => lastStep(column).length === 1;
  const partial = (column: string): number =>
    most(table.values(column), isDate)
      ? 2
      : Number(most(table.values(column), (value) => /^[\d:]{4,8}$/.test(value) && TIME_OF_DAY.test(value)));
  // A time in the envelope says when the message was sent.
  const [price = ''] = tradeColumns(table, 'price');
  const apart = (column: string): number => Number(parentOf(column) !== parentOf(price));
  const isTime = (column: string): boolean => {
    const values = table.values(column);
    if (!letter(column)) return most(values, (value) => /\d/.test(value));
    return (
      isMoment(values) || most(values, (value) => TIME_OF_DAY.test(value)) || dateColumn(table) !== undefined
    );
  };
  const times = named(table, 'time').filter(isTime);
  // Where `T` is the time, `t` is an id, however much it looks like one.
  return times
    .filter((column) => !column.endsWith('t') || !times.includes(column.replace(/t$/, 'T')))
    .sort((a, b) => partial(a) - partial(b) || apart(a) - apart(b));
}

function dateColumn(table: Table): string | undefined {
  return named(table, 'date').find((column) => most(table.values(column), isDate));
}

/** For a time in whole seconds, another column that tells the same time more finely. */
function finest(table: Table, column: string): string {
  const whole = (values: readonly string[]): boolean => momentsMs(values).every((ms) => ms % 1000 === 0);
  if (!whole(table.values(column))) return column;
  const received = named(table, 'receiveTime');
  const agrees = (other: string): boolean => {
    const both = new Table(table.rows.filter((row) => cell(row, column) && cell(row, other)));
    const [coarse, fine] = [column, other].map((each) => momentsMs(both.values(each)));
    // A time with no zone is off by whole quarters of an hour.
    const apart = fine.map((ms, row) => Math.abs(ms - coarse[row]));
    return most(apart, (ms) => ms < 86_400_000 && Math.min(ms % 900_000, 900_000 - (ms % 900_000)) < 1000);
  };
  const finer = (other: string): boolean =>
    other !== '$timestamp' &&
    !received.includes(other) &&
    table.values(other).length >= table.values(column).length &&
    isMoment(table.values(other)) &&
    !whole(table.values(other)) &&
    agrees(other);
  return [...usualTimes(table), ...table.columns].find(finer) ?? column;
}

function readAs(table: Table, column: string, fileName: string | undefined): Setting[] {
  const values = table.values(column);
  const unit = epochUnit(values);
  if (unit) return [sinceEpoch(table, column, unit)];
  if (parseFieldName(lastStep(column))?.unit) return [field('event_time', column)];
  const packed = packedDateTime(values);
  if (packed) return [field('event_time', column), format(packed), ZONE];
  if (most(values, isDate))
    return [field('event_time', column, 'This is only a date. Join the time to it: [date, time].'), ZONE];
  if (most(values, isNumber)) return numberOfDay(table, column, fileName);
  if (most(values, (value) => TIME_OF_DAY.test(value))) return writtenTimeOfDay(table, column, fileName);
  const zone = most(values, (value) => ZONED.test(value)) ? [] : [ZONE];
  return [field('event_time', column), ...writtenFormat(values, values), ...zone];
}

function format(tokens: string, doubt?: string): Setting {
  return { key: 'timeFormat', value: quote(tokens), doubt };
}

/** A column that holds the part of a second, and how many of its units make one. */
function subsecond(table: Table): { column: string; perSecond: number } | undefined {
  const column = named(table, 'subsecond').find((each) => table.numbers(each).every((part) => part < 1e9));
  if (column === undefined || !table.isNumeric(column)) return undefined;
  return { column, perSecond: /nano/i.test(column) ? 1e9 : /micro/i.test(column) ? 1e6 : 1e3 };
}

function sinceEpoch(table: Table, column: string, unit: NonNullable<ReturnType<typeof epochUnit>>): Setting {
  const part = unit === 's' && table.numbers(column).every(Number.isInteger) ? subsecond(table) : undefined;
  if (part) {
    const micros = `floor((${reference(part.column)} ?? 0) * ${1e6 / part.perSecond})`;
    return computedField('event_time_us', `${reference(column)} * 1000000 + ${micros}`, [
      column,
      part.column,
    ]);
  }
  const first = new Date(toMs(table.values(column)[0], unit));
  return { ...field(`event_time_${unit}`, column), note: first.toJSON() ?? undefined };
}

function writtenFormat(dates: readonly string[], times: readonly string[]): Setting[] {
  const date = dateFormat(dates);
  const [time] = times;
  if (date === undefined)
    return [format('yyyy-MM-dd HH:mm:ss', "Describe the times in Luxon's tokens, or delete this line.")];
  if (date.known && !/:\d\d:\d\d:\d/.test(time)) return [];
  // One format cannot say that the fraction is optional, and a date that can be read only one way needs none.
  if (date.doubt === undefined && distinct(times.map(clockFormat)).length > 1) return [];
  return [format(`${date.format}${/\dT\d/.test(time) ? "'T'" : ' '}${clockFormat(time)}`, date.doubt)];
}

function withDate(date: string, columns: string[]): Setting {
  const doubt = /^tradingda/.test(fold(date))
    ? 'In a night session, the trading day is not the date. Is there one?'
    : undefined;
  return field('event_time', [date, ...columns], doubt);
}

function writtenTimeOfDay(table: Table, column: string, fileName: string | undefined): Setting[] {
  const date = dateColumn(table);
  const [time] = table.values(column);
  const part = subsecond(table);
  const millis = part?.perSecond === 1e3 && /^[\d:]+$/.test(time) ? [part.column] : [];
  const zone = ZONED.test(time) ? [] : [ZONE];
  if (date === undefined) {
    const formats = millis.map(() => format(`${clockFormat(time)} S`));
    return [field('event_time', [column, ...millis]), ...formats, dateSetting(fileName), ...zone];
  }
  const day = dateFormat(table.values(date));
  const formats =
    day && millis.length > 0
      ? [format(`${day.format} ${clockFormat(time)} S`, day.doubt)]
      : writtenFormat(table.values(date), table.values(column));
  return [withDate(date, [column, ...millis]), ...formats, ...zone];
}

function dateSetting(fileName: string | undefined): Setting {
  if (DATE_IN_NAME.test(fileName ?? '')) return { key: 'date', value: 'file', note: "from the file's name" };
  return { key: 'date', value: 'YYYY-MM-DD', doubt: 'The times have no date. Give it.' };
}

/** A small number may be a packed time, a time since midnight or an Excel day, so each proposal asks. */
function numberOfDay(table: Table, column: string, fileName: string | undefined): Setting[] {
  const values = table.values(column);
  const date = dateColumn(table);
  const day = date === undefined ? undefined : dateFormat(table.values(date));
  if (date === undefined && looksLikeExcel(values, column, fileName)) return [excelDays(column)];
  const unit = unitSinceMidnight(values);
  const clock = packedClock(values);
  // 34200000 is 09:30 as milliseconds since midnight, and 03:42 as packed digits. Markets open at the first of these.
  const early = values.every((value) => /^[1-6]/.test(value) && value.length % 3 === 2);
  if (clock && !(early && unit)) {
    const doubt =
      'These look like hours, minutes and seconds, packed. If they count from midnight, set timeUnit.';
    if (date === undefined || day === undefined)
      return [field('event_time', column), format(clock, doubt), dateSetting(fileName), ZONE];
    return [withDate(date, [column]), format(`${day.format} ${clock}`, day.doubt ?? doubt), ZONE];
  }
  const time = field('event_time', column);
  if (unit === undefined)
    return [time, { key: 'timeUnit', value: 'ns', doubt: 'No unit makes these numbers a recent time.' }];
  const doubt =
    'These look like times since midnight, in s, ms, us or ns. If they are packed, set timeFormat.';
  return [time, { key: 'timeUnit', value: unit, doubt }, dateSetting(fileName), ZONE];
}

function looksLikeExcel(values: readonly string[], column: string, fileName: string | undefined): boolean {
  const days = values.map(toNumber).sort((a, b) => a - b);
  const span = days[days.length - 1] - days[0];
  const inRange = most(days, (day) => day >= EXCEL_DAYS[0] && day < EXCEL_DAYS[1]);
  const named = /date|excel|serial/i.test(column);
  const fractions = !days.every(Number.isInteger);
  return inRange && (named || (fractions && span < 5 && !DATE_IN_NAME.test(fileName ?? '')));
}

function excelDays(column: string): Setting {
  return computedField(
    'event_time_ms',
    `floor((${reference(column)} - ${EXCEL_DAY_OF_1970}) * 86400000 + 0.5) - 0 * 3600000`,
    [column],
    "These look like Excel day numbers. Replace the 0 by their zone's hours ahead of UTC. If they are seconds since midnight, set timeUnit and date.",
  );
}
