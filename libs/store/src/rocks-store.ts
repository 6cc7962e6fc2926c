import { mkdir, rename, rm } from 'node:fs/promises';
import { assert, type StoredPage } from '@ticksieve/engine';
import type { PageStore } from '@ticksieve/runtime';
import type { Changes } from './database';
import { storeFailure, unusableDirectory } from './failures';
import type { Flushable, MemtableBudget } from './memtable-budget';
import { SegmentedDatabase } from './segmented-database';

/** Dead pages that a store may keep on disk beyond the size of its live ones. */
const SLACK_BYTES = 64 << 20;

export const DISCARDED = '.discarded';

/** Renames first, so that a kill in the middle never leaves part of a store under its own name. */
export async function discard(dir: string): Promise<void> {
  const everything = { recursive: true, force: true };
  await rm(dir + DISCARDED, everything);
  await mkdir(dir, { recursive: true });
  await rename(dir, dir + DISCARDED);
  await rm(dir + DISCARDED, everything);
}

async function openEmpty(dir: string): Promise<SegmentedDatabase> {
  try {
    await discard(dir);
    return await SegmentedDatabase.open(dir);
  } catch (error) {
    throw unusableDirectory(dir, error);
  }
}

/** A database of its own for each partition, so that damage to one costs only that one a rebuild. */
export class RocksStore implements PageStore, Flushable {
  readonly #dir: string;
  readonly #budget: MemtableBudget;
  readonly #onClosed: () => Promise<void> | void;
  /** The binding must not be closed under any of these. */
  readonly #running = new Set<Promise<unknown>>();
  #database: SegmentedDatabase | undefined;
  #reclaiming = false;
  #lifecycle: Promise<void> = Promise.resolve();

  constructor(dir: string, budget: MemtableBudget, onClosed: () => Promise<void> | void) {
    this.#dir = dir;
    this.#budget = budget;
    this.#onClosed = onClosed;
  }

  open(): Promise<void> {
    return this.#change(async () => {
      this.#database = await SegmentedDatabase.open(this.#dir).catch((error: unknown) => {
        const failure = storeFailure(this.#dir, error);
        if (failure.remedy !== 'rebuild') throw failure;
        return openEmpty(this.#dir);
      });
    });
  }

  async read(keys: readonly string[]): Promise<StoredPage[]> {
    return keys.length === 0 ? [] : this.#use((database) => database.read(keys));
  }

  async write(changes: Changes): Promise<void> {
    if (changes.length === 0) return;
    await this.#use((database) =>
      database.write(changes, (bytes, write) => this.#budget.write(this, bytes, write)),
    );
  }

  /** RocksDB remembers a failure here, and gives it to the next write. */
  async flush(): Promise<void> {
    const ignore = (): void => undefined;
    if (this.#database) await this.#use((database) => database.flush()).catch(ignore);
    if (!this.#database || this.#reclaiming) return;
    this.#reclaiming = true;
    void this.#use((database) => database.reclaim(SLACK_BYTES))
      .catch(ignore)
      .then(() => (this.#reclaiming = false));
  }

  wipe(): Promise<void> {
    return this.#change(async () => {
      this.#database = await openEmpty(this.#dir);
    });
  }

  close(): Promise<void> {
    return this.#change(async () => this.#onClosed());
  }

  /** Closes the database once the work on it has ended, then takes the next step. */
  #change(next: () => Promise<void>): Promise<void> {
    const step = async (): Promise<void> => {
      const database = this.#database;
      this.#database = undefined;
      await Promise.allSettled(this.#running);
      // A damaged database reports that again here, and still lets go of its files.
      await database?.close().catch(() => undefined);
      await next();
    };
    return (this.#lifecycle = this.#lifecycle.then(step, step));
  }

  async #use<T>(work: (database: SegmentedDatabase) => Promise<T>): Promise<T> {
    assert(this.#database, 'a store is used only while it is open');
    const running = work(this.#database);
    this.#running.add(running);
    try {
      return await running;
    } catch (error) {
      throw storeFailure(this.#dir, error);
    } finally {
      this.#running.delete(running);
    }
  }
}
