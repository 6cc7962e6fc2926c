import { openKeyedFile, TextBuffer, type FileFormat, type KeyedFile } from '@ticksieve/codec';
import { IdSet, TickBatch } from '@ticksieve/engine';
import { randomInt } from 'node:crypto';
import { closeSync, openSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { Exit } from '../exit';
import { checkInputs, refuseOverwrite, STANDARD_STREAM } from '../files/input-files';
import { Progress } from '../files/progress';
import { withScratchDirectory } from '../files/scratch-directory';
import { Spill } from '../files/spill';
import { FirstOccurrences } from './first-occurrences';

const WRITE_BYTES = 256 * 1024;

export interface DedupOptions {
  readonly key: string[];
  readonly out: string;
  readonly memory: number;
  readonly columns?: string[];
  readonly inputFormat?: FileFormat;
  readonly tempDir?: string;
}

/** The bytes may be reused once it returns. */
type Write = (bytes: Uint8Array) => Promise<unknown> | undefined;

export async function dedup(path: string, options: DedupOptions): Promise<void> {
  const totalBytes = checkInputs([path]);
  refuseOverwrite([path], [options.out]);
  const file = await openKeyedFile(path, options.key, {
    format: options.inputFormat,
    columns: options.columns,
  });
  // Rows on the terminal would run through the bar.
  const showsRows = options.out === STANDARD_STREAM && process.stdout.isTTY;
  const progress = showsRows ? undefined : await Progress.start(totalBytes);
  let rows: FirstOccurrences;
  try {
    rows = await withScratchDirectory(options.tempDir ?? tmpdir(), (scratch) =>
      withOutput(options.out, (write) =>
        copyFirstOccurrences(file, write, new Spill(scratch), options.memory, progress),
      ),
    );
  } finally {
    progress?.stop();
    await file.close();
  }
  process.stderr.write(rows.describe());
  if (rows.everyRowMalformed) process.exitCode = Exit.Failed;
}

async function copyFirstOccurrences(
  file: KeyedFile,
  write: Write,
  spill: Spill,
  dedupBytes: number,
  progress: Progress | undefined,
): Promise<FirstOccurrences> {
  const batch = new TickBatch();
  const out = new TextBuffer();
  try {
    const ids = await spill.run(IdSet.open({ seed: randomInt(2 ** 31), budget: { dedupBytes } }));
    const rows = new FirstOccurrences(file, ids);
    // The first batch shows whether the key's columns exist, before anything is written.
    let more = await file.next(batch);
    await write(file.header);
    for (; more; more = await file.next(batch)) {
      await spill.run(rows.copy(batch, out));
      if (out.length >= WRITE_BYTES) await write(out.take());
      await spill.relieve(ids);
      progress?.update(file.bytesRead, rows.read);
    }
    await write(out.take());
    return rows;
  } finally {
    await spill.close();
  }
}

/** A file is created only at the first write. */
async function withOutput<T>(path: string, work: (write: Write) => Promise<T>): Promise<T> {
  if (path === STANDARD_STREAM)
    return work((bytes) => new Promise((resolve) => process.stdout.write(bytes, resolve)));
  let descriptor: number | undefined;
  try {
    return await work((bytes) => void writeFileSync((descriptor ??= openSync(path, 'w')), bytes));
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
