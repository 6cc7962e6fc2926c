const FIRST_CELLS = 1 << 13;
/** Up to this size an arena grows by copying. Beyond it, it reserves its whole budget at once. */
const MOST_COPIED_CELLS = 1 << 16;
/** Runs start on multiples of this, which is the size of a plain trade. */
const ALIGNMENT = 4;
const LINE_CELLS = 8;
const PAGE_CELLS = 512;

/** An address that holds NaN and belongs to nobody. The address 0 stands for "none". */
export const EMPTY_RUN = ALIGNMENT;

/**
 * The memory of one engine's symbols and trees. A record is a run of cells at an integer address `at`. Its
 * doubles are `cells[at + n]` and its integers are `words[2 * at + n]`.
 *
 * `allocate` may replace the views, so read them again after anything that can allocate.
 */
export class Arena {
  cells = new Float64Array(FIRST_CELLS).fill(NaN, 0, 2 * ALIGNMENT);
  words = new Int32Array(this.cells.buffer);
  bytes = new Uint8Array(this.cells.buffer);
  view = new DataView(this.cells.buffer);
  usedBytes = 0;
  #touched = 0;
  #end = 2 * ALIGNMENT;
  /** The first free run of each size. Each free run holds the address of the next. */
  readonly #free = new Map<number, number>();

  /** The budget may rise to `mostBytes`. */
  constructor(
    public budgetBytes: number,
    readonly mostBytes = 0,
  ) {}

  /** The memory that has ever been in use. */
  get touchedBytes(): number {
    return 8 * this.#end;
  }

  /** Returns a run whose contents are left over from its last use. */
  allocate(cells: number): number {
    const size = aligned(cells);
    this.usedBytes += 8 * size;
    const free = this.#free.get(size) ?? 0;
    if (free !== 0) {
      this.#free.set(size, this.words[2 * free]);
      return free;
    }
    if (this.#end + size > this.cells.length) this.#grow(this.#end + size);
    const at = this.#end;
    this.#end += size;
    // New memory that is read before it is written, as by `prefetch`, costs a second page fault and stops every core.
    for (let cell = this.#end - 1; cell >= at; cell -= PAGE_CELLS) this.cells[cell] = 0;
    return at;
  }

  allocateZeroed(cells: number): number {
    const at = this.allocate(cells);
    this.cells.fill(0, at, at + cells);
    return at;
  }

  /** Brings a run into the processor's cache. Its lines then arrive together, and not one by one as they are read. */
  prefetch(from: number, to: number): void {
    const { words } = this;
    let touched = this.#touched;
    for (let at = from; at < to; at += LINE_CELLS) touched ^= words[2 * at];
    this.#touched = touched;
  }

  /** Does the same for the first cells at each address that is held in the words at these offsets from `word`. */
  prefetchEach(word: number, offsets: Int32Array): void {
    const { words } = this;
    let touched = this.#touched;
    for (let index = 0; index < offsets.length; index++) {
      const at = words[word + offsets[index]];
      touched ^= words[2 * at] ^ words[2 * at + LINE_CELLS];
    }
    this.#touched = touched;
  }

  release(at: number, cells: number): void {
    const size = aligned(cells);
    this.usedBytes -= 8 * size;
    this.words[2 * at] = this.#free.get(size) ?? 0;
    this.#free.set(size, at);
  }

  /** Memory that is reserved and never touched costs nothing, and copying a large arena would be a long pause. */
  #grow(needed: number): void {
    const budgetCells = Math.min(Math.ceil(Math.max(this.budgetBytes, this.mostBytes) / 6), 2 ** 28);
    const size = 8 * this.cells.length <= MOST_COPIED_CELLS ? 8 * this.cells.length : budgetCells;
    const cells = new Float64Array(Math.max(size, Math.ceil(1.5 * needed)));
    const bytes = new Uint8Array(cells.buffer);
    bytes.set(this.bytes.subarray(0, 8 * this.#end));
    this.cells = cells;
    this.words = new Int32Array(cells.buffer);
    this.bytes = bytes;
    this.view = new DataView(cells.buffer);
  }
}

export function aligned(cells: number): number {
  return (cells + ALIGNMENT - 1) & -ALIGNMENT;
}
