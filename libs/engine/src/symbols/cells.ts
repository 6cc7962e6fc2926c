import { CLOCK_CELL } from '../windows/layout';

/**
 * A symbol's numbers lie in one array of doubles, since a double in an object's field is boxed.
 * These come first. The plan places the alerts and the windows' summaries after them.
 */
export const Cell = {
  /** -Infinity until a tick is accepted. */
  Clock: CLOCK_CELL,
  FirstTick: 1,
  /** The highest rank of any key that was stored. */
  TopRank: 2,
  /** The wall time of the last accepted tick. */
  Heard: 3,
  /** The time as of which features were last written. */
  Shown: 4,
  QuoteTime: 5,
  Bid: 6,
  BidQty: 7,
  Ask: 8,
  AskQty: 9,
} as const;
export const SCALAR_CELLS = 10;
