import { copyBytes, type Results, type TextColumn, type TickBatch } from '@ticksieve/engine';
import type { Cause } from '../text/rows';
import { FRAME_BYTES } from './avro-input';

// Each function writes at a position and returns the next. A union's branch 0 is null, and 1 is written as 2.

const LONG_BYTES = 10;
const DOUBLE_BYTES = 8;
const NO_TIME = Float64Array.of(-1);

export function writeFrame(to: DataView, at: number, schemaId: number): number {
  to.setUint8(at, 0);
  to.setInt32(at + 1, schemaId);
  return at + FRAME_BYTES;
}

function writeVarint(to: DataView, start: number, bits: number): number {
  let at = start;
  let rest = bits;
  for (; rest > 0x7f; rest >>>= 7) to.setUint8(at++, rest | 0x80);
  to.setUint8(at, rest);
  return at + 1;
}

/** Takes a whole number of a size below 2^63. */
function writeLong(to: DataView, at: number, column: Float64Array, row: number): number {
  const value = column[row];
  const sign = value < 0 ? 1 : 0;
  const size = sign === 1 ? -value - 1 : value;
  let high = Math.floor(size / 2 ** 27);
  const low = ((size - high * 2 ** 27) << 1) | sign;
  if (high === 0) return writeVarint(to, at, low);
  to.setInt32(at, spread(low), true);
  if (high < 2 ** 28) return writeVarint(to, at + 4, high | 0);
  to.setInt32(at + 4, spread((high % 2 ** 28) | 0), true);
  high = Math.floor(high / 2 ** 28);
  return writeVarint(to, at + 8, high | 0);
}

/** 28 bits as four bytes of a varint that goes on. */
function spread(bits: number): number {
  return (
    (bits & 0x7f) |
    ((bits << 1) & 0x7f00) |
    ((bits << 2) & 0x7f0000) |
    ((bits << 3) & 0x7f000000) |
    0x80808080
  );
}

function writeText(to: DataView, start: number, batch: TickBatch, column: TextColumn, row: number): number {
  const length = column.length[row];
  const at = writeVarint(to, start, length << 1);
  copyBytes(batch.textView, column.at[row], length, to, at);
  return at + length;
}

function writeOptionalText(
  to: DataView,
  at: number,
  batch: TickBatch,
  column: TextColumn,
  row: number,
): number {
  to.setUint8(at, column.length[row] === 0 ? 0 : 2);
  return column.length[row] === 0 ? at + 1 : writeText(to, at + 1, batch, column, row);
}

function writeOptionalDoubles(
  to: DataView,
  start: number,
  column: Float64Array,
  first: number,
  count: number,
): number {
  let at = start;
  for (let index = first; index < first + count; index++) {
    const value = column[index];
    if (Number.isNaN(value)) to.setUint8(at++, 0);
    else {
      to.setUint8(at, 2);
      to.setFloat64(at + 1, value, true);
      at += 1 + DOUBLE_BYTES;
    }
  }
  return at;
}

export function mostFeaturesBytes(batch: TickBatch, results: Results, row: number): number {
  const text = batch.symbol.length[row] + batch.eventId.length[row];
  return FRAME_BYTES + 4 * LONG_BYTES + 2 + text + results.featureCount * (1 + DOUBLE_BYTES);
}

/** Follows `featuresSchema`. */
export function writeFeatures(
  to: DataView,
  start: number,
  batch: TickBatch,
  results: Results,
  row: number,
  cause: Cause,
): number {
  let at = writeText(to, start, batch, batch.symbol, row);
  at = writeOptionalText(to, at, batch, batch.eventId, row);
  at = writeLong(to, at, batch.timeUs, row);
  at = writeLong(to, at, results.asOfUs, row);
  to.setUint8(at, cause === 'tick' ? 0 : 2);
  return writeOptionalDoubles(to, at + 1, results.features, row * results.featureCount, results.featureCount);
}

export function mostTickBytes({ symbol, eventId, source, party }: TickBatch, row: number): number {
  const text = symbol.length[row] + eventId.length[row] + source.length[row] + party.length[row];
  return FRAME_BYTES + 14 * (1 + LONG_BYTES) + text;
}

/** Follows schemas/tick.avsc. Only a skipped row can lack a time, which is then written as -1. */
export function writeTick(to: DataView, start: number, batch: TickBatch, row: number): number {
  let at = writeText(to, start, batch, batch.symbol, row);
  at = batch.timeUs[row] >= 0 ? writeLong(to, at, batch.timeUs, row) : writeLong(to, at, NO_TIME, 0);
  at = writeOptionalText(to, at, batch, batch.eventId, row);
  at = writeText(to, at, batch, batch.source, row);
  const hasSeq = !Number.isNaN(batch.seq[row]);
  to.setUint8(at++, hasSeq ? 2 : 0);
  if (hasSeq) at = writeLong(to, at, batch.seq, row);
  to.setUint8(at++, batch.kind[row] << 1);
  to.setUint8(at++, batch.side[row] << 1);
  at = writeOptionalDoubles(to, at, batch.price, row, 1);
  at = writeOptionalDoubles(to, at, batch.qty, row, 1);
  at = writeOptionalDoubles(to, at, batch.bid, row, 1);
  at = writeOptionalDoubles(to, at, batch.bidQty, row, 1);
  at = writeOptionalDoubles(to, at, batch.ask, row, 1);
  at = writeOptionalDoubles(to, at, batch.askQty, row, 1);
  return writeOptionalText(to, at, batch, batch.party, row);
}
