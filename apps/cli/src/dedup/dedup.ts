import { openKeyedFile, type FileFormat, type KeyedFile } from '@ticksieve/codec';
import { IdSet, TickBatch, viewOf } from '@ticksieve/engine';
import { randomInt } from 'node:crypto';
import { tmpdir } from 'node:os';
import { Exit } from '../exit';
import { checkInputs, refuseOverwrite, STANDARD_STREAM } from '../files/input-files';
import { OutputFile } from '../files/output-file';
import { Progress } from '../files/progress';
import { withScratchDirectory } from '../files/scratch-directory';
import { Spill } from '../files/spill';
import { FirstOccurrences } from './first-occurrences';

export interface DedupOptions {
  readonly key: string[];
  readonly out: string;
  readonly memory: number;
  readonly columns?: string[];
  readonly encoding?: string;
  readonly inputFormat?: FileFormat;
  readonly tempDir?: string;
}

export async function dedup(path: string, options: DedupOptions): Promise<void> {
  const totalBytes = checkInputs([path]);
  refuseOverwrite([path], [options.out]);
  const file = await openKeyedFile(path, options.key, {
    format: options.inputFormat,
    columns: options.columns,
    encoding: options.encoding,
  });
  // Rows on the terminal would run through the bar.
  const showsRows = options.out === STANDARD_STREAM && process.stdout.isTTY;
  const progress = showsRows ? undefined : await Progress.start(totalBytes);
  let rows: FirstOccurrences;
  try {
    rows = await withScratchDirectory(options.tempDir ?? tmpdir(), (scratch) =>
      copyFirstOccurrences(file, new OutputFile(options.out), new Spill(scratch), options.memory, progress),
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
  out: OutputFile,
  spill: Spill,
  dedupBytes: number,
  progress: Progress | undefined,
): Promise<FirstOccurrences> {
  const batch = new TickBatch();
  try {
    const ids = await spill.run(IdSet.open({ seed: randomInt(2 ** 31), budget: { dedupBytes } }));
    const rows = new FirstOccurrences(file, ids);
    out.buffer.copy(viewOf(file.header), 0, file.header.length);
    while (await file.next(batch)) {
      await spill.run(rows.copy(batch, out.buffer));
      if (out.full) await out.flush();
      await spill.relieve(ids);
      progress?.update(file.bytesRead, rows.read);
    }
    await out.close();
    return rows;
  } finally {
    await spill.close();
  }
}
