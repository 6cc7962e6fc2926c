import type { TickBatch } from '@ticksieve/engine';
import type { FileFormat } from '../input-settings';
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
  #first = 0;
  #next = 0;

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

  /** Clears the batch and gives it the next records, one row each. False at the end of the file. */
  async next(batch: TickBatch): Promise<boolean> {
    batch.clear();
    if (this.#next === this.#records) {
      this.#records = await this.#source.fill();
      this.#next = 0;
    }
    this.#first = this.#next;
    this.#next = Math.min(this.#records, this.#first + batch.capacity);
    this.readRecords(this.#source, this.#first, this.#next, batch);
    this.finishBatch(batch, batch.count === 0 || (this.#source.lines.ended && this.#next === this.#records));
    return batch.count > 0;
  }

  /** The number of the row's first line, counting from 1. */
  line(row: number): number {
    return this.#source.lines.firstNumber + this.#source.firstLines[this.#first + row];
  }

  /** The row as it was written, without its line end. */
  raw(row: number): string {
    const { lines, firstLines, lastLines } = this.#source;
    const record = this.#first + row;
    return lines.bytes.toString('utf8', lines.starts[firstLines[record]], lines.ends[lastLines[record]]);
  }

  /** Appends the row's own bytes and line end. */
  copyRaw(row: number, out: TextBuffer): void {
    const { lines, firstLines, lastLines } = this.#source;
    const start = lines.starts[firstLines[this.#first + row]];
    const last = lastLines[this.#first + row];
    out.copy(lines.view, start, lines.starts[last + 1] - start);
    if (lines.starts[last + 1] === lines.ends[last]) out.byte(0x0a);
  }

  async close(): Promise<void> {
    this.#source.lines.source.close();
  }

  protected abstract readRecords(source: RecordSource, first: number, end: number, batch: TickBatch): void;
  protected abstract finishBatch(batch: TickBatch, ended: boolean): void;
}

const LISTED_COLUMNS = 40;

export function describeColumns(source: RecordSource): string {
  const columns = source.columns();
  const listed = columns.slice(0, LISTED_COLUMNS).map((name) => JSON.stringify(name.slice(0, 60)));
  return `Its columns are ${listed.join(', ')}${columns.length > LISTED_COLUMNS ? ' and more' : ''}.`;
}
