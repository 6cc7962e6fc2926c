import type { Pointer } from './pointer';

/** Keys that differ only in their last two base-36 digits share a block. */
const BLOCK_KEYS = 36 * 36;
const WORDS = 4;
/** 21 MB, which point to about 15 GB of pages. */
const MOST_BLOCKS = 1024;

const digit = (code: number): number => (code < 97 ? code - 48 : code - 87);
const blockOf = (key: string): string => key.slice(0, -2);
const placeOf = (key: string): number =>
  WORDS * (36 * digit(key.charCodeAt(key.length - 2)) + digit(key.charCodeAt(key.length - 1)));

/** Pointers of log pages that were written or looked at. Asking RocksDB for one costs more than reading its page. */
export class PointerCache {
  readonly #blocks = new Map<string, Uint32Array>();

  get(key: string): Pointer | undefined {
    const block = this.#blocks.get(blockOf(key));
    const at = placeOf(key);
    if (block === undefined || block[at + 2] === 0) return undefined;
    return { segment: block[at], offset: block[at + 1], length: block[at + 2], checksum: block[at + 3] };
  }

  set(key: string, { segment, offset, length, checksum }: Pointer): void {
    let block = this.#blocks.get(blockOf(key));
    if (block === undefined) {
      if (this.#blocks.size === MOST_BLOCKS) return;
      this.#blocks.set(blockOf(key), (block = new Uint32Array(WORDS * BLOCK_KEYS)));
    }
    block.set([segment, offset, length, checksum], placeOf(key));
  }

  /** Its neighbours go with it, since pages are deleted in order. */
  forget(key: string): void {
    this.#blocks.delete(blockOf(key));
  }
}
