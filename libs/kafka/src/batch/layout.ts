/**
 * Kafka's record batch, version 2. Numbers are big-endian.
 *
 *   0            8        12      16      17    21           23           27          35
 *   | baseOffset | length | epoch | magic | crc | attributes | lastDelta | baseTimeMs |
 *   35          43           51              53             57      61
 *   | maxTimeMs | producerId | producerEpoch | baseSequence | count | records, perhaps compressed
 *
 * The length counts what follows it, and the CRC-32C covers what follows it. In a record, all but the
 * attributes are zigzag varints or runs of bytes:
 *
 *   length | attributes | timeDelta | offsetDelta | keyLength | key | valueLength | value | headers
 */
import type * as Crc from '@node-rs/crc32';
import { loadNative } from '@ticksieve/runtime';
import { createRequire } from 'node:module';

const { crc32c } = loadNative<typeof Crc>(createRequire(import.meta.url), '@node-rs/crc32');

export const At = {
  BaseOffset: 0,
  Length: 8,
  LeaderEpoch: 12,
  Magic: 16,
  Crc: 17,
  Attributes: 21,
  LastOffsetDelta: 23,
  BaseTimestamp: 27,
  MaxTimestamp: 35,
  ProducerId: 43,
  ProducerEpoch: 51,
  BaseSequence: 53,
  Count: 57,
  Records: 61,
} as const;

export const Attribute = { Codec: 0x07, LogAppendTime: 0x08, Transactional: 0x10, Control: 0x20 } as const;

export const MAGIC = 2;

/** The size limit of one batch, both compressed and expanded. Brokers accept 1 MB by default. */
export const MAX_BATCH_BYTES = 64 << 20;

export function readLong(view: DataView, at: number): number {
  return view.getInt32(at) * 2 ** 32 + view.getUint32(at + 4);
}

export function writeLong(view: DataView, at: number, value: number): void {
  view.setInt32(at, Math.floor(value / 2 ** 32));
  view.setUint32(at + 4, value >>> 0);
}

export function batchBytes(view: DataView, batchAt: number): number {
  return At.LeaderEpoch + view.getInt32(batchAt + At.Length);
}

/**
 * Gives the offset that follows a batch. It is read from the header, because compaction may have removed the batch's
 * last records.
 */
export function offsetAfter(view: DataView, batchAt: number): number {
  return readLong(view, batchAt + At.BaseOffset) + view.getInt32(batchAt + At.LastOffsetDelta) + 1;
}

export function checksum(bytes: Uint8Array, batchAt: number, end: number): number {
  return crc32c(bytes.subarray(batchAt + At.Attributes, end));
}
