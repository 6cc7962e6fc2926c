import { copyBytes, viewOf } from '@ticksieve/engine';
import type { RecordColumns } from '../ports/records';

/** Gathers records of several batches in a buffer of its own, where they outlast their readers' next polls. */
export class RecordCopier {
  #bytes = new Uint8Array(256);
  #view = viewOf(this.#bytes);
  #used = 0;
  /** The size of the records that are continued from an earlier batch. */
  #resumed = 0;

  /**
   * The size of the records that begin in this batch. Continued records do not count, or one large record would end
   * every batch before it made progress.
   */
  get size(): number {
    return this.#used - this.#resumed;
  }

  clear(into: RecordColumns): void {
    this.#used = this.#resumed = into.count = 0;
    into.split = false;
    into.bytes = this.#bytes;
    into.view = this.#view;
  }

  append(from: RecordColumns, row: number, into: RecordColumns): void {
    const keyLength = from.keyLength[row];
    const valueLength = from.valueLength[row];
    const headersLength = from.headersLength[row];
    // A decoder may read a word past the end of a value.
    const needed = this.#used + keyLength + valueLength + headersLength + 16;
    if (needed > this.#bytes.length) this.#grow(needed, into);
    const copy = into.count++;
    into.element[copy] = from.elementAt(row);
    if (from.split) into.split = true;
    if (into.element[copy] > 0) this.#resumed += valueLength;
    into.offset[copy] = from.offset[row];
    into.timestampMs[copy] = from.timestampMs[row];
    into.keyAt[copy] = this.#copy(from.view, from.keyAt[row], (into.keyLength[copy] = keyLength));
    into.valueAt[copy] = this.#copy(from.view, from.valueAt[row], (into.valueLength[copy] = valueLength));
    into.headersAt[copy] = this.#copy(
      from.view,
      from.headersAt[row],
      (into.headersLength[copy] = headersLength),
    );
  }

  #copy(from: DataView, fromAt: number, length: number): number {
    const at = this.#used;
    if (length <= 0) return at;
    copyBytes(from, fromAt, length, this.#view, at);
    this.#used += length;
    return at;
  }

  #grow(needed: number, into: RecordColumns): void {
    const bytes = new Uint8Array(2 * needed);
    bytes.set(this.#bytes.subarray(0, this.#used));
    into.bytes = this.#bytes = bytes;
    into.view = this.#view = viewOf(bytes);
  }
}
