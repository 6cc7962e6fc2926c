import { drive, type Checkpoint, type StoredPage, type Work } from '@ticksieve/engine';
import type { PageStore } from '@ticksieve/runtime';

interface Spillable {
  readonly wantsCheckpoint: boolean;
  checkpoint(): Checkpoint;
}

/** Takes what an engine cannot keep within its budget. A job that fits in memory never loads RocksDB. */
export class Spill {
  readonly #directory: string;
  #store: PageStore | undefined;

  constructor(directory: string) {
    this.#directory = directory;
  }

  run<T>(work: Work<T>): Promise<T> {
    return drive(work, (keys) => this.#read(keys));
  }

  /** Call between two pieces of work. */
  async relieve(state: Spillable): Promise<void> {
    if (!state.wantsCheckpoint) return;
    this.#store ??= await (await import('@ticksieve/store')).openScratchStore(this.#directory);
    const checkpoint = state.checkpoint();
    await this.#store.write(checkpoint.changes);
    checkpoint.stored();
  }

  async close(): Promise<void> {
    await this.#store?.close();
  }

  async #read(keys: readonly string[]): Promise<StoredPage[]> {
    return this.#store ? this.#store.read(keys) : keys.map(() => undefined);
  }
}
