import {
  BATCH_CHUNK_BYTES,
  openTickFile,
  type FileFormat,
  type FileInput,
  type TickFile,
} from '@ticksieve/codec';
import type { TickBatch } from '@ticksieve/engine';

export interface Origin {
  readonly file: string;
  readonly line: number;
  /** The row as it was written. */
  readonly record: string;
  /** The tick's place in the record's list, from 0. Null where it is the whole record. */
  readonly index: number | null;
}

/** Several files as one stream of batches. */
export interface TickSource {
  readonly bytesRead: number;
  /** Clears and fills the batch. False at the end. */
  next(batch: TickBatch): Promise<boolean>;
  /** For a row of the latest batch. */
  origin(row: number): Origin;
  inputIndex(row: number): number;
  /** Complete at the end. */
  warnings(): string[];
  /** One sentence for each file whose every record was skipped. Complete at the end. */
  allSkipped(): string[];
  close(): Promise<void>;
}

export function originIn(file: TickFile, row: number): Origin {
  return { file: file.name, line: file.line(row), record: file.raw(row), index: file.index(row) };
}

/** One file after another, with one open at a time. */
export class FileSequence implements TickSource {
  readonly #waiting: string[];
  readonly #open: (path: string) => Promise<TickFile>;
  readonly #warnings = new Set<string>();
  readonly #allSkipped: (string | undefined)[] = [];
  #file: TickFile | undefined;
  #finishedBytes = 0;

  constructor(paths: readonly string[], inputs: readonly FileInput[], format?: FileFormat) {
    this.#waiting = paths.toReversed();
    this.#open = (path) => openTickFile(path, inputs, { format, chunkBytes: BATCH_CHUNK_BYTES });
  }

  get bytesRead(): number {
    return this.#finishedBytes + (this.#file?.bytesRead ?? 0);
  }

  async next(batch: TickBatch): Promise<boolean> {
    while (!(await this.#file?.next(batch))) {
      for (const warning of this.#file?.warnings() ?? []) this.#warnings.add(warning);
      this.#allSkipped.push(this.#file?.allSkipped());
      await this.close();
      const path = this.#waiting.pop();
      if (path === undefined) return false;
      this.#file = await this.#open(path);
    }
    return true;
  }

  origin(row: number): Origin {
    return originIn(this.#file as TickFile, row);
  }

  inputIndex(row: number): number {
    return (this.#file as TickFile).inputIndex(row);
  }

  warnings(): string[] {
    return [...this.#warnings];
  }

  allSkipped(): string[] {
    return this.#allSkipped.filter((sentence) => sentence !== undefined);
  }

  async close(): Promise<void> {
    const file = this.#file;
    this.#finishedBytes = this.bytesRead;
    this.#file = undefined;
    await file?.close();
  }
}
