import { finish, mix, scale } from '../hash';
import type { Filter } from './filter';

const BUCKET_SLOTS = 4;
const TARGET_LOAD = 0.95;
const MOST_KICKS = 500;
const MOST_BITS = 16;
/** Words before the tables: buckets in a table, bits in a fingerprint, tables, entries, and stash length. */
const Header = { Buckets: 0, Bits: 1, Tables: 2, Entries: 3, Stashed: 4, Words: 5 } as const;
const STASH_ENTRIES = 8;
const TABLES_AT = Header.Words + 2 * STASH_ENTRIES;

/**
 * A cuckoo filter: a packed fingerprint of each id lies in one of two buckets, and can be taken out again.
 *
 * An entry that finds no place goes to a small stash, and when that is full the filter grows by another
 * table. Equal entries are counted only up to two, and two are never removed. So a removal cannot harm
 * another id, and an id that is added again and again cannot make the filter grow.
 */
export class CuckooFilter implements Filter {
  #bytes!: DataView;

  constructor(public words: Int32Array) {
    this.#adopt(words);
  }

  static sizedFor(ids: number, bitsPerId: number): CuckooFilter {
    const bits = Math.min(MOST_BITS, Math.floor(bitsPerId * TARGET_LOAD));
    if (bits === 0) return new CuckooFilter(new Int32Array(0));
    const filter = new CuckooFilter(new Int32Array(TABLES_AT));
    filter.words[Header.Buckets] = Math.ceil(ids / TARGET_LOAD / BUCKET_SLOTS);
    filter.words[Header.Bits] = bits;
    filter.#grow();
    return filter;
  }

  get sound(): boolean {
    const [buckets, bits, tables, , stashed] = this.words;
    const inRange = buckets > 0 && bits > 0 && bits <= MOST_BITS && tables > 0 && stashed <= STASH_ENTRIES;
    return this.words.length === 0 || (inRange && this.words.length === this.#wordsFor(tables));
  }

  get bytes(): number {
    return this.words.byteLength;
  }

  get fill(): number {
    const { words } = this;
    return words.length === 0 ? 1 : words[Header.Entries] / (words[Header.Tables] * this.#tableSlots());
  }

  add(first: number, second: number): void {
    if (this.words.length === 0) return;
    let print = this.#print(second);
    let bucket = scale(first, this.words[Header.Buckets]);
    if (this.#copies(bucket, print) > 1) return;
    this.words[Header.Entries]++;
    if (this.#replace(bucket, print, 0, print)) return;
    const newest = (this.words[Header.Tables] - 1) * this.#tableSlots();
    for (let kick = 0, choice = second; kick < MOST_KICKS; kick++) {
      choice = mix(choice, kick + 1);
      const slot = newest + BUCKET_SLOTS * bucket + (choice >>> 30);
      const evicted = this.#read(slot);
      this.#write(slot, print);
      print = evicted;
      bucket = this.#partner(bucket, print);
      if (this.#replace(bucket, print, 0, print)) return;
    }
    this.#placeHomeless(bucket, print);
  }

  mayHold(first: number, second: number): boolean {
    if (this.words.length === 0) return true;
    const print = this.#print(second);
    const bucket = scale(first, this.words[Header.Buckets]);
    return this.#copies(bucket, print) > 0;
  }

  sift(firsts: Int32Array, seconds: Int32Array, count: number, maybe: Int32Array): number {
    const buckets = this.words.length === 0 ? 0 : this.words[Header.Buckets];
    // What this loop writes does not matter, only what it loads.
    for (let id = 0; id < count && buckets > 0; id++)
      maybe[id] = this.#read(BUCKET_SLOTS * scale(firsts[id], buckets));
    let found = 0;
    for (let id = 0; id < count; id++) if (this.mayHold(firsts[id], seconds[id])) maybe[found++] = id;
    return found;
  }

  remove(first: number, second: number): void {
    const { words } = this;
    if (words.length === 0) return;
    const print = this.#print(second);
    const bucket = scale(first, words[Header.Buckets]);
    // An entry in the stash is rare, and is not removed.
    if (this.#copies(bucket, print) === 1 && this.#replace(bucket, print, print, 0)) words[Header.Entries]--;
  }

  /** Fingerprints decide where entries lie, so they cannot be shortened. */
  shrink(): void {
    this.#adopt(new Int32Array(0));
  }

  #adopt(words: Int32Array): void {
    this.words = words;
    const tables = words.subarray(TABLES_AT);
    this.#bytes = new DataView(tables.buffer, tables.byteOffset, tables.byteLength);
  }

  /** One word is spare, since a slot is read as the four bytes that start with it. */
  #wordsFor(tables: number): number {
    return TABLES_AT + Math.ceil((tables * this.#tableSlots() * this.words[Header.Bits]) / 32) + 1;
  }

  #grow(): void {
    const words = new Int32Array(this.#wordsFor(++this.words[Header.Tables]));
    words.set(this.words);
    this.#adopt(words);
  }

  #placeHomeless(bucket: number, print: number): void {
    const { words } = this;
    if (words[Header.Stashed] < STASH_ENTRIES)
      return words.set([bucket, print], Header.Words + 2 * words[Header.Stashed]++);
    this.#grow();
    this.#replace(bucket, print, 0, print);
  }

  #tableSlots(): number {
    return BUCKET_SLOTS * this.words[Header.Buckets];
  }

  /** Returns the id's fingerprint. It is never 0, which marks a free slot. */
  #print(second: number): number {
    return 1 + scale(second, (1 << this.words[Header.Bits]) - 1);
  }

  /** The other bucket of an entry. It is its own inverse, for any number of buckets. */
  #partner(bucket: number, print: number): number {
    const buckets = this.words[Header.Buckets];
    const partner = scale(finish(print), buckets) - bucket;
    return partner + ((partner >> 31) & buckets);
  }

  /** How often the entry is held. One whose two buckets are the same counts twice, which is safe. */
  #copies(bucket: number, print: number): number {
    const { words } = this;
    const partner = this.#partner(bucket, print);
    const slots = this.#tableSlots();
    let copies = 0;
    for (let table = (words[Header.Tables] - 1) * slots; table >= 0; table -= slots) {
      for (let place = table; place < table + BUCKET_SLOTS; place++) {
        if (this.#read(place + BUCKET_SLOTS * bucket) === print) copies++;
        if (this.#read(place + BUCKET_SLOTS * partner) === print) copies++;
      }
    }
    for (let at = Header.Words; at < Header.Words + 2 * words[Header.Stashed]; at += 2) {
      if (words[at + 1] === print && (words[at] === bucket || words[at] === partner)) copies++;
    }
    return copies;
  }

  /** Changes one slot that holds `from`, among those where the entry may lie. */
  #replace(bucket: number, print: number, from: number, to: number): boolean {
    const partner = this.#partner(bucket, print);
    const slots = this.#tableSlots();
    for (let table = (this.words[Header.Tables] - 1) * slots; table >= 0; table -= slots) {
      for (let place = 0; place < 2 * BUCKET_SLOTS; place++) {
        const slot = table + BUCKET_SLOTS * (place % 2 === 0 ? bucket : partner) + (place >> 1);
        if (this.#read(slot) !== from) continue;
        this.#write(slot, to);
        return true;
      }
    }
    return false;
  }

  #read(slot: number): number {
    const bits = this.words[Header.Bits];
    const bit = slot * bits;
    return (this.#bytes.getInt32(bit >>> 3, true) >>> (bit & 7)) & ((1 << bits) - 1);
  }

  #write(slot: number, print: number): void {
    const bit = slot * this.words[Header.Bits];
    const change = (this.#read(slot) ^ print) << (bit & 7);
    this.#bytes.setInt32(bit >>> 3, this.#bytes.getInt32(bit >>> 3, true) ^ change, true);
  }
}
