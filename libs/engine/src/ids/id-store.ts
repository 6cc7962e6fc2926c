import { copyBytes } from '../bytes';
import {
  Entry,
  entryBytes,
  EntryFlag,
  entryHead,
  entryKeyBytes,
  KIND_MASK,
  mostEntryBytes,
  writeEntry,
} from '../journal/entry';
import { mostExtraBytes, writeExtras } from '../journal/extra-fields';
import { FIRST_ENTRY_AT, Journal, type JournalPage } from '../journal/journal';
import type { IdStats } from '../reports';
import type { FilterKind } from '../settings';
import type { PageWriter } from '../state/page-writer';
import type { Pager } from '../state/pager';
import { BATCH_ROWS, TickBatch } from '../tick/batch';
import type { Work } from '../work';
import { IdIndex } from './id-index';
import { IdLookup } from './id-lookup';
import { IdSources } from './id-sources';
import { Keys } from './keys';

/**
 * Stored journal pages are cached in this share of the budget, and so are stored tables. Only the tables get more as
 * lookups show a need, because the allocator seldom returns the pages' memory, which the filters will need later.
 */
const CACHE_SHARE = 1 / 8;
/** So few that the filters' false positives alone keep no table in memory. */
const CACHE_BYTES_PER_HIT = 256;

const NO_VALUES = { price: NaN, qty: NaN, side: 0 };
const note = new TickBatch(1);

const NO_PLACES = Array.from({ length: KIND_MASK + 1 }, (): number[] => []);

export interface IdStoreOptions {
  /** Whether the store must hold a journal. */
  readonly stored: boolean;
  readonly seed: number;
  readonly budgetBytes: number;
  readonly filter?: FilterKind;
  /** The places of the extra fields that a replay needs. */
  readonly extraPlaces?: readonly (readonly number[])[];
}

/**
 * An exact multimap from keys to entries, in bounded memory: the journal holds the entries, and the index
 * finds them. What is in memory and what is in the store never changes an answer.
 */
export class IdStore {
  readonly keys: Keys;
  readonly lookup: IdLookup;
  readonly sources: IdSources;
  /** Hashes keys that are read back from the journal, without disturbing the batch's. */
  readonly #journalKeys: Keys;
  /** The first page that is not indexed, or Infinity once all are. */
  #coldPage: number;
  #rowsBeforeUpkeep = 0;
  readonly #pager: Pager;
  readonly #extraPlaces: readonly (readonly number[])[];

  private constructor(
    pager: Pager,
    readonly journal: Journal,
    readonly index: IdIndex,
    extraPlaces: readonly (readonly number[])[],
  ) {
    this.#extraPlaces = extraPlaces;
    this.#pager = pager;
    this.keys = new Keys(index.seed, pager.limits.hashMask, BATCH_ROWS);
    this.#journalKeys = new Keys(index.seed, pager.limits.hashMask, 1);
    this.lookup = new IdLookup(pager, journal, index, this.keys);
    this.sources = new IdSources(index.seed);
    this.#coldPage = index.active.firstPage;
  }

  static *open(
    pager: Pager,
    { stored, seed, budgetBytes, filter = 'bloom', extraPlaces = NO_PLACES }: IdStoreOptions,
  ): Work<IdStore> {
    const journal = new Journal(pager, stored);
    yield* pager.load();
    const index = new IdIndex(pager, journal, filter, seed | 0, budgetBytes);
    yield* index.open();
    const store = new IdStore(pager, journal, index, extraPlaces);
    yield* store.sources.open(pager);
    return store;
  }

  get dirtyBytes(): number {
    return this.journal.unsavedBytes + Math.min(this.index.unsavedBytes, this.#pager.limits.indexSaveBytes);
  }

  /** True when memory is held only because it has not been checkpointed. */
  get needsCheckpoint(): boolean {
    const { journal, index } = this;
    const overBudget = journal.residentBytes + index.tableBytes + index.filterBytes > index.budgetBytes;
    return overBudget && (index.unsavedBytes > 0 || journal.unsavedBytes > index.budgetBytes / 16);
  }

  /** Indexes the pages that no stored generation covers. True means that it stopped early to be checkpointed. */
  *warm(mayStop: boolean): Work<boolean> {
    const { journal, index } = this;
    const readRun = journal.runReader();
    while (this.#coldPage < journal.headPage) {
      this.#fitBudget();
      if (mayStop && index.unsavedBytes > 0) return true;
      for (const page of yield* readRun(this.#coldPage)) this.#indexPage(this.#coldPage++, page);
    }
    this.#coldPage = Infinity;
    return false;
  }

  setBudget(bytes: number): void {
    if (bytes !== this.index.budgetBytes) this.#rowsBeforeUpkeep = 0;
    this.index.budgetBytes = bytes;
  }

  /** Counts rows that are about to be judged. Where it returns false, `makeRoom` has to come first. */
  hasRoomFor(rows: number): boolean {
    this.#rowsBeforeUpkeep -= rows;
    return this.#rowsBeforeUpkeep > 0 && !this.index.active.isFull(this.journal.headPage);
  }

  /** Rotates the index and fits the budget, between runs of rows. */
  *makeRoom(): Work<void> {
    const { journal, index } = this;
    if (index.active.isFull(journal.headPage) && index.outgrow()) {
      journal.turnPage();
      this.#coldPage = Math.max(index.active.firstPage, journal.firstPage);
      yield* this.warm(false);
    }
    this.#rotateIfFull();
    index.buildFilters();
    index.prepareNextTable();
    this.#fitBudget();
    this.#rowsBeforeUpkeep = this.#pager.limits.upkeepRows;
  }

  /**
   * Appends an entry with the key of the batch's row `keyRow`, and the values of `row` in `values`.
   * `head` has its kind and flags.
   */
  append(keyRow: number, values: TickBatch, row: number, head: number, ordinal: number): void {
    const { keys, journal } = this;
    const { words: key, starts } = keys;
    const keyAt = starts[keyRow];
    const keyBytes = starts[keyRow + 1] - keyAt;
    const places = this.#extraPlaces[head & KIND_MASK];
    const hasExtras = places.length > 0;
    const extraBytes = hasExtras ? mostExtraBytes(values, row, places) : 0;
    const page = journal.roomFor(mostEntryBytes(values, row, keyBytes) + extraBytes);
    const { view, words, end: at } = page;
    const keyEnd = (keyAt + keyBytes) >> 2;
    for (let from = keyAt >> 2, to = (at + Entry.Key) >> 2; from < keyEnd;) words[to++] = key[from++];
    words[(at + Entry.Ordinal) >> 2] = ordinal;
    page.end = writeEntry(view, at, keyBytes, head, values, row);
    if (hasExtras) page.end = writeExtras(view, page.end, values, row, places);
    if ((head & EntryFlag.Indexed) === 0) return;
    journal.ids++;
    const lacked = this.lookup.absentRow === keyRow;
    this.lookup.absentRow = -1;
    this.index.active.insert(keys.first[keyRow], keys.second[keyRow], journal.headPage, at, lacked);
  }

  /** Appends an entry with a row's key that is no tick. */
  appendNote(
    keyRow: number,
    ordinal: number,
    head: number,
    timeUs: number,
    seq: number,
    values = NO_VALUES,
  ): void {
    note.timeUs[0] = timeUs;
    note.seq[0] = seq;
    note.price[0] = values.price;
    note.qty[0] = values.qty;
    note.side[0] = values.side;
    this.append(keyRow, note, 0, head, ordinal);
  }

  /** Copies an entry that is still needed to the head, so that its page can be dropped. */
  carryForward(from: DataView, fromAt: number): void {
    this.#rotateIfFull();
    const bytes = entryBytes(from, fromAt);
    const page = this.journal.roomFor(bytes);
    const { view, end: at } = page;
    copyBytes(from, fromAt, bytes, view, at);
    view.setInt32(at + Entry.Head, entryHead(view, at) | EntryFlag.Carried, true);
    page.end += bytes;
    this.journal.ids++;
    this.#indexEntry(this.journal.headPage, view, at);
  }

  /** Takes one of the entries that `lookup` found for the row out of its filter. At most once for an entry. */
  forget(row: number, found: number): void {
    this.lookup.generations[found].forget(this.keys.first[row], this.keys.second[row]);
  }

  /** Finds a prepared row's entries, reading whatever that needs. */
  *findLoading(row: number): Work<void> {
    while (!this.lookup.find(row, row + 1)) yield* this.#pager.load();
  }

  stats(): IdStats {
    const { journal, index, lookup } = this;
    const filters = index.sealed.map(({ filter }) => filter);
    return {
      ids: journal.ids,
      storedIdBytes: journal.keptBytes,
      recentIdBytes: journal.residentBytes,
      indexBytes: index.tableBytes,
      filterBytes: index.filterBytes,
      filterFill:
        filters.reduce((sum, { fill, bytes }) => sum + fill * bytes, 0) / Math.max(1, index.filterBytes),
      filtersOverBudget: index.filtersOverBudget,
      filterAbsentProbes: lookup.absentProbes,
      filterFalsePositives: lookup.falsePositives,
    };
  }

  save(out: PageWriter): void {
    this.journal.save(out);
    this.index.save(out);
    this.sources.save(out);
  }

  #fitBudget(): void {
    const { journal, index, lookup } = this;
    const cacheBytes = CACHE_SHARE * index.budgetBytes;
    index.fitBudget(cacheBytes + CACHE_BYTES_PER_HIT * lookup.hits);
    journal.shrinkTo(Math.min(cacheBytes, index.budgetBytes - index.tableBytes - index.filterBytes));
  }

  #rotateIfFull(): void {
    if (!this.index.active.isFull(this.journal.headPage)) return;
    this.journal.turnPage();
    this.index.seal(this.journal.headPage);
  }

  #indexPage(number: number, { view, end }: JournalPage): void {
    if (this.index.active.isFull(number)) this.index.seal(number);
    for (let at = FIRST_ENTRY_AT; at < end; at += entryBytes(view, at)) {
      if ((entryHead(view, at) & EntryFlag.Indexed) === 0) continue;
      this.#indexEntry(number, view, at);
      this.sources.noteEntry(view, at);
    }
  }

  #indexEntry(number: number, page: DataView, at: number): void {
    const keys = this.#journalKeys;
    keys.take(page, at + Entry.Key, entryKeyBytes(page, at));
    this.index.active.insert(keys.first[0], keys.second[0], number, at, false);
  }
}
