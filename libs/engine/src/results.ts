import { BATCH_ROWS } from './tick/batch';

/** The fields that every features record starts with. */
export const RECORD_FIELDS: readonly string[] = ['symbol', 'event_id', 'event_time_us', 'as_of_us', 'cause'];

export type SieveEvent = { readonly symbol: string; readonly as_of_us: number } & (
  | { readonly type: 'gap'; readonly source: string; readonly from_seq: number; readonly to_seq: number }
  | { readonly type: 'gap_filled' | 'sequence_reset'; readonly source: string; readonly seq: number }
  | {
      readonly type: 'alert_raised' | 'alert_cleared';
      readonly alert: string;
      readonly value: number | null;
      readonly cause: 'tick' | 'idle';
    }
);

/** It is hidden, since every visible field of an event is part of the events topic. */
const SKIPPED_US = Symbol('skippedUs');

export function withSkippedUs(gap: SieveEvent, clockUs: number): SieveEvent {
  return clockUs > -Infinity ? Object.defineProperty(gap, SKIPPED_US, { value: clockUs }) : gap;
}

/** The symbol's clock when a gap's numbers were skipped, if it had one. `as_of_us` is later, by the grace or more. */
export function skippedUsOf(gap: SieveEvent & { [SKIPPED_US]?: number }): number | undefined {
  return gap[SKIPPED_US];
}

/** The trades from `start_us` up to but not including `end_us`. The prices are null where `count` is 0. */
export interface Bar {
  readonly symbol: string;
  /** The bar's name in the settings. */
  readonly bar: string;
  readonly start_us: number;
  readonly end_us: number;
  readonly open: number | null;
  readonly high: number | null;
  readonly low: number | null;
  readonly close: number | null;
  readonly volume: number;
  readonly notional: number;
  readonly vwap: number | null;
  readonly count: number;
  /** Revisions count from 0. The highest is the bar as it stands. */
  readonly revision: number;
}

/** What the engine made of a batch, by the batch's rows. Only accepted rows are filled in. Reused. */
export class Results {
  readonly asOfUs: Float64Array;
  /** Row after row, each with the features in the order of the settings. NaN is null. */
  readonly features: Float64Array;
  /** Each row's prevailing quote. It is filled only under `carriesQuote`. */
  readonly quote: Readonly<Record<'bid' | 'bidQty' | 'ask' | 'askQty', Float64Array>>;
  readonly events: SieveEvent[] = [];
  readonly bars: Bar[] = [];
  /** The symbols that have retired, and that had values. */
  readonly retired: string[] = [];
  /** Accepted rows with neither an id nor a sequence number. */
  unidentified = 0;
  /** True when the wall clock decided something, so that running the same input again might not. */
  usedWallClock = false;

  constructor(
    readonly featureCount: number,
    capacity: number = BATCH_ROWS,
  ) {
    const column = (): Float64Array => new Float64Array(capacity);
    this.asOfUs = column();
    this.quote = { bid: column(), bidQty: column(), ask: column(), askQty: column() };
    this.features = new Float64Array(capacity * featureCount);
  }

  clear(): void {
    // Setting a length is a call into the runtime, even where nothing changes.
    if (this.events.length > 0) this.events.length = 0;
    if (this.bars.length > 0) this.bars.length = 0;
    if (this.retired.length > 0) this.retired.length = 0;
    this.unidentified = 0;
    this.usedWallClock = false;
  }
}
