import { sameBytes } from '../bytes';
import { scale } from '../hash';
import type { Pager } from '../pages/pager';
import { BATCH_ROWS } from '../tick/batch';
import type { Work } from '../work';
import { Entry } from './entry';
import { OFFSET_BITS, SLOT_BYTES, type Generation } from './generation';
import type { IdIndex } from './id-index';
import type { IdLog } from './id-log';
import type { Keys } from './keys';

/**
 * Finds every entry with a row's key. `prepare` asks the filters about a run of rows and loads the pages
 * behind each "maybe"; `find` then needs no I/O. A hash only points the way: keys are compared in full.
 */
export class IdLookup {
  /** What the last `find` found: each entry's page, offset and generation. Valid until the next `prepare`. */
  count = 0;
  readonly pages: DataView[] = [];
  readonly offsets: number[] = [];
  readonly generations: Generation[] = [];

  /** The rows that `prepare` asks the filters about. Callers leave out those that are known to be new. */
  readonly doubtful = new Int32Array(BATCH_ROWS);
  absentProbes = 0;
  falsePositives = 0;
  /** Entries that had to be read from the store. */
  coldMatches = 0;

  /** For each row, a chain through `#nextHit` and `#hitGeneration` of the filters that said "maybe". 0 ends it. */
  readonly #firstHit = new Int32Array(BATCH_ROWS);
  readonly #nextHit: number[] = [0];
  readonly #hitGeneration: number[] = [0];
  #hits = 0;
  readonly #touched = new Int32Array(1);
  readonly #pager: Pager;
  readonly #log: IdLog;
  readonly #index: IdIndex;
  readonly #keys: Keys;

  constructor(pager: Pager, log: IdLog, index: IdIndex, keys: Keys) {
    this.#pager = pager;
    this.#log = log;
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
    let confirmed = this.#visit(from, to);
    for (; this.#pager.waiting; confirmed = this.#visit(from, to)) yield* this.#pager.load();
    this.absentProbes += doubts * this.#index.sealed.length - confirmed;
    this.falsePositives += this.#hits - confirmed;
    return to;
  }

  find(row: number): void {
    this.count = 0;
    this.#probe(this.#index.active, row);
    if (this.#firstHit[row] !== 0) this.#probeHits(row);
  }

  #askFilters(from: number, to: number, doubts: number): void {
    const { first, second } = this.#keys;
    const { sealed } = this.#index;
    this.#firstHit.fill(0, from, to);
    this.#hits = 0;
    for (let age = 0; age < sealed.length; age++) {
      const { filter } = sealed[age];
      for (let doubt = 0; doubt < doubts; doubt++) {
        const row = this.doubtful[doubt];
        if (filter.mayHold(first[row], second[row])) this.#addHit(row, age);
      }
    }
  }

  #addHit(row: number, age: number): void {
    const hit = ++this.#hits;
    this.#nextHit[hit] = this.#firstHit[row];
    this.#hitGeneration[hit] = age;
    this.#firstHit[row] = hit;
  }

  /** Walks as far as memory allows, so that missing pages become wanted. Returns the hits that were true. */
  #visit(from: number, to: number): number {
    const { active } = this.#index;
    const { first, bytes } = this.#keys;
    const table = active.table as DataView;
    // These loads do not depend on each other, so the processor overlaps their cache misses.
    let touched = 0;
    for (let row = from; row < to; row++)
      touched ^= table.getInt32(scale(first[row], active.slots) * SLOT_BYTES, true);
    this.#touched[0] = touched;
    const activeIsCold = !this.#log.holdsFrom(active.firstPage);
    let confirmed = 0;
    for (let row = from; row < to; row++) {
      this.count = 0;
      if (activeIsCold && bytes[row] > 0) this.#probe(active, row);
      if (this.#firstHit[row] !== 0) confirmed += this.#probeHits(row);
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
      const view = table ?? generation.borrow(slot);
      if (view === undefined) return;
      const at = table === undefined ? (slot * SLOT_BYTES) % view.byteLength : slot * SLOT_BYTES;
      const place = view.getInt32(at + 4, true);
      if (place === 0) return;
      if (view.getInt32(at, true) === second) this.#compare(generation, place, row);
      slot = slot + 1 === slots ? 0 : slot + 1;
    }
  }

  #compare(generation: Generation, place: number, row: number): void {
    const number = generation.firstPage + (place >>> OFFSET_BITS);
    if (number < this.#log.firstPage) return;
    const page = this.#log.page(number);
    if (page === undefined) return void this.coldMatches++;
    const keys = this.#keys;
    const at = (place & ((1 << OFFSET_BITS) - 1)) << 2;
    const fits = at + Entry.Key + keys.bytes[row] <= page.end;
    // The key's shape gives its length, so equal leading bytes mean an equal key.
    if (!fits || !sameBytes(keys.view, keys.at[row], keys.bytes[row], page.view, at + Entry.Key)) return;
    this.pages[this.count] = page.view;
    this.offsets[this.count] = at;
    this.generations[this.count++] = generation;
  }
}
