import type { Leaf } from './nodes';
import { ordinalAt, TAG_CANCELLED, TAG_SIDE_MASK, Trade, TRADE_CELLS } from './trade';
import type { TradeLog } from './trade-log';
import { countParty, WORN_OUT } from './window';

/** What an amendment sets. NaN and an unknown side leave the trade's values as they are. */
export interface Amendment {
  cancel: boolean;
  price: number;
  qty: number;
  side: number;
}

function cellOf(leaf: Leaf, timeUs: number, ordinal: number): number {
  for (let at = leaf.start; at < leaf.end; at += TRADE_CELLS) {
    if (leaf.cells[at + Trade.Time] === timeUs && ordinalAt(leaf.cells, at) === ordinal) return at;
  }
  return -1;
}

export function isInAnyWindow(log: TradeLog, timeUs: number, ordinal: number): boolean {
  const found = cellOf(log.leafOf(timeUs, ordinal), timeUs, ordinal) >= 0;
  return found && log.windows.some((window) => window.holds(log.cells, timeUs, ordinal));
}

/** Applies an amendment to a trade's cells. A cancelled trade stays void. */
export function amendCells(cells: Float64Array, at: number, { cancel, price, qty, side }: Amendment): void {
  const tag = cells[at + Trade.Tag];
  if ((tag & TAG_CANCELLED) !== 0) return;
  if (cancel) {
    cells[at + Trade.Qty] = 0;
    cells[at + Trade.Tag] = tag + TAG_CANCELLED;
    return;
  }
  if (side !== 0) cells[at + Trade.Tag] = tag - (tag & TAG_SIDE_MASK) + side;
  if (Number.isNaN(price)) return;
  cells[at + Trade.Price] = price;
  cells[at + Trade.Qty] = qty;
}

/** Amends a trade if the log still has it. The windows have slid to the clock, and must slide again afterwards. */
export function amendTrade(log: TradeLog, timeUs: number, ordinal: number, amendment: Amendment): void {
  const leaf = log.leafOf(timeUs, ordinal);
  const at = cellOf(leaf, timeUs, ordinal);
  if (at < 0) return;
  const wasLive = leaf.cells[at + Trade.Qty] > 0;
  amendCells(leaf.cells, at, amendment);
  const change = Number(leaf.cells[at + Trade.Qty] > 0) - Number(wasLive);
  const party = leaf.parties?.[(at - leaf.start) / TRADE_CELLS] ?? '';
  log.changed(leaf);
  for (const window of log.windows) {
    if (!window.holds(log.cells, timeUs, ordinal)) continue;
    window.wear = WORN_OUT;
    if (window.parties !== undefined) countParty(window.parties, party, change);
  }
}
