/*
 * A trade in a leaf is four doubles. One whose qty is 0 is void: it holds its place and adds nothing.
 *
 *   | time | price | qty | tag |      tag = ordinal * 8 + cancelled * 4 + side
 */
export const Trade = { Time: 0, Price: 1, Qty: 2, Tag: 3 } as const;
export const TRADE_CELLS = 4;
export const TAG_ORDINAL = 8;
export const TAG_CANCELLED = 4;
export const TAG_SIDE_MASK = 3;

export function ordinalAt(cells: Float64Array, at: number): number {
  return Math.floor(cells[at + Trade.Tag] / TAG_ORDINAL) | 0;
}

/** A trade on its way into a log. Reused. */
export class TradeDraft {
  readonly cells = new Float64Array(TRADE_CELLS);
  party = '';
}
