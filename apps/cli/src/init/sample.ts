import type { SampleValue } from '@ticksieve/codec';

const MOST_RECORDS = 100_000;
const MOST_BYTES = 32 * 2 ** 20;
/**
 * The first records are kept until they hold this many values. The rest of the room is for later records that show
 * something new.
 */
const FIRST_VALUES = 40_000;
const MOST_VALUES = 250_000;
const KEPT_AFTER_NEWS = 30;
const MOST_PATHS = 2000;
/** A column with more values than this says nothing about the type of a row. */
export const FEW_VALUES = 16;

/**
 * The records from which a draft is made, in bounded memory. A second type of row may start far into a file, so after
 * the first records it keeps those that show something new: a path, a sign, or a value in a column that has few.
 */
export class Sample {
  readonly records: SampleValue[] = [];
  read = 0;
  #bytes = 0;
  #keptValues = 0;
  #values = 0;
  #keepUntil = 0;
  readonly #seen = new Map<string, { readonly values: Set<string>; readonly signs: Set<number> }>();

  /** Returns false when it has had enough. */
  take(record: SampleValue, bytes: number): boolean {
    this.#values = 0;
    this.#visit(record, '');
    if (this.#keptValues < FIRST_VALUES || this.read < this.#keepUntil) {
      this.records.push(record);
      this.#keptValues += this.#values;
    }
    this.#bytes += bytes;
    return ++this.read < MOST_RECORDS && this.#bytes < MOST_BYTES && this.#keptValues < MOST_VALUES;
  }

  #visit(value: SampleValue, path: string): void {
    this.#values++;
    if (typeof value === 'string') {
      if (this.#isNews(path, value)) this.#keepUntil = this.read + KEPT_AFTER_NEWS;
      return;
    }
    for (const [key, inner] of value.entries()) {
      const step = typeof key === 'number' && typeof inner !== 'string' ? '*' : String(key);
      this.#visit(inner, path === '' ? step : `${path}.${step}`);
    }
  }

  #isNews(path: string, value: string): boolean {
    if (!this.#seen.has(path) && this.#seen.size < MOST_PATHS)
      this.#seen.set(path, { values: new Set(), signs: new Set() });
    const seen = this.#seen.get(path);
    if (seen === undefined) return false;
    const before = seen.values.size + seen.signs.size;
    if (seen.values.size <= FEW_VALUES) seen.values.add(value);
    seen.signs.add(value === '' ? NaN : Math.sign(Number(value)));
    return seen.values.size + seen.signs.size > before;
  }
}
