import {
  featureRows,
  tickRows,
  type FeatureRows,
  recordRows,
  type TextFormat,
  type TickRows,
} from '@ticksieve/codec';
import { Verdict, type Results, type TickBatch } from '@ticksieve/engine';
import { join } from 'node:path';
import { OutputFile } from '../files/output-file';
import {
  outputNames,
  RECORD_COLUMNS,
  type Output,
  type OutputName,
  type OutputPlan,
  type RecordFile,
  type Row,
} from './outputs';

/** JSON Lines or CSV. */
export class TextOutput implements Output {
  readonly #format: TextFormat;
  readonly #tickRows: TickRows;
  readonly #featureRows: FeatureRows;
  readonly #hasFeatures: boolean;
  readonly #files = {} as Record<OutputName, OutputFile>;

  constructor({ directory, featureNames, carry, extra, hasBars }: OutputPlan, format: TextFormat) {
    this.#format = format;
    this.#tickRows = tickRows(format, extra, 'pointed');
    this.#featureRows = featureRows(format, featureNames, carry, 'pointed');
    this.#hasFeatures = featureNames.length > 0;
    for (const name of outputNames(hasBars)) {
      this.#files[name] = new OutputFile(join(directory, `${name}.${format}`));
      this.#files[name].buffer.text(this.#headerOf(name));
    }
  }

  async writeTicks(batch: TickBatch, results: Results): Promise<void> {
    const { clean, features } = this.#files;
    for (let row = 0; row < batch.count;) {
      row = this.#appendTicks(batch, results, row);
      for (const file of [clean, features]) if (file.full) await file.flush();
    }
  }

  async writeRecords(name: RecordFile, rows: readonly Row[]): Promise<void> {
    const file = this.#files[name];
    const lines = recordRows(this.#format, RECORD_COLUMNS[name]);
    for (const row of rows) {
      file.buffer.text(lines.lineOf(row));
      if (file.full) await file.flush();
    }
  }

  async close(): Promise<void> {
    for (const file of Object.values(this.#files)) await file.close();
  }

  #headerOf(name: OutputName): string {
    if (name === 'clean') return this.#tickRows.header;
    if (name === 'features') return this.#featureRows.header;
    return recordRows(this.#format, RECORD_COLUMNS[name]).header;
  }

  /** Returns the next row. With thousands of features, one batch is many buffers. */
  #appendTicks(batch: TickBatch, results: Results, row: number): number {
    const { clean, features } = this.#files;
    for (; row < batch.count && !features.full; row++) {
      if (batch.verdict[row] !== Verdict.Accepted) continue;
      this.#tickRows.write(clean.buffer, batch, row);
      if (this.#hasFeatures) this.#featureRows.write(features.buffer, batch, results, row);
    }
    return row;
  }
}
