import { arrivedBefore } from '../dedup/entry';
import { CLOCK_CELL, type WindowLayout } from './layout';
import type { Leaf } from './nodes';
import { ordinalAt, Trade, TRADE_CELLS } from './trade';

/**
 * A summary is built afresh from the tree when its wear reaches this. An addition wears it by 1, and a
 * subtraction by 3. With the bound on what may be subtracted, that keeps the relative error below 4e-13.
 */
export const WORN_OUT = 256;
export const SUBTRACTION_WEAR = 3;

/**
 * A window is a cursor on its symbol's tree: it holds every trade from there on. A last-N cursor stands on a
 * trade unless the tree is empty. A time window's may stand at the end of a leaf.
 */
export class Window {
  /** Cells from the leaf's start. */
  offset = 0;
  /** Trades held, void ones included. Kept for last-N windows only. */
  size = 0;
  wear = 0;
  /** The tree's version when the middle summary was cached, or -1. */
  middleVersion = -1;
  /** False while the window reaches back past what was retained when it was configured. */
  covered = true;
  /** Trades by party. Derived from the leaves when first needed. */
  parties: Map<string, number> | undefined = undefined;

  constructor(
    readonly layout: WindowLayout,
    public leaf: Leaf,
  ) {}

  /** Whether a trade that arrives now belongs in it. */
  admits(cells: Float64Array, trade: Float64Array): boolean {
    const { last, spanUs } = this.layout;
    if (last === 0) return trade[Trade.Time] >= cells[CLOCK_CELL] - spanUs;
    return (
      this.size < last || trade[Trade.Time] >= this.leaf.cells[this.leaf.start + this.offset + Trade.Time]
    );
  }

  /** Whether it holds a trade that is in the tree. */
  holds(cells: Float64Array, timeUs: number, ordinal: number): boolean {
    if (this.layout.last === 0) return timeUs >= cells[CLOCK_CELL] - this.layout.spanUs;
    const at = this.leaf.start + this.offset;
    const firstUs = this.leaf.cells[at + Trade.Time];
    return (
      timeUs > firstUs || (timeUs === firstUs && !arrivedBefore(ordinal, ordinalAt(this.leaf.cells, at)))
    );
  }

  moveTo(leaf: Leaf, offset: number): void {
    this.leaf = leaf;
    this.offset = offset;
    this.middleVersion = -1;
  }
}

export function countParty(parties: Map<string, number>, party: string, change: number): void {
  if (party === '') return;
  const trades = (parties.get(party) ?? 0) + change;
  if (trades > 0) parties.set(party, trades);
  else parties.delete(party);
}

/** Counts the parties of the live trades from one place in the tree up to another, or to the end. */
export function countParties(
  parties: Map<string, number>,
  change: number,
  from: Leaf,
  fromOffset: number,
  to?: Leaf,
  toOffset = 0,
): void {
  for (let leaf: Leaf | undefined = from; leaf !== undefined; leaf = leaf === to ? undefined : leaf.next) {
    if (leaf.parties === undefined) continue;
    const end = leaf === to ? toOffset : leaf.end - leaf.start;
    for (let offset = leaf === from ? fromOffset : 0; offset < end; offset += TRADE_CELLS) {
      if (leaf.cells[leaf.start + offset + Trade.Qty] > 0)
        countParty(parties, leaf.parties[offset / TRADE_CELLS], change);
    }
  }
}
