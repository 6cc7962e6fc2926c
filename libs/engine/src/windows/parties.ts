import type { Arena } from '../state/arena';

/** The heap bytes of each structure, which count against the arena's budget. A name also takes its characters. */
const HeapBytes = { Name: 112, Window: 240, Count: 48 } as const;

/**
 * Gives each party a small number for as long as a trade in memory, or a window's count, refers to it. The numbers
 * are never stored, and no result depends on them. The number 0 is "no party".
 */
export class Parties {
  readonly #numbers = new Map<string, number>();
  readonly #names = [''];
  readonly #references = [0];
  readonly #unused: number[] = [];
  /** By a window's address, its trades for each party. They are counted from the leaves when first needed. */
  readonly #counts = new Map<number, Map<number, number>>();
  readonly #arena: Arena;

  constructor(arena: Arena) {
    this.#arena = arena;
  }

  get any(): boolean {
    return this.#numbers.size > 0;
  }

  /** The party's number, with one more reference to it. */
  acquire(name: string): number {
    if (name === '') return 0;
    let party = this.#numbers.get(name);
    if (party === undefined) {
      party = this.#unused.pop() ?? this.#names.length;
      this.#numbers.set(name, party);
      this.#names[party] = name;
      this.#references[party] = 0;
      this.#arena.usedBytes += HeapBytes.Name + name.length;
    }
    this.#references[party]++;
    return party;
  }

  release(party: number): void {
    if (party === 0 || --this.#references[party] > 0) return;
    this.#arena.usedBytes -= HeapBytes.Name + this.#names[party].length;
    this.#numbers.delete(this.#names[party]);
    this.#names[party] = '';
    this.#unused.push(party);
  }

  nameOf(party: number): string {
    return this.#names[party];
  }

  startCounting(window: number): void {
    this.stopCounting(window);
    this.#counts.set(window, new Map());
    this.#arena.usedBytes += HeapBytes.Window;
  }

  stopCounting(window: number): void {
    const counts = this.#counts.get(window);
    if (counts === undefined) return;
    for (const party of counts.keys()) this.release(party);
    this.#arena.usedBytes -= HeapBytes.Window + HeapBytes.Count * counts.size;
    this.#counts.delete(window);
  }

  /** Counts a trade in or out. Returns the window's distinct parties, or -1 where they are not being counted. */
  count(window: number, party: number, change: number): number {
    const counts = this.#counts.get(window);
    if (counts === undefined) return -1;
    if (party === 0) return counts.size;
    const before = counts.get(party) ?? 0;
    if (before === 0) {
      this.#references[party]++;
      this.#arena.usedBytes += HeapBytes.Count;
    }
    if (before + change > 0) counts.set(party, before + change);
    else {
      counts.delete(party);
      this.#arena.usedBytes -= HeapBytes.Count;
      this.release(party);
    }
    return counts.size;
  }
}
