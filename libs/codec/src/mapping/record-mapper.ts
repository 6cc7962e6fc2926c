import { Verdict, type TickBatch } from '@ticksieve/engine';
import { Cell, Cells, MOST_ELEMENTS } from './cells';
import type { Fault } from './fault';
import type { FieldReader, Layout } from './field-reader';
import { listPathOf, listsOf } from './lists';
import type { Plan } from './plan';
import { rejectRow, RowMapper } from './row-mapper';

/** A value outside the list is read for each of its ticks, so a long one would cost many times the record. */
const MOST_SHARED_SIZE = 4096;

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
  /** The entry that has read the latest row. */
  entry = 0;
  /** True when the open record's rows are the elements of a list, so that a row's index is its position there. */
  listed = false;
  /** The first entry that may read a row of the open record. */
  #first = 0;
  #fault: Fault | undefined;
  #ownLength = 0;
  /** By entry, true where its `when` has a `*`. */
  readonly #byElement: readonly boolean[];

  constructor(
    readonly plans: readonly Plan[],
    readonly layout: Layout,
    readonly cells: Cells = cellsFor(plans),
  ) {
    this.mappers = plans.map((plan) => new RowMapper(plan, layout, cells));
    this.plain = plans.length === 1 && plans[0].list < 0;
    this.#byElement = plans.map(
      ({ when, paths }) => when?.inputs.some((slot) => listPathOf(paths[slot])) ?? false,
    );
  }

  /** The first entry's plan. All entries' plans have the same `paths`. */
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
    let entry = this.#choose();
    // A `when` that decides for each element also skips each.
    if (entry < 0)
      entry = this.plans.findIndex(
        ({ list }, each) => this.#byElement[each] && this.cells.elements(list) > 0,
      );
    this.#first = Math.max(entry, 0);
    if (entry < 0 || this.plans[entry].list < 0) return 1;
    const elements = this.cells.elements(this.plans[entry].list);
    this.#fault = this.#limitFault(entry);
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
    if (this.listed && this.#byElement[this.#first] && this.plans.length > 1)
      this.entry = this.#entryForElement(list);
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

  /** The first entry whose `when` fits the record, or one of its elements. Otherwise -1. */
  #choose(): number {
    for (let entry = 0; entry < this.plans.length; entry++) {
      const fits = this.#byElement[entry] ? this.#fitsAnElement(entry) : this.mappers[entry].fits();
      if (fits) return entry;
    }
    return -1;
  }

  #fitsAnElement(entry: number): boolean {
    const { list } = this.plans[entry];
    const elements = this.cells.elements(list);
    if (this.#limitFault(entry) !== undefined) return true;
    let fits = false;
    for (let index = 0; index < elements && !fits; index++) {
      this.#select(index, list);
      fits = this.mappers[entry].fits();
    }
    this.#select(-1, list);
    return fits;
  }

  /** Entries that walk the same list share its elements. One that none of them fits is skipped by the first. */
  #entryForElement(list: number): number {
    for (let entry = this.#first; entry < this.plans.length; entry++)
      if (this.plans[entry].list === list && this.mappers[entry].fits()) return entry;
    return this.#first;
  }

  /** Call it only while no element is selected. */
  #limitFault(entry: number): Fault | undefined {
    const { list, slots, paths } = this.plans[entry];
    const elements = this.cells.elements(list);
    if (elements <= 1) return undefined;
    if (elements > MOST_ELEMENTS) return TOO_MANY;
    for (const slot of slots) {
      const size = this.cells.sizeOf(slot);
      if (size <= MOST_SHARED_SIZE) continue;
      const unit = this.cells.type[slot] === Cell.Compound ? 'items' : 'bytes';
      return {
        detail: `${paths[slot]} has ${size} ${unit}, and the ticks of a list may share ${MOST_SHARED_SIZE}`,
      };
    }
    return undefined;
  }
}
