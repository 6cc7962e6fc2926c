import { hasRemedy } from '../flow/scope';
import { ignore } from '../flow/signal';
import type { Host } from '../ports/host';
import type { Disk, PageStore } from '../ports/store';

/** A copy is kept this long after its partition has moved away, since a rolling restart brings it back. */
const UNUSED_KEPT_MS = 30 * 60_000;

interface Slot {
  store?: PageStore;
  queue: Promise<unknown>;
  users: number;
  usedAtMs: number;
}

/** The partitions' local stores. Each has one user at a time, and stays open from standby to owner. */
export class Stores {
  readonly #disk: Disk;
  readonly #host: Host;
  readonly #prefix: string;
  readonly #slots = new Map<number, Slot>();

  constructor(disk: Disk, host: Host, app: string) {
    this.#disk = disk;
    this.#host = host;
    this.#prefix = `${app}.`;
  }

  get partitions(): number[] {
    return [...this.#slots.keys()];
  }

  async discover(): Promise<void> {
    for (const name of await this.#disk.list()) {
      const suffix = name.slice(this.#prefix.length);
      if (name.startsWith(this.#prefix) && /^\d+$/.test(suffix)) this.#slot(Number(suffix));
    }
  }

  /** Work that fails with `rebuild` leaves the store empty. */
  use<T>(partition: number, work: (store: PageStore) => Promise<T>): Promise<T> {
    return this.#enqueue(partition, async (slot) => {
      const store = (slot.store ??= await this.#disk.open(this.#prefix + partition));
      try {
        return await work(store);
      } catch (error) {
        if (hasRemedy(error, 'rebuild')) await store.wipe();
        throw error;
      } finally {
        slot.usedAtMs = this.#host.nowMs();
      }
    });
  }

  /** Closes the stores that nobody uses, and deletes those that nobody has used for long. */
  async tidy(): Promise<void> {
    for (const [partition, { users }] of [...this.#slots]) {
      if (users > 0) continue;
      await this.#enqueue(partition, async (slot) => {
        if (slot.users > 1) return;
        await closeSlot(slot);
        if (this.#host.nowMs() - slot.usedAtMs < UNUSED_KEPT_MS) return;
        await this.#disk.remove(this.#prefix + partition);
        if (slot.users === 1) this.#slots.delete(partition);
      });
    }
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.partitions.map((partition) => this.#enqueue(partition, closeSlot)));
  }

  #enqueue<T>(partition: number, work: (slot: Slot) => Promise<T>): Promise<T> {
    const slot = this.#slot(partition);
    slot.users++;
    const result = slot.queue.then(() => work(slot)).finally(() => slot.users--);
    slot.queue = result.then(ignore, ignore);
    return result;
  }

  #slot(partition: number): Slot {
    const slot = this.#slots.get(partition) ?? {
      queue: Promise.resolve(),
      users: 0,
      usedAtMs: this.#host.nowMs(),
    };
    this.#slots.set(partition, slot);
    return slot;
  }
}

async function closeSlot(slot: Slot): Promise<void> {
  const { store } = slot;
  slot.store = undefined;
  await store?.close();
}
