import { existsSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Disk, PageStore } from '@ticksieve/runtime';
import { discard, DISCARDED } from './discard';
import { unusableDirectory } from './failures';
import { RocksStore } from './rocks-store';
import { moveSeparateStore } from './separate-store';
import { SharedDatabase } from './shared-database';
import { type Slot, takeSlot } from './slot';

const DATABASE = 'database-v1';
const STORE = '.segments';
const SEPARATE_STORE = '.rocksdb';

class RocksDisk implements Disk {
  readonly id: string;
  readonly #slot: Slot;
  readonly #database: SharedDatabase;
  readonly #open = new Map<string, RocksStore>();
  #lastMove: Promise<void> = Promise.resolve();
  #closed: Promise<void> | undefined;

  constructor(slot: Slot) {
    this.id = slot.id;
    this.#slot = slot;
    this.#database = new SharedDatabase(join(slot.dir, DATABASE));
  }

  async list(): Promise<string[]> {
    const names = (await readdir(this.#slot.dir))
      .filter((entry) => entry.endsWith(STORE) || entry.endsWith(SEPARATE_STORE))
      .map((entry) => decodeURIComponent(entry.slice(0, entry.lastIndexOf('.'))));
    return [...new Set(names)];
  }

  async open(name: string): Promise<PageStore> {
    const store = await this.#take(name);
    const separate = this.#dirOf(name, SEPARATE_STORE);
    // Old stores are moved one at a time, which limits the extra disk space and file descriptors.
    const move = (): Promise<void> => moveSeparateStore(separate, store);
    await (existsSync(separate) ? (this.#lastMove = this.#lastMove.then(move, move)) : store.open());
    return store;
  }

  async remove(name: string): Promise<void> {
    const store = await this.#take(name);
    try {
      await discard(this.#dirOf(name, SEPARATE_STORE));
      await store.wipe();
      // A failure here is ignored, because a damaged store is repaired when it is next opened or wiped.
      await Promise.allSettled([store.compact()]);
      await discard(this.#dirOf(name, STORE));
    } catch (error) {
      throw unusableDirectory(this.#slot.dir, error);
    } finally {
      await store.close();
    }
  }

  close(): Promise<void> {
    return (this.#closed ??= this.#close());
  }

  async #close(): Promise<void> {
    await Promise.allSettled([this.#lastMove]);
    await Promise.all([...this.#open.values()].map((store) => store.close()));
    await this.#database.close();
    this.#slot.release();
  }

  async #take(name: string): Promise<RocksStore> {
    await this.#open.get(name)?.close();
    const store: RocksStore = new RocksStore(this.#dirOf(name, STORE), this.#database, () => {
      if (this.#open.get(name) === store) this.#open.delete(name);
    });
    this.#open.set(name, store);
    return store;
  }

  #dirOf(name: string, suffix: string): string {
    return join(this.#slot.dir, encodeURIComponent(name) + suffix);
  }
}

/** Instances and workers may share `dir`: each takes the first free slot in it, and a restart finds that again. */
export async function openDisk(dir: string): Promise<Disk> {
  try {
    const slot = takeSlot(resolve(dir));
    for (const entry of await readdir(slot.dir)) {
      if (entry.endsWith(DISCARDED)) await rm(join(slot.dir, entry), { recursive: true });
    }
    return new RocksDisk(slot);
  } catch (error) {
    throw unusableDirectory(dir, error);
  }
}
