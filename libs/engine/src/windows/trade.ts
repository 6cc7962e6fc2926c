/*
 * A trade in a leaf is four cells, and one for each input that the plan keeps (see `TradeInputs`).
 * Only one whose qty is above 0 counts. A qty of 0 makes it void, and a trade that is timed after the clock has its
 * qty negated while it waits. After a leaf's last trade comes a time of NaN.
 *
 *   | time | price | qty | ordinal, tag | inputs |      tag, from its lowest bit | side (2) | cancelled | party |
 */
export const Trade = { Time: 0, Price: 1, Qty: 2 } as const;
export const TradeWord = { Ordinal: 6, Tag: 7 } as const;
export const BASE_TRADE_CELLS = 4;

export const SIDE_MASK = 3;
export const CANCELLED = 4;
export const PARTY_SHIFT = 3;

/** What an amendment does to a trade. A price of NaN and an unknown side leave the trade's own as they are. */
export interface Effect {
  readonly timeUs: number;
  readonly ordinal: number;
  cancel: boolean;
  price: number;
  qty: number;
  side: number;
}
