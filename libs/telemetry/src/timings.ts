import type { Histogram, Meter } from '@opentelemetry/api';

const BRIEF_SECONDS = [
  1e-5, 2.5e-5, 5e-5, 1e-4, 2.5e-4, 5e-4, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5,
];
const USUAL_SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30];
const LONG_SECONDS = [0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900, 3600];

const TIMINGS = {
  wait: [
    "From the Kafka timestamp of a batch's first record to its verdict.",
    [0.001, 0.005, ...LONG_SECONDS],
  ],
  poll: ['Reading and decoding one batch.', BRIEF_SECONDS],
  process: ['Judging one batch and writing its outputs.', BRIEF_SECONDS],
  lookup: ['One read of state pages from disk, for what memory could not answer.', BRIEF_SECONDS],
  commit: ['Committing one transaction.', USUAL_SECONDS],
  latency: ["From polling a transaction's first record to its commit.", USUAL_SECONDS],
  checkpoint: ['Checkpointing one partition.', USUAL_SECONDS],
  restore: ['Restoring one partition.', LONG_SECONDS],
  rebalance: ['Joining the group and receiving an assignment.', LONG_SECONDS],
} satisfies Record<string, [string, number[]]>;

export type Timing = keyof typeof TIMINGS;

/** The histograms, each named `ticksieve_<timing>_seconds`. Recorded for each batch, never for each tick. */
export class Timings {
  readonly #histograms = {} as Record<Timing, Histogram[]>;

  constructor(meters: readonly Meter[]) {
    for (const timing of Object.keys(TIMINGS) as Timing[]) {
      const [description, explicitBucketBoundaries] = TIMINGS[timing];
      const options = { description, advice: { explicitBucketBoundaries } };
      this.#histograms[timing] = meters.map((meter) =>
        meter.createHistogram(`ticksieve_${timing}_seconds`, options),
      );
    }
  }

  record(timing: Timing, durationMs: number): void {
    for (const histogram of this.#histograms[timing]) histogram.record(Math.max(durationMs, 0) / 1000);
  }
}
