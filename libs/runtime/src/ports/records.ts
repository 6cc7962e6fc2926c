import { BATCH_ROWS, viewOf } from '@ticksieve/engine';
import type { TopicPartition } from './probe';

/** Where each row's record was first published: `places[index[row]]`. */
export interface Origins {
  readonly places: readonly TopicPartition[];
  readonly index: Int32Array;
}

/** For up to `rows` records that were all read from one place. */
export function originsAt({ topic, partition }: TopicPartition, rows: number): Origins {
  return { places: [{ topic, partition }], index: new Int32Array(rows) };
}

/** In place of an element's index, for a row that stands for all of its record. */
export const WHOLE = -1;

/**
 * Records as reused columns over one run of bytes, which stays valid until the
 * reader is polled again. The values lie in it in the order of their rows. A key or value length of -1 is null.
 */
export class RecordColumns {
  count = 0;
  bytes: Uint8Array = new Uint8Array(0);
  view: DataView = viewOf(this.bytes);
  /** Where the records were first published. It is undefined if that is the partition they were read from. */
  origins: Origins | undefined;
  /**
   * True where a record with a list has a row for each element. Those rows share one `valueAt`, and other records' rows
   * may lie between them, so the values are in no order.
   */
  split = false;
  /** If `split` is true, this holds each row's index in its record's list, or `WHOLE`. */
  readonly element: Int32Array;
  readonly offset: Float64Array;
  /** -1 where the record has none. */
  readonly timestampMs: Float64Array;
  readonly keyAt: Int32Array;
  readonly keyLength: Int32Array;
  readonly valueAt: Int32Array;
  readonly valueLength: Int32Array;
  /** The headers as Kafka encodes them, starting with their count. A length of 1 means none. */
  readonly headersAt: Int32Array;
  readonly headersLength: Int32Array;

  constructor(readonly capacity: number = BATCH_ROWS) {
    this.offset = new Float64Array(capacity);
    this.timestampMs = new Float64Array(capacity);
    this.keyAt = new Int32Array(capacity);
    this.keyLength = new Int32Array(capacity);
    this.valueAt = new Int32Array(capacity);
    this.valueLength = new Int32Array(capacity);
    this.headersAt = new Int32Array(capacity);
    this.headersLength = new Int32Array(capacity);
    this.element = new Int32Array(capacity);
  }

  elementAt(row: number): number {
    return this.split ? this.element[row] : WHOLE;
  }

  /** Adds a row for an element of a record that lies in the same bytes. */
  addRowOf(from: RecordColumns, row: number, element: number): void {
    const added = this.count++;
    this.offset[added] = from.offset[row];
    this.timestampMs[added] = from.timestampMs[row];
    this.keyAt[added] = from.keyAt[row];
    this.keyLength[added] = from.keyLength[row];
    this.valueAt[added] = from.valueAt[row];
    this.valueLength[added] = from.valueLength[row];
    this.headersAt[added] = from.headersAt[row];
    this.headersLength[added] = from.headersLength[row];
    this.element[added] = element;
  }
}

/** Builds the records of one output partition in place: `begin`, write the value, then `end`. */
export interface RecordWriter {
  /** The buffer that holds the open record. `begin` may replace it. */
  readonly bytes: Uint8Array;
  readonly view: DataView;
  /** Stamps the records that follow. It is a field so that no double is boxed for each record. */
  timestampMs: number;
  /** Opens a record, with a null key where `keyLength` is -1. Returns where its value goes in `bytes`. */
  begin(
    key: DataView,
    keyAt: number,
    keyLength: number,
    maxValueBytes: number,
    headersLength: number,
  ): number;
  /** Closes it. A `valueLength` of -1 is a null value. The headers are encoded, and as long as `begin` was told. */
  end(valueLength: number, headers: DataView, headersAt: number): void;
}

/** The encoding of no headers. Its length is 1. */
export const NO_HEADERS: DataView = viewOf(new Uint8Array(1));

let keyBytes = new Uint8Array(0);
let keyView = viewOf(keyBytes);
const keyEncoder = new TextEncoder();
/** UTF-8 takes at most this many bytes for one UTF-16 unit. */
const MOST_BYTES_A_UNIT = 3;

/** Writes a record without headers under a key of text, and allocates no buffer for it. */
export function writeKeyed(out: RecordWriter, key: string, value: Uint8Array | undefined): void {
  if (key.length * MOST_BYTES_A_UNIT > keyBytes.length)
    keyView = viewOf((keyBytes = new Uint8Array(key.length * MOST_BYTES_A_UNIT)));
  const { written } = keyEncoder.encodeInto(key, keyBytes);
  const at = out.begin(keyView, 0, written, value?.length ?? 0, 1);
  if (value) out.bytes.set(value, at);
  out.end(value?.length ?? -1, NO_HEADERS, 0);
}
