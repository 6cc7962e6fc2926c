import { BLOCKS, type Pointer } from './pointer';

/** Keys that differ only in their last two base-36 digits share a group. */
const GROUP_KEYS = 36 * 36;
const WORDS = 3 + BLOCKS;
/** A group's last word says how many pointers it holds. */
const COUNT_AT = WORDS * GROUP_KEYS;
/** This many groups take 37 MB, and point to about 15 GB of pages. */
const MOST_GROUPS = 1024;

const digit = (code: number): number => (code < 97 ? code - 48 : code - 87);
const groupOf = (key: string): string => key.slice(0, -2);
const placeOf = (key: string): number =>
  WORDS * (36 * digit(key.charCodeAt(key.length - 2)) + digit(key.charCodeAt(key.length - 1)));

/** Pointers of log pages that were written or looked at. Asking RocksDB for one costs more than reading its page. */
export class PointerCache {
  readonly #groups = new Map<string, Uint32Array>();

  get(key: string): Pointer | undefined {
    const group = this.#groups.get(groupOf(key));
    const at = placeOf(key);
    if (group === undefined || group[at + 2] === 0) return undefined;
    const checksums = [group[at + 3], group[at + 4], group[at + 5], group[at + 6]];
    return { segment: group[at], offset: group[at + 1], length: group[at + 2], checksums };
  }

  set(key: string, { segment, offset, length, checksums }: Pointer): void {
    let group = this.#groups.get(groupOf(key));
    if (group === undefined) {
      if (this.#groups.size === MOST_GROUPS) return;
      this.#groups.set(groupOf(key), (group = new Uint32Array(COUNT_AT + 1)));
    }
    const at = placeOf(key);
    if (group[at + 2] === 0) group[COUNT_AT]++;
    group.set([segment, offset, length, ...checksums], at);
  }

  /** Follows a write, which has replaced or deleted some keys' pointers and made new ones. */
  replace(replacedKeys: readonly string[], pointers: ReadonlyMap<string, Pointer>): void {
    for (const key of replacedKeys) this.forget(key);
    for (const [key, pointer] of pointers) this.set(key, pointer);
  }

  forget(key: string): void {
    const group = this.#groups.get(groupOf(key));
    const at = placeOf(key);
    if (group === undefined || group[at + 2] === 0) return;
    group[at + 2] = 0;
    if (--group[COUNT_AT] === 0) this.#groups.delete(groupOf(key));
  }
}
