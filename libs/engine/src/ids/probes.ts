import { finish } from '../hash';
import { SIFTED_AT_ONCE } from './filter';
import type { Keys } from './keys';

/** Where an id lies within its table page's share of a filter. */
export const spread = (second: number): number => finish(second) >>> 0;

/** A run of ids that every sealed generation is asked about, with what is the same for all of those. Reused. */
export class Probes {
  count = 0;
  readonly firsts = new Int32Array(SIFTED_AT_ONCE);
  readonly seconds = new Int32Array(SIFTED_AT_ONCE);
  /** The first hash as a fraction, so that a product with a size gives what `scale` does. */
  readonly shares = new Float64Array(SIFTED_AT_ONCE);
  readonly spreads = new Float64Array(SIFTED_AT_ONCE);
  /** One generation's answer. */
  readonly maybe = new Int32Array(SIFTED_AT_ONCE);

  /** Takes as many of `rows` from `from` to `to` as fit. */
  fill({ first, second }: Keys, rows: Int32Array, from: number, to: number): void {
    const { firsts, seconds, shares, spreads } = this;
    const count = (this.count = Math.min(SIFTED_AT_ONCE, to - from));
    for (let id = 0; id < count; id++) {
      const row = rows[from + id];
      shares[id] = ((firsts[id] = first[row]) >>> 1) / 2 ** 31;
      spreads[id] = spread((seconds[id] = second[row]));
    }
  }
}
