import { MOST_HELD } from '../features/plan';
import type { Arena } from '../state/arena';
import type { PageReader } from '../state/page-reader';
import type { PageWriter } from '../state/page-writer';
import { MAX_SOURCES, SourceLists } from '../state/source-lists';
import { arrivedBefore, Section, type SymbolOperator } from '../state/symbol-record';
import { Kind, type TickBatch } from '../tick/batch';
import { MAX_MAGNITUDE } from '../tick/validate';
import type { Run } from './run';

/** A side is its price and then its size. A place that holds no quote is all NaN. */
const Quote = { Time: 0, Ordinal: 1, Bid: 2, Ask: 4 } as const;
const SIZE = 1;
const QUOTE_CELLS = 6;
/** A source's latest quotes, latest first. That is one more than can be timed after the clock. */
const KEPT = MOST_HELD + 1;

/** The quote that the row in hand gives. */
const draft = new Float64Array(QUOTE_CELLS);

/**
 * Each symbol's latest quote by time and arrival, among those that are not timed after its clock. A trade that has
 * a bid or an ask is a quote too, and may leave its sizes to its source's latest quote.
 */
export class Quotes implements SymbolOperator {
  readonly #arena: Arena;
  readonly #sources: SourceLists;
  readonly #isRead: boolean;

  /** Quotes are kept even where no feature reads them, since one may be added. */
  constructor(arena: Arena, isRead: boolean) {
    this.#arena = arena;
    this.#sources = new SourceLists(arena, Section.Quotes, KEPT * QUOTE_CELLS);
    this.#isRead = isRead;
  }

  apply(batch: TickBatch, run: Run): void {
    const { kind, bid, ask } = batch;
    const { count, rows, accepted, spread } = run;
    for (let step = 0; step < count; step++) {
      const row = rows[step];
      const priced = bid[row] === bid[row] || ask[row] === ask[row];
      spread[step] = NaN;
      if ((kind[row] === Kind.Quote || (priced && kind[row] === Kind.Trade)) && accepted[step] === 1)
        this.#take(batch, run, step);
      if (this.#isRead) this.show(run, step);
    }
  }

  /** Fills in the step's latest quote. */
  show(run: Run, step: number): void {
    const { cells } = this.#arena;
    let latest = 0;
    for (
      let source = this.#sources.first(run.symbols[step]);
      source !== 0;
      source = this.#sources.next(source)
    ) {
      const quote = this.#latestOf(source, run, step);
      const lead = cells[quote + Quote.Time] - (latest === 0 ? -1 : cells[latest + Quote.Time]);
      if (
        lead > 0 ||
        (lead === 0 && arrivedBefore(cells[latest + Quote.Ordinal], cells[quote + Quote.Ordinal]))
      )
        latest = quote;
    }
    // The arena's first cells are NaN.
    run.bid[step] = cells[latest + Quote.Bid];
    run.bidQty[step] = cells[latest + Quote.Bid + SIZE];
    run.ask[step] = cells[latest + Quote.Ask];
    run.askQty[step] = cells[latest + Quote.Ask + SIZE];
  }

  read(at: number, page: PageReader): void {
    this.#sources.read(at, page, (source) =>
      page.doubles(this.#arena.cells, source, page.count(KEPT) * QUOTE_CELLS),
    );
  }

  write(at: number, out: PageWriter): void {
    const { cells } = this.#arena;
    this.#sources.write(at, out, (source) => {
      let count = 0;
      while (count < KEPT && cells[source + count * QUOTE_CELLS + Quote.Time] >= 0) count++;
      out.int(count);
      out.doubles(cells, source, count * QUOTE_CELLS);
    });
  }

  release(at: number): void {
    this.#sources.release(at);
  }

  #take(batch: TickBatch, run: Run, step: number): void {
    const row = run.rows[step];
    const at = run.symbols[step];
    const isTrade = batch.kind[row] === Kind.Trade;
    draftSide(Quote.Bid, batch.bid, batch.bidQty, row);
    draftSide(Quote.Ask, batch.ask, batch.askQty, row);
    if (isTrade && Number.isNaN(draft[Quote.Bid]) && Number.isNaN(draft[Quote.Ask])) return;
    draft[Quote.Time] = run.timeUs[step];
    draft[Quote.Ordinal] = run.ordinal[step];
    run.spread[step] = draft[Quote.Ask] - draft[Quote.Bid];

    const sources = this.#sources;
    const { textView, source } = batch;
    const own = sources.find(at, textView, source.at[row], source.length[row]);
    if (own !== 0 && isTrade) this.#keepSizes(this.#latestOf(own, run, step));
    // Sources past the limit share the first one's record.
    const full = sources.count(at) >= MAX_SOURCES;
    this.#insert(
      own || (full ? sources.first(at) : sources.add(at, textView, source.at[row], source.length[row])),
    );
  }

  #keepSizes(earlier: number): void {
    const { cells } = this.#arena;
    for (let side: number = Quote.Bid; side <= Quote.Ask; side += Quote.Ask - Quote.Bid) {
      if (Number.isNaN(draft[side + SIZE]) && draft[side] === cells[earlier + side])
        draft[side + SIZE] = cells[earlier + side + SIZE];
    }
  }

  #insert(source: number): void {
    const { cells } = this.#arena;
    const timeUs = draft[Quote.Time];
    let quote = source + MOST_HELD * QUOTE_CELLS;
    if (cells[quote + Quote.Time] > timeUs) return;
    for (; quote > source && !(cells[quote - QUOTE_CELLS + Quote.Time] > timeUs); quote -= QUOTE_CELLS) {
      for (let cell = quote; cell < quote + QUOTE_CELLS; cell++) cells[cell] = cells[cell - QUOTE_CELLS];
    }
    for (let cell = 0; cell < QUOTE_CELLS; cell++) cells[quote + cell] = draft[cell];
  }

  #latestOf(source: number, run: Run, step: number): number {
    const { cells } = this.#arena;
    const last = source + MOST_HELD * QUOTE_CELLS;
    let quote = source;
    while (quote < last && cells[quote + Quote.Time] > run.clockUs[step]) quote += QUOTE_CELLS;
    return quote;
  }
}

/** A side of 0 and 0 is absent. A trade's quote fields are not validated, so one that is out of range is absent too. */
function draftSide(side: number, prices: Float64Array, sizes: Float64Array, row: number): void {
  const empty = prices[row] === 0 && sizes[row] === 0;
  draft[side] = empty || Math.abs(prices[row]) > MAX_MAGNITUDE ? NaN : prices[row];
  draft[side + SIZE] = empty || Math.abs(sizes[row]) > MAX_MAGNITUDE ? NaN : sizes[row];
}
