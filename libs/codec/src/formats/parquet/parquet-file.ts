import { SieveError } from '@ticksieve/engine';
import type { ColumnMetaData, Compressors, FileMetaData } from 'hyparquet';
import { parquetMetadata, parquetSchema } from 'hyparquet/src/metadata.js';
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { loadDecompressors } from './decompressors';
import { treeOf, type StructNode } from './schema-tree';

/** The footer's length, and the magic bytes. */
const TAIL_BYTES = 8;

export interface Group {
  readonly firstRow: number;
  readonly endRow: number;
  /** The group's column chunks, one for each leaf of the schema. */
  readonly chunks: readonly ColumnMetaData[];
}

/** An open Parquet file and what its footer says. */
export class ParquetFile {
  readonly sizeBytes: number;
  readonly root: StructNode;
  /** The row groups that have rows. */
  readonly groups: Group[] = [];
  readonly rows: number = 0;
  decompressors: Compressors = {};
  #descriptor: number | undefined;

  private constructor(
    readonly name: string,
    descriptor: number,
  ) {
    this.#descriptor = descriptor;
    this.sizeBytes = fstatSync(descriptor).size;
    const metadata = this.#readFooter();
    this.root = treeOf(parquetSchema(metadata));
    for (const { columns, num_rows } of metadata.row_groups) {
      const firstRow = this.rows;
      this.rows += Number(num_rows);
      const chunks = columns.map(({ meta_data, file_path }) => {
        if (meta_data === undefined || file_path) throw new Error('a column is encrypted or in another file');
        return meta_data;
      });
      if (this.rows > firstRow) this.groups.push({ firstRow, endRow: this.rows, chunks });
    }
  }

  static async open(path: string): Promise<ParquetFile> {
    const descriptor = openSync(path, 'r');
    try {
      const file = new ParquetFile(path, descriptor);
      const codecs = file.groups.flatMap(({ chunks }) => chunks.map(({ codec }) => codec));
      file.decompressors = await loadDecompressors(new Set(codecs));
      return file;
    } catch (cause) {
      closeSync(descriptor);
      throw cause instanceof SieveError ? cause : unreadable(path, 'its footer', cause);
    }
  }

  read(at: number, length: number): Buffer<ArrayBuffer> {
    if (!(at >= 0 && length >= 0 && at + length <= this.sizeBytes))
      throw new Error('it lies outside the file');
    const bytes = Buffer.allocUnsafeSlow(length);
    if (readSync(this.#descriptor as number, bytes, 0, length, at) < length)
      throw new Error('the file has shrunk');
    return bytes;
  }

  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }

  #readFooter(): FileMetaData {
    const refuse = (problem: string): never => {
      throw new SieveError('fatal', 'input_unreadable', `Cannot read ${this.name}: ${problem}.`);
    };
    const start = this.read(0, Math.min(4, this.sizeBytes)).toString('latin1');
    if (start === 'PARE') refuse('it is an encrypted Parquet file');
    if (start !== 'PAR1') refuse('it is not a Parquet file. For CSV or JSON Lines, give --input-format');
    const tail = this.read(Math.max(this.sizeBytes - TAIL_BYTES, 0), Math.min(TAIL_BYTES, this.sizeBytes));
    if (tail.toString('latin1', 4) !== 'PAR1')
      refuse('it has no Parquet footer, so it is cut short or is still being written');
    const length = tail.readUInt32LE() + TAIL_BYTES;
    return parquetMetadata(this.read(this.sizeBytes - length, length).buffer, { geoparquet: false });
  }
}

export function unreadable(name: string, part: string, cause: unknown): SieveError {
  const message = `Cannot read ${name}: ${part} is damaged or of an unknown kind (${(cause as Error).message}).`;
  return new SieveError('fatal', 'input_unreadable', message, { cause });
}
