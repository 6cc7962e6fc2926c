import { threshold } from './draw';

/** Zipf's law, sampled in constant time by Walker's alias method. */
export class Popularity {
  /** The busiest symbol's share of all ticks. */
  readonly topShare: number;
  readonly #keepBelow: Int32Array;
  readonly #alias: Int32Array;

  constructor(symbols: number, exponent: number) {
    const weights = Float64Array.from({ length: symbols }, (_, rank) => (rank + 1) ** -exponent);
    const total = weights.reduce((sum, weight) => sum + weight);
    this.topShare = 1 / total;
    this.#keepBelow = new Int32Array(symbols).fill(threshold(1));
    this.#alias = new Int32Array(symbols);

    // Loads fall with rank, so the light columns are at the end and a drained donor is the next light one.
    const loads = weights.map((weight) => (weight * symbols) / total);
    let donor = loads.findLastIndex((load) => load >= 1);
    const topUp = (light: number): void => {
      this.#keepBelow[light] = threshold(loads[light]);
      this.#alias[light] = donor;
      loads[donor] -= 1 - loads[light];
    };
    for (let light = donor + 1; donor >= 0 && light < symbols; light++) {
      topUp(light);
      while (donor > 0 && loads[donor] < 1) topUp(donor--);
    }
  }

  pick(columnDraw: number, keepDraw: number): number {
    const column = columnDraw % this.#alias.length;
    return keepDraw < this.#keepBelow[column] ? column : this.#alias[column];
  }
}
