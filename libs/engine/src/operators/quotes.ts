import { MOST_HELD } from '../features/plan';
import type { Arena } from '../state/arena';
import type { PageReader } from '../state/page-reader';
import type { PageWriter } from '../state/page-writer';
import { Section, type SymbolOperator } from '../state/symbol-record';
import { Kind, type TickBatch } from '../tick/batch';
import type { Run } from './run';

const Quote = { Time: 0, Bid: 1, BidQty: 2, Ask: 3, AskQty: 4 } as const;
const QUOTE_CELLS = 5;
/** One more than can be timed after the clock. */
const KEPT = MOST_HELD + 1;
/** In the symbol's section: the address of its quotes, latest first, or 0 before the first. */
const QUOTES_WORD = 2 * Section.Quotes;

/** Each symbol's latest quote by time and arrival, among those that are not timed after its clock. */
export class Quotes implements SymbolOperator {
  readonly #arena: Arena;
  readonly #isRead: boolean;

  /** Quotes are kept even where no feature reads them, since one may be added. */
  constructor(arena: Arena, isRead: boolean) {
    this.#arena = arena;
    this.#isRead = isRead;
  }

  apply(batch: TickBatch, run: Run): void {
    const { kind } = batch;
    const { count, rows, accepted } = run;
    for (let step = 0; step < count; step++) {
      if (kind[rows[step]] === Kind.Quote && accepted[step] === 1)
        this.#keep(batch, rows[step], run.symbols[step]);
      if (this.#isRead) this.show(run, step);
    }
  }

  /** Fills in the step's latest quote. */
  show(run: Run, step: number): void {
    const { cells, words } = this.#arena;
    let quote = words[2 * run.symbols[step] + QUOTES_WORD];
    if (quote === 0) {
      run.bid[step] = run.bidQty[step] = run.ask[step] = run.askQty[step] = NaN;
      return;
    }
    for (let left = MOST_HELD; left > 0 && cells[quote + Quote.Time] > run.clockUs[step]; left--)
      quote += QUOTE_CELLS;
    run.bid[step] = cells[quote + Quote.Bid];
    run.bidQty[step] = cells[quote + Quote.BidQty];
    run.ask[step] = cells[quote + Quote.Ask];
    run.askQty[step] = cells[quote + Quote.AskQty];
  }

  read(at: number, page: PageReader): void {
    const count = page.count(KEPT);
    const quotes = count > 0 ? this.#allocate(at) : 0;
    page.doubles(this.#arena.cells, quotes, count * QUOTE_CELLS);
  }

  write(at: number, out: PageWriter): void {
    const { cells, words } = this.#arena;
    const quotes = words[2 * at + QUOTES_WORD];
    let count = 0;
    while (quotes !== 0 && count < KEPT && cells[quotes + count * QUOTE_CELLS + Quote.Time] >= 0) count++;
    out.int(count);
    out.doubles(cells, quotes, count * QUOTE_CELLS);
  }

  release(at: number): void {
    const quotes = this.#arena.words[2 * at + QUOTES_WORD];
    if (quotes !== 0) this.#arena.release(quotes, KEPT * QUOTE_CELLS);
  }

  #keep(batch: TickBatch, row: number, at: number): void {
    const first = this.#arena.words[2 * at + QUOTES_WORD] || this.#allocate(at);
    const { cells } = this.#arena;
    const timeUs = batch.timeUs[row];
    let quote = first + MOST_HELD * QUOTE_CELLS;
    if (cells[quote + Quote.Time] > timeUs) return;
    for (; quote > first && !(cells[quote - QUOTE_CELLS + Quote.Time] > timeUs); quote -= QUOTE_CELLS) {
      for (let cell = quote; cell < quote + QUOTE_CELLS; cell++) cells[cell] = cells[cell - QUOTE_CELLS];
    }
    cells[quote + Quote.Time] = timeUs;
    cells[quote + Quote.Bid] = batch.bid[row];
    cells[quote + Quote.BidQty] = batch.bidQty[row];
    cells[quote + Quote.Ask] = batch.ask[row];
    cells[quote + Quote.AskQty] = batch.askQty[row];
  }

  /** A place that holds no quote is all NaN. */
  #allocate(at: number): number {
    const quotes = this.#arena.allocate(KEPT * QUOTE_CELLS);
    this.#arena.cells.fill(NaN, quotes, quotes + KEPT * QUOTE_CELLS);
    return (this.#arena.words[2 * at + QUOTES_WORD] = quotes);
  }
}
