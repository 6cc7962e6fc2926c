import type { AbortedTransaction } from '../protocol/fetch';

/**
 * Follows the batches of one fetch response in order. A producer's batches are aborted from a listed first
 * offset until its next abort marker. The list comes in any order, and may start before the batches do.
 */
export class AbortedFilter {
  /** The next to start is last. */
  readonly #upcoming: AbortedTransaction[];
  readonly #aborting = new Set<number>();

  constructor(aborted: readonly AbortedTransaction[]) {
    this.#upcoming = aborted.toSorted((a, b) => b.firstOffset - a.firstOffset);
  }

  /** Call this for each batch of a transaction, markers included. */
  isAborted(producerId: number, offsetAfterBatch: number): boolean {
    const upcoming = this.#upcoming;
    for (let next = upcoming.at(-1); next && next.firstOffset < offsetAfterBatch; next = upcoming.at(-1)) {
      this.#aborting.add(next.producerId);
      upcoming.pop();
    }
    return this.#aborting.has(producerId);
  }

  sawAbortMarker(producerId: number): void {
    this.#aborting.delete(producerId);
  }
}
