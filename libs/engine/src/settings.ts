import type { QuoteFunction, TradeFunction } from './features/functions';
import type { ExtraField } from './tick/fields';

/** A trade as a user's aggregate sees it. The object is reused: read it, do not keep it. */
export interface AggregateTrade {
  readonly timeUs: number;
  readonly price: number;
  readonly qty: number;
  readonly side: 'BUY' | 'SELL' | 'UNKNOWN';
  /** The fields of `input.extra`, each null where the trade has none. */
  readonly extra: Readonly<Record<string, string | number | null>>;
}

/**
 * A user's own feature: a fixed number of doubles that summarise a run of neighbouring trades.
 * Nothing is ever subtracted, so windows, disorder, cancels and recovery need no code here.
 * The functions must be pure, and merging two runs must equal adding their trades one by one.
 */
export interface Aggregate {
  /** The state of a run with no trades. At most 64 numbers. */
  readonly empty: readonly number[];
  /** Extends `state` by a trade that comes after all of those in it. */
  add(state: Float64Array, trade: AggregateTrade): void;
  /** Extends `state` by the run that follows it. Neither run is empty. */
  merge(state: Float64Array, later: Float64Array): void;
  value(state: Float64Array): number | null;
}

/** A time on the clocks of a place. */
export interface LocalTime {
  readonly timeOfDayUs: number;
  readonly timeZone: string;
}

/** Which trades a feature covers: a stretch of event time, the last so many, or those since a local time. */
export type Extent =
  { readonly windowUs: number } | { readonly last: number } | { readonly since: LocalTime };

/** Of the trades in the extent, only those count for which the expression `where` is true. */
export type Selection = Extent & { readonly where?: string };

/** The functions of an expression, besides `ewma`. */
export const VALUE_FUNCTIONS = ['sum', 'avg', 'min', 'max'] as const;
export type ValueFunction = (typeof VALUE_FUNCTIONS)[number];

export type FeatureSpec = { readonly name: string } & (
  | ({ readonly fn: TradeFunction } & Selection)
  | ({ readonly fn: ValueFunction; readonly of: string } & Selection)
  | ({ readonly fn: 'ewma'; readonly of: string; readonly halfLifeUs: number } & Selection)
  | { readonly fn: 'expr'; readonly expr: string }
  | { readonly fn: QuoteFunction }
  | { readonly fn: 'avg_spread'; readonly windowUs: number }
  | { readonly fn: 'ratio'; readonly of: string; readonly to: string; readonly scale: number }
  // `revision` names the aggregate's code. Stored summaries are computed again when it changes.
  | ({ readonly fn: 'custom'; readonly aggregate: Aggregate; readonly revision: string } & Selection)
);

export interface BarSpec {
  readonly name: string;
  readonly everyUs: number;
  readonly graceUs: number;
  readonly where?: string;
}

export const QUOTE_MERGES = ['latest', 'sides', 'best'] as const;

export interface QuoteSettings {
  readonly merge: (typeof QUOTE_MERGES)[number];
  readonly maxAgeUs: number;
}

/** Exactly one of `above` and `below` is set. */
export interface AlertSpec {
  readonly name: string;
  readonly feature: string;
  readonly above?: number;
  readonly below?: number;
  readonly clear?: number;
}

/** Everything that decides verdicts, features and events. */
export interface EngineSettings {
  /** How long ids are remembered. Infinity remembers them for ever. */
  readonly horizonUs: number;
  readonly maxFutureUs: number;
  readonly graceUs: number;
  readonly sequenceWindow: number;
  readonly features: readonly FeatureSpec[];
  readonly alerts: readonly AlertSpec[];
  /** Left out where there are none. */
  readonly bars?: readonly BarSpec[];
  /** Left out where they are `DEFAULT_QUOTES`. */
  readonly quotes?: QuoteSettings;
  /** Asks for `Results.quote`. Left out where no features record carries a field of a quote. */
  readonly carriesQuote?: true;
  /** The app's batches are made with these. Left out where there are none. */
  readonly extra?: readonly ExtraField[];
  /**
   * False makes every clock the highest accepted time, as in release 0.1.0. Use it only to rerun input which that
   * release has judged, since that input has to get the same verdicts.
   */
  readonly holdsOutliers?: boolean;
}

/** Ceilings on one engine's memory. They change its speed and never its results. */
export interface MemoryBudget {
  readonly dedupBytes: number;
  readonly windowBytes: number;
}

export type FilterKind = 'bloom' | 'cuckoo';

const SECOND_US = 1_000_000;
const DEFAULT_WINDOWS_US = { '1s': SECOND_US, '10s': 10 * SECOND_US, '1m': 60 * SECOND_US };

export const DEFAULT_QUOTES: QuoteSettings = { merge: 'latest', maxAgeUs: 60 * SECOND_US };

/** What `since` counts as for the horizon: the day on which summer time ends. */
export const LONGEST_DAY_US: number = 25 * 3600 * SECOND_US;

/** The event time that a feature can reach back over, or 0 if it has no window of time. */
export function reachUsOf(feature: FeatureSpec): number {
  if ('since' in feature) return LONGEST_DAY_US;
  return 'windowUs' in feature ? feature.windowUs : 0;
}

export const DEFAULT_SETTINGS: EngineSettings = {
  horizonUs: 3600 * SECOND_US,
  maxFutureUs: 5 * SECOND_US,
  graceUs: SECOND_US,
  sequenceWindow: 4096,
  features: [
    ...Object.entries(DEFAULT_WINDOWS_US).flatMap(([label, windowUs]) =>
      (['notional', 'vwap', 'count', 'pressure'] as const).map((fn) => ({
        name: `${fn}_${label}`,
        fn,
        windowUs,
      })),
    ),
    { name: 'high_1m', fn: 'high', windowUs: DEFAULT_WINDOWS_US['1m'] },
    { name: 'low_1m', fn: 'low', windowUs: DEFAULT_WINDOWS_US['1m'] },
    { name: 'pressure_100', fn: 'pressure', last: 100 },
    { name: 'vwap_100', fn: 'vwap', last: 100 },
  ],
  alerts: [],
};
