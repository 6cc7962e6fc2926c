import type { MemoryBudget } from '@ticksieve/engine';

/** The least and the most memory for one partition's windows, as multiples of an even share. */
const LEAST_SHARES = 0.5;
const MOST_SHARES = 3;
/**
 * A partition neither lends nor borrows in its first turns. Where all need much memory, the first to read its backlog
 * would otherwise take it from the rest.
 */
const EVEN_TURNS = 16;

/**
 * Divides a worker's memory among its partitions. Ids get even shares. For windows, a busy partition may also take
 * what the others have never needed. It keeps what it has taken, because an engine cannot give memory back.
 */
export class MemoryShares {
  /** What a partition starts with. */
  even: MemoryBudget;
  #partitions = 1;
  #claimedBytes = 0;
  readonly #claims = new Map<object, number>();
  readonly #turns = new WeakMap<object, number>();
  readonly #whole: MemoryBudget;

  constructor(whole: MemoryBudget) {
    this.even = this.#whole = whole;
  }

  /** The most that one partition can be given for its windows. */
  get mostWindowBytes(): number {
    return Math.min(MOST_SHARES * this.even.windowBytes, this.#whole.windowBytes);
  }

  divide(owned: number): void {
    const partitions = Math.max(owned, 1);
    if (partitions === this.#partitions) return;
    this.#partitions = partitions;
    this.#claims.clear();
    this.#claimedBytes = 0;
    this.even = {
      dedupBytes: Math.floor(this.#whole.dedupBytes / partitions),
      windowBytes: Math.floor(this.#whole.windowBytes / partitions),
    };
  }

  /** Call in each of a partition's turns, with how much its windows have needed so far. Returns its budget. */
  claim(holder: object, neededBytes: number): MemoryBudget {
    const turns = this.#turns.get(holder) ?? 0;
    if (turns < EVEN_TURNS) {
      this.#turns.set(holder, turns + 1);
      return this.even;
    }
    const { dedupBytes, windowBytes: shareBytes } = this.even;
    const heldBytes = this.#claims.get(holder) ?? Math.ceil(LEAST_SHARES * shareBytes);
    this.release(holder);
    const unheard = Math.max(this.#partitions - this.#claims.size - 1, 0);
    const freeBytes = this.#whole.windowBytes - this.#claimedBytes - unheard * shareBytes;
    const windowBytes = Math.max(heldBytes, Math.min(freeBytes, this.mostWindowBytes));
    const claimBytes = Math.max(heldBytes, Math.min(Math.ceil(neededBytes), windowBytes));
    this.#claims.set(holder, claimBytes);
    this.#claimedBytes += claimBytes;
    return { dedupBytes, windowBytes };
  }

  release(holder: object): void {
    this.#claimedBytes -= this.#claims.get(holder) ?? 0;
    this.#claims.delete(holder);
  }
}
