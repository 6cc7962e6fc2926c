import { EntryFlag } from '../journal/entry';
import { DEFAULT_LIMITS, type Limits } from '../limits';
import type { FilterKind, MemoryBudget } from '../settings';
import { Pager } from '../state/pager';
import { BATCH_ROWS, Verdict, type TickBatch } from '../tick/batch';
import type { Checkpoint, Work } from '../work';
import { IdStore } from './id-store';

/** All keys belong to one symbol, and no row is left out. */
const ONE_SYMBOL = new Int32Array(BATCH_ROWS).fill(1);
const ROWS_AT_ONCE = 256;

export interface IdSetOptions {
  readonly seed: number;
  readonly budget: Pick<MemoryBudget, 'dedupBytes'>;
  readonly filter?: FilterKind;
  readonly limits?: Limits;
}

/** The engine's id store as a plain exact set of keys, which never expire. It starts empty. */
export class IdSet {
  readonly #pager: Pager;
  readonly #ids: IdStore;
  #topRank = -Infinity;

  private constructor(pager: Pager, ids: IdStore) {
    this.#pager = pager;
    this.#ids = ids;
  }

  static *open({ seed, budget, filter, limits = DEFAULT_LIMITS }: IdSetOptions): Work<IdSet> {
    const pager = new Pager(limits);
    const ids = yield* IdStore.open(pager, { stored: false, seed, filter, budgetBytes: budget.dedupBytes });
    yield* ids.warm(false);
    return new IdSet(pager, ids);
  }

  get wantsCheckpoint(): boolean {
    const ids = this.#ids;
    return (
      !this.#pager.checkpointing &&
      (ids.needsCheckpoint || ids.dirtyBytes >= this.#pager.limits.checkpointBytes)
    );
  }

  /** Each row's `dedupKey`, of at most `MAX_KEY_BYTES`, is accepted the first time and a duplicate after that. */
  *add(batch: TickBatch): Work<void> {
    const { keys, lookup } = this.#ids;
    keys.fill(batch, ONE_SYMBOL, ONE_SYMBOL);
    for (let from = 0; from < batch.count;) {
      yield* this.#ids.makeRoom();
      const most = Math.min(batch.count, from + this.#ids.index.active.rowsAtOnce);
      const to = yield* lookup.prepare(from, most, this.#listDoubtful(from, most));
      while ((from = this.#addRows(batch, from, to)) < to) yield* this.#pager.load();
    }
  }

  checkpoint(): Checkpoint {
    return this.#pager.checkpoint((out) => this.#ids.save(out));
  }

  /** A key that ranks above all earlier ones is in no older generation. */
  #listDoubtful(from: number, to: number): number {
    const { keys, lookup } = this.#ids;
    const { identified, rank } = keys;
    let topRank = this.#topRank;
    let doubts = 0;
    for (let row = from; row < to; row++) {
      if (identified[row] === 1 && rank[row] > topRank) topRank = rank[row];
      else lookup.doubtful[doubts++] = row;
    }
    this.#topRank = topRank;
    return doubts;
  }

  /** Returns the row at which it stopped for pages, or `to`. */
  #addRows(batch: TickBatch, from: number, to: number): number {
    const ids = this.#ids;
    const { lookup } = ids;
    for (let row = from; row < to; row++) {
      if ((row - from) % ROWS_AT_ONCE === 0) lookup.prefetch(row, Math.min(to, row + ROWS_AT_ONCE));
      const absent = lookup.isAbsent(row);
      if (!absent && !lookup.find(row, to)) return row;
      const isNew = absent || lookup.count === 0;
      batch.verdict[row] = isNew ? Verdict.Accepted : Verdict.Duplicate;
      if (isNew) ids.append(row, batch, row, EntryFlag.Indexed, 0);
    }
    return to;
  }
}
