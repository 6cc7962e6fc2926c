import { copyBytes, viewOf } from '@ticksieve/engine';
import type { RecordColumns } from '../ports/records';
import { newerFormat } from '../refusals';

// A record of the repartition topic has the input's value and headers. Its key says where it came from:
//  0         1           5          13            21        22
//  | version | partition | offset   | timestamp   | has key | the input's key ...
// Numbers are big-endian. Offset and timestamp are doubles.
const VERSION = 1;
const PARTITION_AT = 1;
const OFFSET_AT = 5;
const TIMESTAMP_AT = 13;
const HAS_KEY_AT = 21;
export const ENVELOPE_BYTES = 22;

/** Builds envelopes in one reused buffer. */
export class Envelope {
  view = viewOf(new Uint8Array(256));

  /** Returns the envelope's length. */
  fill(records: RecordColumns, row: number, partition: number): number {
    const keyLength = Math.max(records.keyLength[row], 0);
    const length = ENVELOPE_BYTES + keyLength;
    if (length > this.view.byteLength) this.view = viewOf(new Uint8Array(2 * length));
    const { view } = this;
    view.setUint8(0, VERSION);
    view.setInt32(PARTITION_AT, partition);
    view.setFloat64(OFFSET_AT, records.offset[row]);
    view.setFloat64(TIMESTAMP_AT, records.timestampMs[row]);
    view.setUint8(HAS_KEY_AT, records.keyLength[row] < 0 ? 0 : 1);
    copyBytes(records.view, records.keyAt[row], keyLength, view, ENVELOPE_BYTES);
    return length;
  }
}

/**
 * Turns records of the repartition topic back into the input's, in place, and notes each one's partition.
 * A record that somebody else put there, with no envelope, stays as it is and gets the partition -1.
 */
export function unwrap(records: RecordColumns, partitions: Int32Array): void {
  const { view } = records;
  for (let row = 0; row < records.count; row++) {
    const at = records.keyAt[row];
    const version = records.keyLength[row] < ENVELOPE_BYTES ? 0 : view.getUint8(at);
    partitions[row] = -1;
    // Text keys begin at 0x20 or above.
    if (version === 0 || version >= 0x20) continue;
    if (version !== VERSION) throw newerFormat('A record of the repartition topic', version);
    partitions[row] = view.getInt32(at + PARTITION_AT);
    records.offset[row] = view.getFloat64(at + OFFSET_AT);
    records.timestampMs[row] = view.getFloat64(at + TIMESTAMP_AT);
    records.keyLength[row] = view.getUint8(at + HAS_KEY_AT) ? records.keyLength[row] - ENVELOPE_BYTES : -1;
    records.keyAt[row] = at + ENVELOPE_BYTES;
  }
}
