import { openTickFile, type FileFormat, type FileInput, type TickFile } from '@ticksieve/codec';
import {
  BATCH_ROWS,
  copyTick,
  dueBefore,
  MergeQueue,
  mergeTimeUs,
  TickBatch,
  validateTicks,
  type EngineSettings,
} from '@ticksieve/engine';
import { usageError } from './input-files';
import { originIn, type Origin, type TickSource } from './tick-source';

const MOST_FILES = 512;

/** Fewer than a whole batch, since every file holds this many at once. */
const ROWS_OF_A_FILE = 1024;
/** Stands for the last row of a file's former batch. It waits until the row after it has been read. */
const CARRIED = -1;

interface Carried {
  readonly origin: Origin;
  readonly inputIndex: number;
}

interface Cursor {
  readonly rank: number;
  readonly file: TickFile;
  readonly batch: TickBatch;
  readonly carried: TickBatch;
  carriedFrom?: Carried;
  row: number;
  dueUs: number;
}

/** Merges files by event time. Of equal times, the first file's goes first. */
export class FileMerge implements TickSource {
  readonly #unopened: string[];
  readonly #open: (path: string) => Promise<TickFile>;
  readonly #engine: EngineSettings;
  readonly #files: TickFile[] = [];
  readonly #queue = new MergeQueue<Cursor>();
  /** Refilled only at the next call, because the latest batch's origins point into their buffers. */
  readonly #drained: Cursor[] = [];
  readonly #fileOfRow = new Int32Array(BATCH_ROWS);
  readonly #rowInFile = new Int32Array(BATCH_ROWS);
  readonly #carriedRows = new Map<number, Carried | undefined>();
  #nowUs = 0;

  constructor(
    paths: readonly string[],
    inputs: readonly FileInput[],
    engine: EngineSettings,
    format?: FileFormat,
  ) {
    if (paths.length > MOST_FILES)
      throw usageError(`--merge takes at most ${MOST_FILES} files, not ${paths.length}`);
    this.#unopened = [...paths];
    this.#open = (path) => openTickFile(path, inputs, { format });
    this.#engine = engine;
  }

  get bytesRead(): number {
    return this.#files.reduce((sum, file) => sum + file.bytesRead, 0);
  }

  async next(batch: TickBatch): Promise<boolean> {
    await this.#refill();
    batch.clear();
    this.#carriedRows.clear();
    while (this.#drained.length === 0 && batch.count < batch.capacity) {
      const cursor = this.#queue.pop();
      if (!cursor) break;
      if (cursor.row === CARRIED) this.#carriedRows.set(batch.count, cursor.carriedFrom);
      const row = copyTick(
        cursor.row === CARRIED ? cursor.carried : cursor.batch,
        Math.max(cursor.row, 0),
        batch,
      );
      this.#fileOfRow[row] = cursor.rank;
      this.#rowInFile[row] = cursor.row++;
      if (cursor.batch.count > 0) this.#enqueue(cursor);
    }
    return batch.count > 0 || this.#drained.length > 0;
  }

  origin(row: number): Origin {
    return (
      this.#carriedRows.get(row)?.origin ?? originIn(this.#files[this.#fileOfRow[row]], this.#rowInFile[row])
    );
  }

  inputIndex(row: number): number {
    return (
      this.#carriedRows.get(row)?.inputIndex ??
      this.#files[this.#fileOfRow[row]].inputIndex(this.#rowInFile[row])
    );
  }

  allSkipped(): string[] {
    return this.#files.flatMap((file) => file.allSkipped() ?? []);
  }

  warnings(): string[] {
    return [...new Set(this.#files.flatMap((file) => file.warnings()))];
  }

  async close(): Promise<void> {
    await Promise.all(this.#files.map((file) => file.close()));
  }

  async #refill(): Promise<void> {
    for (const path of this.#unopened.splice(0)) {
      const file = await this.#open(path);
      const rank = this.#files.push(file) - 1;
      const batch = new TickBatch(ROWS_OF_A_FILE, this.#engine.extra);
      this.#drained.push({
        rank,
        file,
        batch,
        carried: new TickBatch(1, batch.extra),
        row: 0,
        dueUs: -Infinity,
      });
    }
    for (const cursor of this.#drained.splice(0)) {
      const { file, batch } = cursor;
      do batch.clear();
      while ((await file.next(batch)) && batch.count === 0);
      this.#nowUs = Date.now() * 1000;
      validateTicks(batch);
      if (cursor.row === CARRIED || batch.count > 0) this.#enqueue(cursor);
    }
  }

  #enqueue(cursor: Cursor): void {
    const { batch, carried, row } = cursor;
    if (row !== CARRIED && row === batch.count - 1) {
      carried.clear();
      copyTick(batch, row, carried);
      cursor.carriedFrom = { origin: originIn(cursor.file, row), inputIndex: cursor.file.inputIndex(row) };
      cursor.row = CARRIED;
      return void this.#drained.push(cursor);
    }
    const { horizonUs, maxFutureUs } = this.#engine;
    const timeUs = mergeTimeUs(row === CARRIED ? carried : batch, Math.max(row, 0), this.#nowUs, maxFutureUs);
    const nextUs = batch.count > 0 ? mergeTimeUs(batch, row + 1, this.#nowUs, maxFutureUs) : -Infinity;
    cursor.dueUs = dueBefore(timeUs, nextUs, horizonUs);
    this.#queue.push(cursor);
  }
}
