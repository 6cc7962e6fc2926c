import { viewOf } from '@ticksieve/engine';
import type { ProducerIdentity } from '../protocol/transactions';
import type { DraftBatch } from './batch-writer';
import type { Codec } from './compression';
import { At, Attribute, checksum, MAGIC, writeLong } from './layout';

/** Kafka's sequences wrap from 2^31 - 1 to 0, also in the middle of a batch. */
export function sequenceAfter(sequence: number, count: number): number {
  return (sequence + count) % 2 ** 31;
}

/** Compresses the draft in place where that shrinks it, and completes its header. Returns the bytes to send. */
export function finishBatch(
  draft: DraftBatch,
  producer: ProducerIdentity,
  sequence: number,
  codec: Codec | undefined,
): Buffer {
  let bytes = draft.buffer.subarray(0, draft.length);
  let attributes = producer.transactionalId === null ? 0 : Attribute.Transactional;
  const compressed = codec?.compress(bytes.subarray(At.Records));
  if (codec && compressed && At.Records + compressed.length < bytes.length) {
    bytes.set(compressed, At.Records);
    bytes = bytes.subarray(0, At.Records + compressed.length);
    attributes |= codec.id;
  }
  const view = viewOf(bytes);
  writeLong(view, At.BaseOffset, 0);
  view.setInt32(At.Length, bytes.length - At.LeaderEpoch);
  view.setInt32(At.LeaderEpoch, -1);
  view.setInt8(At.Magic, MAGIC);
  view.setInt16(At.Attributes, attributes);
  writeLong(view, At.ProducerId, producer.producerId);
  view.setInt16(At.ProducerEpoch, producer.producerEpoch);
  view.setInt32(At.BaseSequence, sequence);
  view.setUint32(At.Crc, checksum(bytes, 0, bytes.length));
  return bytes;
}
