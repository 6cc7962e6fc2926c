import { assert, viewOf } from '@ticksieve/engine';
import type { RecordColumns } from '@ticksieve/runtime';
import type { AbortedTransaction } from '../protocol/fetch';
import { AbortedFilter } from './aborted-filter';
import { loadedCodec } from './compression';
import { At, Attribute, batchBytes, checksum, offsetAfter, readLong } from './layout';
import { VarintReader } from './varint';

const ABORT_MARKER = 0;

/** Hands out the committed records of one fetch's whole batches, which `scanBatches` has passed. */
export class BatchCursor {
  /** The offset after everything handed out or passed over. */
  position: number;
  readonly #batches: Buffer;
  readonly #view: DataView;
  readonly #filter: AbortedFilter;
  #nextBatchAt = 0;

  // The open batch. Its records lie in `#batches`, unless they had to be expanded.
  readonly #records = new VarintReader();
  #recordsView: DataView;
  #recordsEnd = 0;
  #recordsLeft = 0;
  #baseOffset = 0;
  #offsetAfterBatch = 0;
  readonly #baseTimestampMs = new Float64Array(1);
  #appendTimeMs: number | undefined;

  constructor(batches: Buffer, fetchOffset: number, aborted: readonly AbortedTransaction[]) {
    this.position = fetchOffset;
    this.#batches = batches;
    this.#view = this.#recordsView = viewOf(batches);
    this.#filter = new AbortedFilter(aborted);
  }

  get done(): boolean {
    return this.#recordsLeft === 0 && this.#nextBatchAt === this.#batches.length;
  }

  /** Fills empty columns. Throws on damage, and the rows counted by then are good. */
  fill(into: RecordColumns): void {
    while (!this.done) {
      if (this.#recordsLeft === 0) {
        this.#openBatch();
        continue;
      }
      if (into.count === into.capacity || (into.count > 0 && into.bytes !== this.#records.bytes)) return;
      into.bytes = this.#records.bytes;
      into.view = this.#recordsView;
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
      this.#baseTimestampMs[0] = readLong(view, at + At.BaseTimestamp);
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
    record.bytes = this.#batches;
    record.at = batchAt + At.Records;
    record.int(); // length
    record.at++; // attributes
    for (let fields = 3; fields > 0; fields--) record.int(); // both deltas are 0, then the key's length
    return this.#view.getInt16(record.at + 2);
  }

  #openRecords(at: number, end: number, codecId: number): void {
    if (codecId === 0) {
      this.#records.bytes = this.#batches;
      this.#records.at = at;
      this.#recordsEnd = end;
      this.#recordsView = this.#view;
      return;
    }
    const codec = loadedCodec(codecId);
    assert(codec, 'a codec is loaded before its batches are read');
    const expanded = codec.expand(this.#batches.subarray(at, end));
    this.#records.bytes = expanded;
    this.#records.at = 0;
    this.#recordsEnd = expanded.length;
    this.#recordsView = viewOf(expanded);
  }

  #takeRecords(into: RecordColumns): void {
    const firstRow = into.count;
    try {
      while (this.#recordsLeft > 0 && into.count < into.capacity) {
        const row = into.count;
        this.#readRecord(into, row);
        this.#recordsLeft--;
        // A fetch starts with the whole batch that holds its offset.
        if (into.offset[row] < this.position) continue;
        this.position = into.offset[row] + 1;
        into.count = row + 1;
      }
    } finally {
      if (this.#appendTimeMs !== undefined) into.timestampMs.fill(this.#appendTimeMs, firstRow, into.count);
    }
    if (this.#recordsLeft > 0) return;
    if (this.#records.at !== this.#recordsEnd) throw new Error('it has bytes after its last record');
    this.position = this.#offsetAfterBatch;
  }

  #readRecord(into: RecordColumns, row: number): void {
    const record = this.#records;
    const length = record.int();
    const end = record.at + length;
    record.at++; // attributes
    record.addLong(this.#baseTimestampMs, into.timestampMs, row);
    const offset = this.#baseOffset + record.int();
    const keyLength = record.int();
    into.keyAt[row] = record.at;
    if (keyLength > 0) record.at += Math.min(keyLength, length);
    const valueLength = record.int();
    into.valueAt[row] = record.at;
    const headersAt = record.at + Math.max(valueLength, 0);
    const fits =
      length > 0 && end <= this.#recordsEnd && headersAt < end && keyLength >= -1 && valueLength >= -1;
    if (!fits || offset >= this.#offsetAfterBatch) throw new Error('one of its records is malformed');
    into.offset[row] = offset;
    into.keyLength[row] = keyLength;
    into.valueLength[row] = valueLength;
    into.headersAt[row] = headersAt;
    into.headersLength[row] = end - headersAt;
    record.at = end;
  }
}
