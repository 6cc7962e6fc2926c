const BUCKETS_PER_DOUBLING = 32;
const LEAST_MS = 1e-5;
const BUCKETS = 40 * BUCKETS_PER_DOUBLING;

/** Durations in fixed memory. A quantile is at most 2.2% too high; the longest is exact. */
export class Histogram {
  count = 0;
  longestMs = 0;
  readonly #counts = new Float64Array(BUCKETS);

  add(ms: number): void {
    this.#counts[Math.ceil(BUCKETS_PER_DOUBLING * Math.log2(Math.max(1, ms / LEAST_MS)))]++;
    this.count++;
    if (ms > this.longestMs) this.longestMs = ms;
  }

  quantileMs(share: number): number {
    let bucket = 0;
    for (let seen = this.#counts[0]; seen < share * this.count; seen += this.#counts[bucket]) bucket++;
    return Math.min(this.longestMs, LEAST_MS * 2 ** (bucket / BUCKETS_PER_DOUBLING));
  }
}
