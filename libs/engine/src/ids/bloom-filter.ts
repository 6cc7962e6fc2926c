import { scale } from '../hash';
import { BATCH_ROWS } from '../tick/batch';
import type { Filter } from './filter';

const BLOCK_WORDS = 16;
const BLOCK_BITS = 32 * BLOCK_WORDS;
/** Blocks come in multiples of this, so that the filter can be halved three times. */
const BLOCK_MULTIPLE = 8;
const SECTORS = 8;
const STEP = 0x2c9277b5;
const [STEP_2, STEP_3] = [Math.imul(STEP, STEP), Math.imul(Math.imul(STEP, STEP), STEP)];
const FILL_SAMPLE_WORDS = 256;

const siftedBlocks = new Int32Array(BATCH_ROWS);

/** Returns a word whose lowest bit is the sector's bit that the top six of `bits` choose. */
function bitOf(words: Int32Array, sectorAt: number, bits: number): number {
  return words[sectorAt | (bits >>> 31)] >> (bits >>> 26);
}

/**
 * A blocked Bloom filter. An id sets one bit in each of the eight 64-bit sectors of one 64-byte block,
 * so a lookup reads one place in memory.
 */
export class BloomFilter implements Filter {
  #blocks: number;

  constructor(public words: Int32Array) {
    this.#blocks = Math.floor(words.length / BLOCK_WORDS);
  }

  static sizedFor(ids: number, bitsPerId: number): BloomFilter {
    const blocks = BLOCK_MULTIPLE * Math.ceil((ids * bitsPerId) / BLOCK_BITS / BLOCK_MULTIPLE);
    return new BloomFilter(new Int32Array(blocks * BLOCK_WORDS));
  }

  get sound(): boolean {
    return this.words.length === this.#blocks * BLOCK_WORDS;
  }

  get bytes(): number {
    return this.words.byteLength;
  }

  /** The share of set bits, measured on the first blocks, which are as full as any. */
  get fill(): number {
    const sample = this.words.subarray(0, FILL_SAMPLE_WORDS);
    let set = 0;
    for (let word of sample) for (; word !== 0; word &= word - 1) set++;
    return sample.length === 0 ? 1 : set / (32 * sample.length);
  }

  add(first: number, second: number): void {
    if (this.#blocks === 0) return;
    const { words } = this;
    const block = BLOCK_WORDS * scale(first, this.#blocks);
    for (let sector = 0, bits = second; sector < SECTORS; sector++) {
      bits = Math.imul(bits, STEP);
      words[block + 2 * sector + (bits >>> 31)] |= 1 << (bits >>> 26);
    }
  }

  mayHold(first: number, second: number): boolean {
    return this.#blocks === 0 || this.#holds(BLOCK_WORDS * scale(first, this.#blocks), second) === 1;
  }

  sift(firsts: Int32Array, seconds: Int32Array, count: number, maybe: Int32Array): number {
    const { words } = this;
    const blocks = this.#blocks;
    if (blocks === 0) {
      for (let id = 0; id < count; id++) maybe[id] = id;
      return count;
    }
    for (let id = 0; id < count; id++) siftedBlocks[id] = BLOCK_WORDS * scale(firsts[id], blocks);
    // What this loop writes does not matter, only what it loads. The less else it does, the more misses overlap.
    for (let id = 0; id < count; id++) maybe[id] = words[siftedBlocks[id]];
    // Three sectors already rule out 15 of 16 absent ids.
    let left = 0;
    for (let id = 0; id < count; id++) {
      const block = siftedBlocks[id];
      const second = seconds[id];
      maybe[left] = id;
      left +=
        1 &
        bitOf(words, block, Math.imul(second, STEP)) &
        bitOf(words, block | 2, Math.imul(second, STEP_2)) &
        bitOf(words, block | 4, Math.imul(second, STEP_3));
    }
    let found = 0;
    for (let at = 0; at < left; at++) {
      const id = (maybe[found] = maybe[at]);
      found += this.#holds(siftedBlocks[id], seconds[id]);
    }
    return found;
  }

  remove(): void {
    // A Bloom filter cannot remove an id, since other ids may share every one of its bits.
  }

  /** Merges neighbouring blocks. `scale` keeps order, so an id lands in the merged block. */
  shrink(): void {
    const blocks = this.#blocks % 2 === 0 ? this.#blocks / 2 : 0;
    const words = new Int32Array(blocks * BLOCK_WORDS);
    for (let at = 0; at < words.length; at++) {
      const from = 2 * at - (at % BLOCK_WORDS);
      words[at] = this.words[from] | this.words[from + BLOCK_WORDS];
    }
    this.words = words;
    this.#blocks = blocks;
  }

  /** Returns 1 if the block may hold the id and otherwise 0, with no branch to mispredict. */
  #holds(block: number, second: number): number {
    const { words } = this;
    let found = 1;
    for (let sector = 0, bits = second; sector < SECTORS; sector++) {
      bits = Math.imul(bits, STEP);
      found &= bitOf(words, block | (sector << 1), bits);
    }
    return found;
  }
}
