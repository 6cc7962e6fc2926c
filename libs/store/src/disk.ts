import { readdir, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Disk, PageStore } from '@ticksieve/runtime';
import { unusableDirectory } from './failures';
import { MemtableBudget } from './memtable-budget';
import { discard, DISCARDED, RocksStore } from './rocks-store';
import { type Slot, takeSlot } from './slot';

const STORE = '.rocksdb';

class RocksDisk implements Disk {
  readonly id: string;
  readonly #slot: Slot;
  readonly #budget = new MemtableBudget();
  readonly #open = new Map<string, RocksStore>();
  #closed: Promise<void> | undefined;

  constructor(slot: Slot) {
    this.id = slot.id;
    this.#slot = slot;
  }

  async list(): Promise<string[]> {
    return (await readdir(this.#slot.dir))
      .filter((entry) => entry.endsWith(STORE))
      .map((entry) => decodeURIComponent(entry.slice(0, -STORE.length)));
  }

  async open(name: string): Promise<PageStore> {
    await this.#open.get(name)?.close();
    const store: RocksStore = new RocksStore(this.#dirOf(name), this.#budget, () => {
      if (this.#open.get(name) === store) this.#open.delete(name);
    });
    this.#open.set(name, store);
    await store.open();
    return store;
  }

  async remove(name: string): Promise<void> {
    await this.#open.get(name)?.close();
    await discard(this.#dirOf(name)).catch((error: unknown) => {
      throw unusableDirectory(this.#slot.dir, error);
    });
  }

  close(): Promise<void> {
    this.#closed ??= Promise.all([...this.#open.values()].map((store) => store.close())).then(
      this.#slot.release,
    );
    return this.#closed;
  }

  #dirOf(name: string): string {
    return join(this.#slot.dir, encodeURIComponent(name) + STORE);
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
