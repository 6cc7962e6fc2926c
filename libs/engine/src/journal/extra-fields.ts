import { copyBytes } from '../bytes';
import { derivationsOf } from '../features/derivations';
import type { EngineSettings } from '../settings';
import { Kind, TextColumn, type TickBatch } from '../tick/batch';
import { TradeInputs } from '../windows/inputs';
import {
  EXTRA_MARK,
  EXTRA_PLACE_SHIFT,
  entryHead,
  extraLength,
  KIND_MASK,
  SIZE_SHIFT,
  WIDTHS_SHIFT,
} from './entry';
import { padded } from './key';

/** By the kind of an entry, the places of the extra fields that a replay needs: for the windows, and for `fn: expr`. */
export function journaledPlaces(settings: EngineSettings): number[][] {
  const named = [...derivationsOf(settings.features).values()].flatMap(({ fields }) => fields);
  const ofTicks = (settings.extra ?? []).flatMap(({ name }, place) => (named.includes(name) ? [place] : []));
  const places = Array.from({ length: KIND_MASK + 1 }, (_, kind) => (kind <= Kind.Release ? ofTicks : []));
  return places.with(Kind.Trade, [...new Set([...new TradeInputs(settings).extraPlaces, ...ofTicks])]);
}

/** The most that the records of these extra fields can take. `places` are among the batch's extra fields. */
export function mostExtraBytes(batch: TickBatch, row: number, places: readonly number[]): number {
  let bytes = 0;
  for (let index = 0; index < places.length; index++) {
    const column = batch.extraColumns[places[index]];
    bytes += 4 + (column instanceof TextColumn ? padded(column.length[row]) : 8);
  }
  return bytes;
}

/** Writes a record for each of them that the row has, and returns the end. */
export function writeExtras(
  page: DataView,
  at: number,
  batch: TickBatch,
  row: number,
  places: readonly number[],
): number {
  for (let index = 0; index < places.length; index++) {
    const column = batch.extraColumns[places[index]];
    let length = 0;
    let bytes = 12;
    if (column instanceof TextColumn) {
      if ((length = column.length[row]) === 0) continue;
      bytes = 4 + padded(length);
      page.setInt32(at + bytes - 4, 0);
      copyBytes(batch.textView, column.at[row], length, page, at + 4);
    } else if (column[row] === column[row]) page.setFloat64(at + 4, column[row], true);
    else continue;
    const size = (bytes >> 2) << SIZE_SHIFT;
    page.setInt32(
      at,
      EXTRA_MARK | size | (length << WIDTHS_SHIFT) | (places[index] << EXTRA_PLACE_SHIFT),
      true,
    );
    at += bytes;
  }
  return at;
}

/** Reads an extra field into the row. Returns false where the batch has no such field. */
export function readExtra(page: DataView, at: number, batch: TickBatch, row: number): boolean {
  const head = entryHead(page, at);
  const column = batch.extraColumns.at(head >>> EXTRA_PLACE_SHIFT);
  const length = extraLength(head);
  if (column instanceof TextColumn && length > 0) batch.setBytes(column, row, page, at + 4, length);
  else if (column instanceof Float64Array && length === 0) column[row] = page.getFloat64(at + 4, true);
  else return false;
  return true;
}
