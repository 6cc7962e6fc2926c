import { copyBytes, encodeText, viewOf } from '../bytes';
import type { PageChange } from '../work';
import { PAGE_VERSION } from './format';

const CHUNK_BYTES = 256 * 1024;
const MOST_SPARE_CHUNKS = 32;

/** Shared by all engines of a thread, which checkpoint at different moments. */
const spareChunks: Uint8Array[] = [];

/** Collects one checkpoint's changes. Pages are written one at a time, into pooled chunks. */
export class PageWriter {
  readonly changes: PageChange[] = [];
  /** The size of all pages so far. */
  bytesWritten = 0;
  readonly #following: (() => void)[] = [];
  readonly #chunks: Uint8Array[] = [];
  #chunk: Uint8Array = new Uint8Array(0);
  #view = viewOf(this.#chunk);
  #start = 0;
  #at = 0;

  begin(type: number): void {
    this.#start = this.#at;
    this.byte(PAGE_VERSION);
    this.byte(type);
  }

  /** The open page so far. */
  get begun(): Uint8Array {
    return this.#chunk.subarray(this.#start, this.#at);
  }

  /** Puts these bytes in place of the whole open page. */
  replace(bytes: Uint8Array): void {
    this.#at = this.#start;
    this.bytes(bytes);
  }

  end(key: string, derived = false): void {
    this.put(key, this.begun, derived);
    for (const write of this.#following.splice(0)) write();
  }

  /** Writes further pages once the open one has ended. */
  afterPage(write: () => void): void {
    this.#following.push(write);
  }

  /** Adds bytes that are not copied, so they must not change until the checkpoint is stored. */
  put(key: string, bytes: Uint8Array | undefined, derived: boolean): void {
    this.bytesWritten += bytes?.length ?? 0;
    this.changes.push({ key, bytes, derived });
  }

  byte(value: number): void {
    const at = this.#claim(1);
    this.#view.setUint8(at, value);
  }

  int(value: number): void {
    const at = this.#claim(4);
    this.#view.setInt32(at, value, true);
  }

  double(value: number): void {
    const at = this.#claim(8);
    this.#view.setFloat64(at, value, true);
  }

  doubles(values: Float64Array, from: number, count: number): void {
    const at = this.#claim(8 * count);
    const view = this.#view;
    for (let index = 0; index < count; index++) view.setFloat64(at + 8 * index, values[from + index], true);
  }

  bytes(values: Uint8Array): void {
    const at = this.#claim(values.length);
    this.#chunk.set(values, at);
  }

  /** Lets `write` put up to `mostBytes` at a position in a view. It returns where they end. */
  fill(mostBytes: number, write: (to: DataView, at: number) => number): void {
    const at = this.#claim(mostBytes);
    this.#at = write(this.#view, at);
  }

  text(value: string): void {
    if (value === '') return this.int(0);
    const bytes = encodeText(value);
    this.int(bytes.length);
    this.bytes(bytes);
  }

  /** Writes a text after its length, which takes two bytes. */
  shortText(from: DataView, fromAt: number, length: number): void {
    const at = this.#claim(2 + length);
    this.#view.setUint16(at, length, true);
    copyBytes(from, fromAt, length, this.#view, at + 2);
  }

  /** The pages' bytes are invalid from here on. */
  release(): void {
    for (const chunk of this.#chunks.splice(0)) {
      if (chunk.length === CHUNK_BYTES && spareChunks.length < MOST_SPARE_CHUNKS) spareChunks.push(chunk);
    }
  }

  #claim(length: number): number {
    if (this.#at + length > this.#chunk.length) this.#moveToNewChunk(length);
    this.#at += length;
    return this.#at - length;
  }

  #moveToNewChunk(extraBytes: number): void {
    const { begun } = this;
    const needed = begun.length + extraBytes;
    this.#chunk =
      needed > CHUNK_BYTES ? new Uint8Array(2 * needed) : (spareChunks.pop() ?? new Uint8Array(CHUNK_BYTES));
    this.#chunks.push(this.#chunk);
    this.#chunk.set(begun);
    this.#view = viewOf(this.#chunk);
    this.#start = 0;
    this.#at = begun.length;
  }
}
