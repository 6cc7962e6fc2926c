import { CLOCK_CELL } from './layout';
import type { Leaf } from './nodes';
import { Trade, TRADE_CELLS } from './trade';
import type { TradeLog } from './trade-log';
import { spillLeaf, wantLeaf } from './tree-pages';
import type { Window } from './window';

/** Leaves kept from each cursor on, so that a window does not wait for the store at every step. */
const LEAVES_AHEAD = 2;

export function wantLeaves(log: TradeLog, from: Leaf, to: Leaf | undefined): void {
  for (let leaf: Leaf | undefined = from; leaf !== undefined; leaf = leaf === to ? undefined : leaf.next)
    wantLeaf(log, leaf);
}

/** Wants every spilled leaf that accepting the tick at `timesUs[row]` may touch. */
export function wantLeavesFor(log: TradeLog, timesUs: Float64Array, row: number): void {
  if (log.spilledLeaves === 0) return;
  const timeUs = timesUs[row];
  const clockUs = Math.max(timeUs, log.cells[CLOCK_CELL]);
  wantLeaf(log, log.tail);
  if (timeUs < clockUs) wantLeaf(log, log.leafBefore(timeUs + 1));
  for (const window of log.windows) {
    const { leaf, layout } = window;
    const target = layout.last > 0 ? (leaf.next ?? leaf) : leafAtEdge(log, window, clockUs - layout.spanUs);
    wantLeaf(log, leaf);
    wantLeaf(log, target);
    if (layout.partiesAt >= 0) wantLeaves(log, leaf, window.parties === undefined ? undefined : target);
  }
}

function leafAtEdge(log: TradeLog, { leaf }: Window, edgeUs: number): Leaf {
  const stays = !leaf.spilled && leaf.cells[leaf.end - TRADE_CELLS + Trade.Time] >= edgeUs;
  return stays ? leaf : log.leafBefore(edgeUs);
}

/**
 * Spills stored leaves while `tooFull` says so. Those that only the longest window holds are needed last,
 * so others are spilled only when `all` is set.
 */
export function spillLeaves(log: TradeLog, all: boolean, tooFull: () => boolean): void {
  const cursors = new Set(log.windows.map(({ leaf }) => leaf));
  let keep = 0;
  for (let leaf = log.first; leaf !== log.tail && tooFull(); leaf = leaf.next as Leaf) {
    if (cursors.has(leaf)) {
      if (leaf !== log.first && !all) return;
      keep = LEAVES_AHEAD;
    }
    if (keep-- <= 0) spillLeaf(log, leaf);
  }
}
