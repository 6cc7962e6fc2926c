import type {
  Aggregate,
  Bar,
  QuoteFunction,
  SieveEvent,
  Tick,
  TradeFunction,
  ValueFunction,
} from '@ticksieve/engine';
import type { ColumnResults, TickColumns } from './columns';

/** Such as `500ms`, `10s`, `1m`, `1h` or `1d`. */
export type Duration = `${number}${'us' | 'ms' | 's' | 'm' | 'h' | 'd'}`;

/** A local time such as `09:30` or `17:00:30`. */
export type TimeOfDay = `${number}:${number}` | `${number}:${number}:${number}`;

/** `timeZone` is `input.timeZone` by default. Only the trades count for which the expression `where` is true. */
export type ExtentOption = { readonly where?: string } & (
  | { readonly window: Duration }
  | { readonly last: number }
  | { readonly since: TimeOfDay; readonly timeZone?: string }
);

export type FeatureOption = { readonly name: string } & (
  | ({ readonly fn: TradeFunction } & ExtentOption)
  | ({ readonly fn: ValueFunction; readonly of: string } & ExtentOption)
  | ({ readonly fn: 'ewma'; readonly of: string; readonly halfLife: Duration } & ExtentOption)
  | { readonly fn: 'expr'; readonly expr: string }
  | { readonly fn: QuoteFunction }
  | { readonly fn: 'avg_spread'; readonly window: Duration }
  | { readonly fn: 'ratio'; readonly of: string; readonly to: string; readonly scale?: number }
  | ({ readonly fn: 'custom' } & ({ readonly module: string } | { readonly aggregate: Aggregate }) &
      ExtentOption)
);

export type AlertOption = { readonly name: string; readonly feature: string; readonly clear?: number } & (
  { readonly above: number } | { readonly below: number }
);

export interface BarOption {
  readonly name: string;
  readonly every: Duration;
  readonly grace?: Duration;
  readonly where?: string;
}

/** The keys of the configuration file that decide verdicts, features, events and bars, with the same defaults. */
export interface SieveOptions {
  readonly input?: {
    readonly timeZone?: string;
    /** A tick has its extra fields beside the others, under these names. */
    readonly extra?: Readonly<Record<string, { readonly from?: string; readonly type: 'text' | 'number' }>>;
  };
  readonly features?: readonly FeatureOption[];
  readonly alerts?: readonly AlertOption[];
  readonly bars?: readonly BarOption[];
  readonly quotes?: { readonly merge?: 'latest' | 'sides' | 'best'; readonly maxAge?: Duration };
  readonly output?: { readonly carry?: readonly string[] };
  readonly dedup?: { readonly horizon?: Duration | 'forever' };
  readonly time?: { readonly maxFuture?: Duration };
  readonly sequence?: { readonly grace?: Duration; readonly window?: number };
}

export type FeatureValues = Record<string, number | null>;

type Carriable<Extra> = Omit<
  Tick,
  'symbol' | 'event_id' | 'event_time_us' | 'total_qty' | 'dedup_key' | 'arrival_time_us'
> &
  Extra;

/** It has the fields that `output.carry` names. One that the tick lacks is null. */
export type CarriedValues<Extra extends object = object> = {
  readonly [Name in keyof Carriable<Extra>]?: NonNullable<Carriable<Extra>[Name]> | null;
};

/** A symbol's windows just after an accepted tick. */
export interface FeaturesRecord<Extra extends object = object> {
  readonly symbol: string;
  readonly event_id: string | null;
  readonly event_time_us: number;
  /** The symbol's clock: the highest event time among its accepted ticks. */
  readonly as_of_us: number;
  readonly features: FeatureValues;
  /** Only with `output.carry`. */
  readonly carried?: CarriedValues<Extra>;
}

export type TickResult<Extra extends object = object> =
  | ({ readonly verdict: 'accepted' } & FeaturesRecord<Extra>)
  | { readonly verdict: 'duplicate' }
  | { readonly verdict: 'invalid' | 'future' | 'too_old' | 'conflict'; readonly detail: string };

/** What a call gave besides its ticks' own results. A bar comes again, with the next revision, when it changes. */
export interface Emitted {
  readonly events: SieveEvent[];
  readonly bars: Bar[];
}

/** The engine, in the caller's process and memory. Every method is synchronous. `Extra` types its ticks' extra fields. */
export interface Sieve<Extra extends object = object> {
  push(tick: Tick & Extra): TickResult<Extra> & Emitted;
  /** The same as pushing one by one, but faster. There is one result for each tick. */
  pushMany(ticks: Iterable<Tick & Extra>): { readonly results: TickResult<Extra>[] } & Emitted;
  /** Pushes ticks as columns, which is the fastest way. Columns of the wrong form throw before any tick is pushed. */
  pushColumns(columns: TickColumns<Extra>): ColumnResults;
  /** The features of a symbol's last accepted tick, or undefined before its first. */
  features(symbol: string): FeatureValues | undefined;
  /** Reports the gaps and bars that are still open, as the end of a file does. The list is its own `events`. */
  finish(): SieveEvent[] & Emitted;
}
