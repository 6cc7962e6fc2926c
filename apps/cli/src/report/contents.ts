// What the collector writes into the page, and the page's script reads.

/** A symbol's counts start with one for each verdict. Then come these, two for each alert, and one for each bar. */
export const Column = {
  Accepted: 1,
  Duplicate: 2,
  Skipped: 3,
  FirstRejection: 4,
  Gap: 9,
  GapFilled: 10,
  SequenceReset: 11,
  MissingNumbers: 12,
  /** Accepted ticks with no `seq`. */
  Unsequenced: 13,
  /** Accepted ticks with neither a `seq` nor an id. */
  Unidentified: 14,
} as const;
const FIXED_COLUMNS = 15;

export const raisedColumn = (alert: number): number => FIXED_COLUMNS + 2 * alert;
export const clearedColumn = (alert: number): number => raisedColumn(alert) + 1;
export const barColumn = (alertCount: number, bar: number): number => raisedColumn(alertCount) + bar;

/** A bucket of a symbol's features records starts with these. Its longest pause lies between two of its records. */
export const Bucket = { FirstUs: 0, LastUs: 1, Records: 2, PauseFromUs: 3, PauseToUs: 4 } as const;
export const BUCKET_HEAD = 5;

export const BAR_FIELDS = [
  'start_us',
  'open',
  'high',
  'low',
  'close',
  'volume',
  'count',
  'revision',
] as const;

/**
 * Each symbol's plots are doubles in base64, in an element of their own, so only the chosen symbol's are decoded.
 * What is not finite is null. A bucket of one record has each value, and any other has each low and high.
 *
 *   | nulls of each feature | bucket count | buckets | for each configured bar: count, then `BAR_FIELDS` of each |
 */
export const plotsId = (symbol: number): string => `plots-${symbol}`;

export interface Example {
  readonly column: number;
  /** The place in `Contents.symbols`. One past the last stands for the symbols that are not listed. */
  readonly place: number;
  /** 1 for the first of its column and place. */
  readonly nth: number;
  readonly symbol: string;
  readonly text: string;
}

export interface Extreme {
  readonly value: number;
  readonly place: number;
}

/** Over all symbols. A feature that was always null has no extremes. */
export interface FeatureFigures {
  readonly name: string;
  readonly windowUs?: number;
  nulls: number;
  low?: Extreme;
  high?: Extreme;
}

export interface Contents {
  readonly files: string;
  readonly verdictNames: readonly string[];
  readonly lateness: readonly (readonly [label: string, count: number])[];
  /** Rows with no readable symbol have the empty name. */
  readonly symbols: readonly string[];
  /** For each symbol, and last for all those that are not listed. */
  readonly counts: readonly (readonly number[])[];
  readonly examples: readonly Example[];
  readonly features: readonly FeatureFigures[];
  readonly alerts: readonly { readonly name: string; readonly feature: number; readonly rule: string }[];
  readonly bars: readonly { readonly name: string; readonly everyUs: number }[];
}
