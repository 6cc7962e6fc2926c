import { assert, viewOf } from '@ticksieve/engine';
import { VarintReader, type RecordColumns } from '@ticksieve/runtime';
import type { AbortedTransaction } from '../protocol/fetch';
import { AbortedFilter } from './aborted-filter';
import { loadedCodec } from './compression';
import { At, Attribute, batchBytes, checksum, offsetAfter, readLong } from './layout';

const ABORT_MARKER = 0;

/** Reads the committed records out of one fetch's batches. `scanBatches` must have checked them first. */
export class BatchCursor {
  /** The offset that follows every record returned or skipped so far. */
  position: number;
  readonly #batches: Buffer;
  readonly #view: DataView;
  readonly #filter: AbortedFilter;
  #nextBatchAt = 0;

  // The open batch. Its records lie in `#batches`, unless they had to be expanded.
  readonly #records = new VarintReader();
  #recordsEnd = 0;
  #recordsLeft = 0;
  #baseOffset = 0;
  #offsetAfterBatch = 0;
  #baseTimestampMs = 0;
  #appendTimeMs: number | undefined;

  constructor(batches: Buffer, fetchOffset: number, aborted: readonly AbortedTransaction[]) {
    this.position = fetchOffset;
    this.#batches = batches;
    this.#view = viewOf(batches);
    this.#filter = new AbortedFilter(aborted);
  }

  get done(): boolean {
    return this.#recordsLeft === 0 && this.#nextBatchAt === this.#batches.length;
  }

  /**
   * Fills `into`, which must be empty. It throws on a damaged batch, and the rows counted before that are still
   * valid.
   */
  fill(into: RecordColumns): void {
    while (!this.done) {
      if (this.#recordsLeft === 0) {
        this.#openBatch();
        continue;
      }
      if (into.count === into.capacity || (into.count > 0 && into.bytes !== this.#records.bytes)) return;
      into.bytes = this.#records.bytes;
      into.view = this.#records.view;
      this.#takeRecords(into);
    }
  }

  #openBatch(): void {
    const view = this.#view;
    const at = this.#nextBatchAt;
    const end = at + batchBytes(view, at);
    if (checksum(this.#batches, at, end) !== view.getUint32(at + At.Crc))
      throw new Error('its checksum is wrong');
    const attributes = view.getInt16(at + At.Attributes);
    const count = view.getInt32(at + At.Count);
    this.#offsetAfterBatch = offsetAfter(view, at);
    if (count < 0) throw new Error('its record count is negative');
    if (this.#isWanted(at, attributes, count)) {
      this.#openRecords(at + At.Records, end, attributes & Attribute.Codec);
      this.#recordsLeft = count;
      this.#baseOffset = readLong(view, at + At.BaseOffset);
      this.#baseTimestampMs = readLong(view, at + At.BaseTimestamp);
      this.#appendTimeMs =
        attributes & Attribute.LogAppendTime ? readLong(view, at + At.MaxTimestamp) : undefined;
    } else {
      this.position = this.#offsetAfterBatch;
    }
    this.#nextBatchAt = end;
  }

  #isWanted(at: number, attributes: number, count: number): boolean {
    const producerId = readLong(this.#view, at + At.ProducerId);
    const aborted =
      (attributes & Attribute.Transactional) !== 0 &&
      this.#filter.isAborted(producerId, this.#offsetAfterBatch);
    if (count === 0) return false;
    if ((attributes & Attribute.Control) === 0) return !aborted;
    if (aborted && this.#markerType(at) === ABORT_MARKER) this.#filter.sawAbortMarker(producerId);
    return false;
  }

  /** A marker's key is a version and a type. */
  #markerType(batchAt: number): number {
    const record = this.#records;
    record.use(this.#batches, this.#view);
    record.at = batchAt + At.Records;
    record.int(); // length
    record.at++; // attributes
    for (let fields = 3; fields > 0; fields--) record.int(); // both deltas are 0, then the key's length
    return this.#view.getInt16(record.at + 2);
  }

  #openRecords(at: number, end: number, codecId: number): void {
    if (codecId === 0) {
      this.#records.use(this.#batches, this.#view);
      this.#records.at = at;
      this.#recordsEnd = end;
      return;
    }
    const codec = loadedCodec(codecId);
    assert(codec, 'a codec is loaded before its batches are read');
    const expanded = codec.expand(this.#batches.subarray(at, end));
    this.#records.use(expanded, viewOf(expanded));
    this.#records.at = 0;
    this.#recordsEnd = expanded.length;
  }

  #takeRecords(into: RecordColumns): void {
    const firstRow = into.count;
    const sound = this.#readRecords(into);
    if (into.count > firstRow) this.position = into.offset[into.count - 1] + 1;
    if (this.#appendTimeMs !== undefined) into.timestampMs.fill(this.#appendTimeMs, firstRow, into.count);
    if (!sound) throw new Error('one of its records is malformed');
    if (this.#recordsLeft > 0) return;
    if (this.#records.at !== this.#recordsEnd) throw new Error('it has bytes after its last record');
    this.position = this.#offsetAfterBatch;
  }

  /** Reads until the batch ends or the columns are full. Returns false where it stops at a malformed record. */
  #readRecords(into: RecordColumns): boolean {
    const { capacity, offset, timestampMs, keyAt, keyLength, valueAt, valueLength } = into;
    const { headersAt, headersLength } = into;
    const record = this.#records;
    const { bytes } = record;
    const recordsEnd = this.#recordsEnd;
    const baseOffset = this.#baseOffset;
    const baseTimestampMs = this.#baseTimestampMs;
    const deltaLimit = this.#offsetAfterBatch - baseOffset;
    // A fetch starts with the whole batch that holds its offset.
    let leastDelta = Math.max(this.position - baseOffset, -(2 ** 31)) | 0;
    let left = this.#recordsLeft;
    let row = into.count;
    for (; left > 0 && row < capacity; left--) {
      const length = record.int();
      const end = record.at + length;
      record.at++; // attributes
      // The time's delta is a long, which nearly always has one byte or two.
      if ((bytes[record.at] & bytes[record.at + 1]) < 0x80) timestampMs[row] = baseTimestampMs + record.int();
      else {
        record.long(timestampMs, row);
        timestampMs[row] += baseTimestampMs;
      }
      const delta = record.int();
      const keyBytes = record.int();
      keyAt[row] = record.at;
      if (keyBytes > 0) record.at += Math.min(keyBytes, length);
      const valueBytes = record.int();
      const valueEnd = record.at + Math.max(valueBytes, 0);
      const fits = length > 0 && end <= recordsEnd && valueEnd < end && keyBytes >= -1 && valueBytes >= -1;
      if (!fits || delta >= deltaLimit) break;
      offset[row] = baseOffset + delta;
      keyLength[row] = keyBytes;
      valueAt[row] = record.at;
      valueLength[row] = valueBytes;
      headersAt[row] = valueEnd;
      headersLength[row] = end - valueEnd;
      record.at = end;
      if (delta < leastDelta) continue;
      leastDelta = delta + 1;
      row++;
    }
    this.#recordsLeft = left;
    into.count = row;
    return left === 0 || row === capacity;
  }
}
