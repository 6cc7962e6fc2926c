import { arrivedBefore } from '../state/symbol-record';

/** A quote is a run of cells, in which a side is its price and then its size. A place that holds no quote is all NaN. */
export const Quote = { Time: 0, Ordinal: 1, Bid: 2, Ask: 4 } as const;
export const SIZE = 1;
export const QUOTE_CELLS = 6;

/** The size of a side that came as 0 and 0. Its price is NaN. */
export const WITHDRAWN: number = -Infinity;

/** Whether the quote says anything of the side at this address: a price, or that there is none any more. */
export function hasSide(cells: Float64Array, side: number): boolean {
  return cells[side] === cells[side] || cells[side + SIZE] === WITHDRAWN;
}

/** The later of two quotes by time and arrival. Either may be an empty place, such as the arena's address 0. */
export function laterOf(cells: Float64Array, one: number, other: number): number {
  const lead = cells[other + Quote.Time] - cells[one + Quote.Time];
  if (lead === 0)
    return arrivedBefore(cells[one + Quote.Ordinal], cells[other + Quote.Ordinal]) ? other : one;
  return lead < 0 || Number.isNaN(cells[other + Quote.Time]) ? one : other;
}

export function copyQuote(from: Float64Array, fromAt: number, to: Float64Array, toAt: number): void {
  for (let cell = 0; cell < QUOTE_CELLS; cell++) to[toAt + cell] = from[fromAt + cell];
}
