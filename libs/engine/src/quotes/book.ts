import type { QuoteSettings } from '../settings';
import { laterOf, Quote, SIZE, WITHDRAWN } from './quote';

/** Cells of the book, which has its sides where a quote has them. */
const MOMENT = 0;
const STALE = 1;

/** Merges the sources' quotes at one moment, as `quotes.merge` says. Call `open`, `add` for each source, and `close`. */
export class Book {
  /** True where the bid and the ask are looked for separately, and false where both come from the latest quote. */
  readonly bySide: boolean;

  readonly #cells = new Float64Array(Quote.Ask + SIZE + 1);
  readonly #isBest: boolean;
  readonly #maxAgeUs: number;
  #bid = 0;
  #ask = 0;

  constructor({ merge, maxAgeUs }: QuoteSettings) {
    this.bySide = merge !== 'latest';
    this.#isBest = merge === 'best';
    this.#maxAgeUs = maxAgeUs;
  }

  /** No side of the closed book goes stale before this. */
  get staleUs(): number {
    return this.#cells[STALE];
  }

  open(momentsUs: Float64Array, step: number): void {
    const own = this.#cells;
    this.#bid = this.#ask = 0;
    own[STALE] = Infinity;
    if (!this.#isBest) return;
    own[MOMENT] = momentsUs[step];
    own[Quote.Bid] = own[Quote.Bid + SIZE] = own[Quote.Ask] = own[Quote.Ask + SIZE] = NaN;
  }

  /** Takes the addresses of the quotes that give one source its bid and its ask. */
  add(cells: Float64Array, bid: number, ask: number): void {
    if (this.#isBest) {
      this.#compete(cells, bid, Quote.Bid, 1);
      this.#compete(cells, ask, Quote.Ask, -1);
    } else {
      this.#bid = this.#bid === 0 ? bid : laterOf(cells, this.#bid, bid);
      this.#ask = this.bySide ? laterOf(cells, this.#ask, ask) : this.#bid;
    }
  }

  close(cells: Float64Array, into: QuoteColumns, step: number): void {
    const from = this.#isBest ? this.#cells : cells;
    const bidQty = from[this.#bid + Quote.Bid + SIZE];
    const askQty = from[this.#ask + Quote.Ask + SIZE];
    into.bid[step] = from[this.#bid + Quote.Bid];
    into.bidQty[step] = bidQty === WITHDRAWN ? NaN : bidQty;
    into.ask[step] = from[this.#ask + Quote.Ask];
    into.askQty[step] = askQty === WITHDRAWN ? NaN : askQty;
  }

  /** `better` is the sign of the difference by which a price beats another. */
  #compete(cells: Float64Array, quote: number, side: number, better: number): void {
    const own = this.#cells;
    const price = cells[quote + side];
    const lead = better * (price - own[side]);
    const staleUs = cells[quote + Quote.Time] + this.#maxAgeUs + 1;
    if (price !== price || lead < 0 || staleUs <= own[MOMENT]) return;
    own[side] = price;
    own[side + SIZE] = cells[quote + side + SIZE] + (lead === 0 ? own[side + SIZE] : 0);
    if (staleUs < own[STALE]) own[STALE] = staleUs;
  }
}

export interface QuoteColumns {
  readonly bid: Float64Array;
  readonly bidQty: Float64Array;
  readonly ask: Float64Array;
  readonly askQty: Float64Array;
}
