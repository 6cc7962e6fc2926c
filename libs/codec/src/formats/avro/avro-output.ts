import {
  compile,
  copyBytes,
  WRITTEN_FIELDS,
  type CarriedField,
  type Field,
  type Results,
  type TextColumn,
  type TickBatch,
} from '@ticksieve/engine';
import { writeVarint, writeVarlong } from '@ticksieve/runtime';
import type { Cause } from '../../text/rows';
import { FRAME_BYTES } from './avro-input';

// Each function writes at a position and returns the next. A union's branch 0 is null, and 1 is written as 2.

export const LONG_BYTES = 10;
export const DOUBLE_BYTES = 8;

export function writeFrame(to: DataView, at: number, schemaId: number): number {
  to.setUint8(at, 0);
  to.setInt32(at + 1, schemaId);
  return at + FRAME_BYTES;
}

function writeText(to: DataView, start: number, batch: TickBatch, column: TextColumn, row: number): number {
  const length = column.length[row];
  const at = writeVarint(to, start, length);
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

export function writeOptionalDoubles(
  to: DataView,
  start: number,
  column: Float64Array,
  first: number,
  count: number,
): number {
  let at = start;
  for (let index = first; index < first + count; index++) {
    const value = column[index];
    if (value !== value) to.setUint8(at++, 0);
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

/** Writes a record of `featuresSchema`. */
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
  at = writeVarlong(to, at, batch.timeUs, row);
  at = writeVarlong(to, at, results.asOfUs, row);
  to.setUint8(at, cause === 'tick' ? 0 : 2);
  return writeOptionalDoubles(to, at + 1, results.features, row * results.featureCount, results.featureCount);
}

/** Writes the carried fields, after `writeFeatures`. `mostTickBytes` is room enough, as no field is carried twice. */
export function writeCarried(
  to: DataView,
  start: number,
  carry: readonly CarriedField[],
  batch: TickBatch,
  results: Results,
  row: number,
  cause: Cause,
): number {
  let at = start;
  for (const field of carry) {
    if (cause !== 'tick') to.setUint8(at++, 0);
    else if (field.type === 'text')
      at = writeOptionalText(to, at, batch, field.columnOf(batch, results), row);
    else if (field.type === 'word')
      at = writeOptionalWord(to, at, field.words[field.columnOf(batch, results)[row]]);
    else if (field.type === 'number')
      at = writeOptionalDoubles(to, at, field.columnOf(batch, results), row, 1);
    else at = writeOptionalLong(to, at, field.columnOf(batch, results), row);
  }
  return at;
}

/** The word is ASCII. */
function writeOptionalWord(to: DataView, start: number, word: string): number {
  to.setUint8(start, 2);
  const at = writeVarint(to, start + 1, word.length);
  for (let index = 0; index < word.length; index++) to.setUint8(at + index, word.charCodeAt(index));
  return at + word.length;
}

function writeOptionalLong(to: DataView, at: number, column: Float64Array, row: number): number {
  const present = Number.isFinite(column[row]);
  to.setUint8(at, present ? 2 : 0);
  return present ? writeVarlong(to, at + 1, column, row) : at + 1;
}

export function mostTickBytes({ textColumns, extra }: TickBatch, row: number): number {
  let bytes = FRAME_BYTES + (WRITTEN_FIELDS.length + extra.length) * (1 + LONG_BYTES);
  for (let index = 0; index < textColumns.length; index++) bytes += textColumns[index].length[row];
  return bytes;
}

function fieldCode({ type, column: name, written }: Field): string {
  const column = `batch.${name}`;
  switch (type) {
    case 'text':
      return `at = ${written === 'always' ? 'writeText' : 'writeOptionalText'}(to, at, batch, ${column}, row);`;
    case 'word':
      return `at = writeVarint(to, at, ${column}[row]);`;
    case 'amount':
      return `at = writeOptionalDoubles(to, at, ${column}, row, 1);`;
    default:
      if (written !== 'always') return `at = writeOptionalLong(to, at, ${column}, row);`;
      return `at = ${column}[row] >= 0 ? writeVarlong(to, at, ${column}, row) : writeVarint(to, at, -1);`;
  }
}

function writeExtra(to: DataView, start: number, batch: TickBatch, row: number): number {
  let at = start;
  for (const column of batch.extraColumns) {
    if (column instanceof Float64Array) at = writeOptionalDoubles(to, at, column, row, 1);
    else at = writeOptionalText(to, at, batch, column, row);
  }
  return at;
}

/**
 * Writes a record of the `tickSchema` for the batch's extra fields. Only a skipped row can lack a time, which is then
 * written as -1.
 */
export const writeTick: (to: DataView, at: number, batch: TickBatch, row: number) => number = compile(
  {
    writeText,
    writeOptionalText,
    writeOptionalDoubles,
    writeOptionalLong,
    writeExtra,
    writeVarint,
    writeVarlong,
  },
  `return function writeTick(to, at, batch, row) {
    ${WRITTEN_FIELDS.map(fieldCode).join('\n')}
    return batch.extra.length === 0 ? at : writeExtra(to, at, batch, row);
  };`,
);
