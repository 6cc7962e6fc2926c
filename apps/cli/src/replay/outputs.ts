import {
  featureColumns,
  tickColumns,
  type FileFormat,
  type TickColumn,
  type TypedColumn,
} from '@ticksieve/codec';
import type { Bar, CarriedField, ExtraField, Results, TickBatch } from '@ticksieve/engine';

export type OutputFormat = FileFormat;

function typed(types: Record<string, TypedColumn['type']>): TypedColumn[] {
  return Object.entries(types).map(([name, type]) => ({ name, type }));
}

/** The columns of the files whose rows are plain objects. */
export const RECORD_COLUMNS = {
  events: typed({
    type: 'text',
    symbol: 'text',
    as_of_us: 'time',
    source: 'text',
    from_seq: 'integer',
    to_seq: 'integer',
    seq: 'integer',
    alert: 'text',
    value: 'number',
    cause: 'text',
  }),
  rejected: typed({
    reason: 'text',
    detail: 'text',
    file: 'text',
    line: 'integer',
    record: 'text',
    index: 'integer',
  }),
  bars: typed({
    symbol: 'text',
    bar: 'text',
    start_us: 'time',
    end_us: 'time',
    open: 'number',
    high: 'number',
    low: 'number',
    close: 'number',
    volume: 'number',
    notional: 'number',
    vwap: 'number',
    count: 'integer',
    revision: 'integer',
  } satisfies Record<keyof Bar, TypedColumn['type']>),
};

export type RecordFile = keyof typeof RECORD_COLUMNS;
export type OutputName = 'clean' | 'features' | RecordFile;

/** A column that a row lacks is null. */
export type Row = Readonly<Record<string, string | number | null | undefined>>;

export interface OutputPlan {
  readonly directory: string;
  readonly featureNames: readonly string[];
  readonly carry: readonly CarriedField[];
  readonly extra: readonly ExtraField[];
  readonly hasBars: boolean;
}

/**
 * One format's files. It may run on a thread of its own. Each call is awaited before the next, and its arguments
 * are valid until then. A job that fails never calls `close`.
 */
export interface Output {
  /** Appends the batch's accepted rows to the clean file and, where there are features, to the features file. */
  writeTicks(batch: TickBatch, results: Results): Promise<void>;
  writeRecords(file: RecordFile, rows: readonly Row[]): Promise<void>;
  /** Afterwards every file of `outputNames` exists, even one with no rows. */
  close(): Promise<void>;
}

export function outputColumns({
  featureNames,
  carry,
  extra,
}: Pick<OutputPlan, 'featureNames' | 'carry' | 'extra'>): typeof RECORD_COLUMNS &
  Record<'clean' | 'features', TickColumn[]> {
  return { clean: tickColumns(extra), features: featureColumns(featureNames, carry), ...RECORD_COLUMNS };
}

export function outputNames(hasBars: boolean): OutputName[] {
  return ['clean', 'features', 'events', 'rejected', ...(hasBars ? (['bars'] as const) : [])];
}
