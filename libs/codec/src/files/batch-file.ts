import { BATCH_ROWS, type TickBatch } from '@ticksieve/engine';
import type { FileFormat } from '../input-settings';
import { ENCODING_ADVICE } from '../mapping/utf8';
import type { TextBuffer } from '../text/text-buffer';
import type { RecordSource } from './record-source';

/** A file that is read a batch at a time. What it says about a row is valid until the next batch. */
export abstract class BatchFile {
  readonly name: string;
  readonly format: FileFormat;
  /** Undefined for a pipe. */
  readonly sizeBytes: number | undefined;
  /** The bytes above the first record. */
  readonly header: Uint8Array;
  readonly #source: RecordSource;
  #records = 0;
  #next = 0;
  /** How many rows the record before `#next` gives, and how many of them are in a batch already. */
  #rows = 0;
  #rowsTaken = 0;
  #recordOfRow = new Int32Array(BATCH_ROWS);
  /** Kept, because all rows of a list share their record's text. */
  #latestRaw = { line: 0, text: '' };

  constructor(source: RecordSource) {
    this.#source = source;
    this.name = source.lines.source.name;
    this.sizeBytes = source.lines.source.sizeBytes;
    this.format = source.format;
    this.header = source.header;
  }

  get bytesRead(): number {
    return this.#source.lines.source.bytesRead;
  }

  /** Clears the batch and gives it the next rows. A record's rows may go on in the next batch. False at the end of the file. */
  async next(batch: TickBatch): Promise<boolean> {
    batch.clear();
    if (this.#drained) {
      this.#records = await this.#source.fill();
      this.#next = 0;
    }
    this.#addRows(batch);
    this.finishBatch(batch, batch.count === 0 || (this.#source.lines.ended && this.#drained));
    return batch.count > 0;
  }

  /** The number of the row's first line, counting from 1. */
  line(row: number): number {
    return this.#source.lines.numberOf(this.#source.firstLines[this.#recordOfRow[row]]);
  }

  /** The row as it was written, without its line end. */
  raw(row: number): string {
    const { lines, firstLines, lastLines } = this.#source;
    const record = this.#recordOfRow[row];
    const line = lines.firstNumber + firstLines[record];
    if (line !== this.#latestRaw.line) {
      const text = lines.bytes.toString(
        'utf8',
        lines.starts[firstLines[record]],
        lines.ends[lastLines[record]],
      );
      this.#latestRaw = { line, text };
    }
    return this.#latestRaw.text;
  }

  /** Appends the bytes of the row's record from `start` on, and its line end. */
  copyRaw(row: number, out: TextBuffer, start = this.startOf(row)): void {
    const { lines, lastLines } = this.#source;
    const last = lastLines[this.#recordOfRow[row]];
    out.copy(lines.view, start, lines.starts[last + 1] - start);
    if (lines.starts[last + 1] === lines.ends[last]) out.byte(0x0a);
  }

  async close(): Promise<void> {
    this.#source.lines.source.close();
  }

  protected brokenText(): string[] {
    return describeBrokenText(this.#source);
  }

  protected startOf(row: number): number {
    return this.#source.lines.starts[this.#source.firstLines[this.#recordOfRow[row]]];
  }

  /** Reads a record, and returns how many rows it gives, which is at least one. */
  protected abstract openRecord(source: RecordSource, record: number): number;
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

const LISTED_COLUMNS = 40;

export function describeColumns(source: RecordSource): string {
  const columns = source.columns();
  const listed = columns.slice(0, LISTED_COLUMNS).map((name) => JSON.stringify(name.slice(0, 60)));
  const list = `Its columns are ${listed.join(', ')}${columns.length > LISTED_COLUMNS ? ' and more' : ''}.`;
  return [list, ...describeBrokenText(source)].join(' ');
}

/** Such text matches no column name and no value in the settings, even where it rejects nothing. */
function describeBrokenText({ lines: { brokenLine, source } }: RecordSource): string[] {
  if (brokenLine === undefined) return [];
  const encoding = source.transcoder?.encoding ?? 'UTF-8';
  return [
    `Line ${brokenLine} of ${source.name} is not ${encoding} text. ${ENCODING_ADVICE} For init and dedup, that is --encoding.`,
  ];
}
