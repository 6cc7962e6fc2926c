import { copyBytes, decodeText, sameBytes, viewOf } from '../bytes';
import { hashBytes } from '../hash';
import type { TickBatch } from '../tick/batch';
import { MAX_SYMBOL_BYTES } from '../tick/fields';
import type { Work } from '../work';
import { PageType } from './format';
import type { PageWriter } from './page-writer';
import type { Pager } from './pager';

/** What is known of every symbol, also of one that has left memory. */
export const Fact = {
  /** Its ids timed before this are forgotten. A copy from its last snapshot, or from an earlier one. */
  IdFloor: 0,
  /** The same for trades and releases, which last longer while a last-N window may hold the trade. */
  TradeFloor: 1,
  /** The wall time before which a sweep has nothing to do for it. */
  Due: 2,
  /** The time as of which its last idle refresh was written, or -Infinity if a tick came after that. */
  Shown: 3,
  /** 0 only where it is known to have no open gaps. */
  OpenGaps: 4,
  /** 1 while its stored page says that no sweep is due. */
  StoredAsQuiet: 5,
} as const;
export const FACTS = 6;

const NEW_FACTS = [-Infinity, -Infinity, Infinity, -Infinity, 0, 0];
const FIRST_CAPACITY = 64;
const PAGES_AT_ONCE = 1024;

function doubled<T extends Float64Array | Int32Array | Uint8Array>(array: T): T {
  const larger = new (array.constructor as new (length: number) => T)(2 * array.length);
  larger.set(array);
  return larger;
}

/**
 * Numbers the symbols in the order that they first appear. It stays in memory, at about 80 bytes a symbol.
 *
 *   page | for each symbol: name | id floor | trade floor | quiet (1 byte) | shown time, if quiet |
 *
 * A stored page may lag where that is safe: a floor may be too low, and a quiet symbol may be taken for due.
 */
export class Directory {
  count = 0;
  facts = new Float64Array(FIRST_CAPACITY * FACTS);
  /** Each symbol's record in the arena, or 0 while it is not in memory. */
  addresses = new Int32Array(FIRST_CAPACITY);
  #names = new Uint8Array(FIRST_CAPACITY * 8);
  #namesView = viewOf(this.#names);
  /** Where each name starts, and then where the last one ends. */
  #starts = new Int32Array(FIRST_CAPACITY + 1);
  /** Open addressing, at most half full. A slot holds a symbol's number plus one. */
  #slots = new Int32Array(2 * FIRST_CAPACITY);
  readonly #urgentPages = new Set<number>();
  readonly #laggingPages = new Set<number>();
  readonly #pager: Pager;
  readonly #seed: number;

  constructor(pager: Pager, seed: number) {
    this.#pager = pager;
    this.#seed = seed | 0;
  }

  /** Reads the pages of this many symbols. */
  *open(symbols: number): Work<void> {
    for (let page = 0; page * this.#pager.limits.symbolsPerPage < symbols; page++) {
      this.#wantPage(page);
      if (page % PAGES_AT_ONCE === 0) yield* this.#pager.load();
    }
    yield* this.#pager.load();
  }

  /** -1 if there is no such symbol. */
  find(text: DataView, at: number, length: number): number {
    return this.#slots[this.#slotOf(text, at, length)] - 1;
  }

  add(text: DataView, at: number, length: number): number {
    this.#urgentPages.add(this.#pageOf(this.count));
    return this.#append(text, at, length);
  }

  nameOf(symbol: number): string {
    return decodeText(this.#names, this.#starts[symbol], this.#lengthOf(symbol));
  }

  /** The first symbol from this one on whose name, which lies between the two positions, is wanted. */
  nextNamed(
    from: number,
    wanted: (names: Uint8Array, start: number, end: number) => boolean,
  ): number | undefined {
    for (let symbol = from; symbol < this.count; symbol++)
      if (wanted(this.#names, this.#starts[symbol], this.#starts[symbol + 1])) return symbol;
    return undefined;
  }

  writeName(symbol: number, batch: TickBatch, row: number): void {
    batch.setBytes(batch.symbol, row, this.#namesView, this.#starts[symbol], this.#lengthOf(symbol));
  }

  /** Has the symbol's facts stored: at once where the stored ones would be unsafe, and otherwise in due course. */
  factsChanged(symbol: number): void {
    const at = symbol * FACTS;
    const awake = this.facts[at + Fact.StoredAsQuiet] === 1 && this.facts[at + Fact.Due] < Infinity;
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
    const { facts } = this;
    const end = Math.min(this.count, (page + 1) * symbolsPerPage);
    out.begin(PageType.Directory);
    for (let symbol = page * symbolsPerPage; symbol < end; symbol++) {
      const at = symbol * FACTS;
      out.int(this.#lengthOf(symbol));
      out.bytes(this.#names.subarray(this.#starts[symbol], this.#starts[symbol + 1]));
      out.doubles(facts, at + Fact.IdFloor, 2);
      out.byte((facts[at + Fact.StoredAsQuiet] = Number(facts[at + Fact.Due] === Infinity)));
      if (facts[at + Fact.Due] === Infinity) out.double(facts[at + Fact.Shown]);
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
      while (page.remaining > 0) {
        const length = page.count(MAX_SYMBOL_BYTES);
        const at = this.#append(page.view, page.skip(length), length) * FACTS;
        page.doubles(this.facts, at + Fact.IdFloor, 2);
        const quiet = page.byte() !== 0;
        if (quiet) this.facts[at + Fact.Shown] = page.double();
        this.facts[at + Fact.Due] = quiet ? Infinity : 0;
        this.facts[at + Fact.OpenGaps] = Number(!quiet);
        this.facts[at + Fact.StoredAsQuiet] = Number(quiet);
      }
    });
  }

  #append(text: DataView, at: number, length: number): number {
    const symbol = this.count++;
    if (2 * this.count > this.#slots.length) this.#grow();
    const start = this.#starts[symbol];
    if (start + length > this.#names.length) this.#namesView = viewOf((this.#names = doubled(this.#names)));
    copyBytes(text, at, length, this.#namesView, start);
    this.#starts[symbol + 1] = start + length;
    this.facts.set(NEW_FACTS, symbol * FACTS);
    this.#slots[this.#slotOf(text, at, length)] = symbol + 1;
    return symbol;
  }

  #pageOf(symbol: number): number {
    return Math.floor(symbol / this.#pager.limits.symbolsPerPage);
  }

  #lengthOf(symbol: number): number {
    return this.#starts[symbol + 1] - this.#starts[symbol];
  }

  /** The slot that holds the name, or the free one where it belongs. */
  #slotOf(text: DataView, at: number, length: number): number {
    const slots = this.#slots;
    const starts = this.#starts;
    const mask = slots.length - 1;
    let slot = hashBytes(this.#seed, text, at, length) & mask;
    for (let next; (next = slots[slot]) !== 0; slot = (slot + 1) & mask) {
      const start = starts[next - 1];
      if (starts[next] - start === length && sameBytes(text, at, length, this.#namesView, start)) break;
    }
    return slot;
  }

  #grow(): void {
    this.facts = doubled(this.facts);
    this.addresses = doubled(this.addresses);
    this.#starts = doubled(this.#starts);
    this.#slots = new Int32Array(2 * this.#slots.length);
    for (let symbol = 0; symbol < this.count - 1; symbol++) {
      this.#slots[this.#slotOf(this.#namesView, this.#starts[symbol], this.#lengthOf(symbol))] = symbol + 1;
    }
  }
}

const keyOf = (page: number): string => `d${page.toString(36)}`;
