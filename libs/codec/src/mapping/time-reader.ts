import { DAY_US, DecimalReader, POWERS_OF_TEN } from '@ticksieve/engine';
import { Cell, type Cells } from './cells';
import { quoted, type Fault } from './fault';
import type { TimeSettings } from './time-settings';
import { Written, WrittenTimeReader } from './written-time';

/** What is known about the numbers in a time's column. */
export interface TimeSource {
  /** The power of ten that turns them into microseconds. */
  readonly shift: number | undefined;
  /** True when they count from 1970 in some zone's local time. */
  readonly local: boolean;
  /** True when the unit is `input.timeUnit`, and not one that the data carries. */
  readonly unitIsSetting: boolean;
  /** True when a schema says that they count from 1970. */
  readonly typed: boolean;
}

/** The range of an Avro long, roughly. */
const MAX_TIME_US = 9e18;
const YEAR_2000_US = Date.UTC(2000, 0) * 1000;
const TIME_OF_DAY = /^\d\d?:\d\d/;
/** As in `Tue Nov 14 09:30:00 UTC 2023`. */
const YEAR_LAST = /^(.*[a-z] \d\d?) (\d\d?:.*) (\d{4})$/i;
/** As in JavaScript's `GMT+0800 (China Standard Time)`. */
const ZONE_REMARK = /(?<=[-+]\d{4}) \([^()]*\)$/;

const NO_FILE_DATE: Fault = {
  detail: 'input.date is file, but there is no date like 2023-11-14 or 20231114 in its name',
  advice: 'Standard input and topics have no such name. Give the date itself in input.date.',
  stops: true,
};

const decimals = new DecimalReader();

/** Turns the cell of one time field into microseconds since 1970. */
export class TimeReader {
  /** True when the latest time was a number that counts from 1970, and so needed a unit. */
  usedUnit = true;
  readonly #field: string;
  readonly #cells: Cells;
  readonly #settings: TimeSettings;
  readonly #written: WrittenTimeReader;
  /** An arrival time is stamped by another system than the feed's, so it need not be written as the feed's times are. */
  readonly #mayDiffer: boolean;

  constructor(field: string, cells: Cells, settings: TimeSettings) {
    this.#field = field;
    this.#cells = cells;
    this.#settings = settings;
    this.#written = new WrittenTimeReader(settings.date === 'file' ? undefined : settings.date);
    this.#mayDiffer = field !== 'event_time';
  }

  /** True when every whole number from this source needs only to be multiplied. */
  onlyScales({ shift, local, typed, unitIsSetting }: TimeSource): boolean {
    const { date, format } = this.#settings;
    const countsFrom1970 = typed || (date === undefined && (format === undefined || !unitIsSetting));
    return countsFrom1970 && !local && shift !== undefined && shift >= 0;
  }

  read(slot: number, source: TimeSource, timesUs: Float64Array, row: number): Fault | undefined {
    if (this.#cells.type[slot] === Cell.Number && this.onlyScales(source)) {
      const count = this.#cells.number[slot];
      const us = count * POWERS_OF_TEN[source.shift as number];
      if (Number.isInteger(count) && us > 0 && us <= Number.MAX_SAFE_INTEGER) {
        timesUs[row] = us;
        this.usedUnit = true;
        return undefined;
      }
    }
    const unset = timesUs[row];
    const fault = this.#read(slot, source, timesUs, row);
    if (fault !== undefined) timesUs[row] = unset;
    return fault;
  }

  #read(slot: number, source: TimeSource, timesUs: Float64Array, row: number): Fault | undefined {
    const cells = this.#cells;
    const view = cells.textOf(slot);
    const at = cells.at[slot];
    const end = at + cells.length[slot];
    const { format, date } = this.#settings;
    if (date === 'file' && !source.typed) return NO_FILE_DATE;
    const formatted = format !== undefined && source.unitIsSetting;
    let written: number = formatted ? format.read(view, at, end, timesUs, row) : Written.Unreadable;
    if (written === Written.Unreadable && (!formatted || this.#mayDiffer)) {
      if (decimals.readScaled(view, at, end, source.shift ?? 0, timesUs, row))
        return this.#placeNumber(slot, source, timesUs, row);
      written = this.#written.read(view, at, end, timesUs, row);
    }
    this.usedUnit = false;
    if (written === Written.Zoned) return undefined;
    if (written === Written.Local) return this.#applyZone(slot, timesUs, row);
    if (written === Written.Unreadable) return this.#reread(slot, source, timesUs, row);
    const advice = 'Set input.timeFormat, as in "dd/MM/yyyy HH:mm:ss" or "MM/dd/yyyy HH:mm:ss".';
    return {
      ...this.#fault(slot, 'does not show which is the day and which the month', advice),
      stops: true,
    };
  }

  #placeNumber(slot: number, source: TimeSource, timesUs: Float64Array, row: number): Fault | undefined {
    const { date } = this.#settings;
    this.usedUnit = true;
    if (source.shift === undefined) {
      const sinceMidnight = date === undefined ? ', and input.date too if it counts from midnight' : '';
      const advice = `Set input.timeUnit to s, ms, us or ns${sinceMidnight}. For packed digits like 93000120, set input.timeFormat.`;
      return this.#fault(slot, 'is a number with no unit', advice);
    }
    if (typeof date === 'number' && !source.typed) {
      if (timesUs[row] >= 0 && timesUs[row] < DAY_US) {
        this.usedUnit = false;
        timesUs[row] += date * DAY_US;
        return this.#applyZone(slot, timesUs, row);
      }
      if (timesUs[row] < YEAR_2000_US || (source.unitIsSetting && !this.#mayDiffer)) {
        const advice =
          'With input.date, a number counts from midnight in input.timeUnit. For packed digits like 93000120, set input.timeFormat.';
        return this.#fault(slot, 'is not within a day', advice);
      }
    }
    if (!(timesUs[row] <= MAX_TIME_US))
      return this.#fault(
        slot,
        'is too large',
        'Check input.timeUnit, or set input.timeFormat for packed digits.',
      );
    return source.local ? this.#applyZone(slot, timesUs, row) : undefined;
  }

  /** Tries again with the text tidied, and otherwise says what is wrong with it. */
  #reread(slot: number, source: TimeSource, timesUs: Float64Array, row: number): Fault | undefined {
    const cells = this.#cells;
    const { format, date } = this.#settings;
    const formatted = format !== undefined && source.unitIsSetting;
    const text = cells.stringOf(slot);
    const spaced = text.trim().replace(/\s+/g, ' ');
    const tidy =
      formatted || spaced.length > 80
        ? spaced
        : spaced.replace(ZONE_REMARK, '').replace(YEAR_LAST, '$1 $3 $2');
    if (tidy !== text) {
      cells.setString(cells.spare, tidy);
      return cells.type[cells.spare] === Cell.Absent
        ? undefined
        : this.#read(cells.spare, source, timesUs, row);
    }
    if (formatted)
      return this.#fault(slot, `does not fit ${JSON.stringify(format.format)}`, 'Check input.timeFormat.');
    const join = `join a date and a time column in input.fields.${this.#field}`;
    if (date === undefined && TIME_OF_DAY.test(text))
      return this.#fault(slot, 'is a time with no date', `Set input.date, or ${join}.`);
    const advice = `Set input.timeFormat, write it like 2023-02-01T09:25:00.320Z, or ${join}.`;
    return { ...this.#fault(slot, 'is not a date with a time', advice), weak: true };
  }

  #applyZone(slot: number, timesUs: Float64Array, row: number): Fault | undefined {
    const { zone } = this.#settings;
    if (zone === undefined)
      return this.#fault(
        slot,
        'has no time zone',
        'Set input.timeZone, for example to Asia/Shanghai or UTC.',
      );
    const instants = zone.resolve(timesUs, row);
    if (instants === 1) return undefined;
    const problem = `${instants === 0 ? 'never occurs' : 'occurs twice'} in ${zone.name}, where the clocks change`;
    return { ...this.#fault(slot, problem, 'Write such times with their offset.'), weak: true };
  }

  #fault(slot: number, problem: string, advice: string): Fault {
    return { detail: `${this.#field} ${problem}: ${quoted(this.#cells.stringOf(slot))}`, advice };
  }
}
