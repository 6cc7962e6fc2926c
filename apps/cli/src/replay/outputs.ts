import type { FileFormat } from '@ticksieve/codec';
import type { Bar, CarriedField, ExtraField, Results, TickBatch } from '@ticksieve/engine';

export type OutputFormat = FileFormat;

/** The columns of the files whose rows are plain objects. */
export const RECORD_COLUMNS = {
  events: ['type', 'symbol', 'as_of_us', 'source', 'from_seq', 'to_seq', 'seq', 'alert', 'value', 'cause'],
  rejected: ['reason', 'detail', 'file', 'line', 'record', 'index'],
  bars: [
    'symbol',
    'bar',
    'start_us',
    'end_us',
    'open',
    'high',
    'low',
    'close',
    'volume',
    'notional',
    'vwap',
    'count',
    'revision',
  ] satisfies (keyof Bar)[],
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

export function outputNames(hasBars: boolean): OutputName[] {
  return ['clean', 'features', 'events', 'rejected', ...(hasBars ? (['bars'] as const) : [])];
}
