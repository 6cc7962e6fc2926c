import {
  Verdict,
  WRITTEN_FIELDS,
  type CarriedField,
  type ExtraField,
  type Results,
  type TextColumn,
  type TickBatch,
} from '@ticksieve/engine';
import type { ColumnType, ColumnWriter } from './column-writer';
import { TableWriter } from './table-writer';

export { TableWriter };

/** A column of a table, and how it takes its values from the accepted `rows` of a batch. */
interface TickColumn {
  readonly name: string;
  readonly type: ColumnType;
  add(writer: ColumnWriter, rows: Int32Array, batch: TickBatch, results: Results): void;
}

type ValuesOf = (batch: TickBatch, results: Results) => TextColumn | Float64Array | Uint8Array;

function column(
  field: { name: string; type: ColumnType | 'amount' | 'word'; words?: readonly string[] },
  valuesOf: ValuesOf,
): TickColumn {
  const { name, type, words = [] } = field;
  return {
    name,
    type: type === 'word' ? 'text' : type === 'amount' ? 'number' : type,
    add(writer, rows, batch, results) {
      const values = valuesOf(batch, results);
      if (values instanceof Float64Array) writer.addNumbers(rows, values);
      else if (values instanceof Uint8Array) writer.addWords(rows, values, words);
      else writer.addTexts(rows, values, batch.textView);
    },
  };
}

/** A Parquet file with a row for each accepted tick. */
export class TickTable {
  readonly #columns: readonly TickColumn[];
  readonly #table: TableWriter;

  private constructor(path: string, columns: readonly TickColumn[]) {
    this.#columns = columns;
    this.#table = new TableWriter(path, columns);
  }

  static ofTicks(path: string, extra: readonly ExtraField[]): TickTable {
    return new TickTable(path, [
      ...WRITTEN_FIELDS.map((field) => column(field, (batch) => batch[field.column])),
      ...extra.map((field, index) => column(field, (batch) => batch.extraColumns[index])),
    ]);
  }

  static ofFeatures(path: string, names: readonly string[], carry: readonly CarriedField[]): TickTable {
    return new TickTable(path, [
      column({ name: 'symbol', type: 'text' }, (batch) => batch.symbol),
      column({ name: 'event_id', type: 'text' }, (batch) => batch.eventId),
      column({ name: 'event_time_us', type: 'time' }, (batch) => batch.timeUs),
      column({ name: 'as_of_us', type: 'time' }, (_, results) => results.asOfUs),
      column({ name: 'cause', type: 'word', words: ['tick'] }, (batch) => new Uint8Array(batch.count)),
      ...names.map((name, index): TickColumn => ({
        name,
        type: 'number',
        add: (writer, rows, _, { features }) => writer.addNumbers(rows, features, names.length, index),
      })),
      ...carry.map((field) => column(field, field.columnOf)),
    ]);
  }

  add(batch: TickBatch, results: Results): void {
    const all = new Int32Array(batch.count);
    let count = 0;
    for (let row = 0; row < all.length; row++) if (batch.verdict[row] === Verdict.Accepted) all[count++] = row;
    const rows = all.subarray(0, count);
    this.#columns.forEach((each, index) => each.add(this.#table.columns[index], rows, batch, results));
    this.#table.endRows(count);
  }

  close(): void {
    this.#table.close();
  }
}
