import { decodeText, viewOf } from '../bytes';
import { SieveError } from '../errors';
import type { StoredPage } from '../work';
import { damaged, PAGE_VERSION } from './format';

/** Reads one page, checking every length against the bytes that are really there. */
export class PageReader {
  readonly source: Uint8Array;
  readonly view: DataView;
  #at = 0;

  constructor(
    readonly key: string,
    page: StoredPage,
    type: number,
    expectedVersion: number = PAGE_VERSION,
  ) {
    if (page === undefined) throw damaged(key, 'it is missing');
    this.source = page;
    this.view = viewOf(page);
    const version = this.byte();
    if (version > PAGE_VERSION) {
      const message = `State page ${key} has format version ${version}, which a newer ticksieve wrote. Upgrade this instance.`;
      throw new SieveError('fatal', 'state_too_new', message);
    }
    this.expect(version === expectedVersion && this.byte() === type, 'its header is wrong');
  }

  get remaining(): number {
    return this.source.length - this.#at;
  }

  expect(condition: boolean, fault: string): void {
    if (!condition) throw damaged(this.key, fault);
  }

  /** Steps over `length` bytes and returns where they start. */
  skip(length: number): number {
    this.expect(length >= 0 && length <= this.remaining, 'it ends early');
    this.#at += length;
    return this.#at - length;
  }

  byte(): number {
    return this.view.getUint8(this.skip(1));
  }

  int(): number {
    return this.view.getInt32(this.skip(4), true);
  }

  /** Steps over the next integer if it is this one. */
  takes(mark: number): boolean {
    const found = this.remaining >= 4 && this.view.getInt32(this.#at, true) === mark;
    if (found) this.#at += 4;
    return found;
  }

  /** An integer from 0 to `most`. */
  count(most: number = this.remaining): number {
    const count = this.int();
    this.expect(count >= 0 && count <= most, 'a count is out of range');
    return count;
  }

  /** Reads an integer from 0 to `most` that takes two bytes. */
  shortCount(most: number): number {
    const count = this.view.getUint16(this.skip(2), true);
    this.expect(count <= most, 'a count is out of range');
    return count;
  }

  double(): number {
    return this.view.getFloat64(this.skip(8), true);
  }

  /** A count too large for four bytes. */
  whole(): number {
    const value = this.double();
    this.expect(value >= 0 && Number.isSafeInteger(value), 'a number is out of range');
    return value === (value | 0) ? value | 0 : value;
  }

  doubles(into: Float64Array, at: number, count: number): void {
    const from = this.skip(8 * count);
    for (let index = 0; index < count; index++)
      into[at + index] = this.view.getFloat64(from + 8 * index, true);
  }

  /** A view of the next `length` bytes. */
  bytes(length: number): Uint8Array {
    const at = this.skip(length);
    return this.source.subarray(at, at + length);
  }

  text(): string {
    const length = this.count();
    return length === 0 ? '' : decodeText(this.source, this.skip(length), length);
  }
}
