import { SieveError } from '@ticksieve/engine';
import type { Disk, PageStore } from '@ticksieve/runtime';
import type { Chance } from './chance';
import type { Process } from './process';

/** A page whose block checksum fails. */
const ROTTEN = new Uint8Array(0);
/** Writes that a killed process may lose. */
const UNSYNCED_WRITES = 3;

type Pages = Map<string, Uint8Array>;
type Undo = [key: string, bytes: Uint8Array | undefined][];

/** A state directory, which outlives the processes that open it. */
export class SimDisk {
  readonly id: string;
  stores = new Map<string, Pages>();
  readonly #unsynced = new Map<Pages, Undo[]>();

  constructor(id: string) {
    this.id = id;
  }

  mount(process: Process): Disk {
    return {
      id: this.id,
      list: () => process.perform('other', () => [...this.stores.keys()]),
      open: (name) => process.perform('other', () => this.#open(process, name)),
      remove: (name) => process.perform('other', () => void this.stores.delete(name)),
      close: () => Promise.resolve(),
    };
  }

  /** What a kill does: each store may lose its latest writes, whole and in order. */
  crash(chance: Chance): void {
    for (const [pages, undos] of this.#unsynced) {
      for (const undo of undos.slice(chance.int(0, 2 * undos.length)).reverse())
        apply(pages, undo.toReversed());
    }
    this.#unsynced.clear();
  }

  snapshot(): Map<string, Pages> {
    return new Map([...this.stores].map(([name, pages]) => [name, new Map(pages)]));
  }

  /** Damage that the store's own checksums find, when and if the page is read. */
  rot(chance: Chance): void {
    const pages = chance.pick([...this.stores.values()]) as Pages | undefined;
    for (const key of pages?.keys() ?? []) if (chance.odds(0.2)) pages?.set(key, ROTTEN);
  }

  /** Damage that the store does not notice. */
  losePage(chance: Chance): void {
    const pages = chance.pick([...this.stores.values()]) as Pages | undefined;
    pages?.delete(chance.pick([...pages.keys()]));
  }

  /** Gives each partition the store of another. */
  shuffle(): void {
    const copies = [...this.stores.values()];
    this.stores = new Map(
      [...this.stores.keys()].map((name, index) => [name, copies[(index + 1) % copies.length]]),
    );
  }

  #open(process: Process, name: string): PageStore {
    const pages = this.stores.get(name) ?? new Map<string, Uint8Array>();
    this.stores.set(name, pages);
    const read = (key: string): Uint8Array | undefined => {
      const bytes = pages.get(key);
      if (bytes === ROTTEN) throw new SieveError('rebuild', 'store_damaged', `The page ${key} is damaged.`);
      return bytes?.slice();
    };
    return {
      read: (keys) => process.perform('other', () => keys.map(read)),
      write: (changes) =>
        process.perform('write', () => {
          const undo = apply(
            pages,
            changes.map(({ key, bytes }) => [key, bytes?.slice()]),
          );
          this.#unsynced.set(pages, [...(this.#unsynced.get(pages) ?? []), undo].slice(-UNSYNCED_WRITES));
        }),
      wipe: () =>
        process.perform('write', () => {
          pages.clear();
          this.#unsynced.delete(pages);
        }),
      close: () => process.perform('other', () => void this.#unsynced.delete(pages)),
    };
  }
}

function apply(pages: Pages, changes: Undo): Undo {
  return changes.map(([key, bytes]) => {
    const before = pages.get(key);
    if (bytes) pages.set(key, bytes);
    else pages.delete(key);
    return [key, before];
  });
}
