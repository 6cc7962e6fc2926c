// The oracle imports nothing from the engine. These types have the shape of the engine's, so that one
// value serves both.

export type OracleSide = 'BUY' | 'SELL' | 'UNKNOWN';
export type OracleKind = 'TRADE' | 'QUOTE' | 'CANCEL' | 'CORRECT' | 'RELEASE';

/** The extra fields that the settings name lie beside these. */
export interface OracleTick {
  readonly symbol: string;
  readonly event_time_us: number;
  readonly event_id?: string;
  readonly source?: string;
  readonly seq?: number;
  readonly kind?: OracleKind;
  readonly side?: OracleSide;
  readonly price?: number;
  readonly qty?: number;
  readonly total_qty?: number;
  readonly bid?: number;
  readonly bid_qty?: number;
  readonly ask?: number;
  readonly ask_qty?: number;
  readonly party?: string;
  readonly dedup_key?: string;
  readonly arrival_time_us?: number;
}

/** A trade as it stands after its amendments. */
export interface OracleTrade {
  readonly timeUs: number;
  readonly price: number;
  readonly qty: number;
  readonly side: OracleSide;
  readonly party?: string;
  readonly extra: Readonly<Record<string, number | string | null>>;
}

export interface OracleAggregate {
  readonly empty: readonly number[];
  add(state: Float64Array, trade: OracleTrade): void;
  value(state: Float64Array): number | null;
}

export interface OracleSince {
  readonly timeOfDayUs: number;
  readonly timeZone: string;
}

export interface OracleFeature {
  readonly name: string;
  readonly fn: string;
  readonly windowUs?: number;
  readonly last?: number;
  readonly since?: OracleSince;
  readonly where?: string;
  readonly halfLifeUs?: number;
  readonly expr?: string;
  readonly of?: string;
  readonly to?: string;
  readonly scale?: number;
  readonly aggregate?: OracleAggregate;
}

export interface OracleAlert {
  readonly name: string;
  readonly feature: string;
  readonly above?: number;
  readonly below?: number;
  readonly clear?: number;
}

export interface OracleQuotes {
  readonly merge: 'latest' | 'sides' | 'best';
  readonly maxAgeUs: number;
}

export interface OracleBarSpec {
  readonly name: string;
  readonly everyUs: number;
  readonly graceUs: number;
  readonly where?: string;
}

export interface OracleBar {
  readonly symbol: string;
  readonly bar: string;
  readonly start_us: number;
  readonly end_us: number;
  readonly open: number | null;
  readonly high: number | null;
  readonly low: number | null;
  readonly close: number | null;
  readonly volume: number | null;
  readonly notional: number | null;
  readonly vwap: number | null;
  readonly count: number;
  readonly revision: number;
}

export interface OracleSettings {
  readonly horizonUs: number;
  readonly maxFutureUs: number;
  readonly graceUs: number;
  readonly sequenceWindow: number;
  readonly features: readonly OracleFeature[];
  readonly alerts: readonly OracleAlert[];
  readonly extra?: readonly { readonly name: string }[];
  readonly quotes?: OracleQuotes;
  /** True where features records carry the prevailing quote. */
  readonly carriesQuote?: boolean;
  readonly bars?: readonly OracleBarSpec[];
}

/**
 * Version 0.1.0 held no tick. Its clock was the highest accepted time, a tick was too old one horizon before
 * that, and an amendment moved the clock before it looked for its trade.
 */
export type Rules = '0.1.0' | 'current';

export type OracleVerdict =
  'accepted' | 'duplicate' | 'skipped' | 'invalid' | 'future' | 'too_old' | 'conflict';

export type OracleEvent = { readonly symbol: string; readonly as_of_us: number } & (
  | { readonly type: 'gap'; readonly source: string; readonly from_seq: number; readonly to_seq: number }
  | { readonly type: 'gap_filled' | 'sequence_reset'; readonly source: string; readonly seq: number }
  | {
      readonly type: 'alert_raised' | 'alert_cleared';
      readonly alert: string;
      readonly value: number | null;
      readonly cause: 'tick' | 'idle';
    }
);

export interface Outcome {
  readonly verdict: OracleVerdict;
  /** The symbol's clock after an accepted tick, and NaN after any other. */
  readonly asOfUs: number;
  /** What an accepted trade's running total comes to. */
  readonly derivedQty?: number;
  readonly events: readonly OracleEvent[];
}

export interface Estimate {
  readonly value: number | null;
  /** The absolute error allowed. Infinity where a divisor is lost in rounding, so that even null is right. */
  readonly tolerance: number;
  /**
   * For an expression over other features. A comparison or a `floor` turns an operand's last bit into any
   * difference at all, so no tolerance can be carried through. Instead, each operand under audit is held to its own
   * recomputation, and the expression to exactly what those operands give.
   */
  readonly given?: (shown: Shown) => Estimate;
}

export type Shown = (feature: string) => number | null;

export interface Expected extends Estimate {
  readonly name: string;
  /** Null is right too, since the feature's window reaches back to before it was configured. */
  readonly mayBeNull?: boolean;
}

/** Looks up the value under audit, by name or by position in the settings. NaN counts as null. */
export type Observed = (name: string, index: number) => number | null | undefined;
