import { sameBytes } from '../bytes';
import { scale } from '../hash';
import { Entry } from '../journal/entry';
import type { Journal } from '../journal/journal';
import type { Pager } from '../state/pager';
import { BATCH_ROWS } from '../tick/batch';
import type { Work } from '../work';
import { OFFSET_BITS, type Generation } from './generation';
import type { IdIndex } from './id-index';
import type { Keys } from './keys';

const PROBES_AT_ONCE = 256;
const filterHashes = new Int32Array(PROBES_AT_ONCE);

/**
 * Finds every entry with a row's key. `prepare` asks the older generations' filters about a run of rows, and loads
 * the pages behind each "maybe". A hash only points the way: keys are compared in full.
 */
export class IdLookup {
  /** What the last `find` found: each entry's page, offset and generation. Valid until the next `prepare`. */
  count = 0;
  readonly pages: DataView[] = [];
  readonly offsets: number[] = [];
  readonly generations: Generation[] = [];
  /** The rows that `prepare` asks the filters about. Callers leave out those that are known to be new. */
  readonly doubtful = new Int32Array(BATCH_ROWS);
  /** The row that `isAbsent` has just found absent, or -1. */
  absentRow = -1;
  absentProbes = 0;
  falsePositives = 0;
  /** Every "maybe", each of which needed a table. */
  hits = 0;
  /** Lookups that had to read a page of the journal. */
  journalReads = 0;

  /** For each row, a chain through `#nextHit` and `#hitGeneration` of the filters that said "maybe". 0 ends it. */
  readonly #firstHit = new Int32Array(BATCH_ROWS);
  readonly #nextHit: number[] = [0];
  readonly #hitGeneration: number[] = [0];
  #hits = 0;
  #lacksPage = false;
  #touched = 0;
  readonly #pager: Pager;
  readonly #journal: Journal;
  readonly #index: IdIndex;
  readonly #keys: Keys;

  constructor(pager: Pager, journal: Journal, index: IdIndex, keys: Keys) {
    this.#pager = pager;
    this.#journal = journal;
    this.#index = index;
    this.#keys = keys;
  }

  /** Prepares rows from `from`, the first `doubts` of `doubtful` among them. Returns where it stopped, at most `to`. */
  *prepare(from: number, to: number, doubts: number): Work<number> {
    for (;;) {
      this.#askFilters(from, to, doubts);
      if (this.#hits <= this.#pager.limits.coldLookups || doubts === 1) break;
      doubts = Math.max(1, Math.floor((doubts * this.#pager.limits.coldLookups) / this.#hits / 2));
      to = this.doubtful[doubts];
    }
    let confirmed = this.#visitHits(from, to);
    for (; this.#pager.waiting; confirmed = this.#visitHits(from, to)) yield* this.#pager.load();
    this.absentProbes += doubts * this.#index.sealed.length - confirmed;
    this.hits += this.#hits;
    this.falsePositives += this.#hits - confirmed;
    return to;
  }

  /** Brings the rows' slots into the processor's cache. No load depends on another, so their misses overlap. */
  prefetch(from: number, to: number): void {
    const { slots } = this.#index.active;
    const table = this.#index.active.table as Int32Array;
    const { first } = this.#keys;
    let touched = this.#touched;
    for (let row = from; row < to; row++) touched ^= table[2 * scale(first[row], slots)];
    this.#touched = touched;
  }

  /** True where the hashes alone show that no entry has the row's key. */
  isAbsent(row: number): boolean {
    const { first, second } = this.#keys;
    const absent = this.#firstHit[row] === 0 && this.#index.active.lacks(first[row], second[row]);
    this.absentRow = absent ? row : -1;
    return absent;
  }

  /** False when it needs pages. It then also wants those of the rows up to `to`, so that one read serves many. */
  find(row: number, to: number): boolean {
    this.#lacksPage = false;
    this.count = 0;
    this.#probe(this.#index.active, row);
    if (this.#firstHit[row] !== 0) this.#probeHits(row);
    if (!this.#lacksPage) return true;
    for (let later = row + 1; later < to; later++) {
      this.count = 0;
      if (this.#keys.identified[later] === 1) this.#probe(this.#index.active, later);
    }
    return false;
  }

  #askFilters(from: number, to: number, doubts: number): void {
    const { sealed } = this.#index;
    this.#firstHit.fill(0, from, to);
    this.#hits = 0;
    for (let age = 0; age < sealed.length; age++) {
      if (!sealed[age].isFiltered) this.#askTable(age, doubts);
      else
        for (let at = 0; at < doubts; at += PROBES_AT_ONCE)
          this.#askFilter(age, at, Math.min(doubts, at + PROBES_AT_ONCE));
    }
  }

  #askFilter(age: number, from: number, to: number): void {
    const generation = this.#index.sealed[age];
    const { filter } = generation;
    const { first, second } = this.#keys;
    const { doubtful } = this;
    let touched = this.#touched;
    for (let doubt = from; doubt < to; doubt++) {
      const row = doubtful[doubt];
      touched ^= filter.touch((filterHashes[doubt - from] = generation.filterHash(first[row], second[row])));
    }
    this.#touched = touched;
    for (let doubt = from; doubt < to; doubt++) {
      if (filter.mayHold(filterHashes[doubt - from], second[doubtful[doubt]]))
        this.#addHit(doubtful[doubt], age);
    }
  }

  #askTable(age: number, doubts: number): void {
    const generation = this.#index.sealed[age];
    const { first, second } = this.#keys;
    for (let doubt = 0; doubt < doubts; doubt++) {
      const row = this.doubtful[doubt];
      if (!generation.lacks(first[row], second[row])) this.#addHit(row, age);
    }
  }

  #addHit(row: number, age: number): void {
    const hit = ++this.#hits;
    this.#nextHit[hit] = this.#firstHit[row];
    this.#hitGeneration[hit] = age;
    this.#firstHit[row] = hit;
  }

  /** Walks as far as memory allows, so that missing pages become wanted. Returns the hits that were true. */
  #visitHits(from: number, to: number): number {
    const firstHit = this.#firstHit;
    let confirmed = 0;
    for (let row = from; row < to && this.#hits > 0; row++) {
      if (firstHit[row] === 0) continue;
      this.count = 0;
      confirmed += this.#probeHits(row);
    }
    return confirmed;
  }

  #probeHits(row: number): number {
    let confirmed = 0;
    for (let hit = this.#firstHit[row]; hit !== 0; hit = this.#nextHit[hit]) {
      const before = this.count;
      this.#probe(this.#index.sealed[this.#hitGeneration[hit]], row);
      if (this.count > before) confirmed++;
    }
    return confirmed;
  }

  #probe(generation: Generation, row: number): void {
    const { slots, table } = generation;
    const second = this.#keys.second[row];
    let slot = scale(this.#keys.first[row], slots);
    for (let left = slots; left > 0; left--) {
      const words = table ?? generation.borrow(slot);
      if (words === undefined) {
        this.#lacksPage = true;
        return;
      }
      const at = table === undefined ? (2 * slot) % words.length : 2 * slot;
      if (words[at + 1] === 0) return;
      if (words[at] === second) this.#compare(generation, words[at + 1], row);
      slot = slot + 1 === slots ? 0 : slot + 1;
    }
  }

  #compare(generation: Generation, place: number, row: number): void {
    const number = generation.firstPage + (place >>> OFFSET_BITS);
    if (number < this.#journal.firstPage) return;
    const page = this.#journal.page(number);
    if (page === undefined) {
      this.#lacksPage = true;
      return void this.journalReads++;
    }
    const { view, starts } = this.#keys;
    const bytes = starts[row + 1] - starts[row];
    const at = (place & ((1 << OFFSET_BITS) - 1)) << 2;
    // The key's shape gives its length, so equal leading bytes mean an equal key.
    if (at + Entry.Key + bytes > page.end || !sameBytes(view, starts[row], bytes, page.view, at + Entry.Key))
      return;
    this.pages[this.count] = page.view;
    this.offsets[this.count] = at;
    this.generations[this.count++] = generation;
  }
}
