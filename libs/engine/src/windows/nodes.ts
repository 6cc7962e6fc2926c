import type { SeriesPlan } from '../features/plan';
import type { Limits } from '../limits';
import { EMPTY_RUN, type Arena } from '../state/arena';
import { InputCells } from './input-cells';
import type { Parties } from './parties';
import { PARTY_SHIFT, TradeWord } from './trade';

/*
 * A node of a tree, which is a leaf or a branch. A leaf's trades lie in a run of their own.
 *
 *   | key time | words | summary of the trades below it, or the address of a wide one |
 */
export const NodeCell = {
  /**
   * With `KeyOrdinal`, this is the node's first trade when it was split off. For a tree's first leaf, no trade is
   * earlier.
   */
  KeyUs: 0,
  Summary: 8,
} as const;

export const NodeWord = {
  /** A leaf's trades lie from `Start` up to `End`. While it is spilled, `Start` is 0 and `End` still gives the size. */
  Start: 2,
  End: 3,
  /** A trade can be appended without a split or a move while `End` is below this. */
  Fill: 4,
  Capacity: 5,
  /** A branch uses the same words for its first and last child, and their number. */
  FirstChild: 2,
  LastChild: 3,
  Children: 4,
  Parent: 6,
  /** Its neighbours on the same level, whatever their parents. */
  Previous: 7,
  Next: 8,
  /** 0 for a leaf. */
  Height: 9,
  KeyOrdinal: 10,
  Id: 11,
  /** The checkpoint that last carried it as a page of its own, 0 for an earlier run's, or -1 if it has no page. */
  Epoch: 12,
  /** The stale parts of the node's summary, and `DIRTY`. A flag that is set on a node is set on its ancestors too. */
  Flags: 13,
  /** The tail's summary holds only folds, and only those of this many of its cells. */
  Folded: 14,
  /** 1 for the first leaf of a collapsed branch. It is spilled, and stands in for its siblings. */
  StandsIn: 15,
  /** The address of the node's wide summary, or 0 while it has none. */
  WideSummary: 2 * NodeCell.Summary,
} as const;

/** The node has changed since it was saved. */
export const DIRTY = 4;

/** Quiet symbols are many, so a tree's only leaf starts small. */
const SMALL_CAPACITIES = [3, 15];

/** Makes and frees the nodes of one kind of tree. */
export class Nodes {
  readonly inputs: InputCells;
  /** Whether the summaries lie apart from the nodes. See `WideSummaries`. */
  readonly wide: boolean;
  readonly #summaryCells: number;
  readonly #tradeCells: number;
  readonly #arena: Arena;
  readonly #parties: Parties;
  readonly #cells: number;
  readonly #leafTrades: number;
  readonly #fillTrades: number;

  constructor(arena: Arena, parties: Parties, plan: SeriesPlan, limits: Limits) {
    this.#arena = arena;
    this.#parties = parties;
    this.#summaryCells = plan.layout.cells;
    this.wide = this.#summaryCells > limits.nodeSummaryCells;
    this.#cells = NodeCell.Summary + (this.wide ? 1 : this.#summaryCells);
    this.#tradeCells = plan.inputs.tradeCells;
    this.inputs = new InputCells(arena, plan.inputs);
    this.#leafTrades = limits.leafTrades;
    this.#fillTrades = limits.leafFillTrades;
  }

  /** A new leaf looks like a spilled leaf with no trades. */
  create(id: number, height: number): number {
    const node = this.#arena.allocateZeroed(this.#cells);
    const { words } = this.#arena;
    words[2 * node + NodeWord.Id] = id;
    words[2 * node + NodeWord.Height] = height;
    words[2 * node + NodeWord.Epoch] = -1;
    return node;
  }

  free(node: number): void {
    if (this.#arena.words[2 * node + NodeWord.Height] === 0) this.spill(node);
    this.freeSummary(node);
    this.#arena.release(node, this.#cells);
  }

  summaryOf(node: number): number {
    return this.wide ? this.#arena.words[2 * node + NodeWord.WideSummary] : node + NodeCell.Summary;
  }

  allocateSummary(node: number): void {
    const summary = this.#arena.allocate(this.#summaryCells);
    this.#arena.words[2 * node + NodeWord.WideSummary] = summary;
  }

  freeSummary(node: number): void {
    if (!this.wide || this.summaryOf(node) === 0) return;
    this.#arena.release(this.summaryOf(node), this.#summaryCells);
    this.#arena.words[2 * node + NodeWord.WideSummary] = 0;
  }

  /** Moves the leaf's trades, if it has any in memory, to a run that can hold this many. */
  makeRoom(leaf: number, trades: number): void {
    const arena = this.#arena;
    const small = trades === 0 ? 0 : (SMALL_CAPACITIES.find((capacity) => trades <= capacity) ?? Infinity);
    const capacity = Math.min(small, this.#leafTrades);
    const start = capacity === 0 ? EMPTY_RUN : arena.allocate(this.#tradeCells * capacity + 1);
    const { cells, words } = arena;
    const from = words[2 * leaf + NodeWord.Start];
    const used = from === 0 ? 0 : words[2 * leaf + NodeWord.End] - from;
    cells.copyWithin(start, from, from + used);
    cells[start + used] = NaN;
    this.#releaseRun(leaf);
    words[2 * leaf + NodeWord.Start] = start;
    words[2 * leaf + NodeWord.End] = start + used;
    words[2 * leaf + NodeWord.Fill] = start + this.#tradeCells * Math.min(capacity, this.#fillTrades);
    words[2 * leaf + NodeWord.Capacity] = capacity;
  }

  /** Frees the leaf's trades, and keeps their number. */
  spill(leaf: number): void {
    const { words } = this.#arena;
    const start = words[2 * leaf + NodeWord.Start];
    if (start === 0) return;
    const end = words[2 * leaf + NodeWord.End];
    for (let trade = start; trade < end && this.#parties.any; trade += this.#tradeCells) {
      this.#parties.release(words[2 * trade + TradeWord.Tag] >>> PARTY_SHIFT);
    }
    this.inputs.release(start, end);
    this.#releaseRun(leaf);
    words[2 * leaf + NodeWord.Start] = words[2 * leaf + NodeWord.Capacity] = 0;
    words[2 * leaf + NodeWord.End] = end - start;
  }

  tradesIn(leaf: number): number {
    const { words } = this.#arena;
    return ((words[2 * leaf + NodeWord.End] - words[2 * leaf + NodeWord.Start]) / this.#tradeCells) | 0;
  }

  #releaseRun(leaf: number): void {
    const { words } = this.#arena;
    const capacity = words[2 * leaf + NodeWord.Capacity];
    if (capacity > 0) this.#arena.release(words[2 * leaf + NodeWord.Start], this.#tradeCells * capacity + 1);
  }
}

export function isSpilled(words: Int32Array, leaf: number): boolean {
  return words[2 * leaf + NodeWord.Start] === 0;
}

export function standsIn(words: Int32Array, leaf: number): boolean {
  return words[2 * leaf + NodeWord.StandsIn] === 1;
}

/** The node after this one under the same parent, or 0. */
export function nextSibling(words: Int32Array, node: number): number {
  const isLast = node === words[2 * words[2 * node + NodeWord.Parent] + NodeWord.LastChild];
  return isLast ? 0 : words[2 * node + NodeWord.Next];
}

export function link(words: Int32Array, left: number, right: number): void {
  if (left !== 0) words[2 * left + NodeWord.Next] = right;
  if (right !== 0) words[2 * right + NodeWord.Previous] = left;
}
