import {
  extraValue,
  FIELDS,
  SieveError,
  type ExtraField,
  type Field,
  type TextColumn,
  type TickBatch,
} from '@ticksieve/engine';
import { isUtf8 } from 'node:buffer';
import { isTypedArray } from 'node:util/types';
import type { CodeColumn, NumberColumn, StringColumn } from './columns';

/** By row of the batch, the values that no tick may have, under their fields' names. */
export type Faults = Map<number, Record<string, unknown>>;

interface Source {
  readonly rows: number;
  /** Fills the batch's rows from the column's rows from `from` on. */
  copy(from: number, faults: Faults): void;
}

/** A caller's columns, checked whole before any tick is pushed, and then copied into a batch a stretch at a time. */
export class ColumnInput {
  readonly rows: number;
  readonly #batch: TickBatch;
  readonly #sources: Source[] = [];

  constructor(columns: object, batch: TickBatch) {
    this.#batch = batch;
    for (const name of ['symbol', 'event_time_us'] as const)
      demand((columns as Record<string, unknown> | null)?.[name] != null, name, 'is missing');
    for (const field of [...FIELDS, ...batch.extra]) {
      const given =
        'column' in field
          ? (columns as Record<string, unknown>)[field.name]
          : extraValue(columns, field.name);
      if (given == null) continue;
      const source = sourceOf(field, given, batch);
      const { rows } = this.#sources.at(0) ?? source;
      demand(source.rows === rows, field.name, `has ${source.rows} rows, but symbol has ${rows}`);
      this.#sources.push(source);
    }
    this.rows = this.#sources[0].rows;
  }

  fill(from: number): Faults {
    const batch = this.#batch;
    const faults: Faults = new Map();
    batch.clear();
    batch.count = Math.min(batch.capacity, this.rows - from);
    for (const source of this.#sources) source.copy(from, faults);
    return faults;
  }
}

function demand(holds: boolean, name: string, fault: string): asserts holds {
  if (!holds) throw new SieveError('usage', 'columns', `The column ${name} ${fault}. No tick was pushed.`);
}

function note(faults: Faults, row: number, name: string, value: unknown): void {
  faults.set(row, { ...faults.get(row), [name]: value });
}

function isCodes(given: unknown): given is CodeColumn {
  return isTypedArray(given) && /^(Int|Uint)/.test(given[Symbol.toStringTag]);
}

function sourceOf(field: Field | ExtraField, given: unknown, batch: TickBatch): Source {
  const { name } = field;
  const column = 'column' in field ? batch[field.column] : batch.extraColumn(field);
  if (field.type === 'text') return textSource(name, given as StringColumn, batch, column as TextColumn);
  if (field.type === 'word') {
    demand(isCodes(given), name, 'must be a typed array of integers');
    return wordSource(name, given, batch, column as Uint8Array, field.words.length);
  }
  demand(isTypedArray(given), name, 'must be a typed array');
  const absent = 'absent' in field ? field.absent : undefined;
  return numberSource(name, given as NumberColumn, batch, column as Float64Array, absent ?? NaN);
}

function numberSource(
  name: string,
  given: NumberColumn,
  batch: TickBatch,
  column: Float64Array,
  absent: number,
): Source {
  return {
    rows: given.length,
    copy(from, faults) {
      const { count } = batch;
      if (typeof given[0] === 'bigint')
        for (let row = 0; row < count; row++) column[row] = Number(given[from + row]);
      else column.set(given.subarray(from, from + count) as Float64Array);
      for (let row = 0; row < count; row++) {
        if (Math.abs(column[row]) < Infinity) continue;
        if (!Number.isNaN(column[row])) note(faults, row, name, column[row]);
        column[row] = absent;
      }
    },
  };
}

function wordSource(
  name: string,
  given: CodeColumn,
  batch: TickBatch,
  column: Uint8Array,
  words: number,
): Source {
  return {
    rows: given.length,
    copy(from, faults) {
      for (let row = 0; row < batch.count; row++) {
        const code = given[from + row];
        if (code >= 0 && code < words) column[row] = code;
        else note(faults, row, name, code);
      }
    },
  };
}

function textSource(name: string, given: StringColumn, batch: TickBatch, column: TextColumn): Source {
  if (Array.isArray(given)) return stringSource(name, given, batch, column);
  const { values, codes, bytes, offsets } = given as Record<string, unknown>;
  if (Array.isArray(values) && isCodes(codes)) return codedSource(name, values, codes, batch, column);
  const isPacked = isCodes(bytes) && bytes.BYTES_PER_ELEMENT === 1 && isCodes(offsets) && offsets.length > 0;
  demand(isPacked, name, 'must be an array of strings, { values, codes } or { bytes, offsets }');
  return packedSource(name, bytes as Uint8Array, offsets, batch, column);
}

function stringSource(name: string, given: readonly unknown[], batch: TickBatch, column: TextColumn): Source {
  return {
    rows: given.length,
    copy(from, faults) {
      for (let row = 0; row < batch.count; row++) {
        const value = given[from + row] ?? '';
        if (typeof value === 'string') batch.setText(column, row, value);
        else note(faults, row, name, value);
      }
    },
  };
}

function codedSource(
  name: string,
  values: readonly unknown[],
  codes: CodeColumn,
  batch: TickBatch,
  column: TextColumn,
): Source {
  for (let row = 0; row < codes.length; row++) {
    if (codes[row] >= values.length)
      demand(false, name, `has the code ${codes[row]} in row ${row}, but ${values.length} values`);
  }
  // By code, one more than the last row that had its text copied. The batch's later rows share that copy.
  const copiedRows = new Uint32Array(values.length);
  return {
    rows: codes.length,
    copy(from, faults) {
      const { at, length } = column;
      for (let row = 0; row < batch.count; row++) {
        const code = codes[from + row];
        if (code < 0) continue;
        const earlier = copiedRows[code] - 1 - from;
        if (earlier >= 0) {
          at[row] = at[earlier];
          length[row] = length[earlier];
        } else if (typeof values[code] === 'string') {
          batch.setText(column, row, values[code]);
          copiedRows[code] = from + row + 1;
        } else note(faults, row, name, values[code]);
      }
    },
  };
}

function packedSource(
  name: string,
  bytes: Uint8Array,
  offsets: CodeColumn,
  batch: TickBatch,
  column: TextColumn,
): Source {
  const rows = offsets.length - 1;
  const end = offsets[rows];
  demand(offsets[0] >= 0 && end <= bytes.length, name, 'has offsets outside its bytes');
  for (let row = 0; row < rows; row++) {
    const start = offsets[row];
    if (start > offsets[row + 1]) demand(false, name, `has falling offsets in row ${row}`);
    if (start < end && (bytes[start] & 0xc0) === 0x80)
      demand(false, name, `starts row ${row} inside a character`);
  }
  demand(isUtf8(bytes.subarray(offsets[0], end)), name, 'is not UTF-8');
  return {
    rows,
    copy(from) {
      const { count } = batch;
      const { at, length } = column;
      const shift = batch.addText(bytes.subarray(offsets[from], offsets[from + count])) - offsets[from];
      for (let row = 0; row < count; row++) {
        at[row] = offsets[from + row] + shift;
        length[row] = offsets[from + row + 1] - offsets[from + row];
      }
    },
  };
}
