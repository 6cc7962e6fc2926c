import { damaged, PageType } from '../state/format';
import type { Journal } from '../journal/journal';
import type { PageReader } from '../state/page-reader';
import type { PageWriter } from '../state/page-writer';
import type { Pager } from '../state/pager';
import type { FilterKind } from '../settings';
import type { Work } from '../work';
import { BlankTable } from './blank-table';
import { Generation, SLOT_BYTES } from './generation';

const ROOT_KEY = 'index';
/** A table's share of the budget. A second table exists only while a sealed one is being saved. */
const TABLE_SHARE = 0.25;
/** The filters' share, past which they are shrunk. */
const FILTER_SHARE = 0.7;
/** Past this share for the filters, new tables are small enough for two to fit beside the filters at their largest. */
const CROWDING_SHARE = 0.45;
const MOST_TABLE_BYTES = 256 << 20;
/** Slots of a new table for each id in the journal: few generations while it grows, small ones once ids expire. */
const GROWING_SLOTS_PER_ID = 8;
const STEADY_SLOTS_PER_ID = 1.5;
/** Each generation costs every later id a filter probe, so the small ones are skipped. */
const YOUNG_SLOTS_PER_ID = 64;
const MOST_YOUNG_SLOTS = 1 << 20;
const FILTERED_SLOTS_AT_ONCE = 1 << 16;
/** How much of the next table is cleared for each of the last ids that go into the active one. */
const CLEARED_BYTES_PER_ID = 128;

/** The generations that index the journal, oldest first. All of it can be derived from the journal again. */
export class IdIndex {
  sealed: Generation[] = [];
  active!: Generation;
  #nextTable: BlankTable | undefined;
  #changed = false;
  #journalStartAtSeal = 0;
  readonly #pager: Pager;
  readonly #journal: Journal;
  readonly #kind: FilterKind;

  constructor(
    pager: Pager,
    journal: Journal,
    kind: FilterKind,
    public seed: number,
    public budgetBytes: number,
  ) {
    this.#pager = pager;
    this.#journal = journal;
    this.#kind = kind;
  }

  get tableBytes(): number {
    return this.sealed.reduce((sum, { tableBytes }) => sum + tableBytes, this.active.tableBytes);
  }

  get filterBytes(): number {
    return this.sealed.reduce((sum, { filter }) => sum + filter.bytes, 0);
  }

  get filtersOverBudget(): boolean {
    return this.sealed.some(({ filterShrunk }) => filterShrunk);
  }

  get unsavedBytes(): number {
    return this.sealed.reduce((sum, { unsavedBytes }) => sum + unsavedBytes, 0);
  }

  /** Takes up the generations that the store holds whole. The active one starts where they end, empty. */
  *open(): Work<void> {
    const journal = this.#journal;
    this.#pager.wantIfStored(ROOT_KEY, PageType.IndexRoot, (root) => this.#restore(root));
    yield* this.#pager.load();
    this.dropExpired();
    this.#start(this.sealed.at(-1)?.endPage ?? journal.firstPage);
    for (const generation of this.sealed) {
      generation.wantFilter(this.#kind);
      yield* this.#pager.load();
      if (!generation.filter.sound) throw damaged(ROOT_KEY, 'one of its filters has the wrong shape');
      this.#fitFilters();
    }
  }

  seal(endPage: number): void {
    this.active.seal(endPage, this.#kind);
    this.sealed.push(this.active);
    this.#start(endPage);
    this.#journalStartAtSeal = this.#journal.firstPage;
  }

  /**
   * Replaces an active generation of the least size by a larger, empty one. Returns false where it has to be sealed
   * instead.
   */
  outgrow(): boolean {
    const { firstPage, pages } = this.active;
    if (!this.#isYoung || this.#nextPages() < 2 * pages) return false;
    this.#start(firstPage);
    return true;
  }

  /** Builds a little more of the filters of sealed generations. */
  buildFilters(): void {
    this.sealed.find(({ isFiltered }) => !isFiltered)?.buildFilter(FILTERED_SLOTS_AT_ONCE);
  }

  /** Clears a little more of the table that follows the active one, so that it is ready when that is full. */
  prepareNextTable(): void {
    const laterBytes = CLEARED_BYTES_PER_ID * this.active.room;
    if (this.#isYoung || laterBytes >= this.#nextTableBytes()) return;
    (this.#nextTable ??= new BlankTable(this.#nextTableBytes())).clearAllBut(laterBytes);
  }

  dropExpired(): void {
    while (this.sealed.length > 0 && this.sealed[0].endPage <= this.#journal.firstPage) {
      this.sealed.shift()?.deletePages();
      this.#changed = true;
    }
  }

  /** Filters have the first claim on the budget, then the newest tables. Stored tables beyond it leave memory. */
  fitBudget(cacheBytes: number): void {
    this.#fitFilters();
    const { tableBytes } = this;
    let excess = Math.max(
      tableBytes + this.filterBytes - 0.75 * this.budgetBytes,
      tableBytes - this.active.tableBytes - cacheBytes,
    );
    for (const generation of this.sealed) {
      if (excess <= 0 || generation.completeEpoch > this.#pager.storedEpoch) return;
      excess -= generation.tableBytes;
      generation.releaseTable();
    }
  }

  save(out: PageWriter): void {
    // Saving has to keep pace with sealing, however large the checkpoints are.
    let room = Math.max(this.#pager.limits.indexSaveBytes, this.unsavedBytes - this.active.tableBytes);
    for (const generation of this.sealed) {
      const bytes = Math.min(room, generation.unsavedBytes);
      if (bytes === 0) continue;
      generation.save(out, bytes);
      room -= bytes;
      this.#changed = true;
    }
    if (!this.#changed) return;
    out.begin(PageType.IndexRoot);
    out.int(this.seed);
    out.text(this.#kind);
    out.int(this.sealed.length);
    for (const generation of this.sealed) generation.describe(out);
    out.end(ROOT_KEY, true);
    this.#changed = false;
  }

  #restore(root: PageReader): void {
    this.seed = root.int();
    let usable = root.text() === this.#kind;
    for (let left = root.count(); left > 0; left--) {
      const generation = Generation.restore(this.#pager, root);
      root.expect(generation.endPage <= this.#journal.headPage, 'it covers more than the journal');
      usable &&= generation.unsavedBytes === 0;
      if (usable) this.sealed.push(generation);
      else generation.deletePages();
      this.#changed ||= !usable;
    }
  }

  #start(firstPage: number): void {
    const [prepared, bytes] = [this.#nextTable, this.#nextTableBytes()];
    // The budget may have shrunk since the table was prepared.
    const blank = prepared !== undefined && prepared.bytes <= 2 * bytes ? prepared : new BlankTable(bytes);
    this.#nextTable = undefined;
    this.active = Generation.start(this.#pager, firstPage, blank);
  }

  get #isYoung(): boolean {
    return this.active.pages <= this.#pager.limits.leastIndexPages;
  }

  #nextTableBytes(): number {
    return this.#nextPages() * this.#pager.limits.indexPageSlots * SLOT_BYTES;
  }

  #nextPages(): number {
    const { indexPageSlots, leastIndexPages } = this.#pager.limits;
    const expiring = this.#journal.firstPage > this.#journalStartAtSeal;
    const { ids } = this.#journal;
    const grown = Math.max(ids * GROWING_SLOTS_PER_ID, Math.min(ids * YOUNG_SLOTS_PER_ID, MOST_YOUNG_SLOTS));
    const wanted = expiring ? ids * STEADY_SLOTS_PER_ID : grown;
    const share = this.filterBytes > CROWDING_SHARE * this.budgetBytes ? (1 - FILTER_SHARE) / 2 : TABLE_SHARE;
    const slots = Math.min(wanted, Math.min(share * this.budgetBytes, MOST_TABLE_BYTES) / SLOT_BYTES);
    return Math.max(leastIndexPages, Math.floor(slots / indexPageSlots));
  }

  /** Shrinks the filters that spend the most bits on an id, until all of them fit beside the active table. */
  #fitFilters(): void {
    const bitsPerId = ({ filter, entries }: Generation): number => filter.bytes / entries;
    while (this.filterBytes > FILTER_SHARE * this.budgetBytes) {
      const stored = this.sealed.filter(
        (one) => one.filter.bytes > 0 && one.completeEpoch <= this.#pager.storedEpoch,
      );
      if (stored.length === 0) return;
      stored.reduce((best, one) => (bitsPerId(one) > 1.25 * bitsPerId(best) ? one : best)).shrinkFilter();
    }
  }
}
