import { SieveError, type TickBatch } from '@ticksieve/engine';
import { Cell, Cells, MOST_ELEMENTS } from '../mapping/cells';
import { KeyComposer } from '../mapping/dedup-key';
import type { Fault } from '../mapping/fault';
import { listProblem, listsOf, reaches } from '../mapping/lists';
import { TOO_MANY } from '../mapping/record-mapper';
import { rejectRow } from '../mapping/row-mapper';
import type { TextBuffer } from '../text/text-buffer';
import { rejectBrokenText } from '../mapping/utf8';
import { BatchFile } from './batch-file';
import { BATCH_CHUNK_BYTES } from './byte-source';
import { refuseMetadata } from '../mapping/metadata';
import { isParquet } from './open-parquet';
import { openSource, type FileOptions } from './open-source';
import type { RecordSource } from './record-source';
import { TextRecords } from './text-records';
import { ListThinner, spanOf, type ElementSpan } from './thinned-lists';

/** Opens any CSV or JSON Lines file, to read only a key from each record. */
export async function openKeyedFile(
  path: string,
  keyColumns: readonly string[],
  options: FileOptions = {},
): Promise<KeyedFile> {
  const paths = [...new Set(keyColumns)];
  refuseMetadata({ paths }, path);
  if (await isParquet(path, options.format)) {
    const message = `${path} is a Parquet file, and dedup copies lines of text. Convert it to CSV or JSON Lines.`;
    throw new SieveError('usage', 'input_format', message);
  }
  const problem = listProblem(paths);
  if (problem !== undefined) throw new SieveError('usage', 'input_mapping', problem);
  return openSource(
    path,
    { ...options, chunkBytes: BATCH_CHUNK_BYTES },
    paths,
    (source) => new KeyedFile(source, paths),
  );
}

/** Fills `dedupKey`, which stays empty where all its columns are. A malformed record is rejected as invalid. */
export class KeyedFile extends BatchFile {
  /** The bytes above the first record. */
  readonly header: Uint8Array;
  readonly #source: RecordSource;
  readonly #paths: readonly string[];
  readonly #cells: Cells;
  readonly #key: KeyComposer;
  /**
   * True where the file is turned into UTF-8. Otherwise keys are compared as the bytes that they are, in whatever
   * encoding.
   */
  readonly #isTranscoded: boolean;
  /** The slots that no JSON record has had a value for. */
  #unseen: number[];
  #hasRecords = false;
  /** What is wrong with the open record, if anything. */
  #damage: Fault | undefined;
  #elements = 0;
  /** Where each row's element lies in its record, if the key has a `*`. */
  readonly #spans: (ElementSpan | undefined)[] = [];
  readonly #thinner = new ListThinner();

  constructor(source: RecordSource, paths: readonly string[]) {
    super(source, new TextRecords(source));
    this.header = source.header;
    const columns = source.columns();
    this.#source = source;
    this.#paths = paths;
    this.#cells = new Cells(paths.length, listsOf(paths));
    this.#isTranscoded = source.lines.source.transcoder !== undefined;
    this.#key = new KeyComposer([...paths.keys()], this.#cells);
    this.#unseen =
      source.format === 'csv'
        ? []
        : [...paths.keys()].filter((slot) => !columns.some((column) => reaches(paths[slot], column)));
    const missing = source.bind(paths, this.#cells).indexOf(undefined);
    if (missing >= 0 && columns.length > 0) throw this.#noSuchColumn(missing, this.describeColumns());
  }

  /**
   * Appends the records of a batch, where `kept` is 1 for each row to keep. A record is copied without the elements
   * that are not kept, and is left out if none is kept. Neighbouring records are copied in one piece.
   */
  copyKept(kept: Uint8Array, out: TextBuffer): void {
    for (let row = 0; row < kept.length; row++) {
      const span = this.#spans[row];
      const start = this.#startOf(row);
      if (span !== undefined) {
        if (this.#thinner.add(this.#source.lines.view, start, span, kept[row] === 1, out))
          this.#copyThrough(span.end, row, out);
      } else if (kept[row] === 1) {
        while (row + 1 < kept.length && kept[row + 1] === 1 && this.#followsWhole(row + 1)) row++;
        this.#copyThrough(start, row, out);
      }
    }
  }

  protected openRecord(source: RecordSource, record: number): number {
    const cells = this.#cells;
    this.#damage = source.read(record);
    this.#elements = this.#damage === undefined && cells.lists.length > 0 ? cells.elements() : 0;
    if (this.#elements > MOST_ELEMENTS) [this.#damage, this.#elements] = [TOO_MANY, 0];
    return Math.max(this.#elements, 1);
  }

  protected fillRow(batch: TickBatch, row: number, index: number): void {
    const cells = this.#cells;
    const damage = this.#damage;
    if (cells.lists.length > 0) {
      this.#spans[row] = this.#elements > 0 ? spanOf(this.#source.elementBounds, index) : undefined;
      // The rest of the key would make all records without an element look the same.
      if (this.#elements > 0) cells.select(index);
      else if (damage === undefined) return;
    }
    const fault = damage ?? this.#key.compose(batch, row);
    if (fault !== undefined) rejectRow(batch, row, { detail: fault.detail });
    if (damage !== undefined || this.#unseen.length === 0) return;
    this.#hasRecords = true;
    this.#unseen = this.#unseen.filter((slot) => cells.type[slot] === Cell.Absent);
  }

  /** A misspelt part of the key would make different records look the same, so it stops at the first batch. */
  protected finishBatch(batch: TickBatch): void {
    if (this.#isTranscoded) rejectBrokenText(batch);
    if (this.#hasRecords && this.#unseen.length > 0)
      throw this.#noSuchColumn(this.#unseen[0], 'None of its first records has it.');
  }

  #followsWhole(row: number): boolean {
    const { firstLines, lastLines } = this.#source;
    return (
      this.#spans[row] === undefined &&
      firstLines[this.recordOf(row)] === lastLines[this.recordOf(row - 1)] + 1
    );
  }

  /** Appends the bytes from `start` to the end of the row's record, and its line end. */
  #copyThrough(start: number, row: number, out: TextBuffer): void {
    const { lines, lastLines } = this.#source;
    const last = lastLines[this.recordOf(row)];
    out.reserve(lines.starts[last + 1] - start);
    out.length += lines.bytes.copy(out.bytes, out.length, start, lines.starts[last + 1]);
    if (lines.starts[last + 1] === lines.ends[last]) out.byte(0x0a);
  }

  #startOf(row: number): number {
    return this.#source.lines.starts[this.#source.firstLines[this.recordOf(row)]];
  }

  #noSuchColumn(slot: number, more: string): SieveError {
    const message = `--key names ${JSON.stringify(this.#paths[slot])}, but ${this.name} has no such column. ${more}`;
    return new SieveError('usage', 'input_mapping', message);
  }
}
