import { copyBytes } from '../bytes';
import type { PageWriter } from '../pages/page-writer';
import type { Pager } from '../pages/pager';
import type { FilterKind } from '../settings';
import { BATCH_ROWS } from '../tick/batch';
import type { Work } from '../work';
import { Entry, entryBytes, entryKeyBytes } from './entry';
import { IdIndex } from './id-index';
import { FIRST_ENTRY_AT, IdLog, type IdPage } from './id-log';
import { IdLookup } from './id-lookup';
import { Keys } from './keys';

const WARM_PAGES_AT_ONCE = 256;
/** Stored pages and tables are cached in this share of the budget, and in more only as lookups show a need. */
const FIRST_CACHE_SHARE = 1 / 8;
const CACHE_BYTES_PER_COLD_MATCH = 65_536;

export interface IdStoreOptions {
  /** Whether the store must hold a log. */
  readonly stored: boolean;
  readonly seed: number;
  readonly budgetBytes: number;
  readonly filter?: FilterKind;
}

/**
 * An exact multimap from keys to entries, in bounded memory: the log holds the entries, and the index
 * finds them. What is in memory and what is in the store never changes an answer.
 */
export class IdStore {
  readonly keys: Keys;
  readonly lookup: IdLookup;
  /** Hashes keys that are read back from the log, without disturbing the batch's. */
  readonly #logKeys: Keys;
  /** Pairs of hashes that are in the active table and not yet in its filter. */
  readonly #unfiltered = new Int32Array(4 * BATCH_ROWS);
  #unfilteredWords = 0;
  /** The first page that is not indexed, or Infinity once all are. */
  #coldPage: number;
  readonly #pager: Pager;

  private constructor(
    pager: Pager,
    readonly log: IdLog,
    readonly index: IdIndex,
  ) {
    this.#pager = pager;
    this.keys = new Keys(index.seed, pager.limits.hashMask, BATCH_ROWS);
    this.#logKeys = new Keys(index.seed, pager.limits.hashMask, 1);
    this.lookup = new IdLookup(pager, log, index, this.keys);
    this.#coldPage = index.active.firstPage;
  }

  static *open(pager: Pager, options: IdStoreOptions): Work<IdStore> {
    const log = new IdLog(pager, options.stored);
    yield* pager.load();
    const index = new IdIndex(pager, log, options.filter ?? 'bloom', options.seed | 0, options.budgetBytes);
    yield* index.open();
    return new IdStore(pager, log, index);
  }

  get dirtyBytes(): number {
    return this.log.dirtyBytes + Math.min(this.index.unsavedBytes, this.#pager.limits.indexSaveBytes);
  }

  /** True when memory is held only because it has not been checkpointed. */
  get needsCheckpoint(): boolean {
    const { log, index } = this;
    const overBudget = log.residentBytes + index.tableBytes + index.filterBytes > index.budgetBytes;
    return overBudget && (index.unsavedBytes > 0 || log.dirtyBytes > index.budgetBytes / 16);
  }

  /** Indexes the pages that no stored generation covers. True means that it stopped early to be checkpointed. */
  *warm(mayStop: boolean): Work<boolean> {
    const { log, index } = this;
    while (this.#coldPage <= log.headPage) {
      this.#fitBudget();
      if (mayStop && index.unsavedBytes > 0) return true;
      const end = Math.min(this.#coldPage + WARM_PAGES_AT_ONCE, log.headPage + 1);
      const pages = yield* log.borrow(this.#coldPage, end);
      for (const page of pages) this.#indexPage(this.#coldPage++, page);
      log.returnBorrowed();
    }
    this.#coldPage = Infinity;
    return false;
  }

  /** Rotates the index and fits the budget, between runs of rows. Returns how many rows may follow. */
  makeRoom(): number {
    const { log, index } = this;
    log.returnBorrowed();
    for (const generation of index.sealed) generation.returnBorrowed();
    this.#rotateIfFull();
    this.#fitBudget();
    return index.active.rowsAtOnce;
  }

  /** Starts an entry with the row's key in `log.head`, and returns its offset. The caller fills in the rest. */
  append(row: number, extraBytes: number): number {
    const { keys, log } = this;
    const bytes = Entry.Key + keys.bytes[row] + extraBytes;
    const at = log.claim(bytes);
    log.head.view.setUint16(at + Entry.Bytes, bytes, true);
    copyBytes(keys.view, keys.at[row], keys.bytes[row], log.head.view, at + Entry.Key);
    this.#insert(keys, row, log.headPage, at);
    return at;
  }

  /** Copies an entry that is still needed to the head, so that its page can be dropped. */
  relocate(page: DataView, from: number): void {
    this.#rotateIfFull();
    const at = this.log.claim(entryBytes(page, from));
    copyBytes(page, from, entryBytes(page, from), this.log.head.view, at);
    this.#indexEntry(this.log.headPage, this.log.head.view, at);
  }

  /** Takes one of the entries that `lookup` found for the row out of its filter. At most once for an entry. */
  forget(row: number, found: number): void {
    this.#flushFilter();
    this.lookup.generations[found].filter.remove(this.keys.first[row], this.keys.second[row]);
  }

  save(out: PageWriter): void {
    this.log.save(out);
    this.index.save(out);
  }

  #fitBudget(): void {
    const { log, index, lookup } = this;
    const cacheBytes =
      FIRST_CACHE_SHARE * index.budgetBytes + CACHE_BYTES_PER_COLD_MATCH * lookup.coldMatches;
    index.fitBudget(cacheBytes);
    log.shrinkTo(Math.min(cacheBytes, index.budgetBytes - index.tableBytes - index.filterBytes));
  }

  #rotateIfFull(): void {
    if (!this.index.active.isFull(this.log.headPage)) return;
    this.log.turnPage();
    this.#seal(this.log.headPage);
  }

  #seal(endPage: number): void {
    this.#flushFilter();
    this.index.seal(endPage);
  }

  #indexPage(number: number, { view, end }: IdPage): void {
    if (this.index.active.isFull(number)) this.#seal(number);
    for (let at = FIRST_ENTRY_AT; at < end; at += entryBytes(view, at)) this.#indexEntry(number, view, at);
  }

  #indexEntry(number: number, page: DataView, at: number): void {
    this.#logKeys.hash(page, at + Entry.Key, entryKeyBytes(page, at), 0);
    this.#insert(this.#logKeys, 0, number, at);
  }

  #insert({ first, second }: Keys, row: number, page: number, at: number): void {
    this.index.active.insert(first[row], second[row], page, at);
    if (this.#unfilteredWords === this.#unfiltered.length) this.#flushFilter();
    this.#unfiltered[this.#unfilteredWords++] = first[row];
    this.#unfiltered[this.#unfilteredWords++] = second[row];
  }

  #flushFilter(): void {
    const { filter } = this.index.active;
    const hashes = this.#unfiltered;
    for (let at = 0; at < this.#unfilteredWords; at += 2) filter.add(hashes[at], hashes[at + 1]);
    this.#unfilteredWords = 0;
  }
}
