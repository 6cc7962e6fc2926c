import {
  csvLine,
  featureRows,
  tickRows,
  type FeatureRows,
  type FileFormat,
  type TickRows,
} from '@ticksieve/codec';
import {
  Verdict,
  VERDICT_NAMES,
  type Bar,
  type CarriedField,
  type ExtraField,
  type Results,
  type SieveEvent,
} from '@ticksieve/engine';
import { join } from 'node:path';
import { KeptRecords } from '../files/kept-records';
import { OutputFile } from '../files/output-file';
import type { FileBatch } from '../files/read-ticks';

const EVENT_COLUMNS = [
  'type',
  'symbol',
  'as_of_us',
  'source',
  'from_seq',
  'to_seq',
  'seq',
  'alert',
  'value',
  'cause',
];
const BAR_COLUMNS = [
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
] satisfies (keyof Bar)[];
const REJECTED_COLUMNS = ['reason', 'detail', 'file', 'line', 'record', 'index'];

type Row = Readonly<Record<string, string | number | null>>;

export function recordFileNames(format: FileFormat): string[] {
  return ['clean', 'features', 'events', 'rejected'].map((name) => `${name}.${format}`);
}

export function barsFileName(format: FileFormat): string {
  return `bars.${format}`;
}

/** The file of bars, which exists only where there are bars. */
export class BarsOutput {
  count = 0;
  readonly #format: FileFormat;
  readonly #file: OutputFile;

  constructor(directory: string, format: FileFormat) {
    this.#format = format;
    this.#file = openWith(
      join(directory, barsFileName(format)),
      format === 'csv' ? csvLine(BAR_COLUMNS) : '',
    );
  }

  async write(bars: readonly Bar[]): Promise<void> {
    this.count += bars.length;
    for (const bar of bars) {
      this.#file.buffer.text(lineOf(this.#format, BAR_COLUMNS, { ...bar }));
      if (this.#file.full) await this.#file.flush();
    }
  }

  close(): Promise<void> {
    return this.#file.close();
  }
}

/** The four files of records. */
export class Outputs {
  readonly #format: FileFormat;
  readonly #tickRows: TickRows;
  readonly #featureRows: FeatureRows | undefined;
  readonly #clean: OutputFile;
  readonly #features: OutputFile;
  readonly #events: OutputFile;
  readonly #rejected: OutputFile;
  readonly #records = new KeptRecords();

  constructor(
    directory: string,
    format: FileFormat,
    featureNames: readonly string[],
    carry: readonly CarriedField[],
    extra?: readonly ExtraField[],
  ) {
    const [clean, features, events, rejected] = recordFileNames(format).map((name) => join(directory, name));
    const header = (columns: string[]): string => (format === 'csv' ? csvLine(columns) : '');
    this.#format = format;
    this.#tickRows = tickRows(format, extra);
    this.#featureRows = featureNames.length > 0 ? featureRows(format, featureNames, carry) : undefined;
    this.#clean = openWith(clean, this.#tickRows.header);
    this.#features = openWith(features, this.#featureRows?.header ?? '');
    this.#events = openWith(events, header(EVENT_COLUMNS));
    this.#rejected = openWith(rejected, header(REJECTED_COLUMNS));
  }

  async writeRows(input: FileBatch, results: Results): Promise<void> {
    for (let row = 0; row < input.batch.count;) {
      row = this.#appendRows(input, results, row);
      for (const file of [this.#clean, this.#features, this.#rejected]) if (file.full) await file.flush();
    }
  }

  async writeEvents(events: readonly SieveEvent[]): Promise<void> {
    for (const event of events) {
      this.#append(this.#events, EVENT_COLUMNS, event);
      if (this.#events.full) await this.#events.flush();
    }
  }

  async close(): Promise<void> {
    for (const file of [this.#clean, this.#features, this.#events, this.#rejected]) await file.close();
  }

  /** Returns the next row. With thousands of features, one batch is many buffers. */
  #appendRows({ batch, origin }: FileBatch, results: Results, row: number): number {
    for (; row < batch.count && !this.#features.full && !this.#rejected.full; row++) {
      const verdict = batch.verdict[row];
      if (verdict === Verdict.Accepted) {
        this.#tickRows.write(this.#clean.buffer, batch, row);
        this.#featureRows?.write(this.#features.buffer, batch, results, row);
      } else if (verdict >= Verdict.Invalid) {
        const rejection = {
          reason: VERDICT_NAMES[verdict],
          detail: batch.details.get(row) ?? '',
          ...this.#records.keep(origin(row)),
        };
        this.#append(this.#rejected, REJECTED_COLUMNS, rejection);
      }
    }
    return row;
  }

  #append(file: OutputFile, columns: string[], row: Row): void {
    file.buffer.text(lineOf(this.#format, columns, row));
  }
}

function lineOf(format: FileFormat, columns: string[], row: Row): string {
  return format === 'csv'
    ? csvLine(columns.map((column) => row[column]))
    : `${JSON.stringify(row, columns)}\n`;
}

function openWith(path: string, header: string): OutputFile {
  const file = new OutputFile(path);
  file.buffer.text(header);
  return file;
}
