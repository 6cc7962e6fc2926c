import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { basename } from 'node:path';
import { assert, type PageRequest, type StoredPage } from '@ticksieve/engine';
import type { PageStore } from '@ticksieve/runtime';
import type { Changes } from './database';
import { discard } from './discard';
import { isDamage, storeFailure, unusableDirectory } from './failures';
import { SegmentedDatabase } from './segmented-database';
import type { Keyspace, SharedDatabase } from './shared-database';

interface Parts {
  readonly keyspace: Keyspace;
  readonly pages: SegmentedDatabase;
}

/** One partition's pages: a directory of segment files, and the keyspace that is named after that directory. */
export class RocksStore implements PageStore {
  readonly #dir: string;
  readonly #shared: SharedDatabase;
  readonly #onClosed: () => Promise<void> | void;
  readonly #running = new Set<Promise<unknown>>();
  #parts: Parts | undefined;
  #lifecycle: Promise<void> = Promise.resolve();

  constructor(dir: string, shared: SharedDatabase, onClosed: () => Promise<void> | void) {
    this.#dir = dir;
    this.#shared = shared;
    this.#onClosed = onClosed;
  }

  open(): Promise<void> {
    return this.#change(() => this.#open(existsSync(this.#dir)));
  }

  async read(keys: PageRequest): Promise<StoredPage[]> {
    return keys.length === 0 ? [] : this.#use(({ pages }) => pages.read(keys));
  }

  async write(changes: Changes): Promise<void> {
    if (changes.length > 0) await this.#use(({ pages }) => pages.write(changes));
  }

  compact(): Promise<void> {
    return this.#use(({ keyspace }) => keyspace.compact());
  }

  wipe(): Promise<void> {
    return this.#change(() => this.#open(false));
  }

  close(): Promise<void> {
    return this.#change(async () => this.#onClosed());
  }

  async #open(keepPages: boolean): Promise<void> {
    try {
      this.#parts = await this.#attach(keepPages).catch((error: unknown) => {
        if (!isDamage(error)) throw error;
        return this.#attach(false);
      });
    } catch (error) {
      throw unusableDirectory(this.#dir, error);
    }
  }

  async #attach(keepPages: boolean): Promise<Parts> {
    const keyspace = await this.#shared.keyspace(basename(this.#dir));
    if (!keepPages) {
      await keyspace.clear();
      await discard(this.#dir);
      await mkdir(this.#dir);
    }
    return { keyspace, pages: await SegmentedDatabase.open(keyspace, this.#dir) };
  }

  /** Lets the work under way end, then takes the next step. */
  #change(next: () => Promise<void>): Promise<void> {
    const step = async (): Promise<void> => {
      this.#parts = undefined;
      await Promise.allSettled(this.#running);
      await next();
    };
    return (this.#lifecycle = this.#lifecycle.then(step, step));
  }

  async #use<T>(work: (parts: Parts) => Promise<T>): Promise<T> {
    assert(this.#parts, 'a store is used only while it is open');
    const running = work(this.#parts);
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
