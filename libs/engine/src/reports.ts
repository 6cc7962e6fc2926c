import type { KIND_NAMES } from './tick/batch';

export interface SymbolReport {
  readonly symbol: string;
  readonly as_of_us: number;
  readonly features: Readonly<Record<string, number | null>>;
  readonly raised_alerts: readonly string[];
  /** The newest missing ranges, at most 100. */
  readonly gaps: readonly { readonly source: string; readonly from_seq: number; readonly to_seq: number }[];
}

/** The remembered ticks that carry one id, oldest first. */
export type IdReport = readonly {
  readonly kind: (typeof KIND_NAMES)[number];
  readonly event_time_us: number;
}[];

export interface IdStats {
  /** Ids in the store, including expired ones that are not collected yet. */
  readonly ids: number;
  readonly storedIdBytes: number;
  /** Dedup memory by tier. */
  readonly recentIdBytes: number;
  readonly indexBytes: number;
  readonly filterBytes: number;
  /** Set bits, or used slots, as a share of all filters. */
  readonly filterFill: number;
  /** True when the filters have outgrown the budget, so that more lookups read the disk. */
  readonly filtersOverBudget: boolean;
  /** Since the engine was opened: probes of a filter for an id it does not hold, and those that said "maybe". */
  readonly filterAbsentProbes: number;
  readonly filterFalsePositives: number;
}

export interface EngineStats extends IdStats {
  readonly symbols: number;
  /** How many symbols have ever retired. */
  readonly retiredSymbols: number;
  readonly residentSymbols: number;
  readonly windowBytes: number;
  /** The highest clock of any symbol. */
  readonly newestEventUs: number;
  readonly pagesRead: number;
  /** Cancels and corrections whose trade has not arrived. */
  readonly unmatchedAmendments: number;
}
