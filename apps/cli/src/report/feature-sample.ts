import type { Results, TickBatch } from '@ticksieve/engine';

const MOST_ROWS = 32_768;
const MOST_VALUES = 2 ** 21;

export interface SymbolSeries {
  readonly symbol: string;
  /** Exact while `FeatureSample.oneIn` is 1, and an estimate after that. */
  readonly ticks: number;
  readonly timesUs: readonly number[];
  /** NaN is null. */
  values(feature: number): number[];
}

/**
 * An even sample of the features records, in fixed memory: when it is full, half are dropped and the
 * rate is halved. Busy symbols stand out in it by themselves, so no tick needs a look-up by symbol.
 * The draws are random, so that symbols which take turns are not missed, and repeat from run to run.
 */
export class FeatureSample {
  oneIn = 1;
  readonly #width: number;
  readonly #capacity: number;
  readonly #symbols: string[] = [];
  /** For each record, its time and then its features. */
  readonly #values: Float64Array;
  #random = 0x2545f491;

  constructor(featureCount: number) {
    this.#width = 1 + featureCount;
    this.#capacity = Math.min(MOST_ROWS, Math.floor(MOST_VALUES / this.#width));
    this.#values = new Float64Array(this.#capacity * this.#width);
  }

  offer(batch: TickBatch, results: Results, row: number): void {
    if ((this.#draw() & (this.oneIn - 1)) !== 0) return;
    const at = this.#symbols.length * this.#width;
    const from = row * results.featureCount;
    this.#values[at] = results.asOfUs[row];
    for (let feature = 1; feature < this.#width; feature++)
      this.#values[at + feature] = results.features[from + feature - 1];
    if (this.#symbols.push(batch.getText(batch.symbol, row)) === this.#capacity) this.#thin();
  }

  busiest(count: number): SymbolSeries[] {
    const starts = new Map<string, number[]>();
    this.#symbols.forEach((symbol, index) => {
      if (!starts.has(symbol)) starts.set(symbol, []);
      starts.get(symbol)?.push(index * this.#width);
    });
    return [...starts]
      .sort(([, a], [, b]) => b.length - a.length)
      .slice(0, count)
      .map(([symbol, rows]) => ({
        symbol,
        ticks: rows.length * this.oneIn,
        timesUs: rows.map((at) => this.#values[at]),
        values: (feature) => rows.map((at) => this.#values[at + 1 + feature]),
      }));
  }

  #thin(): void {
    let kept = 0;
    for (let index = 0; index < this.#capacity; index++) {
      if (this.#draw() < 0) continue;
      this.#values.copyWithin(kept * this.#width, index * this.#width, (index + 1) * this.#width);
      this.#symbols[kept++] = this.#symbols[index];
    }
    this.#symbols.length = kept;
    this.oneIn *= 2;
  }

  /** Xorshift. */
  #draw(): number {
    let bits = this.#random;
    bits ^= bits << 13;
    bits ^= bits >>> 17;
    return (this.#random = bits ^ (bits << 5));
  }
}
