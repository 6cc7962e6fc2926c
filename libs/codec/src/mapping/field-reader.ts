import { Kind, type TextColumn, type TickBatch } from '@ticksieve/engine';
import type { TickField, TimeUnit } from '../input-settings';
import { Cell, type Cells } from './cells';
import { DecimalReader } from './decimal';
import { quoted, type Fault } from './fault';
import { TARGETS, UNIT_SHIFTS, type Target, type Vocabulary } from './fields';
import { settingOf, type Binding, type Plan } from './plan';
import type { TimeZone } from './time-zone';
import { Written, WrittenTimeReader } from './written-time';

/** What a schema says about the numbers in one column. */
export interface TimeType {
  readonly unit: TimeUnit;
  /** True when they count from 1970 in some zone's local time. */
  readonly local: boolean;
}

/** What a header or a schema says about each slot. Undefined means that there is no such column. */
export type Layout = readonly ({ readonly time?: TimeType } | undefined)[];

export interface BoundSource {
  readonly slots: readonly number[];
  readonly shift: number | undefined;
  readonly local: boolean;
  /** True when the unit is `input.timeUnit`, and not one that the data carries. */
  readonly unitIsSetting: boolean;
}

/** The range of an Avro long, roughly. */
const MAX_TIME_US = 9e18;
const DAY_FIRST = /^\d{1,2}[-./]\d{1,2}[-./]\d{2,4}\b/;
const GROUPED = /^[-+]?\d[\d.,'\s]*$/;

const decimals = new DecimalReader();
const writtenTimes = new WrittenTimeReader();

/** Fills one tick field from a record's cells. */
export class FieldReader {
  readonly field: TickField;
  readonly target: Target;
  readonly sources: readonly BoundSource[];
  /** The source of the latest value. */
  source: BoundSource;
  /** True when the latest time was a number, and so needed a unit. */
  usedUnit = true;
  readonly #cells: Cells;
  readonly #zone: TimeZone | undefined;
  /** Each source's slot, where the field is just the first of them that has a value. */
  readonly #plainSlots: Int32Array | undefined;
  /** The slot, where there is just one of those. Otherwise -1. */
  readonly onlySlot: number;
  /** True for a `total_qty` that is found by its own name. It counts only in a trade that has no `qty`. */
  readonly yieldsToQty: boolean;
  #batch: TickBatch | undefined;
  #column: TextColumn | Float64Array | Uint8Array | undefined;

  constructor(
    readonly binding: Binding,
    plan: Plan,
    layout: Layout,
    cells: Cells,
  ) {
    this.field = binding.field;
    this.target = TARGETS[binding.field];
    this.yieldsToQty = binding.field === 'total_qty' && !binding.named;
    this.#cells = cells;
    this.#zone = plan.zone;
    const all = binding.sources.map(({ slots, unit: named }) => {
      const type = slots.length === 1 ? layout[slots[0]]?.time : undefined;
      const unit = type?.unit ?? named ?? plan.unit;
      const unitIsSetting = type === undefined && named === undefined;
      return { slots, shift: unit && UNIT_SHIFTS[unit], local: type?.local ?? false, unitIsSetting };
    });
    this.sources = all.filter(({ slots }) => slots.length > 0 && slots.every((slot) => layout[slot]));
    const plain = !binding.constant && !binding.spellings && all.every(({ slots }) => slots.length === 1);
    this.#plainSlots = plain ? Int32Array.from(this.sources, ({ slots }) => slots[0]) : undefined;
    this.onlySlot = this.#plainSlots?.length === 1 ? this.#plainSlots[0] : -1;
    this.source = this.sources[0] ?? all[0];
  }

  /** False when no record of this layout can give the field a value. */
  get possible(): boolean {
    return this.sources.length > 0 || this.binding.constant !== undefined;
  }

  read(batch: TickBatch, row: number): Fault | undefined {
    const slot = this.#plainSlots === undefined ? this.#compose() : this.#firstOf(this.#plainSlots);
    if (slot < 0) return undefined;
    if (this.yieldsToQty && !(batch.kind[row] === Kind.Trade && Number.isNaN(batch.qty[row])))
      return undefined;
    const cells = this.#cells;
    if (cells.type[slot] === Cell.Compound) return this.#compoundFault();
    if (batch !== this.#batch) {
      this.#batch = batch;
      const { extra } = this.binding;
      this.#column = extra ? batch.extraColumn(extra) : batch[this.target.column];
    }
    if (this.#column === undefined) return undefined;
    switch (this.target.type) {
      case 'text':
        batch.setBytes(
          this.#column as TextColumn,
          row,
          cells.textOf(slot),
          cells.at[slot],
          cells.length[slot],
        );
        return undefined;
      case 'number':
        return this.#readNumber(slot, this.#column as Float64Array, row);
      case 'time':
        return this.#readTime(slot, this.#column as Float64Array, row);
      case 'word':
        return this.#readWord(slot, this.target.words, this.#column as Uint8Array, row);
    }
  }

  #firstOf(slots: Int32Array): number {
    for (let i = 0; i < slots.length; i++) {
      if (this.#cells.type[slots[i]] === Cell.Absent) continue;
      if (this.source !== this.sources[i]) this.source = this.sources[i];
      return slots[i];
    }
    return -1;
  }

  /** Applies joins, spellings and the constant. Returns the value's slot, or -1. */
  #compose(): number {
    const cells = this.#cells;
    const { spellings, constant } = this.binding;
    let slot = cells.spare;
    cells.type[slot] = Cell.Absent;
    for (let i = 0; i < this.sources.length && cells.type[slot] === Cell.Absent; i++) {
      this.source = this.sources[i];
      slot = this.source.slots.length === 1 ? this.source.slots[0] : this.#join(this.source.slots);
    }
    if (cells.type[slot] === Cell.Compound) return slot;
    const spelled = spellings?.get(cells.textOf(slot), cells.at[slot], cells.length[slot]);
    const replacement = spelled ?? (cells.type[slot] === Cell.Absent ? constant : undefined);
    if (replacement !== undefined) cells.setCopy((slot = cells.spare), replacement.view, replacement.length);
    return cells.type[slot] === Cell.Absent ? -1 : slot;
  }

  #join(slots: readonly number[]): number {
    const cells = this.#cells;
    const { own } = cells;
    const start = own.length;
    let present = 0;
    for (let i = 0; i < slots.length; i++) {
      const slot = slots[i];
      if (cells.type[slot] === Cell.Compound) return slot;
      if (i > 0) own.byte(0x20);
      if (cells.type[slot] === Cell.Absent) continue;
      present++;
      if (cells.type[slot] === Cell.Number) own.number(cells.number, slot);
      else own.copy(cells.textOf(slot), cells.at[slot], cells.length[slot]);
    }
    // A date whose time of day is missing must not pass for midnight.
    if (present < (this.target.type === 'time' ? slots.length : 1)) own.length = start;
    cells.claim(cells.spare, start);
    return cells.spare;
  }

  #readNumber(slot: number, column: Float64Array, row: number): Fault | undefined {
    const cells = this.#cells;
    if (cells.type[slot] === Cell.Number) {
      column[row] = cells.number[slot];
      return undefined;
    }
    const at = cells.at[slot];
    if (decimals.read(cells.textOf(slot), at, at + cells.length[slot], column, row)) return undefined;
    if (this.#trim(slot))
      return cells.type[cells.spare] === Cell.Absent ? undefined : this.#readNumber(cells.spare, column, row);
    const text = cells.stringOf(slot);
    const detail = `${this.binding.extra?.name ?? this.field} is not a number: ${quoted(text)}`;
    if (!GROUPED.test(text)) return { detail };
    return { detail, advice: 'Write numbers with a decimal point and no thousands separators.', weak: true };
  }

  #readWord(slot: number, words: Vocabulary, column: Uint8Array, row: number): Fault | undefined {
    const cells = this.#cells;
    const code =
      words.common.get(cells.textOf(slot), cells.at[slot], cells.length[slot]) ??
      words.codeOf(cells.stringOf(slot));
    if (code !== undefined) {
      column[row] = code;
      return undefined;
    }
    return {
      detail: `${this.field} is not one of ${words.names.join(', ')}: ${quoted(cells.stringOf(slot))}`,
      advice: `Give the feed's spellings in input.values.${this.field}.`,
      weak: true,
    };
  }

  #readTime(slot: number, timesUs: Float64Array, row: number): Fault | undefined {
    const cells = this.#cells;
    const view = cells.textOf(slot);
    const at = cells.at[slot];
    const end = at + cells.length[slot];
    const { shift, local } = this.source;
    const unset = timesUs[row];
    let fault: Fault | undefined;
    this.usedUnit = decimals.readScaled(view, at, end, shift ?? 0, timesUs, row);
    if (this.usedUnit) {
      if (shift === undefined)
        fault = this.#timeFault(slot, 'is a number with no unit', 'Set input.timeUnit to s, ms, us or ns.');
      else if (!(timesUs[row] <= MAX_TIME_US))
        fault = this.#timeFault(slot, 'is too large', 'Check input.timeUnit.');
      else if (local) fault = this.#applyZone(slot, timesUs, row);
    } else {
      const written = writtenTimes.read(view, at, end, timesUs, row);
      if (written === Written.Local) fault = this.#applyZone(slot, timesUs, row);
      else if (written === Written.Unreadable) return this.#rereadTime(slot, timesUs, row);
    }
    if (fault !== undefined) timesUs[row] = unset;
    return fault;
  }

  #rereadTime(slot: number, timesUs: Float64Array, row: number): Fault | undefined {
    const cells = this.#cells;
    if (this.#trim(slot))
      return cells.type[cells.spare] === Cell.Absent ? undefined : this.#readTime(cells.spare, timesUs, row);
    if (DAY_FIRST.test(cells.stringOf(slot))) {
      const advice = 'Write the year first, as in 2023-02-01 09:25:00.';
      return this.#timeFault(slot, 'does not show which is the day and which the month', advice);
    }
    const advice = `Write it like 2023-02-01T09:25:00.320Z, or join a date and a time column in input.fields.${this.field}.`;
    return { ...this.#timeFault(slot, 'is not a date with a time', advice), weak: true };
  }

  #applyZone(slot: number, timesUs: Float64Array, row: number): Fault | undefined {
    if (this.#zone === undefined) {
      return this.#timeFault(
        slot,
        'has no time zone',
        'Set input.timeZone, for example to Asia/Shanghai or UTC.',
      );
    }
    const instants = this.#zone.resolve(timesUs, row);
    if (instants === 1) return undefined;
    const problem = `${instants === 0 ? 'never occurs' : 'occurs twice'} in ${this.#zone.name}, where the clocks change`;
    return { ...this.#timeFault(slot, problem, 'Write such times with their offset.'), weak: true };
  }

  #timeFault(slot: number, problem: string, advice: string): Fault {
    return { detail: `${this.field} ${problem}: ${quoted(this.#cells.stringOf(slot))}`, advice };
  }

  #compoundFault(): Fault {
    return {
      detail: `${this.binding.extra?.name ?? this.field} is an object or a list`,
      advice: `Name the value inside it by a dotted path in ${settingOf(this.binding)}.`,
    };
  }

  /** Where the text has white space around it, puts the rest in the spare slot. */
  #trim(slot: number): boolean {
    const text = this.#cells.stringOf(slot);
    if (text.trim() === text) return false;
    this.#cells.setString(this.#cells.spare, text.trim());
    return true;
  }
}
