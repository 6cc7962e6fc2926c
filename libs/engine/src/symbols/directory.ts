import { copyBytes, decodeText, sameBytes, viewOf } from '../bytes';
import { hashBytes } from '../hash';
import { PageType } from '../pages/format';
import { PageReader } from '../pages/page-reader';
import type { PageWriter } from '../pages/page-writer';
import type { Pager } from '../pages/pager';
import { MAX_SYMBOL_BYTES } from '../tick/validate';

/** What is known of every symbol, also of one whose state has left memory. */
export const Fact = {
  /** Ids timed before this are forgotten. It never falls, even when the horizon is lengthened. */
  IdFloor: 0,
  /** The same for trades and releases, which last longer while a last-N window holds the trade. */
  TradeFloor: 1,
  /** The wall time before which a sweep has nothing to do for it. */
  Due: 2,
  /** 1 if it had open gaps when it was last saved. */
  OpenGaps: 3,
} as const;
export const FACTS = 4;
const NEW_FACTS = [-Infinity, -Infinity, Infinity, 0];
const FIRST_CAPACITY = 64;

function doubled<T extends Float64Array | Int32Array | Uint8Array>(array: T): T {
  const larger = new (array.constructor as new (length: number) => T)(2 * array.length);
  larger.set(array);
  return larger;
}

/** Numbers the symbols in the order that they first appear. It stays in memory, at about 60 bytes a symbol. */
export class Directory {
  count = 0;
  facts = new Float64Array(FIRST_CAPACITY * FACTS);
  names = new Uint8Array(FIRST_CAPACITY * 8);
  namesView = viewOf(this.names);
  /** Where each name starts, and then where the last one ends. */
  starts = new Int32Array(FIRST_CAPACITY + 1);
  /** Open addressing, at most half full. A slot holds a symbol's number plus one. */
  #slots = new Int32Array(2 * FIRST_CAPACITY);
  readonly #dirtyPages = new Set<number>();
  readonly #pager: Pager;
  readonly #seed: number;

  constructor(pager: Pager, seed: number) {
    this.#pager = pager;
    this.#seed = seed | 0;
  }

  /** -1 if there is no such symbol. */
  find(text: DataView, at: number, length: number): number {
    return this.#slots[this.#slotOf(text, at, length)] - 1;
  }

  add(text: DataView, at: number, length: number): number {
    const symbol = this.count++;
    if (2 * this.count > this.#slots.length) this.#grow();
    const start = this.starts[symbol];
    if (start + length > this.names.length) this.namesView = viewOf((this.names = doubled(this.names)));
    copyBytes(text, at, length, this.namesView, start);
    this.starts[symbol + 1] = start + length;
    this.facts.set(NEW_FACTS, symbol * FACTS);
    this.#slots[this.#slotOf(text, at, length)] = symbol + 1;
    return symbol;
  }

  lengthOf(symbol: number): number {
    return this.starts[symbol + 1] - this.starts[symbol];
  }

  nameOf(symbol: number): string {
    return decodeText(this.names, this.starts[symbol], this.lengthOf(symbol));
  }

  changed(symbol: number): void {
    this.#dirtyPages.add(Math.floor(symbol / this.#pager.limits.symbolsPerPage));
  }

  save(out: PageWriter): void {
    const { symbolsPerPage } = this.#pager.limits;
    for (const page of this.#dirtyPages) {
      out.begin(PageType.Directory);
      for (
        let symbol = page * symbolsPerPage;
        symbol < Math.min(this.count, (page + 1) * symbolsPerPage);
        symbol++
      ) {
        out.int(this.lengthOf(symbol));
        out.bytes(this.names.subarray(this.starts[symbol], this.starts[symbol + 1]));
        out.doubles(this.facts, symbol * FACTS, FACTS);
      }
      out.end(keyOf(page));
    }
    this.#dirtyPages.clear();
  }

  /** Wants the next page, whose symbols are added when it arrives. Pages arrive in the order they were wanted. */
  wantPage(page: number): void {
    this.#pager.want(keyOf(page), (stored) => {
      const reader = new PageReader(keyOf(page), stored, PageType.Directory);
      reader.expect(
        this.count === page * this.#pager.limits.symbolsPerPage,
        'the page before it is not full',
      );
      while (reader.remaining > 0) {
        const length = reader.count(MAX_SYMBOL_BYTES);
        const symbol = this.add(reader.view, reader.skip(length), length);
        reader.doubles(this.facts, symbol * FACTS, FACTS);
      }
    });
  }

  /** The slot that holds the name, or the free one where it belongs. */
  #slotOf(text: DataView, at: number, length: number): number {
    const slots = this.#slots;
    const mask = slots.length - 1;
    let slot = hashBytes(this.#seed, text, at, length) & mask;
    for (; slots[slot] !== 0; slot = (slot + 1) & mask) {
      const symbol = slots[slot] - 1;
      if (
        this.lengthOf(symbol) === length &&
        sameBytes(text, at, length, this.namesView, this.starts[symbol])
      )
        break;
    }
    return slot;
  }

  #grow(): void {
    this.facts = doubled(this.facts);
    this.starts = doubled(this.starts);
    this.#slots = new Int32Array(2 * this.#slots.length);
    for (let symbol = 0; symbol < this.count - 1; symbol++) {
      this.#slots[this.#slotOf(this.namesView, this.starts[symbol], this.lengthOf(symbol))] = symbol + 1;
    }
  }
}

const keyOf = (page: number): string => `d${page.toString(36)}`;
