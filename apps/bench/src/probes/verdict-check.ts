import { crc32 } from 'node:zlib';
import { Verdict, type Results, type TickBatch } from '@ticksieve/engine';
import type { TickGenerator } from '@ticksieve/generator';

const HASHED_EVERY = 256;

/**
 * Judges each verdict and hashes the results. The generator gives every distinct tick a time of its own,
 * so a tick is a copy exactly when its time has been seen, and a ring of recent times tells which have.
 */
export class VerdictCheck {
  accepted = 0;
  wrong = 0;
  #verdictHash = 0;
  #featureHash = 0;
  readonly #recentUs: Float64Array;
  readonly #startUs: number;
  readonly #ticksPerUs: number;
  readonly #newestFirst: boolean;

  constructor({ options }: TickGenerator) {
    this.#startUs = options.startUs;
    this.#ticksPerUs = options.ticksPerSecond / 1e6;
    this.#newestFirst = options.newestFirst;
    const delayedTicks = Math.ceil(options.maxDelayUs * this.#ticksPerUs);
    this.#recentUs = new Float64Array(2 * delayedTicks + 2).fill(options.newestFirst ? Infinity : -Infinity);
  }

  get hash(): number {
    return (this.#verdictHash ^ this.#featureHash) >>> 0;
  }

  judge(batch: TickBatch, results: Results): void {
    for (let row = 0; row < batch.count; row++) {
      const verdict = batch.verdict[row];
      if (verdict !== this.#trueVerdict(batch, row)) this.wrong++;
      this.#verdictHash = (Math.imul(this.#verdictHash, 31) + verdict) | 0;
      if (verdict === Verdict.Accepted && ++this.accepted % HASHED_EVERY === 0)
        this.#hashFeatures(results, row);
    }
  }

  #trueVerdict(batch: TickBatch, row: number): number {
    const timeUs = batch.timeUs[row];
    const slot = Math.round((timeUs - this.#startUs) * this.#ticksPerUs) % this.#recentUs.length;
    if (this.#newestFirst ? timeUs >= this.#recentUs[slot] : timeUs <= this.#recentUs[slot])
      return Verdict.Duplicate;
    this.#recentUs[slot] = timeUs;
    return Verdict.Accepted;
  }

  #hashFeatures({ features, featureCount }: Results, row: number): void {
    if (featureCount === 0) return;
    this.#featureHash = crc32(
      features.subarray(row * featureCount, (row + 1) * featureCount),
      this.#featureHash,
    );
  }
}
