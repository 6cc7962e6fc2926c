import type { Bounds } from '../features/bounds';
import type { QuoteColumns } from '../quotes/book';
import type { SieveEvent } from '../results';
import type { TickBatch } from '../tick/batch';
import type { Effect } from '../windows/trade';

/**
 * A run is short enough that its rows and slots stay in the processor's nearest cache from one operator to the next.
 */
export const RUN_STEPS = 256;

/**
 * A run of a batch's rows that change state: the accepted ones, and skipped ones with a sequence number. Each
 * operator goes over the whole run in one loop, and leaves here what the later ones need. Reused.
 */
export class Run {
  count = 0;
  /** The batch that the rows belong to. It is undefined for a look at a symbol between its ticks. */
  batch: TickBatch | undefined = undefined;
  /** By step: the row in the batch, and the address of its symbol. */
  readonly rows: Int32Array;
  readonly symbols: Int32Array;
  /** It is 1 for an accepted tick, and 0 for a skipped record. */
  readonly accepted: Uint8Array;
  readonly ordinal: Int32Array;
  readonly timeUs: Float64Array;
  /** What the step does to a trade, by step. */
  readonly effects = new Map<number, Effect>();

  /** The clock as it stands after the step. See `Clocks` for the settled time and the floor. */
  readonly clockUs: Float64Array;
  readonly settledUs: Float64Array;
  readonly floorUs: Float64Array;
  /** The later of the clock before the step and after it. */
  readonly peakUs: Float64Array;
  /** How far the clock is past the lowest value that it has had. */
  readonly ageUs: Float64Array;

  /** The spread of the step's own quote, or NaN. */
  readonly spread: Float64Array;
  /** The merged quote after the step, where a feature reads it. */
  readonly bid: Float64Array;
  readonly bidQty: Float64Array;
  readonly ask: Float64Array;
  readonly askQty: Float64Array;
  /** The quote that prevailed at the step's own time, where something reads it for that step. NaN is null. */
  readonly prevailingBid: Float64Array;
  readonly prevailingBidQty: Float64Array;
  readonly prevailingAsk: Float64Array;
  readonly prevailingAskQty: Float64Array;
  /** The four columns of the prevailing quote, as one object. */
  readonly prevailing: QuoteColumns;

  /** By step and then by feature, for the watched features whose windows are not covered. */
  readonly bounds = new Map<number, ReadonlyMap<number, Bounds>>();

  /** Operators add their events here, and then say which step they belong to. */
  readonly events: SieveEvent[] = [];
  readonly #eventSteps: number[] = [];

  constructor(steps: number = RUN_STEPS) {
    const doubles = (): Float64Array => new Float64Array(steps);
    this.rows = new Int32Array(steps);
    this.symbols = new Int32Array(steps);
    this.accepted = new Uint8Array(steps);
    this.ordinal = new Int32Array(steps);
    this.timeUs = doubles();
    this.clockUs = doubles();
    this.settledUs = doubles();
    this.floorUs = doubles();
    this.peakUs = doubles();
    this.ageUs = doubles();
    this.spread = doubles();
    this.bid = doubles();
    this.bidQty = doubles();
    this.ask = doubles();
    this.askQty = doubles();
    this.prevailingBid = doubles().fill(NaN);
    this.prevailingBidQty = doubles().fill(NaN);
    this.prevailingAsk = doubles().fill(NaN);
    this.prevailingAskQty = doubles().fill(NaN);
    this.prevailing = {
      bid: this.prevailingBid,
      bidQty: this.prevailingBidQty,
      ask: this.prevailingAsk,
      askQty: this.prevailingAskQty,
    };
  }

  /** Returns the new step. */
  add(row: number, at: number, ordinal: number, accepted: boolean): number {
    const step = this.count++;
    this.rows[step] = row;
    this.symbols[step] = at;
    this.ordinal[step] = ordinal;
    this.accepted[step] = +accepted;
    return step;
  }

  /** The events added since the last call belong to this step. */
  claimEvents(step: number): void {
    while (this.#eventSteps.length < this.events.length) this.#eventSteps.push(step);
  }

  /** Empties the run. Its events go to `into` in the order of their steps, however the rows were cut into runs. */
  finish(into: SieveEvent[] | undefined): void {
    const { events } = this;
    const steps = this.#eventSteps;
    this.count = 0;
    if (this.effects.size > 0) this.effects.clear();
    if (this.bounds.size > 0) this.bounds.clear();
    if (events.length === 0) return;
    const inOrder = steps.every((step, index) => index === 0 || step >= steps[index - 1]);
    const order = inOrder ? steps.keys() : [...steps.keys()].sort((one, other) => steps[one] - steps[other]);
    for (const index of order) into?.push(events[index]);
    events.length = steps.length = 0;
  }
}
