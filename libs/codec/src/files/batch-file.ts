import { BATCH_ROWS, type TickBatch } from '@ticksieve/engine';
import type { FileFormat } from '../input-settings';
import type { RecordFile, RowSource } from './record-source';

const LISTED_COLUMNS = 40;

/** A file that is read a batch at a time. What it says about a row is valid until the next batch. */
export abstract class BatchFile {
  readonly name: string;
  readonly format: FileFormat;
  /** The file's size, which is undefined for a pipe. */
  readonly sizeBytes: number | undefined;
  readonly #source: RowSource;
  readonly #file: RecordFile;
  #records = 0;
  #next = 0;
  /** How many rows the record before `#next` gives, and how many of them are in a batch already. */
  #rows = 0;
  #rowsTaken = 0;
  #recordOfRow = new Int32Array(BATCH_ROWS);

  constructor(source: RowSource, file: RecordFile) {
    this.#source = source;
    this.#file = file;
    this.name = file.name;
    this.sizeBytes = file.sizeBytes;
    this.format = source.format;
  }

  get bytesRead(): number {
    return this.#file.bytesRead;
  }

  /** Clears the batch and gives it the next rows. A record's rows may go on in the next batch. False at the end of the file. */
  async next(batch: TickBatch): Promise<boolean> {
    batch.clear();
    if (this.#drained) {
      this.#records = await this.#source.fill();
      this.#next = 0;
    }
    this.#addRows(batch);
    this.finishBatch(batch, batch.count === 0 || (this.#file.ended && this.#drained));
    return batch.count > 0;
  }

  /** The number of the row's first line, or of its row in Parquet, counting from 1. */
  line(row: number): number {
    return this.#file.numberOf(this.#recordOfRow[row]);
  }

  /** The row as it was written, without its line end. */
  raw(row: number): string {
    return this.#file.textOf(this.#recordOfRow[row]);
  }

  async close(): Promise<void> {
    this.#file.close();
  }

  protected brokenText(): string[] {
    return this.#file.warnings();
  }

  protected describeColumns(): string {
    const columns = this.#source.columns();
    const listed = columns.slice(0, LISTED_COLUMNS).map((name) => JSON.stringify(name.slice(0, 60)));
    const list = `Its columns are ${listed.join(', ')}${columns.length > LISTED_COLUMNS ? ' and more' : ''}.`;
    return [list, ...this.brokenText()].join(' ');
  }

  protected recordOf(row: number): number {
    return this.#recordOfRow[row];
  }

  /** Reads a record, and returns how many rows it gives, which is at least one. */
  protected abstract openRecord(source: RowSource, record: number): number;
  /** `index` counts the rows of the open record. */
  protected abstract fillRow(batch: TickBatch, row: number, index: number): void;
  protected abstract finishBatch(batch: TickBatch, ended: boolean): void;

  get #drained(): boolean {
    return this.#next === this.#records && this.#rowsTaken === this.#rows;
  }

  #addRows(batch: TickBatch): void {
    if (this.#recordOfRow.length < batch.capacity) this.#recordOfRow = new Int32Array(batch.capacity);
    while (batch.count < batch.capacity && !this.#drained) {
      if (this.#rowsTaken === this.#rows) {
        this.#rows = this.openRecord(this.#source, this.#next++);
        this.#rowsTaken = 0;
      }
      const row = batch.addRow();
      this.#recordOfRow[row] = this.#next - 1;
      this.fillRow(batch, row, this.#rowsTaken++);
    }
  }
}
