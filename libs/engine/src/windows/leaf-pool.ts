import { NO_CELLS, type Leaf } from './nodes';
import { TRADE_CELLS } from './trade';

const CHUNK_CELLS = 8192;
/** Quiet symbols are many, so a leaf starts small and grows by this factor. */
const GROWTH = 4;
/** The leaf object and its row in a branch. */
export const LEAF_OVERHEAD_BYTES = 256;

interface FreeRooms {
  readonly cells: Float64Array[];
  readonly starts: number[];
}

/** Hands out room for leaves from shared chunks, and reuses it. Typed arrays are too dear to have one a leaf. */
export class LeafPool {
  usedBytes = 0;
  readonly #free = new Map<number, FreeRooms>();
  readonly #mostTrades: number;

  constructor(mostTrades: number) {
    this.#mostTrades = mostTrades;
  }

  /** Moves the leaf to the smallest room that holds this many trades. */
  fit(leaf: Leaf, trades: number): void {
    let room = this.#mostTrades;
    while (room >= GROWTH * trades && room > GROWTH) room /= GROWTH;
    const size = room * TRADE_CELLS;
    const free = this.#freeRooms(size);
    const cells = free.cells.pop() as Float64Array;
    const start = free.starts.pop() as number;
    const used = leaf.end - leaf.start;
    for (let cell = 0; cell < used; cell++) cells[start + cell] = leaf.cells[leaf.start + cell];
    this.release(leaf);
    leaf.cells = cells;
    leaf.start = start;
    leaf.end = start + used;
    leaf.limit = start + size;
    this.usedBytes += 8 * size;
  }

  release(leaf: Leaf): void {
    if (leaf.spilled) return;
    const free = this.#free.get(leaf.limit - leaf.start) as FreeRooms;
    free.cells.push(leaf.cells);
    free.starts.push(leaf.start);
    this.usedBytes -= 8 * (leaf.limit - leaf.start);
    leaf.cells = NO_CELLS;
    leaf.start = leaf.end = leaf.limit = 0;
  }

  #freeRooms(size: number): FreeRooms {
    let free = this.#free.get(size);
    if (free === undefined) this.#free.set(size, (free = { cells: [], starts: [] }));
    if (free.cells.length > 0) return free;
    const chunk = new Float64Array(CHUNK_CELLS);
    for (let start = CHUNK_CELLS - size; start >= 0; start -= size) {
      free.cells.push(chunk);
      free.starts.push(start);
    }
    return free;
  }
}
