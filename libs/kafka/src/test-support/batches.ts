import { viewOf } from '@ticksieve/engine';
import { RecordColumns } from '@ticksieve/runtime';
import { finishBatch } from '../batch/batch-header';
import { BatchWriter } from '../batch/batch-writer';
import type { Codec } from '../batch/compression';
import { At, checksum, writeLong } from '../batch/layout';
import type { AbortedTransaction } from '../protocol/fetch';
import { Reader } from '../read/reader';
import { rowsOf } from './records';

/** The batches as a broker would store them, from the offset on. A producer id makes them transactional. */
export function batchesOf(
  write: (writer: BatchWriter) => void,
  { offset = 0, producerId = -1, codec = undefined as Codec | undefined } = {},
) {
  const batches: Buffer[] = [];
  const writer = new BatchWriter((draft) => {
    const identity = { transactionalId: producerId < 0 ? null : 'id', producerId, producerEpoch: 0 };
    const bytes = Buffer.from(finishBatch(draft, identity, 0, codec));
    writeLong(viewOf(bytes), At.BaseOffset, offset);
    offset += draft.count;
    batches.push(bytes);
  });
  write(writer);
  writer.seal();
  return Buffer.concat(batches);
}

/** Gives one changed batch the length and checksum that fit it. */
export function resealed(batch: Buffer) {
  batch.writeInt32BE(batch.length - At.LeaderEpoch, At.Length);
  batch.writeUInt32BE(checksum(batch, 0, batch.length), At.Crc);
  return batch;
}

export function withAttributes(batch: Buffer, attributes: number) {
  batch[At.Attributes + 1] |= attributes;
  return resealed(batch);
}

/** What a reader makes of one fetch. Its codecs must be loaded. */
export function readFetched(
  batches: Buffer,
  { offset = 0, aborted = [] as AbortedTransaction[], capacity = 7 } = {},
) {
  const reader = new Reader('t', 0, offset, () => undefined);
  reader.accept({ topic: 't', partition: 0, errorCode: 0, stableEnd: 0, aborted, batches });
  const columns = new RecordColumns(capacity);
  const rows: ReturnType<typeof rowsOf> = [];
  let error: unknown;
  try {
    while (reader.poll(columns)) rows.push(...rowsOf(columns));
  } catch (thrown) {
    error = thrown;
  }
  return { rows, position: reader.position, error };
}
