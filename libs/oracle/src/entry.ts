import type { OracleKind, OracleSettings, OracleSide, OracleTick, OracleTrade } from './model';

export interface Book {
  readonly bid: number | undefined;
  readonly bidQty: number | undefined;
  readonly ask: number | undefined;
  readonly askQty: number | undefined;
}

const NO_EXTRA = {};
const NO_BOOK: Book = { bid: undefined, bidQty: undefined, ask: undefined, askQty: undefined };

/** An accepted tick, in less memory than the tick itself, and what has happened to it since. */
export class Entry {
  readonly kind: OracleKind;
  readonly timeUs: number;
  readonly side: OracleSide;
  readonly price: number | undefined;
  readonly qty: number | undefined;
  /** The quantity that the tick itself states: its running total, if it has one. */
  readonly #stated: number | undefined;
  readonly party: string | undefined;
  readonly source: string | undefined;
  readonly extra: OracleTrade['extra'];
  readonly book: Book;
  /** The market at its time, as that was known when it arrived. */
  prevailing: Book | undefined;
  /** A release of its id is timed at or after it. */
  released = false;
  /** An amendment that has not met a trade. */
  waiting = false;
  /** The cancels and corrections that this trade has met. */
  amendments: Entry[] | undefined;

  constructor(tick: OracleTick, { extra }: OracleSettings, derivedQty?: number) {
    const { bid, bid_qty: bidQty, ask, ask_qty: askQty } = tick;
    this.kind = tick.kind ?? 'TRADE';
    this.timeUs = tick.event_time_us;
    this.side = tick.side ?? 'UNKNOWN';
    this.price = tick.price;
    this.qty = derivedQty ?? tick.qty;
    this.#stated = this.kind === 'CORRECT' ? tick.qty : (tick.total_qty ?? tick.qty);
    this.party = tick.party || undefined;
    this.source = tick.source;
    this.extra = extra ? Object.fromEntries(extra.map(({ name }) => [name, extraOf(tick, name)])) : NO_EXTRA;
    this.book = (bid ?? bidQty ?? ask ?? askQty) === undefined ? NO_BOOK : { bid, bidQty, ask, askQty };
  }

  sameContent(other: Entry): boolean {
    return (
      this.timeUs === other.timeUs &&
      this.side === other.side &&
      this.price === other.price &&
      this.#stated === other.#stated &&
      this.book.bid === other.book.bid &&
      this.book.bidQty === other.book.bidQty &&
      this.book.ask === other.book.ask &&
      this.book.askQty === other.book.askQty
    );
  }

  /** This trade after its amendments, or undefined while it contributes nothing. */
  standing(): OracleTrade | undefined {
    if (this.amendments?.some(({ kind }) => kind === 'CANCEL')) return undefined;
    const versions = [this, ...(this.amendments ?? []).toSorted((a, b) => a.timeUs - b.timeUs)];
    const { price = 0, qty = 0 } = versions[versions.length - 1];
    const side = versions.findLast((version) => version.side !== 'UNKNOWN')?.side ?? 'UNKNOWN';
    return qty === 0
      ? undefined
      : { extra: this.extra, timeUs: this.timeUs, price, qty, side, party: this.party };
  }
}

function extraOf(tick: OracleTick, name: string): number | string | null {
  const value: unknown = Reflect.get(tick, name);
  return typeof value === 'number' || (typeof value === 'string' && value !== '') ? value : null;
}
