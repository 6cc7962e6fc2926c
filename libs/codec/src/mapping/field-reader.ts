import { viewOf, DecimalReader, Kind, type TextColumn, type TickBatch } from '@ticksieve/engine';
import type { TickField, TimeUnit } from '../input-settings';
import { Cell, type Cells } from './cells';
import { quoted, type Fault } from './fault';
import { TARGETS, UNIT_SHIFTS, type Target, type Vocabulary } from './fields';
import type { Binding, Plan } from './plan';
import { TimeReader, type TimeSource } from './time-reader';
import { bareNumber, EITHER_WAY, plainNumber } from './typed-number';

/** What a schema says about the numbers in one column. */
export interface TimeType {
  readonly unit: TimeUnit;
  /** True when they count from 1970 in some zone's local time. */
  readonly local: boolean;
}

/** What a header or a schema says about each slot. Undefined means that there is no such column. */
export type Layout = readonly (Column | undefined)[];

export interface Column {
  readonly time?: TimeType;
  /** True where the format writes a zero and no value alike, as proto3 does. */
  readonly zeroMayBeUnset?: boolean;
}

/**
 * A zero in one of these fields counts as absent. Otherwise it would give all such ticks one id, date them in 1970, or
 * quote an empty side.
 */
const ABSENT_AT_ZERO: readonly string[] = ['event_id', 'seq', 'event_time', 'arrival_time', 'bid', 'ask'];

export interface BoundSource extends TimeSource {
  readonly slots: readonly number[];
}

const GROUPED = /^[-+]?\d[\d.,'\s]*$/;

const decimals = new DecimalReader();

/** Fills one tick field from a record's cells. */
export class FieldReader {
  readonly field: TickField;
  readonly target: Target;
  readonly sources: readonly BoundSource[];
  /** The source of the latest value. */
  source: BoundSource;
  readonly times: TimeReader;
  readonly #cells: Cells;
  /** Each source's slot, where the field is just the first of them that has a value. */
  readonly #plainSlots: Int32Array | undefined;
  /** The slot of a field that has just one plain source, and otherwise -1. */
  readonly onlySlot: number;
  /** True for a `total_qty` that is found by its own name. It counts only in a trade that has no `qty`. */
  readonly yieldsToQty: boolean;
  /** The slots in which the number 0 is no value. */
  readonly #unsetAtZero: readonly number[] | undefined;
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
    this.times = new TimeReader(this.field, cells, plan.times);
    const all = binding.sources.map(({ slots, unit: named }) => {
      const type = slots.length === 1 ? layout[slots[0]]?.time : undefined;
      const unit = type?.unit ?? named ?? plan.unit;
      const unitIsSetting = type === undefined && named === undefined;
      const shift = unit && UNIT_SHIFTS[unit];
      return { slots, shift, local: type?.local ?? false, typed: type !== undefined, unitIsSetting };
    });
    this.sources = all.filter(({ slots }) => slots.length > 0 && slots.every((slot) => layout[slot]));
    const plain = !binding.constant && !binding.spellings && all.every(({ slots }) => slots.length === 1);
    this.#plainSlots = plain ? Int32Array.from(this.sources, ({ slots }) => slots[0]) : undefined;
    this.onlySlot = this.#plainSlots?.length === 1 ? this.#plainSlots[0] : -1;
    this.source = this.sources[0] ?? all[0];
    const zeros = this.sources.flatMap(({ slots }) => slots).filter((slot) => layout[slot]?.zeroMayBeUnset);
    const zeroIsMidnight = this.target.type === 'time' && plan.times.date !== undefined;
    if (zeros.length > 0 && ABSENT_AT_ZERO.includes(this.field) && !zeroIsMidnight) this.#unsetAtZero = zeros;
  }

  dropsZero(slot: number): boolean {
    return this.#unsetAtZero?.includes(slot) ?? false;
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
    if (
      this.#unsetAtZero !== undefined &&
      cells.type[slot] === Cell.Number &&
      cells.number[slot] === 0 &&
      this.dropsZero(slot)
    )
      return undefined;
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
        return this.times.read(slot, this.source, this.#column as Float64Array, row);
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
    const text = cells.stringOf(slot);
    const plain = Buffer.from(plainNumber(text, cells.hasDecimalPoint));
    if (plain.length === 0 || decimals.read(viewOf(plain), 0, plain.length, column, row)) return undefined;
    const detail = `${this.binding.extra?.name ?? this.field} is not a number: ${quoted(text)}`;
    const number = bareNumber(text);
    if (!GROUPED.test(number)) return { detail };
    const cause = EITHER_WAY.test(number) ? 'Its mark may be decimal or may group thousands. ' : '';
    return {
      detail,
      advice: `${cause}Write numbers with a decimal point and no thousands separators.`,
      weak: true,
    };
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

  #compoundFault(): Fault {
    return {
      detail: `${this.binding.extra?.name ?? this.field} is an object or a list`,
      advice: `Name the value inside it by a dotted path in ${this.binding.setting}.`,
    };
  }
}
