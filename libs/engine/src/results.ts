import { BATCH_ROWS } from './tick/batch';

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

/** What the engine made of a batch, by the batch's rows. Only accepted rows are filled in. Reused. */
export class Results {
  readonly asOfUs: Float64Array;
  /** Row after row, each with the features in the order of the settings. NaN is null. */
  readonly features: Float64Array;
  readonly events: SieveEvent[] = [];
  /** Accepted rows with neither an id nor a sequence number. */
  unidentified = 0;
  /** True when the wall clock decided something, so that running the same input again might not. */
  usedWallClock = false;

  constructor(
    readonly featureCount: number,
    capacity: number = BATCH_ROWS,
  ) {
    this.asOfUs = new Float64Array(capacity);
    this.features = new Float64Array(capacity * featureCount);
  }

  clear(): void {
    this.events.length = 0;
    this.unidentified = 0;
    this.usedWallClock = false;
  }
}
