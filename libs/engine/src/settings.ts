import type { QuoteFunction, TradeFunction } from './features/functions';
import type { ExtraField } from './tick/fields';

/** A trade as a user's aggregate sees it. The object is reused: read it, do not keep it. */
export interface AggregateTrade {
  readonly timeUs: number;
  readonly price: number;
  readonly qty: number;
  readonly side: 'BUY' | 'SELL' | 'UNKNOWN';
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

/** Which trades a feature covers: a stretch of event time, or the last so many. */
export type Extent = { readonly windowUs: number } | { readonly last: number };

export type FeatureSpec = { readonly name: string } & (
  | ({ readonly fn: TradeFunction } & Extent)
  | { readonly fn: QuoteFunction }
  | { readonly fn: 'avg_spread'; readonly windowUs: number }
  | { readonly fn: 'ratio'; readonly of: string; readonly to: string; readonly scale: number }
  // `revision` names the aggregate's code. Stored summaries are computed again when it changes.
  | ({ readonly fn: 'custom'; readonly aggregate: Aggregate; readonly revision: string } & Extent)
);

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
  /** Infinity remembers for ever. */
  readonly horizonUs: number;
  readonly maxFutureUs: number;
  readonly graceUs: number;
  readonly sequenceWindow: number;
  readonly features: readonly FeatureSpec[];
  readonly alerts: readonly AlertSpec[];
  /** The app's batches are made with these. Left out where there are none. */
  readonly extra?: readonly ExtraField[];
  /**
   * False makes every clock the highest accepted time, as in release 0.1.0. It is only for running input again
   * that such a release has judged, which has to get the same verdicts.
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
