import type { Arena } from '../state/arena';
import type { PageReader } from '../state/page-reader';
import type { PageWriter } from '../state/page-writer';
import { MAX_SOURCES, SourceLists } from '../state/source-lists';
import { Section, type SymbolOperator } from '../state/symbol-record';
import { Kind, type TickBatch } from '../tick/batch';
import { RUN_STEPS, type Run } from './run';

const Last = { Time: 0, Total: 1 } as const;
const LAST_CELLS = 2;

/**
 * Gives each accepted trade that has a running total its `qty`: the rise over the last total of its symbol and
 * source. The journal holds the totals, so a replay derives the same again.
 */
export class Totals implements SymbolOperator {
  readonly #arena: Arena;
  readonly #sources: SourceLists;

  constructor(arena: Arena) {
    this.#arena = arena;
    this.#sources = new SourceLists(arena, Section.Totals, LAST_CELLS);
  }

  /** True where the row has a total, and one run could take its symbol past the limit of sources. */
  isCrowded(at: number, batch: TickBatch, row: number): boolean {
    return derivesQty(batch, row) && this.#sources.count(at) > MAX_SOURCES - RUN_STEPS;
  }

  hasRoomFor(at: number, { source, textView }: TickBatch, row: number): boolean {
    const full = this.#sources.count(at) >= MAX_SOURCES;
    return !full || this.#sources.find(at, textView, source.at[row], source.length[row]) !== 0;
  }

  apply(batch: TickBatch, run: Run): void {
    const { count, rows, accepted } = run;
    for (let step = 0; step < count; step++) {
      if (derivesQty(batch, rows[step]) && accepted[step] === 1) this.#derive(batch, run, step);
    }
  }

  read(at: number, page: PageReader): void {
    this.#sources.read(at, page, (last) => page.doubles(this.#arena.cells, last, LAST_CELLS));
  }

  write(at: number, out: PageWriter): void {
    this.#sources.write(at, out, (last) => out.doubles(this.#arena.cells, last, LAST_CELLS));
  }

  release(at: number): void {
    this.#sources.release(at);
  }

  #derive({ source, textView, totalQty, qty }: TickBatch, run: Run, step: number): void {
    const row = run.rows[step];
    const at = run.symbols[step];
    const last =
      this.#sources.find(at, textView, source.at[row], source.length[row]) ||
      this.#sources.add(at, textView, source.at[row], source.length[row]);
    const { cells } = this.#arena;
    const total = totalQty[row];
    qty[row] = 0;
    // A new source's cells are NaN, which fails every comparison.
    if (run.timeUs[step] < cells[last + Last.Time]) {
      // A total that is timed after the clock is misdated. If it stayed, all that follow would be late.
      if (cells[last + Last.Time] <= run.clockUs[step]) return;
    } else if (total > cells[last + Last.Total]) qty[row] = total - cells[last + Last.Total];
    else if (total < cells[last + Last.Total] / 2) qty[row] = total;
    cells[last + Last.Time] = run.timeUs[step];
    cells[last + Last.Total] = total;
  }
}

function derivesQty(batch: TickBatch, row: number): boolean {
  return batch.hasTotal(row) && batch.kind[row] === Kind.Trade;
}
