import type { TickBatch } from '../tick/batch';
import { MAX_SYMBOL_BYTES } from '../tick/fields';
import type { Work } from '../work';
import { PageType } from './format';
import { doubled, Names } from './names';
import type { PageReader } from './page-reader';
import type { PageWriter } from './page-writer';
import type { Pager } from './pager';

/** What is known of every symbol, also of one that has left memory. */
export const Fact = {
  /**
   * The symbol's ids timed before this are forgotten. The value is copied from its last snapshot, or from an earlier
   * one.
   */
  IdFloor: 0,
  /** The floor for trades and releases, which last longer than ids while a last-N window may hold the trade. */
  TradeFloor: 1,
  /** The wall time before which a sweep has nothing to do for it. */
  Due: 2,
  /** The time as of which its last idle refresh was written, or -Infinity if a tick came after that. */
  Shown: 3,
  /** A wall time at which the symbol first came or had a tick accepted. Its record may hold a later one. */
  Heard: 4,
} as const;
export const FACTS = 5;
/** A vacant number has no use for `Shown`, so that cell holds the journal page from which no entry has the number. */
const CLEAR_FROM_PAGE = Fact.Shown;

/** No sweep is due, as far as the stored page says. */
const QUIET = 1;
/** This flag of a stored page says that the floors follow. */
export const HAS_FLOORS = 2;
/** This flag exists only in memory, and says that the symbol may have open gaps. */
const OPEN_GAPS = 4;

/** A search for due symbols passes over blocks of 2 to this power. */
const BLOCK_BITS = 6;
const FIRST_CAPACITY = 1 << BLOCK_BITS;
const PAGES_AT_ONCE = 1024;
const NEW_FACTS = [-Infinity, -Infinity, Infinity, -Infinity];
/** The facts of a vacant number, under which no entry of the journal is live and nothing is ever due. */
const VACANT_FACTS = [Infinity, Infinity, Infinity, NaN, Infinity];

/**
 * Numbers the symbols that have not retired. It stays in memory, at about 65 bytes a symbol plus the name. A retired
 * symbol's number is vacant, and goes to a new symbol once the journal has no entry that bears it.
 *
 *   page   | for each number: name's length (1 byte) | symbol, or after a length of 0 the page from which it is clear |
 *   symbol | name | flags (1 byte) | heard time | id floor and trade floor, if any | shown time, if quiet |
 *
 * A stored page may lag where that is safe: a floor or the heard time may be too low, and a quiet symbol may be taken
 * for due.
 */
export class Directory {
  /** How many numbers have been given out, including the vacant ones. */
  count = 0;
  facts = new Float64Array(FIRST_CAPACITY * FACTS);
  /** Each symbol's record in the arena, or 0 while it is not in memory. */
  addresses = new Int32Array(FIRST_CAPACITY);
  /** No symbol's heard time is before this. */
  leastHeardUs = Infinity;
  /** The present wall time and journal position, for the symbols that are added next. */
  wallUs = 0;
  firstJournalPage = 0;
  readonly names: Names;
  #flags = new Uint8Array(FIRST_CAPACITY);
  /** For each block of symbols, the time before which none of them is due. */
  #blockDueUs = Float64Array.of(-Infinity);
  /** The vacant numbers, as a queue. */
  #nextVacant = new Int32Array(FIRST_CAPACITY);
  #firstVacant = -1;
  #lastVacant = -1;
  readonly #urgentPages = new Set<number>();
  readonly #laggingPages = new Set<number>();
  readonly #pager: Pager;

  constructor(pager: Pager, seed: number) {
    this.#pager = pager;
    this.names = new Names(seed | 0);
  }

  /** Room that is reserved and never touched costs nothing, so it does not count. */
  get bytes(): number {
    return this.count * (8 * FACTS + 9) + this.names.bytes;
  }

  /** No symbol is due before this. */
  get dueUs(): number {
    let dueUs = Infinity;
    for (let block = 0; block << BLOCK_BITS < this.count; block++)
      dueUs = Math.min(
        dueUs,
        this.#blockDueUs[block] > -Infinity ? this.#blockDueUs[block] : this.#review(block),
      );
    return dueUs;
  }

  /** Reads the pages of this many numbers. */
  *open(numbers: number): Work<void> {
    for (let page = 0; page * this.#pager.limits.symbolsPerPage < numbers; page++) {
      this.#wantPage(page);
      if (page % PAGES_AT_ONCE === 0) yield* this.#pager.load();
    }
    yield* this.#pager.load();
  }

  add(text: DataView, at: number, length: number): number {
    let symbol = this.#firstVacant;
    if (symbol >= 0 && this.facts[symbol * FACTS + CLEAR_FROM_PAGE] <= this.firstJournalPage)
      this.#firstVacant = this.#nextVacant[symbol];
    else symbol = this.#append();
    this.#occupy(symbol, text, at, length);
    this.#hear(symbol, this.wallUs);
    this.#urgentPages.add(this.#pageOf(symbol));
    return symbol;
  }

  /** No page of the journal from `clearFromPage` on has an entry of the symbol. */
  remove(symbol: number, clearFromPage: number): void {
    this.names.remove(symbol);
    this.#vacate(symbol, clearFromPage);
    this.#urgentPages.add(this.#pageOf(symbol));
  }

  nameOf(symbol: number): string {
    return this.names.textOf(symbol);
  }

  writeName(symbol: number, batch: TickBatch, row: number): void {
    const { names } = this;
    batch.setBytes(batch.symbol, row, names.view, names.startOf(symbol), names.lengthOf(symbol));
  }

  setDue(symbol: number, dueUs: number): void {
    this.facts[symbol * FACTS + Fact.Due] = dueUs;
    this.#blockDueUs[symbol >> BLOCK_BITS] = -Infinity;
  }

  /** Makes every symbol due. */
  wakeAll(): void {
    for (let symbol = 0; symbol < this.count; symbol++) {
      if (!this.names.has(symbol) || this.facts[symbol * FACTS + Fact.Due] < Infinity) continue;
      this.setDue(symbol, 0);
      this.factsChanged(symbol);
    }
  }

  /** The first symbol from this one on that is due, or `count`. */
  nextDue(from: number, nowUs: number): number {
    for (let symbol = from; symbol < this.count; symbol++) {
      if (this.#blockDueUs[symbol >> BLOCK_BITS] > nowUs) symbol |= (1 << BLOCK_BITS) - 1;
      else if (this.facts[symbol * FACTS + Fact.Due] <= nowUs) return symbol;
    }
    return this.count;
  }

  mayHaveOpenGaps(symbol: number): boolean {
    return this.addresses[symbol] !== 0 || (this.#flags[symbol] & OPEN_GAPS) !== 0;
  }

  /** Call as the symbol leaves memory. */
  noteOpenGaps(symbol: number, open: boolean): void {
    this.#flags[symbol] = (this.#flags[symbol] & QUIET) | (open ? OPEN_GAPS : 0);
  }

  /**
   * Marks the symbol's facts to be stored: at once where the stored ones would be unsafe, and otherwise in due course.
   */
  factsChanged(symbol: number): void {
    const awake = (this.#flags[symbol] & QUIET) !== 0 && this.facts[symbol * FACTS + Fact.Due] < Infinity;
    (awake ? this.#urgentPages : this.#laggingPages).add(this.#pageOf(symbol));
  }

  /** Saves the urgent pages, and the `lagging` others that have waited longest. */
  save(out: PageWriter, lagging: number): void {
    for (const page of this.#laggingPages) {
      if (lagging-- <= 0) break;
      this.#urgentPages.add(page);
    }
    for (const page of this.#urgentPages) this.#savePage(out, page);
    this.#urgentPages.clear();
  }

  #savePage(out: PageWriter, page: number): void {
    const { symbolsPerPage } = this.#pager.limits;
    const { facts, names } = this;
    const end = Math.min(this.count, (page + 1) * symbolsPerPage);
    out.begin(PageType.Directory);
    for (let symbol = page * symbolsPerPage; symbol < end; symbol++) {
      const at = symbol * FACTS;
      out.byte(names.lengthOf(symbol));
      if (!names.has(symbol)) {
        out.double(facts[at + CLEAR_FROM_PAGE]);
        continue;
      }
      const quiet = facts[at + Fact.Due] === Infinity ? QUIET : 0;
      const hasFloors = Math.max(facts[at + Fact.IdFloor], facts[at + Fact.TradeFloor]) > -Infinity;
      this.#flags[symbol] = (this.#flags[symbol] & OPEN_GAPS) | quiet;
      out.bytes(names.bytesOf(symbol));
      out.byte(quiet | (hasFloors ? HAS_FLOORS : 0));
      out.double(facts[at + Fact.Heard]);
      if (hasFloors) out.doubles(facts, at + Fact.IdFloor, 2);
      if (quiet) out.double(facts[at + Fact.Shown]);
    }
    out.end(keyOf(page));
    this.#laggingPages.delete(page);
  }

  /** Pages arrive in the order in which they were wanted. */
  #wantPage(number: number): void {
    this.#pager.want(keyOf(number), PageType.Directory, (page) => {
      page.expect(
        this.count === number * this.#pager.limits.symbolsPerPage,
        'the page before it is not full',
      );
      while (page.remaining > 0) this.#read(this.#append(), page);
    });
  }

  #read(symbol: number, page: PageReader): void {
    const length = page.byte();
    if (length === 0) return this.#vacate(symbol, page.whole());
    page.expect(length <= MAX_SYMBOL_BYTES, 'a name is too long');
    this.#occupy(symbol, page.view, page.skip(length), length);
    const flags = page.byte();
    this.#hear(symbol, page.double());
    if ((flags & HAS_FLOORS) !== 0) page.doubles(this.facts, symbol * FACTS + Fact.IdFloor, 2);
    if ((flags & QUIET) !== 0) this.facts[symbol * FACTS + Fact.Shown] = page.double();
    else this.setDue(symbol, 0);
    this.#flags[symbol] = flags & QUIET || OPEN_GAPS;
  }

  #append(): number {
    if (this.count === this.addresses.length) {
      this.facts = doubled(this.facts);
      this.addresses = doubled(this.addresses);
      this.#flags = doubled(this.#flags);
      this.#nextVacant = doubled(this.#nextVacant);
      this.#blockDueUs = doubled(this.#blockDueUs);
    }
    this.#blockDueUs[this.count >> BLOCK_BITS] = -Infinity;
    return this.count++;
  }

  #occupy(symbol: number, text: DataView, at: number, length: number): void {
    this.names.add(symbol, text, at, length);
    this.facts.set(NEW_FACTS, symbol * FACTS);
  }

  #hear(symbol: number, wallUs: number): void {
    this.facts[symbol * FACTS + Fact.Heard] = wallUs;
    if (wallUs < this.leastHeardUs) this.leastHeardUs = wallUs;
  }

  #vacate(symbol: number, clearFromPage: number): void {
    this.facts.set(VACANT_FACTS, symbol * FACTS);
    this.facts[symbol * FACTS + CLEAR_FROM_PAGE] = clearFromPage;
    this.setDue(symbol, Infinity);
    this.#flags[symbol] = 0;
    this.#nextVacant[symbol] = -1;
    if (this.#firstVacant < 0) this.#firstVacant = symbol;
    else this.#nextVacant[this.#lastVacant] = symbol;
    this.#lastVacant = symbol;
  }

  #review(block: number): number {
    const end = Math.min(this.count, (block + 1) << BLOCK_BITS);
    let dueUs = Infinity;
    for (let symbol = block << BLOCK_BITS; symbol < end; symbol++)
      dueUs = Math.min(dueUs, this.facts[symbol * FACTS + Fact.Due]);
    return (this.#blockDueUs[block] = dueUs);
  }

  #pageOf(symbol: number): number {
    return Math.floor(symbol / this.#pager.limits.symbolsPerPage);
  }
}

const keyOf = (page: number): string => `d${page.toString(36)}`;
