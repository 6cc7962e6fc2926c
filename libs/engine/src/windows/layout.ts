import type { Pager } from '../pages/pager';
import type { LeafPool } from './leaf-pool';
import type { Summarizer } from './summarizer';

/** The first of a symbol's cells is its clock. */
export const CLOCK_CELL = 0;

export interface WindowLayout {
  /** Infinity for a last-N window. */
  readonly spanUs: number;
  /** 0 for a time window. */
  readonly last: number;
  /** Where its summary lies in a symbol's cells. */
  readonly at: number;
  /** Where it caches the summary of the leaves between its first and the last. */
  readonly middleAt: number;
  readonly summarizer: Summarizer;
  /** Where its number of distinct parties lies, or -1 if no feature asks. */
  readonly partiesAt: number;
}

/** The windows over one kind of log, trades or quotes, which all symbols share. */
export interface LogLayout {
  /** Starts the keys of its pages. */
  readonly prefix: string;
  readonly windows: readonly WindowLayout[];
  /** Lanes in a summary. */
  readonly width: number;
  /** Fills every lane that any of the windows needs. */
  readonly summarizer: Summarizer;
  /** Where the last leaf's summary is cached in a symbol's cells. */
  readonly tailAt: number;
}

/** What all the trees of one engine share. */
export interface Forest {
  readonly pager: Pager;
  readonly pool: LeafPool;
  /** Memory that the pool does not count: symbols, branches and the like. */
  overheadBytes: number;
  dirtyBytes: number;
}
