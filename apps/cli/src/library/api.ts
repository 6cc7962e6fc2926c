import type { Aggregate, QuoteFunction, SieveEvent, Tick, TradeFunction } from '@ticksieve/engine';

/** Such as `500ms`, `10s`, `1m`, `1h` or `1d`. */
export type Duration = `${number}${'us' | 'ms' | 's' | 'm' | 'h' | 'd'}`;

export type ExtentOption = { readonly window: Duration } | { readonly last: number };

export type FeatureOption = { readonly name: string } & (
  | ({ readonly fn: TradeFunction } & ExtentOption)
  | { readonly fn: QuoteFunction }
  | { readonly fn: 'avg_spread'; readonly window: Duration }
  | { readonly fn: 'ratio'; readonly of: string; readonly to: string; readonly scale?: number }
  | ({ readonly fn: 'custom' } & ({ readonly module: string } | { readonly aggregate: Aggregate }) &
      ExtentOption)
);

export type AlertOption = { readonly name: string; readonly feature: string; readonly clear?: number } & (
  { readonly above: number } | { readonly below: number }
);

/** The keys of the configuration file that decide verdicts, features and events, with the same defaults. */
export interface SieveOptions {
  /** A tick has its extra fields beside the others, under these names. */
  readonly input?: {
    readonly extra?: Readonly<Record<string, { readonly from?: string; readonly type: 'text' | 'number' }>>;
  };
  readonly features?: readonly FeatureOption[];
  readonly alerts?: readonly AlertOption[];
  readonly dedup?: { readonly horizon?: Duration | 'forever' };
  readonly time?: { readonly maxFuture?: Duration };
  readonly sequence?: { readonly grace?: Duration; readonly window?: number };
}

export type FeatureValues = Record<string, number | null>;

/** A symbol's windows just after an accepted tick. */
export interface FeaturesRecord {
  readonly symbol: string;
  readonly event_id: string | null;
  readonly event_time_us: number;
  /** The symbol's clock: the highest event time among its accepted ticks. */
  readonly as_of_us: number;
  readonly features: FeatureValues;
}

export type TickResult =
  | ({ readonly verdict: 'accepted' } & FeaturesRecord)
  | { readonly verdict: 'duplicate' }
  | { readonly verdict: 'invalid' | 'future' | 'too_old' | 'conflict'; readonly detail: string };

/** The engine, in the caller's process and memory. Every method is synchronous. `Extra` types its ticks' extra fields. */
export interface Sieve<Extra extends object = object> {
  push(tick: Tick & Extra): TickResult & { readonly events: SieveEvent[] };
  /** The same as pushing one by one, but faster. There is one result for each tick. */
  pushMany(ticks: Iterable<Tick & Extra>): { readonly results: TickResult[]; readonly events: SieveEvent[] };
  /** A symbol's features at its clock, or undefined before its first accepted tick. */
  features(symbol: string): FeatureValues | undefined;
  /** Reports the gaps that are still open, as the end of a file does. */
  finish(): SieveEvent[];
}
