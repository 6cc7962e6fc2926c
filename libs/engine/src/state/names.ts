import { copyBytes, decodeText, sameBytes, viewOf } from '../bytes';
import { hashBytes } from '../hash';

const FIRST_CAPACITY = 64;
const FIRST_POOL_BYTES = 512;

export function doubled<T extends Float64Array | Int32Array | Uint8Array>(array: T): T {
  const larger = new (array.constructor as new (length: number) => T)(2 * array.length);
  larger.set(array);
  return larger;
}

/** Finds numbers by their names, and names by their numbers. A name has from 1 to 256 bytes. */
export class Names {
  count = 0;
  /** All names lie here. Adding or removing one may replace it. */
  pool = new Uint8Array(FIRST_POOL_BYTES);
  view = viewOf(this.pool);
  #poolEnd = 0;
  #liveBytes = 0;
  /** By number: where its name starts, and its length or 0. */
  #places = new Int32Array(2 * FIRST_CAPACITY);
  #numbers = 0;
  /** Linear probing, at most half full. A slot holds a number plus one. */
  #slots = new Int32Array(2 * FIRST_CAPACITY);
  readonly #seed: number;

  constructor(seed: number) {
    this.#seed = seed;
  }

  get bytes(): number {
    return this.#poolEnd + 8 * this.#numbers + this.#slots.byteLength;
  }

  /** Returns the name's number, or -1 if there is no such name. */
  find(text: DataView, at: number, length: number): number {
    return this.#slots[this.#slotOf(text, at, length)] - 1;
  }

  has(number: number): boolean {
    return this.lengthOf(number) > 0;
  }

  startOf(number: number): number {
    return this.#places[2 * number];
  }

  lengthOf(number: number): number {
    return number < this.#numbers ? this.#places[2 * number + 1] : 0;
  }

  bytesOf(number: number): Uint8Array {
    return this.pool.subarray(this.startOf(number), this.startOf(number) + this.lengthOf(number));
  }

  textOf(number: number): string {
    return decodeText(this.pool, this.startOf(number), this.lengthOf(number));
  }

  /**
   * Returns the first number from `from` on whose name passes `wanted`, which is given the name's start and end in the
   * pool.
   */
  next(from: number, wanted: (pool: Uint8Array, start: number, end: number) => boolean): number | undefined {
    for (let number = from; number < this.#numbers; number++) {
      const start = this.startOf(number);
      if (this.has(number) && wanted(this.pool, start, start + this.lengthOf(number))) return number;
    }
    return undefined;
  }

  add(number: number, text: DataView, at: number, length: number): void {
    while (2 * number >= this.#places.length) this.#places = doubled(this.#places);
    if (2 * ++this.count > this.#slots.length) this.#rehash(2 * this.#slots.length);
    if (this.#poolEnd + length > this.pool.length) this.#repack();
    copyBytes(text, at, length, this.view, this.#poolEnd);
    this.#places[2 * number] = this.#poolEnd;
    this.#places[2 * number + 1] = length;
    this.#numbers = Math.max(this.#numbers, number + 1);
    this.#poolEnd += length;
    this.#liveBytes += length;
    this.#slots[this.#slotOf(text, at, length)] = number + 1;
  }

  remove(number: number): void {
    const slots = this.#slots;
    const mask = slots.length - 1;
    let slot = this.#slotOfNumber(number);
    slots[slot] = 0;
    // The names that follow may have been pushed past this slot, so each takes its place again.
    for (let next; (next = slots[(slot = (slot + 1) & mask)]) !== 0;) {
      slots[slot] = 0;
      slots[this.#slotOfNumber(next - 1)] = next;
    }
    this.#liveBytes -= this.lengthOf(number);
    this.#places[2 * number + 1] = 0;
    if (16 * --this.count >= slots.length || slots.length < 8 * FIRST_CAPACITY) return;
    this.#rehash(slots.length / 4);
    this.#repack();
  }

  #slotOfNumber(number: number): number {
    return this.#slotOf(this.view, this.startOf(number), this.lengthOf(number));
  }

  /** The slot that holds the name, or the free one where it belongs. */
  #slotOf(text: DataView, at: number, length: number): number {
    const slots = this.#slots;
    const places = this.#places;
    const mask = slots.length - 1;
    let slot = hashBytes(this.#seed, text, at, length) & mask;
    for (let next; (next = slots[slot]) !== 0; slot = (slot + 1) & mask) {
      if (places[2 * next - 1] === length && sameBytes(text, at, length, this.view, places[2 * next - 2]))
        break;
    }
    return slot;
  }

  #rehash(slots: number): void {
    this.#slots = new Int32Array(slots);
    for (let number = 0; number < this.#numbers; number++)
      if (this.has(number)) this.#slots[this.#slotOfNumber(number)] = number + 1;
  }

  /** Repacking walks every number, so it leaves spare room in proportion to their count. */
  #repack(): void {
    const former = this.view;
    this.pool = new Uint8Array(2 * this.#liveBytes + this.#numbers + FIRST_POOL_BYTES);
    this.view = viewOf(this.pool);
    this.#poolEnd = 0;
    for (let number = 0; number < this.#numbers; number++) {
      copyBytes(former, this.startOf(number), this.lengthOf(number), this.view, this.#poolEnd);
      this.#places[2 * number] = this.#poolEnd;
      this.#poolEnd += this.lengthOf(number);
    }
  }
}
