import { copyTick, openTickFile, type FileFormat, type InputSettings, type TickFile } from '@ticksieve/codec';
import { BATCH_ROWS, TickBatch, validateTicks, Verdict } from '@ticksieve/engine';
import { usageError } from './input-files';
import { originIn, type Origin, type TickSource } from './tick-source';

const MOST_FILES = 512;

/** Fewer than a whole batch, since every file holds this many at once. */
const ROWS_OF_A_FILE = 1024;

interface Cursor {
  readonly rank: number;
  readonly file: TickFile;
  readonly batch: TickBatch;
  row: number;
  /** When its next row is due. */
  dueUs: number;
}

/** Always takes the earliest of the files' next rows, and of equal ones the first file's. Each file keeps its order. */
export class FileMerge implements TickSource {
  readonly #unopened: string[];
  readonly #open: (path: string) => Promise<TickFile>;
  readonly #maxFutureUs: number;
  readonly #files: TickFile[] = [];
  /** The cursor that is due first is last. */
  readonly #queue: Cursor[] = [];
  /** Refilled only at the next call, because the latest batch's origins point into their buffers. */
  readonly #drained: Cursor[] = [];
  readonly #fileOfRow = new Int32Array(BATCH_ROWS);
  readonly #rowInFile = new Int32Array(BATCH_ROWS);
  #nowUs = 0;

  constructor(paths: readonly string[], input: InputSettings, maxFutureUs: number, format?: FileFormat) {
    if (paths.length > MOST_FILES)
      throw usageError(`--merge takes at most ${MOST_FILES} files, not ${paths.length}`);
    this.#unopened = [...paths];
    this.#open = (path) => openTickFile(path, input, { format });
    this.#maxFutureUs = maxFutureUs;
  }

  get bytesRead(): number {
    return this.#files.reduce((sum, file) => sum + file.bytesRead, 0);
  }

  async next(batch: TickBatch): Promise<boolean> {
    await this.#refill();
    batch.clear();
    while (this.#queue.length > 0 && this.#drained.length === 0 && batch.count < batch.capacity) {
      const cursor = this.#queue.pop() as Cursor;
      const row = copyTick(cursor.batch, cursor.row, batch);
      this.#fileOfRow[row] = cursor.rank;
      this.#rowInFile[row] = cursor.row++;
      this.#enqueue(cursor);
    }
    return batch.count > 0 || this.#drained.length > 0;
  }

  origin(row: number): Origin {
    return originIn(this.#files[this.#fileOfRow[row]], this.#rowInFile[row]);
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
      this.#drained.push({
        rank: this.#files.push(file) - 1,
        file,
        batch: new TickBatch(ROWS_OF_A_FILE),
        row: 0,
        dueUs: -Infinity,
      });
    }
    for (const cursor of this.#drained.splice(0)) {
      if (!(await cursor.file.next(cursor.batch))) continue;
      this.#nowUs = Date.now() * 1000;
      validateTicks(cursor.batch);
      cursor.row = 0;
      this.#enqueue(cursor);
    }
  }

  #enqueue(cursor: Cursor): void {
    const { batch, row } = cursor;
    if (row === batch.count) return void this.#drained.push(cursor);
    // A row with no usable time goes at once. One from the future would hold back the rest of its file.
    const timely = batch.timeUs[row] <= Math.min(this.#nowUs, batch.arrivalUs[row]) + this.#maxFutureUs;
    cursor.dueUs = timely && batch.verdict[row] !== Verdict.Invalid ? batch.timeUs[row] : -Infinity;
    const queue = this.#queue;
    let at = queue.length;
    for (; at > 0 && isBefore(queue[at - 1], cursor); at--) queue[at] = queue[at - 1];
    queue[at] = cursor;
  }
}

function isBefore(a: Cursor, b: Cursor): boolean {
  return a.dueUs < b.dueUs || (a.dueUs === b.dueUs && a.rank < b.rank);
}
