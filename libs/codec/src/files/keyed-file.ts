import { SieveError, type TickBatch } from '@ticksieve/engine';
import { Cell, Cells } from '../mapping/cells';
import { KeyComposer } from '../mapping/dedup-key';
import { rejectRow } from '../mapping/row-mapper';
import { BatchFile, describeColumns } from './batch-file';
import { openSource, type FileOptions } from './open-source';
import type { RecordSource } from './record-source';

/** Opens any CSV or JSON Lines file, to read only a key from each record. */
export function openKeyedFile(
  path: string,
  keyColumns: readonly string[],
  options: FileOptions = {},
): Promise<KeyedFile> {
  const paths = [...new Set(keyColumns)];
  return openSource(path, options, paths, (source) => new KeyedFile(source, paths));
}

/** Fills `dedupKey`, which stays empty where all its columns are. A malformed record is rejected as invalid. */
export class KeyedFile extends BatchFile {
  readonly #paths: readonly string[];
  readonly #cells: Cells;
  readonly #key: KeyComposer;
  /** The slots that no JSON record has had a value for. */
  #unseen: number[];
  #hasRecords = false;

  constructor(source: RecordSource, paths: readonly string[]) {
    super(source);
    const columns = source.columns();
    this.#paths = paths;
    this.#cells = new Cells(paths.length);
    this.#key = new KeyComposer([...paths.keys()], this.#cells);
    this.#unseen =
      source.format === 'csv' ? [] : [...paths.keys()].filter((slot) => !columns.includes(paths[slot]));
    const missing = source.bind(paths, this.#cells).indexOf(undefined);
    if (missing >= 0 && columns.length > 0) throw this.#noSuchColumn(missing, describeColumns(source));
  }

  protected readRecords(source: RecordSource, first: number, end: number, batch: TickBatch): void {
    for (let record = first; record < end; record++) {
      const row = batch.addRow();
      const damage = source.read(record);
      const fault = damage ?? this.#key.compose(batch, row);
      if (fault !== undefined) rejectRow(batch, row, { detail: fault.detail });
      if (damage !== undefined || this.#unseen.length === 0) continue;
      this.#hasRecords = true;
      this.#unseen = this.#unseen.filter((slot) => this.#cells.type[slot] === Cell.Absent);
    }
  }

  /** A misspelt part of the key would make different records look the same, so it stops at the first batch. */
  protected finishBatch(): void {
    if (this.#hasRecords && this.#unseen.length > 0)
      throw this.#noSuchColumn(this.#unseen[0], 'None of its first records has it.');
  }

  #noSuchColumn(slot: number, more: string): SieveError {
    const message = `--key names ${JSON.stringify(this.#paths[slot])}, but ${this.name} has no such column. ${more}`;
    return new SieveError('usage', 'input_mapping', message);
  }
}
