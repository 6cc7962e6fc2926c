import type { FileFormat } from '@ticksieve/codec';
import { batchRowsFor, TickBatch } from '@ticksieve/engine';
import type { Config } from '../config';
import { printWarnings } from '../printable';
import { FileMerge } from './file-merge';
import { checkInputs } from './input-files';
import { Progress } from './progress';
import { FileSequence, type Origin, type TickSource } from './tick-source';

export interface ReadOptions {
  /** Interleaves the files by event time. */
  readonly merge?: boolean;
  /** For input whose name does not tell. */
  readonly inputFormat?: FileFormat;
}

/**
 * The batch and what describes its rows are valid until the loop asks for the next. Pending rows are not validated yet.
 */
export interface FileBatch {
  readonly batch: TickBatch;
  origin(row: number): Origin;
  /** Which of the configured entries has read the row. */
  inputIndex(row: number): number;
  /** Once the loop has ended, one sentence for each file whose every record was skipped. */
  allSkipped(): string[];
}

/** Streams files as ticks, with a progress bar on a terminal and the reader's warnings at the end. */
export async function* readTicks(
  paths: readonly string[],
  { entries, engine }: Pick<Config, 'entries' | 'engine'>,
  { merge, inputFormat }: ReadOptions = {},
): AsyncGenerator<FileBatch> {
  const totalBytes = checkInputs(paths);
  const source: TickSource = merge
    ? new FileMerge(paths, entries, engine, inputFormat)
    : new FileSequence(paths, entries, inputFormat);
  const current: FileBatch = {
    batch: new TickBatch(batchRowsFor(engine.features.length), engine.extra),
    origin: (row) => source.origin(row),
    inputIndex: (row) => source.inputIndex(row),
    allSkipped: () => source.allSkipped(),
  };
  const progress = await Progress.start(totalBytes);
  let rows = 0;
  try {
    while (await source.next(current.batch)) {
      rows += current.batch.count;
      yield current;
      progress.update(source.bytesRead, rows);
    }
  } finally {
    progress.stop();
    await source.close();
  }
  printWarnings(source.warnings());
}
