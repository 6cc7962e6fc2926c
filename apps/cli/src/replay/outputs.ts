import { csvLine, featureRows, tickRows, type FileFormat } from '@ticksieve/codec';
import { Verdict, VERDICT_NAMES, type Results, type SieveEvent } from '@ticksieve/engine';
import { join } from 'node:path';
import { OutputFile } from '../files/output-file';
import type { FileBatch } from '../files/read-ticks';

const EVENT_COLUMNS = ['type', 'symbol', 'as_of_us', 'source', 'from_seq', 'to_seq', 'seq', 'alert', 'value'];
const REJECTED_COLUMNS = ['reason', 'detail', 'file', 'line', 'record'];

type Row = Readonly<Record<string, string | number | null>>;

export function recordFileNames(format: FileFormat): string[] {
  return ['clean', 'features', 'events', 'rejected'].map((name) => `${name}.${format}`);
}

/** The four files of records. */
export class Outputs {
  readonly #format: FileFormat;
  readonly #tickRows: ReturnType<typeof tickRows>;
  readonly #featureRows: ReturnType<typeof featureRows> | undefined;
  readonly #clean: OutputFile;
  readonly #features: OutputFile;
  readonly #events: OutputFile;
  readonly #rejected: OutputFile;

  constructor(directory: string, format: FileFormat, featureNames: readonly string[]) {
    const [clean, features, events, rejected] = recordFileNames(format).map((name) => join(directory, name));
    const header = (columns: string[]): string => (format === 'csv' ? csvLine(columns) : '');
    this.#format = format;
    this.#tickRows = tickRows(format);
    this.#featureRows = featureNames.length > 0 ? featureRows(format, featureNames) : undefined;
    this.#clean = new OutputFile(clean, this.#tickRows.header);
    this.#features = new OutputFile(features, this.#featureRows?.header ?? '');
    this.#events = new OutputFile(events, header(EVENT_COLUMNS));
    this.#rejected = new OutputFile(rejected, header(REJECTED_COLUMNS));
  }

  writeRows({ batch, origin }: FileBatch, results: Results): void {
    for (let row = 0; row < batch.count; row++) {
      const verdict = batch.verdict[row];
      if (verdict === Verdict.Accepted) {
        this.#tickRows.write(this.#clean.buffer, batch, row);
        this.#featureRows?.write(this.#features.buffer, batch, results, row);
        this.#features.settle();
      } else if (verdict >= Verdict.Invalid) {
        const rejection = {
          reason: VERDICT_NAMES[verdict],
          detail: batch.details.get(row) ?? '',
          ...origin(row),
        };
        this.#write(this.#rejected, REJECTED_COLUMNS, rejection);
      }
    }
    this.#clean.settle();
  }

  writeEvents(events: readonly SieveEvent[]): void {
    for (const event of events) this.#write(this.#events, EVENT_COLUMNS, event);
  }

  close(): void {
    for (const file of [this.#clean, this.#features, this.#events, this.#rejected]) file.close();
  }

  #write(file: OutputFile, columns: string[], row: Row): void {
    const line =
      this.#format === 'csv'
        ? csvLine(columns.map((column) => row[column] ?? ''))
        : `${JSON.stringify(row, columns)}\n`;
    file.buffer.text(line);
    file.settle();
  }
}
