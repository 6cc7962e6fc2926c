import { Verdict, type TickBatch } from '@ticksieve/engine';
import { Cell, type Cells } from './cells';
import { KeyComposer } from './dedup-key';
import { describeFault, faultOfEntry, type Fault } from './fault';
import { FieldReader, type Layout } from './field-reader';
import { withResults } from './formula';
import { FormulaRunner } from './formula-runner';
import { lostNeighbour } from './one-position';
import { allFormulas, type Plan, type SkipRule } from './plan';
import { compileRow, type ReadRow } from './row-code';

/** The one way from a record's cells to a tick, whatever the format. Ranges are the engine's to check. */
export class RowMapper {
  /** One for each tick field. */
  readonly readers: readonly FieldReader[];
  readonly layout: Layout;
  #active: FieldReader[];
  #readRow: ReadRow | undefined;
  readonly #formulas: FormulaRunner | undefined;
  readonly #skips: readonly SkipRule[];
  readonly #skipTests: readonly ((slot: number) => boolean)[];
  readonly #key: KeyComposer | undefined;

  constructor(
    readonly plan: Plan,
    columns: Layout,
    readonly cells: Cells,
  ) {
    const layout = (this.layout = withResults(columns, plan.formulas));
    this.#formulas =
      allFormulas(plan).length > 0 ? new FormulaRunner(plan.when, plan.formulas, cells) : undefined;
    this.readers = plan.bindings.map((binding) => new FieldReader(binding, plan, layout, cells));
    const extras = plan.extras.map((binding) => new FieldReader(binding, plan, layout, cells));
    this.#active = [...this.readers, ...extras].filter((reader) => reader.possible);
    this.#skips = plan.skips;
    this.#skipTests = plan.skips.map(
      ({ values }) =>
        (slot) =>
          values.get(cells.textOf(slot), cells.at[slot], cells.length[slot]) === true,
    );
    this.#key = plan.key.length > 0 ? new KeyComposer(plan.key, cells) : undefined;
  }

  /** True when a decoder has taken every field over, so that `map` would do nothing. */
  get idle(): boolean {
    if (this.plan.neighbours.length > 0 || this.#formulas !== undefined) return false;
    return this.#active.length === 0 && this.#skips.length === 0 && this.#key === undefined;
  }

  /** False where the plan has a `when` that is false for the cells as they are now. */
  fits(): boolean {
    return this.#formulas === undefined || this.#formulas.fits();
  }

  /** Fills the row, and settles it if it is skipped or unreadable. A skipped row keeps what can be read. */
  map(batch: TickBatch, row: number): Fault | undefined {
    let fault = this.#formulas?.compute();
    const unread = (this.#readRow ??= compileRow(this.#active, this.cells))(batch, row);
    fault ??= unread;
    if (!this.fits() || (this.#skips.length > 0 && this.skipRule() !== undefined)) {
      batch.verdict[row] = Verdict.Skipped;
      return undefined;
    }
    if (this.plan.neighbours.length > 0)
      fault = lostNeighbour(this.plan.neighbours, this.cells, batch, row) ?? fault;
    fault ??= this.#key?.compose(batch, row);
    return fault && rejectRow(batch, row, faultOfEntry(fault, this.plan.entry));
  }

  /** The reader that takes this slot as it is, where nothing else in the mapping looks at the slot. */
  soleReaderOf(slot: number): FieldReader | undefined {
    const { plan } = this;
    if (allFormulas(plan).some(({ inputs }) => inputs.includes(slot))) return undefined;
    if (plan.formulas.some((formula) => formula.slot === slot)) return undefined;
    const readers = this.readers.filter(({ sources }) => sources.some(({ slots }) => slots.includes(slot)));
    const isExtra = this.plan.extras.some(({ sources }) => sources[0].slots.includes(slot));
    if (isExtra || readers.some(({ yieldsToQty }) => yieldsToQty)) return undefined;
    const shared = this.plan.key.includes(slot) || this.#skips.some(({ slots }) => slots.includes(slot));
    return !shared && readers.length === 1 && readers[0].onlySlot === slot ? readers[0] : undefined;
  }

  /** Leaves a field to a decoder that stores it in the batch itself. */
  handOver(reader: FieldReader): void {
    this.#active = this.#active.filter((other) => other !== reader);
    this.#readRow = undefined;
  }

  /** The first rule of `input.skip` that matches the cells. In a list, any item may match. */
  skipRule(): SkipRule | undefined {
    const { cells } = this;
    for (let i = 0; i < this.#skips.length; i++) {
      const { slots } = this.#skips[i];
      const slot = cells.type[slots[0]] === Cell.Absent ? slots[slots.length - 1] : slots[0];
      const matches = this.#skipTests[i];
      if (cells.type[slot] === Cell.Compound ? cells.someItem(slot, matches) : matches(slot))
        return this.#skips[i];
    }
    return undefined;
  }
}

export function rejectRow(batch: TickBatch, row: number, fault: Fault): Fault {
  batch.reject(row, Verdict.Invalid, describeFault(fault));
  return fault;
}
