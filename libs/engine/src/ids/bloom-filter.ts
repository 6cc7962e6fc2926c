import { scale } from '../hash';
import type { Filter } from './filter';

const BLOCK_WORDS = 16;
const BLOCK_BITS = 32 * BLOCK_WORDS;
/** Blocks come in multiples of this, so that the filter can be halved three times. */
const BLOCK_MULTIPLE = 8;
const SECTORS = 8;
const STEP = 0x2c9277b5;
const FILL_SAMPLE_WORDS = 256;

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

  /** Measured on the first blocks, which are as full as any. */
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
    if (this.#blocks === 0) return true;
    const { words } = this;
    const block = BLOCK_WORDS * scale(first, this.#blocks);
    // Sectors are tested four at a time: a branch after each would be mispredicted, and stall the next lookup's load.
    let found = 1;
    for (let sector = 0, bits = second; sector < SECTORS; sector++) {
      bits = Math.imul(bits, STEP);
      found &= words[block + 2 * sector + (bits >>> 31)] >>> (bits >>> 26);
      if (sector === 3 && found === 0) return false;
    }
    return found !== 0;
  }

  touch(first: number): number {
    return this.#blocks === 0 ? 0 : this.words[BLOCK_WORDS * scale(first, this.#blocks)];
  }

  remove(): void {
    // Other ids may share every bit.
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
}
