import { SieveError } from '@ticksieve/engine';
import { open, stat } from 'node:fs/promises';
import type { ParquetSource } from '../formats/parquet/parquet-source';
import type { TableWriter } from '../formats/parquet/table-writer';
import type { FileFormat } from '../input-settings';
import { NEEDS_A_FILE, PARQUET_START } from './other-formats';
import type { TypedColumn } from './output-columns';

// Parquet's libraries are loaded only by a job that reads or writes it.

export type { TableWriter };

/** Goes by the `format` that was given, or else by the name or the first bytes. */
export async function isParquet(path: string, format: FileFormat | undefined): Promise<boolean> {
  if (format !== undefined && format !== 'parquet') return false;
  const isFile = path !== '-' && (await stat(path).catch(() => undefined))?.isFile();
  if (format === 'parquet' && !isFile) throw new SieveError('usage', 'input_format', NEEDS_A_FILE);
  // Whatever keeps a file from being opened is reported where it is opened as text.
  const file = isFile ? await open(path).catch(() => undefined) : undefined;
  if (file === undefined) return false;
  const { buffer } = await file.read(Buffer.alloc(5, ' '), 0, 5, 0).finally(() => file.close());
  return (
    format === 'parquet' ||
    /\.(parquet|parq|pq)$/i.test(path) ||
    new RegExp(`^${PARQUET_START}`).test(buffer.toString('latin1'))
  );
}

export async function createParquetTable(
  path: string,
  columns: readonly TypedColumn[],
): Promise<TableWriter> {
  return new (await import('../formats/parquet/table-writer')).TableWriter(path, columns);
}

/** Closes the file again if `use` throws. */
export async function openParquet<T>(path: string, use: (source: ParquetSource) => T): Promise<T> {
  const source = await (await import('../formats/parquet/parquet-source')).ParquetSource.open(path);
  try {
    return use(source);
  } catch (error) {
    source.close();
    throw error;
  }
}
