import type { AbortedTransaction } from '../protocol/fetch';

/**
 * Finds the aborted batches of one fetch response, which it must be shown in order. The response lists the first
 * offset of each aborted transaction, and that producer's batches are aborted from there until its next abort marker.
 * The list is unsorted, and may start before the batches do.
 */
export class AbortedFilter {
  /** The aborted transactions that have not begun yet, sorted so that the next one is at the end. */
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
