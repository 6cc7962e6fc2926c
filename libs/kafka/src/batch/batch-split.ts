import { copyBytes, viewOf } from '@ticksieve/engine';
import { VarintReader } from '@ticksieve/runtime';
import { BatchWriter, type DraftBatch } from './batch-writer';
import type { Codec } from './compression';
import { At, Attribute, readLong } from './layout';

/**
 * Writes a draft's records again, in order, as batches of at most `mostBytes` or of one record.
 * `sent` is what `finishBatch` made of the draft, if it has been called.
 */
export function splitBatch(
  draft: DraftBatch,
  sent: Buffer | undefined,
  codec: Codec | undefined,
  mostBytes: number,
): DraftBatch[] {
  const compressed = codec && sent && (sent.readInt16BE(At.Attributes) & Attribute.Codec) !== 0;
  const bytes = compressed ? codec.expand(sent.subarray(At.Records)) : draft.buffer.subarray(At.Records);
  const view = viewOf(bytes);
  const baseTimestampMs = readLong(viewOf(draft.buffer), At.BaseTimestamp);
  const pieces: DraftBatch[] = [];
  const out = new BatchWriter((piece) => pieces.push(piece), mostBytes);
  const from = new VarintReader();
  from.use(bytes, view);
  for (let left = draft.count; left > 0; left--) {
    const end = from.int() + from.at;
    from.at++; // attributes
    out.timestampMs = baseTimestampMs + from.int();
    from.int(); // offset delta
    const keyLength = from.int();
    const keyAt = from.at;
    from.at += Math.max(keyLength, 0);
    const valueLength = from.int();
    const headersAt = from.at + Math.max(valueLength, 0);
    const valueAt = out.begin(view, keyAt, keyLength, valueLength, end - headersAt);
    copyBytes(view, from.at, headersAt - from.at, out.view, valueAt);
    out.end(valueLength, view, headersAt);
    from.at = end;
  }
  out.seal();
  return pieces;
}
