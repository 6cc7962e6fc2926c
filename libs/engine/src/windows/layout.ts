/*
 * A series is one symbol's trades, or its quotes, with the windows over them. Its record lies in the symbol's:
 *
 *   | the tree's words | the series' words and cells | each window | each window's spare cells |
 *
 *   window  | words | distinct parties | summary | distinct parties under each filter |
 *   spare   | lost time | a word of marks for each tally | the cached folds of each tally |
 *   summary | a tally for each subset of the trades that is read from it |
 *   tally   | count | folds | rounded | sums |
 */

export const TreeWord = {
  /** The address of the root, or 0 where there is no tree. */
  Root: 0,
  First: 1,
  Tail: 2,
  Trades: 3,
  NextId: 4,
  /** Changes whenever a leaf other than the tail does. */
  Version: 5,
  Symbol: 6,
  DirtyLeaves: 7,
} as const;

export const SeriesWord = {
  /** Trades at the end of the tree that are timed after the clock. */
  Held: 8,
  /** The first leaf can go once the tree has this many trades, and `TrimUs` has passed. */
  TrimTrades: 9,
  /** 1 while some window may reach back past what was kept. */
  Partial: 10,
} as const;

export const SeriesCell = {
  ClockUs: 6,
  /** The time of the earliest held trade, or Infinity. */
  HeldUs: 7,
  TrimUs: 8,
  /** No trade that was dropped is later than this. */
  DroppedUs: 9,
} as const;
export const SERIES_HEADER_CELLS = 12;

/** A window is a cursor on the tree. It holds every trade from there on, up to the clock. */
export const WindowWord = {
  Leaf: 0,
  /** The address of the window's oldest trade, or of the end of the tail. */
  Cursor: 1,
  /** For a last-N window, the trades from the cursor on, including void and held ones. */
  Size: 2,
  /** The parts that have to be built again. */
  Stale: 3,
  /** The cached folds cover the trades from this address up to the tail, as of this version of the tree. */
  CachedFrom: 4,
  CachedVersion: 5,
} as const;
export const WindowCell = { Parties: 3, Summary: 4 } as const;

/** The window is complete only while it starts after this time. */
export const SpareCell = { LostUs: 0, Marks: 1 } as const;

/** The parts of a window, as bits. The first two are also the parts of a summary, and of a tally. */
export const Part = {
  Folds: 1,
  Sums: 2,
  Parties: 4,
  /** Some of the tallies have stale parts of their own, which their marks name. */
  Marked: 8,
} as const;
/** Among a tally's marks: its cached folds are those that the window's words describe. */
export const CACHED = 16;
export const WHOLE_SUMMARY = Part.Folds | Part.Sums;
