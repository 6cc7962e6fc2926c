import { addCounts, NO_COUNTS, type Counts } from '@ticksieve/runtime';
import type { PartitionRow } from './answers';

/** The last counts that were heard for each partition. They stand in while it has no owner that answers. */
export class PartitionTotals {
  readonly #known = new Map<number, Counts | undefined>();

  /** Null until every partition's counts have been heard once. */
  sum(rows: readonly PartitionRow[]): Counts | null {
    for (const { partition, counts } of rows) {
      const last = this.#known.get(partition);
      // An owner that has been replaced unnoticed may still answer, with older counts.
      if (!last || (counts && counts.read >= last.read)) this.#known.set(partition, counts);
    }
    const all = [...this.#known.values()];
    const heard = all.filter((counts) => counts !== undefined);
    return all.length > 0 && heard.length === all.length ? heard.reduce(addCounts, NO_COUNTS) : null;
  }
}
