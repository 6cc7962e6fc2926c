import { MOST_HELD } from '../features/plan';
import type { Run } from '../operators/run';
import type { Arena } from '../state/arena';
import type { PageReader } from '../state/page-reader';
import type { PageWriter } from '../state/page-writer';
import { MAX_SOURCES, SourceLists } from '../state/source-lists';
import { Section } from '../state/symbol-record';
import type { TickBatch } from '../tick/batch';
import type { Book } from './book';
import { copyQuote, hasSide, laterOf, Quote, QUOTE_CELLS, SIZE } from './quote';

/*
 * A source's record starts with its latest quotes, latest first. That is one more than can be timed after the clock.
 * Of the quotes before those, it has the latest with a bid and the latest with an ask, while the oldest lacks that side.
 *
 *   | latest quotes | earlier bid | earlier ask | the source's number |
 */
const OLDEST = MOST_HELD * QUOTE_CELLS;
const EARLIER_BID = OLDEST + QUOTE_CELLS;
const EARLIER_ASK = EARLIER_BID + QUOTE_CELLS;
const NUMBER = EARLIER_ASK + QUOTE_CELLS;

/** What each source of each symbol quotes at any time that its clock can still show, under any `quotes.merge`. */
export class LatestQuotes {
  readonly #arena: Arena;
  readonly #sources: SourceLists;

  constructor(arena: Arena) {
    this.#arena = arena;
    this.#sources = new SourceLists(arena, Section.Quotes, NUMBER + 1);
  }

  /** Takes the step's quote, and first fills in the sizes that it leaves to its source. Returns the source's number. */
  take(quote: Float64Array, keepsSizes: boolean, batch: TickBatch, run: Run, step: number): number {
    const sources = this.#sources;
    const row = run.rows[step];
    const at = run.symbols[step];
    let source = sources.find(at, batch.textView, batch.source.at[row], batch.source.length[row]);
    if (source !== 0) {
      if (keepsSizes) this.#keepSizes(quote, this.#latestOf(source, run, step));
    } else if (sources.count(at) >= MAX_SOURCES) {
      // Sources past the limit share the first one's record.
      source = sources.first(at);
    } else {
      source = sources.add(at, batch.textView, batch.source.at[row], batch.source.length[row]);
      this.#arena.words[2 * (source + NUMBER)] = sources.count(at) - 1;
    }
    this.#insert(source, quote);
    return this.#arena.words[2 * (source + NUMBER)];
  }

  /** Gives the open book each source's quotes up to the step's clock. */
  fill(book: Book, run: Run, step: number): void {
    const { cells } = this.#arena;
    const sources = this.#sources;
    for (let source = sources.first(run.symbols[step]); source !== 0; source = sources.next(source)) {
      const latest = this.#latestOf(source, run, step);
      let bid = latest;
      let ask = latest;
      if (book.bySide) {
        while (bid < source + EARLIER_BID && !hasSide(cells, bid + Quote.Bid)) bid += QUOTE_CELLS;
        while (ask < source + EARLIER_BID && !hasSide(cells, ask + Quote.Ask)) ask += QUOTE_CELLS;
        if (ask === source + EARLIER_BID) ask = source + EARLIER_ASK;
      }
      book.add(cells, bid, ask);
    }
  }

  /** Copies of a symbol's quotes, by source and earliest first, and the time from which they are all that matter. */
  copies(at: number): { bySource: Float64Array[][]; fromUs: number } {
    const { cells } = this.#arena;
    const sources = this.#sources.all(at);
    const bySource = sources.map((source) =>
      Array.from({ length: NUMBER / QUOTE_CELLS }, (_, place) => source + place * QUOTE_CELLS)
        .filter((quote) => cells[quote + Quote.Time] >= 0)
        .sort((one, other) => (laterOf(cells, one, other) === other ? -1 : 1))
        .map((quote) => cells.slice(quote, quote + QUOTE_CELLS)),
    );
    const oldestUs = sources.map((source) => cells[source + OLDEST + Quote.Time]);
    return { bySource, fromUs: Math.max(...oldestUs.filter((timeUs) => timeUs >= 0)) };
  }

  read(at: number, page: PageReader): void {
    this.#sources.read(at, page, (source) => {
      page.doubles(this.#arena.cells, source, page.count(NUMBER / QUOTE_CELLS) * QUOTE_CELLS);
      this.#arena.words[2 * (source + NUMBER)] = this.#sources.count(at) - 1;
    });
  }

  write(at: number, out: PageWriter): void {
    const { cells } = this.#arena;
    this.#sources.write(at, out, (source) => {
      let end = NUMBER;
      while (end > 0 && Number.isNaN(cells[source + end - QUOTE_CELLS + Quote.Time])) end -= QUOTE_CELLS;
      out.int(end / QUOTE_CELLS);
      out.doubles(cells, source, end);
    });
  }

  release(at: number): void {
    this.#sources.release(at);
  }

  #keepSizes(quote: Float64Array, earlier: number): void {
    const { cells } = this.#arena;
    for (let side: number = Quote.Bid; side <= Quote.Ask; side += Quote.Ask - Quote.Bid) {
      if (Number.isNaN(quote[side + SIZE]) && quote[side] === cells[earlier + side])
        quote[side + SIZE] = cells[earlier + side + SIZE];
    }
  }

  #insert(source: number, quote: Float64Array): void {
    const { cells } = this.#arena;
    const timeUs = quote[Quote.Time];
    let place = source + OLDEST;
    if (cells[place + Quote.Time] > timeUs) return this.#passOn(source, quote, 0);
    // The oldest quote leaves. Nothing of it is needed where a two-sided quote moves into its place.
    const heir = place - QUOTE_CELLS;
    if (cells[heir + Quote.Time] > timeUs || !(cells[heir + Quote.Bid] + cells[heir + Quote.Ask] < Infinity))
      this.#passOn(source, cells, place);
    for (; place > source && !(cells[place - QUOTE_CELLS + Quote.Time] > timeUs); place -= QUOTE_CELLS)
      copyQuote(cells, place - QUOTE_CELLS, cells, place);
    copyQuote(quote, 0, cells, place);
  }

  /** Keeps a quote that has no place among the latest ones, for each side that no later such quote has. */
  #passOn(source: number, from: Float64Array, quote: number): void {
    const { cells } = this.#arena;
    const timeUs = from[quote + Quote.Time];
    if (hasSide(from, quote + Quote.Bid) && !(cells[source + EARLIER_BID + Quote.Time] > timeUs))
      copyQuote(from, quote, cells, source + EARLIER_BID);
    if (hasSide(from, quote + Quote.Ask) && !(cells[source + EARLIER_ASK + Quote.Time] > timeUs))
      copyQuote(from, quote, cells, source + EARLIER_ASK);
  }

  #latestOf(source: number, run: Run, step: number): number {
    const { cells } = this.#arena;
    let quote = source;
    while (quote < source + OLDEST && cells[quote + Quote.Time] > run.clockUs[step]) quote += QUOTE_CELLS;
    return quote;
  }
}
