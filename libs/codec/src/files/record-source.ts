import type { FileFormat, TextFormat } from '../input-settings';
import type { Cells } from '../mapping/cells';
import type { Fault } from '../mapping/fault';
import type { Layout } from '../mapping/field-reader';
import type { Lines } from './lines';

/** A file's records, a window at a time. */
export interface RowSource {
  readonly format: FileFormat;
  /** A CSV or Parquet file's columns, or the dotted paths in the first JSON records. Ask before the first `fill`. */
  columns(): string[];
  /**
   * Says what `read` is to put in the cells, and returns which of those exist. Giving the slots
   * that hold `numbers` switches on remarks and decimal commas in CSV.
   */
  bind(paths: readonly string[], cells: Cells, numbers?: readonly number[]): Layout;
  /** Moves to the next window and returns how many records it has. 0 is the end. */
  fill(): Promise<number>;
  read(record: number): Fault | undefined;
}

/** The file that a source reads, and where the records of its window lie in it. */
export interface RecordFile {
  readonly name: string;
  /** Undefined for a pipe. */
  readonly sizeBytes: number | undefined;
  readonly bytesRead: number;
  /** True when the window is the last. */
  readonly ended: boolean;
  /** The number of the record's first line, or of its row in Parquet, counting from 1. */
  numberOf(record: number): number;
  /** The record as it was written, without its line end. Parquet gives JSON. */
  textOf(record: number): string;
  warnings(): string[];
  close(): void;
}

/** The records of a text file. */
export interface RecordSource extends RowSource {
  readonly format: TextFormat;
  readonly lines: Lines;
  /** The bytes above the first record. */
  readonly header: Uint8Array;
  /** Where each element that `*` walked in the latest record starts and ends in `lines`. */
  readonly elementBounds: readonly number[];
  /** By record, its first and last line in `lines`. */
  readonly firstLines: readonly number[];
  readonly lastLines: readonly number[];
}
