import { Verdict, type TickBatch } from '@ticksieve/engine';
import { Cell, Cells, MOST_ELEMENTS } from './cells';
import type { Fault } from './fault';
import type { FieldReader, Layout } from './field-reader';
import { listsOf } from './lists';
import type { Plan } from './plan';
import { rejectRow, RowMapper } from './row-mapper';

/** A value outside the list is copied for each of its ticks, so a long one would cost many times the record. */
const MOST_SHARED_BYTES = 4096;

export const TOO_MANY: Fault = { detail: `the record's list has more than ${MOST_ELEMENTS} elements` };

/** What a format's reader is made for: a `RecordMapper`, or the one mapper of a plain record. */
export type SlotMapper = Pick<RowMapper, 'plan' | 'layout' | 'cells' | 'soleReaderOf' | 'handOver'>;

/** The cells for plans that `makePlans` has made together. */
export function cellsFor([{ paths }]: readonly Plan[]): Cells {
  return new Cells(paths.length, listsOf(paths));
}

/**
 * Turns one record's cells into rows, by the first entry whose `when` fits. Once a format has filled the cells,
 * call `open`, and then `map` for each of the rows. The cells must stay as they are until the last.
 */
export class RecordMapper {
  /** One for each entry. */
  readonly mappers: readonly RowMapper[];
  /** True when each record is one row of the one mapper, so that calling that directly does the same. */
  readonly plain: boolean;
  /** Of the latest row: the entry that has read it. */
  entry = 0;
  /** Of the open record: true when its rows are the elements of a list, so that a row's index is its place there. */
  listed = false;
  /** The first entry that may read a row of the open record. */
  #first = 0;
  #fault: Fault | undefined;
  #ownLength = 0;

  constructor(
    readonly plans: readonly Plan[],
    readonly layout: Layout,
    readonly cells: Cells = cellsFor(plans),
  ) {
    this.mappers = plans.map((plan) => new RowMapper(plan, layout, cells));
    this.plain = plans.length === 1 && plans[0].list < 0;
  }

  /** The first entry's. All have its `paths`. */
  get plan(): Plan {
    return this.plans[0];
  }

  /** The mapper of the latest row. */
  get mapper(): RowMapper {
    return this.mappers[this.entry];
  }

  get idle(): boolean {
    return this.plain && this.mappers[0].idle;
  }

  /** A decoder may store a field in the batch itself only where it knows the record's row. */
  soleReaderOf(slot: number): FieldReader | undefined {
    return this.plain ? this.mappers[0].soleReaderOf(slot) : undefined;
  }

  handOver(reader: FieldReader): void {
    this.mappers[0].handOver(reader);
  }

  /** Returns how many rows the record gives, which is at least one. */
  open(): number {
    if (this.plain) return 1;
    this.#ownLength = this.cells.own.length;
    this.listed = false;
    this.#fault = undefined;
    const plan = this.plans[this.#first];
    if (plan.list < 0) return 1;
    const elements = this.cells.elements(plan.list);
    if (elements > 1) this.#fault = elements > MOST_ELEMENTS ? TOO_MANY : this.#longSharedValue(plan);
    this.listed = elements > 0 && this.#fault === undefined;
    return this.listed ? elements : 1;
  }

  /** Fills the row, and settles it if it is skipped or unreadable. `index` counts the record's rows from 0. */
  map(batch: TickBatch, row: number, index: number): Fault | undefined {
    if (this.plain) return this.mappers[0].map(batch, row);
    this.entry = this.#first;
    if (this.#fault !== undefined) return rejectRow(batch, row, this.#fault);
    const { list } = this.plans[this.#first];
    if (list < 0) return this.mapper.map(batch, row);
    this.#select(this.listed ? index : -1, list);
    if (this.listed) return this.mapper.map(batch, row);
    // What lies outside the list is kept, as for any skipped record, so that its `seq` counts as seen.
    this.mapper.map(batch, row);
    batch.verdict[row] = Verdict.Skipped;
    batch.details.delete(row);
    return undefined;
  }

  #select(index: number, list: number): void {
    this.cells.own.length = this.#ownLength;
    this.cells.select(index, list);
  }

  #longSharedValue({ bindings, extras, paths }: Plan): Fault | undefined {
    const { type, length } = this.cells;
    for (const { sources } of extras.length === 0 ? bindings : [...bindings, ...extras])
      for (const { slots } of sources)
        for (const slot of slots) {
          if ((type[slot] !== Cell.Text && type[slot] !== Cell.OwnText) || length[slot] <= MOST_SHARED_BYTES)
            continue;
          return {
            detail: `${paths[slot]} has ${length[slot]} bytes, and the ticks of a list may share ${MOST_SHARED_BYTES}`,
          };
        }
    return undefined;
  }
}
