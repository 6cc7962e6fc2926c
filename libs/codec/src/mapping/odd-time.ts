import type { TickBatch } from '@ticksieve/engine';
import { TIME_UNITS } from '../input-settings';
import type { Fault } from './fault';
import { UNIT_SHIFTS } from './fields';
import type { RowMapper } from './row-mapper';
import { daysOf } from './written-date';

const RECENT_FROM_US = Date.UTC(2010, 0) * 1000;
const EARLY_UNTIL_US = Date.UTC(1980, 0) * 1000;
const HOUR_US = 3_600_000_000;
const YEAR_MS = 366 * 86_400_000;
const PACKED_DATE_AND_TIME = /^(20\d\d)(\d\d)(\d\d)(?:[01]\d|2[0-3])[0-5]\d[0-5]\d(\d{3})?$/;

/** The unit of the row's event time, where that was a number that counts from 1970. */
function unitOf({ readers }: RowMapper): { shift: number; unitIsSetting: boolean } | undefined {
  const reader = readers.find(({ field }) => field === 'event_time');
  if (reader === undefined || !reader.times.usedUnit || reader.source.shift === undefined) return undefined;
  return { shift: reader.source.shift, unitIsSetting: reader.source.unitIsSetting };
}

/** Doubts a number that is no recent time in the given unit, and is one in another unit or as packed digits. */
export function wrongUnit(batch: TickBatch, row: number, mapper: RowMapper): Fault | undefined {
  const given = unitOf(mapper);
  if (given === undefined) return undefined;
  const { shift, unitIsSetting } = given;
  const timeUs = batch.timeUs[row];
  const latestUs = (Date.now() + YEAR_MS) * 1000;
  const falls = `event_time falls in ${timeUs > latestUs ? 'the far future' : '1970'}`;
  const packed =
    timeUs > latestUs || timeUs < EARLY_UNTIL_US ? packedFormat(timeUs / 10 ** shift) : undefined;
  if (packed !== undefined) {
    const advice = `Set input.timeFormat to ${packed}, and map the column as event_time, with no unit.`;
    return { detail: `${falls}, and looks like a date and a time in packed digits`, advice };
  }
  // Early times are allowed, and data that names its own unit is believed about them.
  if (timeUs <= latestUs && !unitIsSetting) return undefined;
  const unit = TIME_UNITS.find((other) => {
    const otherUs = timeUs * 10 ** (UNIT_SHIFTS[other] - shift);
    return otherUs >= RECENT_FROM_US && otherUs <= latestUs;
  });
  if (unit === undefined || UNIT_SHIFTS[unit] === shift) return undefined;
  return {
    detail: `${falls}, and looks like a time in ${unit}`,
    advice: unitIsSetting
      ? `Set input.timeUnit to ${unit}. If the times are right, map the column as input.fields.event_time_${TIME_UNITS.find((own) => UNIT_SHIFTS[own] === shift)}.`
      : `Map the column as input.fields.event_time_${unit}, since its own name overrides input.timeUnit.`,
  };
}

function packedFormat(value: number): string | undefined {
  const [, year, month, day, millis] = PACKED_DATE_AND_TIME.exec(value.toFixed(0)) ?? [];
  if (daysOf(+year, +month, +day) === undefined) return undefined;
  return millis === undefined ? 'yyyyMMddHHmmss' : 'yyyyMMddHHmmssSSS';
}

/**
 * A warning for a sound tick whose time is most likely a time of day. It cannot be an error, because made-up feeds
 * count from 0. Those mostly name their unit, and are believed about their first hour.
 */
export function oddTime(batch: TickBatch, row: number, mapper: RowMapper): string | undefined {
  const given = unitOf(mapper);
  const timeUs = batch.timeUs[row];
  if (given === undefined || !(timeUs < EARLY_UNTIL_US) || timeUs < (given.unitIsSetting ? 0 : HOUR_US))
    return undefined;
  const time = new Date(timeUs / 1000).toISOString();
  return `starts at ${time}. If its times count from midnight, set input.date. For packed digits like 93000120, set input.timeFormat.`;
}
