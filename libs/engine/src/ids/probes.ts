import { finish, scale } from '../hash';
import { BATCH_ROWS } from '../tick/batch';
import type { Keys } from './keys';

const IDS_PER_BUCKET = 8;
const bucketEnds = new Int32Array(BATCH_ROWS / IDS_PER_BUCKET + 1);

/** Where an id lies within its table page's share of a filter. */
export const spread = (second: number): number => finish(second) >>> 0;

/**
 * The ids that every sealed generation is asked about, with the values that all generations derive from them. They are
 * roughly sorted by their first hash, so each filter is read from one end to the other, which spares the processor most
 * page walks.
 */
export class Probes {
  count = 0;
  readonly rows = new Int32Array(BATCH_ROWS);
  readonly firsts = new Int32Array(BATCH_ROWS);
  readonly seconds = new Int32Array(BATCH_ROWS);
  /** The first hash as a fraction, so that a product with a size gives what `scale` does. */
  readonly shares = new Float64Array(BATCH_ROWS);
  readonly spreads = new Float64Array(BATCH_ROWS);
  /** One generation's answer. */
  readonly maybe = new Int32Array(BATCH_ROWS);

  fill({ first, second }: Keys, unsorted: Int32Array, count: number): void {
    const { rows, firsts, seconds, shares, spreads } = this;
    const buckets = Math.ceil(count / IDS_PER_BUCKET);
    this.count = count;
    for (let bucket = 0; bucket <= buckets; bucket++) bucketEnds[bucket] = 0;
    for (let at = 0; at < count; at++) bucketEnds[scale(first[unsorted[at]], buckets) + 1]++;
    for (let bucket = 1; bucket < buckets; bucket++) bucketEnds[bucket] += bucketEnds[bucket - 1];
    for (let at = 0; at < count; at++) {
      const row = unsorted[at];
      const id = bucketEnds[scale(first[row], buckets)]++;
      rows[id] = row;
      shares[id] = ((firsts[id] = first[row]) >>> 1) / 2 ** 31;
      spreads[id] = spread((seconds[id] = second[row]));
    }
  }
}
