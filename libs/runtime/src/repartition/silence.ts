/** A partition that has just run dry is given this share of the patience for a fetch that may be under way. */
const LAST_FETCH_SHARE = 0.1;

/** Tells when each of a merge's partitions has been silent for so long that the others may go on without it. */
export class Silence {
  /** When any partition last got new records. It is -Infinity until the first does. */
  grewAtMs = -Infinity;
  readonly #patienceMs: number;
  readonly #ends: Float64Array;
  readonly #heardAtMs: Float64Array;
  readonly #heldAtMs: Float64Array;

  constructor(partitions: number, patienceMs: number, nowMs: number) {
    this.#patienceMs = patienceMs;
    this.#ends = new Float64Array(partitions).fill(Infinity);
    this.#heardAtMs = new Float64Array(partitions).fill(nowMs);
    this.#heldAtMs = new Float64Array(partitions).fill(-Infinity);
  }

  /** Notes that a partition has records in hand. */
  hold(index: number, nowMs: number): void {
    this.#heldAtMs[index] = nowMs;
  }

  /** `end` is the partition's stable end, or Infinity. `idle` says that no partition has a record in hand. */
  observe(index: number, end: number, idle: boolean, nowMs: number): void {
    if (end === Infinity) return;
    if (end > this.#ends[index]) {
      // When all partitions have been quiet, each one's patience starts again, because the next burst will reach one
      // before the others. That does not apply while a record is waiting, or its wait would start again too.
      if (idle && nowMs - this.grewAtMs >= this.#patienceMs) this.#heardAtMs.fill(nowMs);
      this.#heardAtMs[index] = this.grewAtMs = nowMs;
    }
    this.#ends[index] = end;
  }

  silentAtMs(index: number): number {
    const patienceMs = this.#patienceMs;
    return Math.max(
      this.#heardAtMs[index] + patienceMs,
      this.#heldAtMs[index] + LAST_FETCH_SHARE * patienceMs,
    );
  }
}
