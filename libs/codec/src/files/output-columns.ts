import {
  WRITTEN_FIELDS,
  type CarriedField,
  type ExtraField,
  type Results,
  type TextColumn,
  type TickBatch,
} from '@ticksieve/engine';

/** A `time` counts microseconds since 1970 in UTC. */
export type ColumnType = 'text' | 'number' | 'integer' | 'time';

export interface TypedColumn {
  readonly name: string;
  readonly type: ColumnType;
}

/** A column of the clean or the features file, and where a batch has its values. */
export interface TickColumn extends TypedColumn {
  /** Returns the column's values. Where they are bytes, each is an index into `words`. */
  readonly valuesOf: (batch: TickBatch, results: Results) => TextColumn | Float64Array | Uint8Array;
  readonly words?: readonly string[];
  /** A row's number is at `row * stride + offset`. */
  readonly stride?: number;
  readonly offset?: number;
}

function column(
  { name, type, words }: { name: string; type: ColumnType | 'amount' | 'word'; words?: readonly string[] },
  valuesOf: TickColumn['valuesOf'],
): TickColumn {
  return { name, type: type === 'word' ? 'text' : type === 'amount' ? 'number' : type, words, valuesOf };
}

export function tickColumns(extra: readonly ExtraField[]): TickColumn[] {
  return [
    ...WRITTEN_FIELDS.map((field) => column(field, (batch) => batch[field.column])),
    ...extra.map((field, index) => column(field, (batch) => batch.extraColumns[index])),
  ];
}

export function featureColumns(names: readonly string[], carry: readonly CarriedField[]): TickColumn[] {
  return [
    column({ name: 'symbol', type: 'text' }, (batch) => batch.symbol),
    column({ name: 'event_id', type: 'text' }, (batch) => batch.eventId),
    column({ name: 'event_time_us', type: 'time' }, (batch) => batch.timeUs),
    column({ name: 'as_of_us', type: 'time' }, (_, results) => results.asOfUs),
    column({ name: 'cause', type: 'word', words: ['tick'] }, (batch) => new Uint8Array(batch.count)),
    ...names.map((name, offset) => ({
      ...column({ name, type: 'number' }, (_, results) => results.features),
      stride: names.length,
      offset,
    })),
    ...carry.map((field) => column(field, field.columnOf)),
  ];
}
