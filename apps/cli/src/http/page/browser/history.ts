import type { Span } from '../../../plots/browser/outages';

/** Answers come every second, or every two while a peer is silent. A longer wait is an outage. */
export const OUTAGE_MS = 3000;
const SHORTEST_SPAN_MS = 30_000;
const LONGEST_SPAN_MS = 600_000;

/** What the page has seen in the last ten minutes, by the browser's clock. */
export class History<Sample> {
  readonly timesMs: number[] = [];
  readonly samples: Sample[] = [];
  readonly #startedMs = Date.now();

  add(nowMs: number, sample: Sample): void {
    this.timesMs.push(nowMs);
    this.samples.push(sample);
    while (this.timesMs[0] < nowMs - LONGEST_SPAN_MS) {
      this.timesMs.shift();
      this.samples.shift();
    }
  }

  spanTo(nowMs: number): Span {
    return [Math.max(nowMs - LONGEST_SPAN_MS, Math.min(this.#startedMs, nowMs - SHORTEST_SPAN_MS)), nowMs];
  }
}
