import { viewOf } from '@ticksieve/engine';
import { At, Attribute, batchBytes, MAGIC, MAX_BATCH_BYTES, offsetAfter } from './layout';
import { COMPRESSIONS } from '../settings';

export interface BatchScan {
  /** The total size of the complete batches at the start of the response. */
  readonly wholeBytes: number;
  /** The offset that follows the last complete batch. */
  readonly nextOffset: number;
  /** The size of the largest batch, even if the response holds only a part of it. */
  readonly largestBatchBytes: number;
  readonly codecs: ReadonlySet<number>;
}

function checkHeader(view: DataView, at: number): void {
  const magic = view.getInt8(at + At.Magic);
  if (magic !== MAGIC) throw new Error(`it has message format ${magic}, and only ${MAGIC} can be read`);
  const size = batchBytes(view, at);
  if (size < At.Records) throw new Error('its length is too short');
  if (size > MAX_BATCH_BYTES) throw new Error(`it is larger than ${MAX_BATCH_BYTES >> 20} MB`);
}

/**
 * Walks the headers of fetched batches. It stops before a bad one, and throws only where that is the
 * first, so that everything before the damage is still read.
 */
export function scanBatches(bytes: Uint8Array, fetchOffset: number): BatchScan {
  const view = viewOf(bytes);
  const scan = { wholeBytes: 0, nextOffset: fetchOffset, largestBatchBytes: 0, codecs: new Set<number>() };
  try {
    for (let at = 0; at + At.Records <= bytes.length; scan.wholeBytes = at) {
      checkHeader(view, at);
      const size = batchBytes(view, at);
      scan.largestBatchBytes = Math.max(scan.largestBatchBytes, size);
      if (at + size > bytes.length) break;
      const codec = view.getInt16(at + At.Attributes) & Attribute.Codec;
      if (codec >= COMPRESSIONS.length) throw new Error(`it has the unknown compression ${codec}`);
      if (codec !== 0) scan.codecs.add(codec);
      if (offsetAfter(view, at) <= scan.nextOffset) throw new Error('its offsets go backwards');
      scan.nextOffset = offsetAfter(view, at);
      at += size;
    }
  } catch (error) {
    if (scan.wholeBytes === 0) throw error;
  }
  return scan;
}
