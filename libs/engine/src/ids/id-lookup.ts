import { sameBytes } from '../bytes';
import { scale } from '../hash';
import { Entry, entryBytes } from '../journal/entry';
import { Excerpts, WANTED } from '../journal/excerpts';
import type { Journal } from '../journal/journal';
import type { Pager } from '../state/pager';
import { BATCH_ROWS } from '../tick/batch';
import type { Work } from '../work';
import { OFFSET_BITS, type Generation } from './generation';
import type { IdIndex } from './id-index';
import type { Keys } from './keys';
import { Probes } from './probes';

const PREFETCHED_ROWS = 256;
const probes = new Probes();

/**
 * Finds every entry with a row's key. `prepare` asks the older generations' filters about a run of rows, and loads
 * the entries behind each "maybe". A hash only points the way: keys are compared in full.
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
  /** Counts each "maybe" of a filter. Every one of them needed a look at a table. */
  hits = 0;

  /** The row and the generation's age for each filter that said "maybe". */
  readonly #hitRow: number[] = [];
  readonly #hitAge: number[] = [];
  #hits = 0;
  /** For each row, a chain through `#nextLead` of the places to which older tables point. 0 ends it. */
  readonly #firstLead = new Int32Array(BATCH_ROWS);
  readonly #nextLead: number[] = [0];
  readonly #leadAge: number[] = [0];
  readonly #leadPlace: number[] = [0];
  #leads = 0;
  readonly #excerpts: Excerpts;
  #lacksPage = false;
  #probedRow = 0;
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
    this.#excerpts = new Excerpts(pager);
  }

  /** Prepares rows from `from`, the first `doubts` of `doubtful` among them. Returns where it stopped, at most `to`. */
  *prepare(from: number, to: number, doubts: number): Work<number> {
    for (;;) {
      this.#askFilters(doubts);
      if (this.#hits <= this.#pager.limits.coldLookups || doubts === 1) break;
      doubts = Math.max(1, Math.floor((doubts * this.#pager.limits.coldLookups) / this.#hits / 2));
      to = this.doubtful[doubts];
    }
    this.#excerpts.clear();
    this.#searchTables(from, to);
    if (this.#pager.waiting) yield* this.#pager.load();
    const confirmed = this.#visitLeads(from, to);
    if (this.#pager.waiting) yield* this.#pager.load();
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
    const absent = this.#firstLead[row] === 0 && this.#index.active.lacks(first[row], second[row]);
    this.absentRow = absent ? row : -1;
    return absent;
  }

  /**
   * Finds the row's entries. Returns false when it needs pages, and then also requests those of the rows up to `to`, so
   * that one read serves many.
   */
  find(row: number, to: number): boolean {
    this.#lacksPage = false;
    this.count = 0;
    this.#probeActive(row);
    this.#followLeads(row);
    if (!this.#lacksPage) return true;
    for (let later = row + 1; later < to; later++) {
      if ((later - row) % PREFETCHED_ROWS === 1) this.prefetch(later, Math.min(to, later + PREFETCHED_ROWS));
      this.count = 0;
      if (this.#keys.identified[later] === 1) this.#probeActive(later);
    }
    return false;
  }

  #askFilters(doubts: number): void {
    const { sealed } = this.#index;
    this.#hits = 0;
    if (sealed.length === 0 || doubts === 0) return;
    probes.fill(this.#keys, this.doubtful, doubts);
    for (let age = 0; age < sealed.length; age++) {
      const found = sealed[age].sift(probes);
      for (let at = 0; at < found; at++) this.#addHit(probes.rows[probes.maybe[at]], age);
    }
  }

  #addHit(row: number, age: number): void {
    this.#hitRow[this.#hits] = row;
    this.#hitAge[this.#hits++] = age;
  }

  #searchTables(from: number, to: number): void {
    const { first, second } = this.#keys;
    this.#firstLead.fill(0, from, to);
    this.#leads = 0;
    for (let hit = 0; hit < this.#hits; hit++) {
      const row = this.#hitRow[hit];
      const age = this.#hitAge[hit];
      this.#index.sealed[age].search(first[row], second[row], (place) => this.#addLead(row, age, place));
    }
  }

  #addLead(row: number, age: number, place: number): void {
    const lead = ++this.#leads;
    this.#nextLead[lead] = this.#firstLead[row];
    this.#leadAge[lead] = age;
    this.#leadPlace[lead] = place;
    this.#firstLead[row] = lead;
  }

  /** Requests the entries that are not in memory. Returns how many filter hits were true, as far as hashes tell. */
  #visitLeads(from: number, to: number): number {
    let confirmed = 0;
    for (let row = from; row < to && this.#leads > 0; row++) {
      for (let lead = this.#firstLead[row], age = -1; lead !== 0; lead = this.#nextLead[lead]) {
        if (age !== this.#leadAge[lead]) confirmed++;
        age = this.#leadAge[lead];
        this.count = 0;
        this.#compare(this.#index.sealed[age], this.#leadPlace[lead], row);
      }
    }
    return Math.min(confirmed, this.#hits);
  }

  #followLeads(row: number): void {
    for (let lead = this.#firstLead[row]; lead !== 0; lead = this.#nextLead[lead])
      this.#compare(this.#index.sealed[this.#leadAge[lead]], this.#leadPlace[lead], row);
  }

  #probeActive(row: number): void {
    this.#probedRow = row;
    this.#index.active.search(this.#keys.first[row], this.#keys.second[row], this.#compareActive);
  }

  readonly #compareActive = (place: number): void =>
    this.#compare(this.#index.active, place, this.#probedRow);

  #compare(generation: Generation, place: number, row: number): void {
    const number = generation.firstPage + (place >>> OFFSET_BITS);
    if (number < this.#journal.firstPage) return;
    const pageAt = (place & ((1 << OFFSET_BITS) - 1)) << 2;
    const { view, starts } = this.#keys;
    const bytes = starts[row + 1] - starts[row];
    const recent = this.#journal.recentPage(number);
    const at = recent === undefined ? this.#excerpts.find(number, pageAt, bytes) : pageAt;
    if (at === WANTED) {
      this.#lacksPage = true;
      return;
    }
    const page = (recent ?? this.#excerpts).view;
    // The key's shape gives its length, so equal leading bytes mean an equal key.
    if (
      Entry.Key + bytes > entryBytes(page, at) ||
      !sameBytes(view, starts[row], bytes, page, at + Entry.Key)
    )
      return;
    this.pages[this.count] = page;
    this.offsets[this.count] = at;
    this.generations[this.count++] = generation;
  }
}
