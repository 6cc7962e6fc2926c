import type { KIND_NAMES } from './tick/batch';

export interface SymbolReport {
  readonly symbol: string;
  readonly as_of_us: number;
  /** The event time that its ticks have reached. `as_of_us` is later after an idle refresh. */
  readonly last_tick_us: number;
  /** The wall time at which its last tick was accepted. */
  readonly last_tick_at_ms: number | null;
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

/** What a symbol remembers of an id. */
export interface IdSearch {
  /** Only the sources that have it. */
  readonly found: readonly { readonly source: string; readonly ticks: IdReport }[];
  /** False where there are too many sources for all to have been tried. */
  readonly complete: boolean;
}

/** The time and the value are those at which it was raised. */
export interface RaisedAlert {
  readonly symbol: string;
  readonly as_of_us: number;
  readonly alert: string;
  readonly value: number | null;
}

/** Numbers that were reported missing at this time, and are neither filled nor forgotten. */
export interface OpenGap {
  readonly symbol: string;
  readonly as_of_us: number;
  readonly source: string;
  readonly from_seq: number;
  readonly to_seq: number;
}

export const LISTED_FINDINGS = 100;

/** The lists hold the newest `LISTED_FINDINGS`, newest first. The totals count all. */
export interface FindingsReport {
  readonly raisedAlerts: readonly RaisedAlert[];
  readonly alertsTotal: number;
  readonly openGaps: readonly OpenGap[];
  readonly gapsTotal: number;
}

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
