import { Entry } from './dedup/entry';
import { IdStore } from './dedup/id-store';
import { DEFAULT_LIMITS, type Limits } from './limits';
import { Pager } from './pages/pager';
import type { FilterKind, MemoryBudget } from './settings';
import { Verdict, type TickBatch } from './tick/batch';
import type { Checkpoint, Work } from './work';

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
    keys.clear(batch.count);
    for (let row = 0; row < batch.count; row++) keys.setText(batch, row, 0, batch.dedupKey);
    keys.hashRows(batch.count);
    for (let from = 0; from < batch.count;) {
      const most = Math.min(batch.count, from + this.#ids.makeRoom());
      for (let row = from; row < most; row++) lookup.doubtful[row - from] = row;
      const to = yield* lookup.prepare(from, most, most - from);
      this.#addRows(batch, from, to);
      from = to;
    }
  }

  checkpoint(): Checkpoint {
    return this.#pager.checkpoint((out) => this.#ids.save(out));
  }

  #addRows(batch: TickBatch, from: number, to: number): void {
    const ids = this.#ids;
    for (let row = from; row < to; row++) {
      ids.lookup.find(row);
      batch.verdict[row] = ids.lookup.count > 0 ? Verdict.Duplicate : Verdict.Accepted;
      if (ids.lookup.count > 0) continue;
      const at = ids.append(row, 0);
      for (let word = Entry.Kind; word < Entry.Key; word += 2) ids.log.head.view.setUint16(at + word, 0);
    }
  }
}
