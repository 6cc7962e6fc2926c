import { basename } from 'node:path';
import { SieveError, TimeZone } from '@ticksieve/engine';
import type { InputSettings } from '../input-settings';
import { TimeFormat } from './time-format';
import { dateInName, daysOf } from './written-date';

export interface TimeSettings {
  readonly zone: TimeZone | undefined;
  readonly format: TimeFormat | undefined;
  /** `input.date` in days since 1970. It stays `file` where there is no name to take it from. */
  readonly date: number | 'file' | undefined;
}

export function timeSettingsOf({ timeZone, timeFormat, date }: InputSettings): TimeSettings {
  return {
    date: date === undefined || date === 'file' ? date : parseDate(date),
    zone: timeZone === undefined ? undefined : new TimeZone(timeZone, 'input.timeZone'),
    format: timeFormat === undefined ? undefined : new TimeFormat(timeFormat, date),
  };
}

/** Puts the date in the file's name in the place of `input.date: file`. */
export function withDateOf<Settings extends InputSettings>(path: string, settings: Settings): Settings {
  return settings.date === 'file' ? { ...settings, date: dateInName(basename(path)) ?? 'file' } : settings;
}

function parseDate(date: string): number {
  const [, year, month, day] = /^(\d{4})-(\d\d)-(\d\d)$/.exec(date) ?? [];
  const days = daysOf(+year, +month, +day);
  if (days !== undefined && days >= 0) return days;
  const message = `input.date is ${JSON.stringify(date)}, and must be a date like 2023-11-14, or file.`;
  throw new SieveError('usage', 'input_settings', message);
}
