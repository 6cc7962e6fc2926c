import { QUOTE_FORMULAS } from '../features/functions';
import { Book } from '../quotes/book';
import { History } from '../quotes/history';
import { LatestQuotes } from '../quotes/latest-quotes';
import { Quote, QUOTE_CELLS, SIZE, WITHDRAWN } from '../quotes/quote';
import { Shelf } from '../quotes/track';
import { DEFAULT_QUOTES, type EngineSettings } from '../settings';
import type { Arena } from '../state/arena';
import type { PageReader } from '../state/page-reader';
import type { PageWriter } from '../state/page-writer';
import type { Pager } from '../state/pager';
import type { Snapshots } from '../state/snapshots';
import { symbolAt, type SymbolOperator } from '../state/symbol-record';
import { Kind, type TickBatch } from '../tick/batch';
import { MAX_MAGNITUDE } from '../tick/validate';
import { prevailingUse } from '../windows/inputs';
import type { Run } from './run';

/** The quote that the row in hand gives. */
const draft = new Float64Array(QUOTE_CELLS);

/**
 * Each symbol's merged quote: at its clock, and at each tick's own time. A trade that has a bid or an ask is a quote
 * too, and may leave its sizes to its source's latest quote.
 *
 *   | latest quotes | has a history | history |
 */
export class Quotes implements SymbolOperator {
  readonly #arena: Arena;
  readonly #pager: Pager;
  readonly #snapshots: Snapshots;
  /** The latest quotes are kept even where no feature reads them, since such a feature may be added. */
  readonly #latest: LatestQuotes;
  readonly #book: Book;
  /**
   * The histories by symbol's address. After a change of settings, a history starts or ends with its symbol's next
   * tick.
   */
  readonly #histories = new Map<number, History>();
  readonly #unsaved = { changedChunks: 0 };
  readonly #maxAgeUs: number;
  readonly #isRead: boolean;
  readonly #keepsHistory: boolean;
  readonly #showsEveryTick: boolean;

  constructor(arena: Arena, pager: Pager, snapshots: Snapshots, settings: EngineSettings) {
    const { quotes = DEFAULT_QUOTES } = settings;
    this.#arena = arena;
    this.#pager = pager;
    this.#snapshots = snapshots;
    this.#latest = new LatestQuotes(arena);
    this.#book = new Book(quotes);
    this.#maxAgeUs = quotes.maxAgeUs;
    this.#isRead = settings.features.some(({ fn }) => fn in QUOTE_FORMULAS);
    const { byTrades, byTicks } = prevailingUse(settings);
    this.#keepsHistory = byTrades || byTicks;
    this.#showsEveryTick = byTicks;
  }

  /** Roughly the memory of the quotes that cannot leave it before their symbols' next snapshots. */
  get changedBytes(): number {
    return this.#unsaved.changedChunks * this.#pager.limits.leafTrades * 8 * QUOTE_CELLS;
  }

  /** Goes over the run from a step on. Returns the step at which it has to wait for a page, or the run's count. */
  apply(batch: TickBatch, run: Run, from: number): number {
    const { kind, bid, ask } = batch;
    const { count, rows, accepted, spread } = run;
    for (let step = from; step < count; step++) {
      const row = rows[step];
      spread[step] = NaN;
      if (accepted[step] === 0) continue;
      const history = this.#keepsHistory ? this.#historyFor(run, step) : undefined;
      if (history !== undefined && !history.want(run.timeUs, step)) return step;
      const priced = bid[row] === bid[row] || ask[row] === ask[row];
      if (kind[row] === Kind.Quote || (priced && kind[row] === Kind.Trade))
        this.#take(batch, run, step, history);
      if (this.#isRead) this.show(run, step, run.clockUs);
      if (history !== undefined && (this.#showsEveryTick || kind[row] === Kind.Trade))
        this.#showPrevailing(run, step, history);
    }
    return count;
  }

  /**
   * Fills in the merged quote up to the step's clock. Its age is judged at the step's moment, which is not before that
   * clock.
   */
  show(run: Run, step: number, momentsUs: Float64Array): void {
    this.#book.open(momentsUs, step);
    this.#latest.fill(this.#book, run, step);
    this.#book.close(this.#arena.cells, run, step);
  }

  /** After `show`: the next moment at which that quote may change without a tick, where a feature reads it. */
  get staleUs(): number {
    return this.#isRead ? this.#book.staleUs : Infinity;
  }

  read(at: number, page: PageReader): void {
    this.#latest.read(at, page);
    if (page.byte() !== 0) this.#openHistory(at).read(page);
  }

  write(at: number, out: PageWriter, ticked: boolean): void {
    this.#latest.write(at, out);
    if (ticked && !this.#keepsHistory) this.#closeHistory(at, true);
    const history = this.#histories.get(at);
    out.byte(Number(history !== undefined));
    history?.write(out);
  }

  release(at: number, discarded: boolean): void {
    this.#latest.release(at);
    this.#closeHistory(at, discarded);
  }

  spill(at: number, tooFull: () => boolean): void {
    this.#histories.get(at)?.spill(tooFull);
  }

  #take(batch: TickBatch, run: Run, step: number, history: History | undefined): void {
    const row = run.rows[step];
    const isTrade = batch.kind[row] === Kind.Trade;
    draftSide(Quote.Bid, batch.bid, batch.bidQty, row);
    draftSide(Quote.Ask, batch.ask, batch.askQty, row);
    if (isTrade && Number.isNaN(draft[Quote.Bid]) && Number.isNaN(draft[Quote.Ask])) return;
    draft[Quote.Time] = run.timeUs[step];
    draft[Quote.Ordinal] = run.ordinal[step];
    run.spread[step] = draft[Quote.Ask] - draft[Quote.Bid];
    const source = this.#latest.take(draft, isTrade, batch, run, step);
    if (history === undefined) return;
    history.add(source, draft);
    if (history.shelf.changedChunks >= this.#pager.limits.unsavedLeaves)
      this.#snapshots.require(run.symbols[step]);
  }

  /** An accepted tick is never timed after the clock that it leaves. */
  #showPrevailing(run: Run, step: number, history: History): void {
    const book = this.#book;
    const timeUs = run.timeUs[step];
    const lateUs = run.clockUs[step] - timeUs;
    book.open(run.timeUs, step);
    if (lateUs === 0) this.#latest.fill(book, run, step);
    else if (lateUs <= this.#maxAgeUs && timeUs >= history.shelf.fromUs) history.fill(book, run.timeUs, step);
    book.close(this.#arena.cells, run.prevailing, step);
  }

  #historyFor(run: Run, step: number): History {
    const at = run.symbols[step];
    const history = this.#histories.get(at) ?? this.#startHistory(at);
    const fromUs = run.settledUs[step] - this.#maxAgeUs;
    if (fromUs > history.shelf.fromUs) history.shelf.fromUs = fromUs;
    return history;
  }

  /** A new history starts with what is kept of the latest quotes. */
  #startHistory(at: number): History {
    const history = this.#openHistory(at);
    const { bySource, fromUs } = this.#latest.copies(at);
    bySource.forEach((quotes, source) => quotes.forEach((quote) => history.add(source, quote)));
    history.shelf.fromUs = fromUs;
    return history;
  }

  #openHistory(at: number): History {
    const history = new History(
      new Shelf(this.#arena, this.#pager, symbolAt(this.#arena, at), this.#unsaved),
    );
    this.#histories.set(at, history);
    return history;
  }

  #closeHistory(at: number, discarded: boolean): void {
    this.#histories.get(at)?.release(discarded);
    this.#histories.delete(at);
  }
}

/** A side of 0 and 0 is absent. A trade's quote fields are not validated, so one that is out of range is absent too. */
function draftSide(side: number, prices: Float64Array, sizes: Float64Array, row: number): void {
  const empty = prices[row] === 0 && sizes[row] === 0;
  draft[side] = empty || Math.abs(prices[row]) > MAX_MAGNITUDE ? NaN : prices[row];
  draft[side + SIZE] = empty ? WITHDRAWN : Math.abs(sizes[row]) > MAX_MAGNITUDE ? NaN : sizes[row];
}
