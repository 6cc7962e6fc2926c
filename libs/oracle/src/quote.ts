import type { Book } from './entry';
import type { OracleTick, Rules } from './model';

type Side = readonly [price: number | undefined, size: number | undefined];

/** What a tick says of the market. */
export interface Quote {
  readonly timeUs: number;
  /** Undefined where it is not known, as for what release 0.1.0 read. */
  readonly source: string | undefined;
  readonly book: Book;
  /** The sides that it gives as 0 and 0. */
  readonly withdraws: { readonly bid: boolean; readonly ask: boolean };
  /** As it entered the average spread. Release 0.1.0 took a side of 0 and 0 for a price. */
  readonly averaged: Book;
}

function sideOf(...given: Side): Side {
  if (given[0] === 0 && given[1] === 0) return [undefined, undefined];
  const [price, size] = given.map((value) => (Math.abs(value ?? 0) > 1e18 ? undefined : value));
  return [price, size];
}

/** `ownLatest` gives the latest quote of the tick's source. */
export function quoteOf(
  tick: OracleTick,
  ownLatest: () => Quote | undefined,
  rules: Rules,
): Quote | undefined {
  const { kind = 'TRADE', source = '', event_time_us: timeUs } = tick;
  const [bid, bidQty] = sideOf(tick.bid, tick.bid_qty);
  const [ask, askQty] = sideOf(tick.ask, tick.ask_qty);
  const withdraws = { bid: tick.bid === 0 && tick.bid_qty === 0, ask: tick.ask === 0 && tick.ask_qty === 0 };
  if (kind === 'QUOTE') {
    const book = { bid, bidQty, ask, askQty };
    if (rules === 'current') return { timeUs, source, book, withdraws, averaged: book };
    return {
      timeUs,
      source: undefined,
      book,
      withdraws,
      averaged: { ...book, bid: tick.bid, ask: tick.ask },
    };
  }
  if (kind !== 'TRADE' || rules === '0.1.0' || (bid === undefined && ask === undefined)) return undefined;
  const earlier = ownLatest()?.book;
  const book = {
    bid,
    bidQty: bidQty ?? (bid !== undefined && bid === earlier?.bid ? earlier.bidQty : undefined),
    ask,
    askQty: askQty ?? (ask !== undefined && ask === earlier?.ask ? earlier.askQty : undefined),
  };
  return { timeUs, source, book, withdraws, averaged: book };
}
