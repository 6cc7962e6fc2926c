import { assert } from '../errors';
import { scale } from '../hash';
import { damaged, keyDigits } from '../state/format';
import type { PageReader } from '../state/page-reader';
import type { PageWriter } from '../state/page-writer';
import type { Pager } from '../state/pager';
import type { FilterKind } from '../settings';
import type { StoredPage } from '../work';
import { recycleTable, type BlankTable } from './blank-table';
import { BloomFilter } from './bloom-filter';
import { CuckooFilter } from './cuckoo-filter';
import { BATCH_ROWS } from '../tick/batch';
import type { Filter } from './filter';
import { spread, type Probes } from './probes';

/** A slot is an id's second hash, then its place in the journal. A place of 0 marks a free slot. */
export const SLOT_BYTES = 8;
/** A place is a page, counted from the generation's first, and a quarter of an offset in these low bits. */
export const OFFSET_BITS = 12;
const MOST_JOURNAL_PAGES = 2 ** (31 - OFFSET_BITS) - 16_384;
const FULL_LOAD = 0.7;
/** Few probes pass more slots than this. */
const SEARCHED_SLOTS_AT_ONCE = 32;
const FILTER_PAGE_WORDS = 65_536;

const FILTERS = { bloom: BloomFilter, cuckoo: CuckooFilter };

const filterHashes = new Int32Array(BATCH_ROWS);

/** Returns the value that a filter uses in place of an id's first hash. */
function filterHash(page: number, idSpread: number, pageShare: number): number {
  return ((page * 2 ** 32 + idSpread) * pageShare) | 0;
}

/**
 * The index of one stretch of the journal: a hash table with linear probing. It never grows. When full it is sealed
 * and gets a filter, its table is saved as pages and can leave memory, and it is dropped whole once the journal has
 * dropped its stretch.
 *
 * The filter is built in one pass over the sealed table, which misses no cache. A slot has only an id's second hash,
 * so in place of the first, the filter goes by the page of the table at which the id's probe starts.
 */
export class Generation {
  /** The journal page after the generation's stretch. It is Infinity until the generation is sealed. */
  endPage = Infinity;
  entries = 0;
  table: Int32Array | undefined;
  filter: Filter;
  filterShrunk = false;
  /** The checkpoint that carried the generation's last page. */
  completeEpoch = Infinity;
  readonly slots: number;
  /** While the filter is being built: the slots that are left, the next one, and the first page of its cluster. */
  #unfilteredSlots = 0;
  #nextSlot = 0;
  #clusterPage = 0;
  /** The free slot at which `lacks` last ended. */
  #freeSlot = 0;
  readonly #name: string;
  readonly #pageShare: number;
  readonly #pager: Pager;
  readonly #pageBytes: number;
  #savedPages = 0;
  #savedFilterWords = 0;

  private constructor(
    pager: Pager,
    readonly firstPage: number,
    readonly pages: number,
  ) {
    this.#pager = pager;
    this.#pageBytes = pager.limits.indexPageSlots * SLOT_BYTES;
    this.slots = pages * pager.limits.indexPageSlots;
    this.#name = keyDigits(firstPage, 7);
    this.#pageShare = 1 / pages;
    this.filter = new BloomFilter(new Int32Array(0));
  }

  static start(pager: Pager, firstPage: number, blank: BlankTable): Generation {
    const generation = new Generation(
      pager,
      firstPage,
      blank.bytes / SLOT_BYTES / pager.limits.indexPageSlots,
    );
    generation.table = blank.take();
    return generation;
  }

  static restore(pager: Pager, root: PageReader): Generation {
    const generation = new Generation(pager, root.whole(), root.count(2 ** 18));
    generation.endPage = root.whole();
    generation.entries = root.count(generation.slots);
    generation.#savedPages = root.count(generation.pages);
    generation.#savedFilterWords = root.count(2 * generation.slots + 4096);
    root.expect(generation.pages > 0, 'an index is empty');
    if (generation.#savedPages === generation.pages) generation.completeEpoch = 0;
    return generation;
  }

  /** A row makes at most two entries, so this many fit into a table that is not yet full. */
  get rowsAtOnce(): number {
    return Math.floor(this.slots / 10);
  }

  get tableBytes(): number {
    return this.table?.byteLength ?? 0;
  }

  get unsavedBytes(): number {
    return (this.pages - this.#savedPages) * this.#pageBytes;
  }

  /** How many more entries make the table full. */
  get room(): number {
    return Math.max(Math.ceil(FULL_LOAD * this.slots) - this.entries, 0);
  }

  isFull(headPage: number): boolean {
    return this.room === 0 || headPage - this.firstPage >= MOST_JOURNAL_PAGES;
  }

  /** False until a sealed generation's filter holds all of its ids. Its table stays in memory until then. */
  get isFiltered(): boolean {
    return this.endPage < Infinity && this.#unfilteredSlots === 0;
  }

  /** Lists the probes that the generation may hold, and returns their count. */
  sift({ count, firsts, seconds, shares, spreads, maybe }: Probes): number {
    if (this.isFiltered) {
      const { pages } = this;
      const pageShare = this.#pageShare;
      for (let id = 0; id < count; id++)
        filterHashes[id] = filterHash((shares[id] * pages) | 0, spreads[id], pageShare);
      return this.filter.sift(filterHashes, seconds, count, maybe);
    }
    const table = this.table as Int32Array;
    // What this loop writes does not matter, only what it loads.
    for (let id = 0; id < count; id++) maybe[id] = table[2 * scale(firsts[id], this.slots)];
    let found = 0;
    for (let id = 0; id < count; id++) if (!this.lacks(firsts[id], seconds[id])) maybe[found++] = id;
    return found;
  }

  /** True where no slot on the id's way through the table has its second hash. */
  lacks(first: number, second: number): boolean {
    const { slots } = this;
    const table = this.table as Int32Array;
    let slot = scale(first, slots);
    for (; table[2 * slot + 1] !== 0; slot = slot + 1 === slots ? 0 : slot + 1) {
      if (table[2 * slot] === second) return false;
    }
    this.#freeSlot = slot;
    return true;
  }

  /** `lacked` says that the last call was to `lacks`, with this id, and that it returned true. */
  insert(first: number, second: number, page: number, at: number, lacked: boolean): void {
    const { slots } = this;
    const table = this.table as Int32Array;
    assert(++this.entries < slots, 'an index table has a free slot');
    let slot = lacked ? this.#freeSlot : scale(first, slots);
    while (table[2 * slot + 1] !== 0) slot = slot + 1 === slots ? 0 : slot + 1;
    table[2 * slot] = second;
    table[2 * slot + 1] = ((page - this.firstPage) << OFFSET_BITS) | (at >> 2);
  }

  forget(first: number, second: number): void {
    if (this.isFiltered) this.filter.remove(this.#filterHash(scale(first, this.pages), second), second);
  }

  seal(endPage: number, kind: FilterKind): void {
    const table = this.table as Int32Array;
    this.endPage = endPage;
    this.filter = FILTERS[kind].sizedFor(Math.max(1, this.entries), this.#pager.limits.filterBitsPerId);
    this.#unfilteredSlots = this.slots;
    while (table[2 * this.#nextSlot + 1] !== 0) this.#nextSlot++;
  }

  /** Adds up to this many more slots to the filter. An id's probe started somewhere in its cluster of used slots. */
  buildFilter(mostSlots: number): void {
    const { filter, slots, pages } = this;
    const { indexPageSlots } = this.#pager.limits;
    const table = this.table as Int32Array;
    const count = Math.min(mostSlots, this.#unfilteredSlots);
    // Slots and pages are counted on past the end of the table, since a cluster may wrap around it.
    let next = this.#nextSlot;
    let page = Math.floor(next / indexPageSlots);
    let clusterPage = this.#clusterPage;
    for (const end = next + count; next < end; next++) {
      if (next === (page + 1) * indexPageSlots) page++;
      const slot = next < slots ? next : next - slots;
      if (table[2 * slot + 1] === 0) {
        clusterPage = page;
        continue;
      }
      const second = table[2 * slot];
      for (let start = clusterPage; start <= page; start++) {
        filter.add(this.#filterHash(start < pages ? start : start - pages, second), second);
      }
    }
    this.#unfilteredSlots -= count;
    this.#nextSlot = next;
    this.#clusterPage = clusterPage;
  }

  /**
   * Reports the place of each entry with these hashes. That happens at once, or as the pager loads if the table has
   * left memory.
   */
  search(first: number, second: number, found: (place: number) => void): void {
    const { slots, table } = this;
    let slot = scale(first, slots);
    if (table === undefined) return this.#searchStored(slot, second, found, slots);
    for (; table[2 * slot + 1] !== 0; slot = slot + 1 === slots ? 0 : slot + 1) {
      if (table[2 * slot] === second) found(table[2 * slot + 1]);
    }
  }

  /** Call only once the table is stored, or is needed no more. */
  releaseTable(): void {
    if (this.table !== undefined) recycleTable(this.table);
    this.table = undefined;
  }

  shrinkFilter(): void {
    this.filter.shrink();
    this.filterShrunk = true;
  }

  wantFilter(kind: FilterKind): void {
    const words = new Int32Array(this.#savedFilterWords);
    this.filter = new FILTERS[kind](words);
    this.#eachFilterPage(words, (key, bytes) =>
      this.#pager.wantBytes(key, (stored) => bytes.set(sized(key, stored, bytes.length))),
    );
  }

  /** Saves up to `mostBytes` more of the sealed table, and the filter along with the last of it. */
  save(out: PageWriter, mostBytes: number): void {
    const table = new Uint8Array(this.table?.buffer ?? new ArrayBuffer(0));
    const end = Math.min(this.pages, this.#savedPages + Math.ceil(mostBytes / this.#pageBytes));
    for (; this.#savedPages < end; this.#savedPages++) {
      const at = this.#savedPages * this.#pageBytes;
      out.put(this.#key('x', this.#savedPages), table.subarray(at, at + this.#pageBytes), true);
    }
    if (end < this.pages) return;
    this.buildFilter(Infinity);
    // A removal could change a cuckoo filter while the checkpoint is being stored.
    const words = this.filter instanceof CuckooFilter ? this.filter.words.slice() : this.filter.words;
    this.#eachFilterPage(words, (key, bytes) => out.put(key, bytes, true));
    this.#savedFilterWords = words.length;
    this.completeEpoch = this.#pager.epoch;
  }

  describe(out: PageWriter): void {
    out.double(this.firstPage);
    out.int(this.pages);
    out.double(this.endPage);
    for (const value of [this.entries, this.#savedPages, this.#savedFilterWords]) out.int(value);
  }

  deletePages(): void {
    for (let page = 0; page < this.#savedPages; page++) this.#pager.delete(this.#key('x', page), true);
    for (let page = 0; page * FILTER_PAGE_WORDS < this.#savedFilterWords; page++)
      this.#pager.delete(this.#key('f', page), true);
  }

  #searchStored(slot: number, second: number, found: (place: number) => void, slotsLeft: number): void {
    const { indexPageSlots } = this.#pager.limits;
    const key = this.#key('x', Math.floor(slot / indexPageSlots));
    const from = (slot % indexPageSlots) * SLOT_BYTES;
    const to = Math.min(from + SEARCHED_SLOTS_AT_ONCE * SLOT_BYTES, this.#pageBytes);
    this.#pager.wantGlance(key, from, to, (stored) => {
      const bytes = sized(key, stored, this.#pageBytes);
      for (let at = from; at < to; at += SLOT_BYTES) {
        const place = wordAt(bytes, at + 4);
        if (place === 0) return;
        if (wordAt(bytes, at) === second) found(place);
      }
      const searched = (to - from) / SLOT_BYTES;
      if (slotsLeft <= searched) throw damaged(key, 'its table has no free slot');
      this.#searchStored((slot + searched) % this.slots, second, found, slotsLeft - searched);
    });
  }

  #filterHash(page: number, second: number): number {
    return filterHash(page, spread(second), this.#pageShare);
  }

  #eachFilterPage(words: Int32Array, visit: (key: string, bytes: Uint8Array) => void): void {
    for (let page = 0; page * FILTER_PAGE_WORDS < words.length; page++) {
      const part = words.subarray(page * FILTER_PAGE_WORDS, (page + 1) * FILTER_PAGE_WORDS);
      visit(this.#key('f', page), new Uint8Array(part.buffer, part.byteOffset, part.byteLength));
    }
  }

  #key(prefix: string, page: number): string {
    return `${prefix}${this.#name}.${keyDigits(page, 4)}`;
  }
}

function wordAt(bytes: Uint8Array, at: number): number {
  return bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24);
}

/** Table and filter pages have no header of their own: the index root's version covers them. */
function sized(key: string, page: StoredPage, bytes: number): Uint8Array {
  if (page?.length !== bytes) throw damaged(key, 'it is missing or has the wrong length');
  return page;
}
