import type { Results } from '@ticksieve/engine';
import { Bucket, BUCKET_HEAD } from './contents';

const POOL_BYTES = 48 * 2 ** 20;
const MOST_BUCKETS = 65_536;
const MOST_BUCKETS_A_SYMBOL = 4096;
/** How full the pool may be once room has been made in it. */
const FULLNESS = 0.85;

/** How many buckets the pool holds. */
export function bucketsFor(featureCount: number): number {
  return Math.min(MOST_BUCKETS, Math.floor(POOL_BYTES / 8 / (BUCKET_HEAD + 2 * featureCount)));
}

/**
 * Every symbol's features over time, in one pool of fixed size. Each record is in exactly one bucket, which keeps the
 * low and high of each feature, so no extreme is ever lost.
 *
 * A symbol's buckets start one microsecond wide. When the pool is full, a symbol with more than its share doubles that
 * width until it fits. A stretch with no record takes no bucket.
 *
 *   bucket | the cells of `Bucket` | low and high of each feature, or Infinity and -Infinity while it is null |
 */
export class Envelopes {
  readonly #featureCount: number;
  readonly #stride: number;
  readonly #capacity: number;
  /** A spare cell, and then the buckets. */
  readonly #cells: Float64Array;
  #untouchedAt = 1;
  readonly #freed: number[] = [];
  /** By symbol: where its buckets are, where the newest is, and the time at which that one ends. */
  readonly #buckets: number[][];
  readonly #newest: Int32Array;
  readonly #endUs: Float64Array;
  readonly #widthUs: Float64Array;
  /** By symbol and then by feature. */
  readonly #nulls: Float64Array;

  constructor(symbolCount: number, featureCount: number) {
    this.#featureCount = featureCount;
    this.#stride = BUCKET_HEAD + 2 * featureCount;
    this.#capacity = bucketsFor(featureCount);
    this.#cells = new Float64Array(1 + this.#capacity * this.#stride);
    this.#buckets = Array.from({ length: symbolCount }, () => []);
    this.#newest = new Int32Array(symbolCount);
    this.#endUs = new Float64Array(symbolCount).fill(-Infinity);
    this.#widthUs = new Float64Array(symbolCount).fill(1);
    this.#nulls = new Float64Array(symbolCount * featureCount);
  }

  add(symbol: number, results: Results, row: number): void {
    const cells = this.#cells;
    const timeUs = results.asOfUs[row];
    let at = this.#newest[symbol];
    if (timeUs >= this.#endUs[symbol] || timeUs < cells[at + Bucket.LastUs])
      at = this.#open(symbol, results, row);
    if (timeUs - cells[at + Bucket.LastUs] > cells[at + Bucket.PauseToUs] - cells[at + Bucket.PauseFromUs]) {
      cells[at + Bucket.PauseFromUs] = cells[at + Bucket.LastUs];
      cells[at + Bucket.PauseToUs] = timeUs;
    }
    cells[at + Bucket.LastUs] = timeUs;
    cells[at + Bucket.Records]++;
    this.#widen(at, symbol, results.features, row);
  }

  /** For a symbol that is not plotted. All its records share one bucket. */
  addUntimed(symbol: number, results: Results, row: number): void {
    const at = this.#buckets[symbol].length > 0 ? this.#newest[symbol] : this.#open(symbol, results, row);
    this.#widen(at, symbol, results.features, row);
  }

  nullsOf(symbol: number): Float64Array {
    return this.#nulls.subarray(symbol * this.#featureCount, (symbol + 1) * this.#featureCount);
  }

  /** In order of time. Call it once all records have been added. */
  bucketsOf(symbol: number): Float64Array[] {
    this.#fit(symbol, MOST_BUCKETS_A_SYMBOL);
    return this.#buckets[symbol].map((at) => this.#cells.subarray(at, at + this.#stride));
  }

  /** Whether a value is a new extreme cannot be predicted. So there is no branch: one that is not goes to the spare cell. */
  #widen(at: number, symbol: number, values: Float64Array, row: number): void {
    const cells = this.#cells;
    const count = this.#featureCount;
    for (let feature = 0, cell = at + BUCKET_HEAD; feature < count; feature++, cell += 2) {
      const value = values[row * count + feature];
      if (value - value === 0) {
        cells[cell & (0 - +(value < cells[cell]))] = value;
        cells[(cell + 1) & (0 - +(value > cells[cell + 1]))] = value;
      } else this.#nulls[symbol * count + feature]++;
    }
  }

  #open(symbol: number, { asOfUs }: Results, row: number): number {
    const cells = this.#cells;
    if (this.#untouchedAt === cells.length && this.#freed.length === 0) this.#makeRoom();
    const at = this.#freed.pop() ?? (this.#untouchedAt += this.#stride) - this.#stride;
    for (let cell = at; cell < at + BUCKET_HEAD; cell++) cells[cell] = asOfUs[row];
    cells[at + Bucket.Records] = 0;
    for (let cell = at + BUCKET_HEAD; cell < at + this.#stride; cell += 2) {
      cells[cell] = Infinity;
      cells[cell + 1] = -Infinity;
    }
    this.#buckets[symbol].push(at);
    this.#makeNewest(symbol, at);
    return at;
  }

  #makeNewest(symbol: number, at: number): void {
    this.#newest[symbol] = at;
    this.#endUs[symbol] = (this.#stretchOf(symbol, at) + 1) * this.#widthUs[symbol];
  }

  /** Buckets in the same stretch of time belong together. */
  #stretchOf(symbol: number, at: number): number {
    return Math.floor(this.#cells[at + Bucket.FirstUs] / this.#widthUs[symbol]);
  }

  /** Shares go by the root of a symbol's records, so a busy symbol gets more detail and does not starve the others. */
  #makeRoom(): void {
    const weights = this.#buckets.map((buckets) =>
      Math.sqrt(buckets.reduce((sum, at) => sum + this.#cells[at + Bucket.Records], 0)),
    );
    const used = this.#buckets.filter((buckets) => buckets.length > 0).length;
    const perWeight = (FULLNESS * this.#capacity - 2 * used) / weights.reduce((sum, weight) => sum + weight);
    weights.forEach((weight, symbol) => {
      const share = Math.min(MOST_BUCKETS_A_SYMBOL, 2 + weight * perWeight);
      if (this.#buckets[symbol].length > share) this.#fit(symbol, share);
    });
  }

  /** Also sorts the buckets, which are out of order where the symbol's clock has stepped back. */
  #fit(symbol: number, most: number): void {
    const cells = this.#cells;
    const buckets = this.#buckets[symbol];
    if (buckets.length === 0) return;
    buckets.sort((one, other) => cells[one + Bucket.FirstUs] - cells[other + Bucket.FirstUs]);
    while (this.#exceeds(symbol, most)) this.#widthUs[symbol] *= 2;
    let last = 0;
    for (let next = 1; next < buckets.length; next++) {
      const at = buckets[next];
      if (this.#stretchOf(symbol, at) !== this.#stretchOf(symbol, buckets[last])) buckets[++last] = at;
      else this.#merge(buckets[last], at);
    }
    this.#buckets[symbol] = buckets.slice(0, last + 1);
    this.#makeNewest(symbol, buckets[last]);
  }

  #exceeds(symbol: number, most: number): boolean {
    const buckets = this.#buckets[symbol];
    let stretches = 1;
    for (let next = 1; next < buckets.length && stretches <= most; next++)
      if (this.#stretchOf(symbol, buckets[next]) !== this.#stretchOf(symbol, buckets[next - 1])) stretches++;
    return stretches > most;
  }

  #merge(into: number, later: number): void {
    const cells = this.#cells;
    const betweenUs = cells[later + Bucket.FirstUs] - cells[into + Bucket.LastUs];
    const pauseUs = cells[into + Bucket.PauseToUs] - cells[into + Bucket.PauseFromUs];
    const laterPauseUs = cells[later + Bucket.PauseToUs] - cells[later + Bucket.PauseFromUs];
    // Where the two overlap, a pause in one may hold records of the other.
    if (betweenUs < 0) cells[into + Bucket.PauseToUs] = cells[into + Bucket.PauseFromUs];
    else if (betweenUs > Math.max(pauseUs, laterPauseUs)) {
      cells[into + Bucket.PauseFromUs] = cells[into + Bucket.LastUs];
      cells[into + Bucket.PauseToUs] = cells[later + Bucket.FirstUs];
    } else if (laterPauseUs > pauseUs) {
      cells[into + Bucket.PauseFromUs] = cells[later + Bucket.PauseFromUs];
      cells[into + Bucket.PauseToUs] = cells[later + Bucket.PauseToUs];
    }
    cells[into + Bucket.LastUs] = Math.max(cells[into + Bucket.LastUs], cells[later + Bucket.LastUs]);
    cells[into + Bucket.Records] += cells[later + Bucket.Records];
    for (let cell = BUCKET_HEAD; cell < this.#stride; cell += 2) {
      const low = cells[later + cell];
      const high = cells[later + cell + 1];
      cells[(into + cell) & (0 - +(low < cells[into + cell]))] = low;
      cells[(into + cell + 1) & (0 - +(high > cells[into + cell + 1]))] = high;
    }
    this.#freed.push(later);
  }
}
