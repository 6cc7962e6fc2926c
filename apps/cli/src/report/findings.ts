import { Verdict, type Results, type SieveEvent, type TickBatch } from '@ticksieve/engine';
import { FeatureSample } from './feature-sample';

export const MOST_PLOTTED_FEATURES = 200;
const EVENTS_A_TYPE = 20;

/** The upper ends of the lateness bands, inclusive. */
export const LATENESS_BANDS_US = [0, 1e3, 1e4, 1e5, 1e6, 1e7, 6e7, 6e8, 36e8, Infinity];

/** What the report shows beyond the verdicts. Its memory does not grow with the input. */
export class Findings {
  readonly featureNames: readonly string[];
  readonly sample: FeatureSample;
  /** Accepted ticks, by how far they were behind their symbol's clock. */
  readonly lateness = new Float64Array(LATENESS_BANDS_US.length);
  readonly eventCounts = new Map<SieveEvent['type'], number>();
  /** The first few of each type. */
  readonly events: SieveEvent[] = [];
  missingNumbers = 0;

  constructor(featureNames: readonly string[]) {
    this.featureNames = featureNames;
    this.sample = new FeatureSample(Math.min(featureNames.length, MOST_PLOTTED_FEATURES));
  }

  addTicks(batch: TickBatch, results: Results): void {
    for (let row = 0; row < batch.count; row++) {
      if (batch.verdict[row] !== Verdict.Accepted) continue;
      const lateUs = results.asOfUs[row] - batch.timeUs[row];
      let band = 0;
      while (lateUs > LATENESS_BANDS_US[band]) band++;
      this.lateness[band]++;
      this.sample.offer(batch, results, row);
    }
  }

  addEvents(events: readonly SieveEvent[]): void {
    for (const event of events) {
      const count = (this.eventCounts.get(event.type) ?? 0) + 1;
      this.eventCounts.set(event.type, count);
      if (count <= EVENTS_A_TYPE) this.events.push(event);
      if (event.type === 'gap') this.missingNumbers += event.to_seq - event.from_seq + 1;
    }
  }
}
