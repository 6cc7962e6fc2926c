import { drive, type Checkpoint, type PageRequest, type StoredPage, type Work } from '@ticksieve/engine';
import type { PageStore } from '@ticksieve/runtime';

/** Bounds what an engine can add to its memory while a slow disk is still writing. */
const MOST_OVERLAPPED = 16;

interface Spillable {
  readonly wantsCheckpoint: boolean;
  checkpoint(): Checkpoint;
}

/** Takes what an engine cannot keep within its budget. A small job never loads RocksDB. */
export class Spill {
  readonly #directory: string;
  #store: PageStore | undefined;
  #writing: Promise<void> | undefined;
  #overlapped = 0;

  constructor(directory: string) {
    this.#directory = directory;
  }

  run<T>(work: Work<T>): Promise<T> {
    return drive(work, (keys) => this.#read(keys));
  }

  /** Call between two pieces of work. The next few pieces run while the write is under way. */
  async relieve(state: Spillable): Promise<void> {
    if (++this.#overlapped === MOST_OVERLAPPED) await this.#writing;
    if (!state.wantsCheckpoint) return;
    await this.#writing;
    this.#store ??= await (await import('./scratch-store')).openScratchStore(this.#directory);
    const checkpoint = state.checkpoint();
    this.#overlapped = 0;
    this.#writing = this.#store.write(checkpoint.changes).then(() => checkpoint.stored());
    // A failure surfaces at the next wait.
    this.#writing.catch(() => undefined);
  }

  /** A last write that failed does not matter, since nothing was read from it. */
  async close(): Promise<void> {
    await this.#writing?.catch(() => undefined);
    await this.#store?.close();
  }

  async #read(keys: PageRequest): Promise<StoredPage[]> {
    return this.#store ? this.#store.read(keys) : keys.map(() => undefined);
  }
}
