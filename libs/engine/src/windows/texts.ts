import { copyBytes, sameBytes } from '../bytes';
import type { Operand } from '../expression';
import { hashBytes } from '../hash';
import type { Arena } from '../state/arena';

/*
 * A text that a trade keeps takes one cell. A longer one lies in a run, which trades share while they are in memory.
 *
 *   short | its bytes (6) | length (2) |      long | the run's address (4) | unused (2) | length (2) |
 *   run   | references (4) | slot (4) | its bytes |
 */
const SHORT_BYTES = 6;
const LENGTH_SHIFT = 16;
const RunWord = { References: 0, Slot: 1 } as const;
const RUN_HEADER_BYTES = 8;
const SLOTS = 4096;

const runCells = (length: number): number => Math.ceil((RUN_HEADER_BYTES + length) / 8);

/** Reads the text at an address. Both arguments are source text. */
export function textOperand(view: string, cell: string): Operand {
  const length = `(words[2 * (${cell}) + 1] >>> ${LENGTH_SHIFT})`;
  const at = `(${length} > ${SHORT_BYTES} ? 8 * words[2 * (${cell})] + ${RUN_HEADER_BYTES} : 8 * (${cell}))`;
  return { type: 'text', view, at, length };
}

export function textLength(words: Int32Array, cell: number): number {
  return words[2 * cell + 1] >>> LENGTH_SHIFT;
}

/** Where the text's bytes start in the arena. */
export function textAt(words: Int32Array, cell: number): number {
  return textLength(words, cell) > SHORT_BYTES ? 8 * words[2 * cell] + RUN_HEADER_BYTES : 8 * cell;
}

/** Keeps trades' texts in the arena, so they count towards its budget however many different ones there are. */
export class Texts {
  /** By hash, the latest run and its length. A text that has lost its slot is merely kept twice. */
  readonly #runs = new Int32Array(SLOTS);
  readonly #lengths = new Uint16Array(SLOTS);
  readonly #arena: Arena;

  constructor(arena: Arena) {
    this.#arena = arena;
  }

  /** Fills a cell that holds no text yet. It may allocate. */
  set(cell: number, from: DataView, at: number, length: number): void {
    const run = length > SHORT_BYTES ? this.#acquire(from, at, length) : 0;
    const { words, view } = this.#arena;
    words[2 * cell] = run;
    words[2 * cell + 1] = length << LENGTH_SHIFT;
    if (run === 0) copyBytes(from, at, length, view, 8 * cell);
  }

  release(cell: number): void {
    const { words } = this.#arena;
    const length = textLength(words, cell);
    const run = words[2 * cell];
    if (length <= SHORT_BYTES || --words[2 * run + RunWord.References] > 0) return;
    const slot = words[2 * run + RunWord.Slot];
    if (this.#runs[slot] === run) this.#lengths[slot] = 0;
    this.#arena.release(run, runCells(length));
  }

  #acquire(from: DataView, at: number, length: number): number {
    const arena = this.#arena;
    const slot = hashBytes(0, from, at, length) & (SLOTS - 1);
    let run = this.#runs[slot];
    if (
      this.#lengths[slot] !== length ||
      !sameBytes(from, at, length, arena.view, 8 * run + RUN_HEADER_BYTES)
    ) {
      run = this.#runs[slot] = arena.allocate(runCells(length));
      this.#lengths[slot] = length;
      arena.words[2 * run + RunWord.References] = 0;
      arena.words[2 * run + RunWord.Slot] = slot;
      copyBytes(from, at, length, arena.view, 8 * run + RUN_HEADER_BYTES);
    }
    arena.words[2 * run + RunWord.References]++;
    return run;
  }
}
