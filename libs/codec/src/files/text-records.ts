import { ENCODING_ADVICE } from '../mapping/utf8';
import type { RecordFile, RecordSource } from './record-source';

export class TextRecords implements RecordFile {
  readonly name: string;
  readonly sizeBytes: number | undefined;
  readonly #source: RecordSource;
  /** The latest record's text is kept, because all rows of a list share it. */
  #latest = { line: 0, text: '' };

  constructor(source: RecordSource) {
    this.#source = source;
    this.name = source.lines.source.name;
    this.sizeBytes = source.lines.source.sizeBytes;
  }

  get bytesRead(): number {
    return this.#source.lines.source.bytesRead;
  }

  get ended(): boolean {
    return this.#source.lines.ended;
  }

  numberOf(record: number): number {
    return this.#source.lines.numberOf(this.#source.firstLines[record]);
  }

  textOf(record: number): string {
    const { lines, firstLines, lastLines } = this.#source;
    const line = lines.firstNumber + firstLines[record];
    if (line !== this.#latest.line) {
      const text = lines.bytes.toString(
        'utf8',
        lines.starts[firstLines[record]],
        lines.ends[lastLines[record]],
      );
      this.#latest = { line, text };
    }
    return this.#latest.text;
  }

  /** Broken text matches no column name and no value in the settings, even where it rejects nothing. */
  warnings(): string[] {
    const { brokenLine, source } = this.#source.lines;
    if (brokenLine === undefined) return [];
    const encoding = source.transcoder?.encoding ?? 'UTF-8';
    return [
      `Line ${brokenLine} of ${source.name} is not ${encoding} text. ${ENCODING_ADVICE} For init and dedup, that is --encoding.`,
    ];
  }

  close(): void {
    this.#source.lines.source.close();
  }
}
