import { hashText } from '../hash';
import type { Work } from '../work';
import { PageType } from './format';
import type { PageWriter } from './page-writer';
import type { Pager } from './pager';

/** Part of the stored format. */
const SEEDS = [0x2545f491, 0x6c8e9cf5];

/** Highest accepted times, by name. */
type Bucket = Map<string, number>;

/**
 * All that is left of retired symbols. It is in the store alone, in a page for each hash of a name.
 *
 *   page | for each symbol: name | highest accepted time |
 */
export class Retired {
  /** By key, the pages that the store does not have yet: those for the next checkpoint, and those of the last. */
  #unsaved = new Map<string, Bucket>();
  #saving = new Map<string, Bucket>();
  readonly #pager: Pager;

  /** A symbol that has retired and come back still counts. */
  constructor(
    pager: Pager,
    public count: number,
  ) {
    this.#pager = pager;
  }

  /** Returns each name's highest accepted time, or -Infinity for a name that has never retired. */
  *highestUs(names: readonly string[]): Work<number[]> {
    const buckets = yield* this.#read(names.map((name) => this.#keyOf(name)));
    return names.map((name, index) => buckets[index].get(name) ?? -Infinity);
  }

  *add(names: readonly string[], highestUs: readonly number[]): Work<void> {
    const keys = names.map((name) => this.#keyOf(name));
    (yield* this.#read(keys)).forEach((bucket, index) => {
      if (!bucket.has(names[index])) this.count++;
      this.#unsaved.set(keys[index], bucket.set(names[index], highestUs[index]));
    });
  }

  /** Call in every checkpoint. */
  save(out: PageWriter): void {
    for (const [key, bucket] of this.#unsaved) {
      out.begin(PageType.Retired);
      for (const [name, highestUs] of bucket) {
        out.text(name);
        out.double(highestUs);
      }
      out.end(key);
    }
    this.#saving = this.#unsaved;
    this.#unsaved = new Map();
  }

  /** Equal keys get the same bucket. */
  *#read(keys: readonly string[]): Work<Bucket[]> {
    const buckets = new Map<string, Bucket>();
    for (const key of keys) {
      const held = this.#unsaved.get(key) ?? this.#saving.get(key);
      const bucket = held ?? new Map<string, number>();
      buckets.set(key, bucket);
      if (held !== undefined || this.count === 0) continue;
      this.#pager.wantIfStored(key, PageType.Retired, (page) => {
        while (page.remaining > 0) bucket.set(page.text(), page.double());
      });
    }
    yield* this.#pager.load();
    return keys.map((key) => buckets.get(key) as Bucket);
  }

  #keyOf(name: string): string {
    const [high, low] = hashText(SEEDS, name).map((hash) => (hash & this.#pager.limits.hashMask) >>> 0);
    return `r${(high * 2 ** 16 + (low >>> 16)).toString(36)}`;
  }
}
