import { Trade } from './trade';
import type { TradeLog } from './trade-log';
import { wantLeaves } from './spill';
import { wantLeaf } from './tree-pages';
import { countParties } from './window';

/** Wants the spilled leaves that `project` reads for this time. */
export function wantProjection(log: TradeLog, asOfUs: number): void {
  if (log.spilledLeaves === 0) return;
  wantLeaf(log, log.tail);
  for (const window of log.windows) {
    const { last, spanUs, partiesAt } = window.layout;
    const leaf = last > 0 ? window.leaf : log.leafBefore(asOfUs - spanUs);
    wantLeaves(log, leaf, partiesAt >= 0 ? undefined : (leaf.next ?? leaf));
  }
}

/**
 * Writes into a copy of the symbol's cells what its windows hold at `asOfUs`, which is at or after its clock.
 * Changes no state. Returns the first later time at which a trade leaves one of them, or Infinity.
 */
export function project(log: TradeLog, asOfUs: number, into: Float64Array): number {
  let changeUs = Infinity;
  for (const window of log.windows) {
    const { last, spanUs, summarizer, at, middleAt, partiesAt } = window.layout;
    const leaf = last > 0 ? window.leaf : log.leafBefore(asOfUs - spanUs);
    const offset = last > 0 ? window.offset : leaf.offsetOf(asOfUs - spanUs);
    if (partiesAt >= 0) {
      const parties = new Map<string, number>();
      countParties(parties, 1, leaf, offset);
      into[partiesAt] = parties.size;
    }
    if (last > 0) continue;
    const holder = leaf.start + offset < leaf.end ? leaf : leaf.next;
    if (holder !== undefined) {
      changeUs = Math.min(
        changeUs,
        holder.cells[holder.start + (holder === leaf ? offset : 0) + Trade.Time] + spanUs + 1,
      );
    }
    // A window that has lost nothing keeps its running summary, so that its values keep their last bits.
    if (leaf === window.leaf && offset === window.offset) continue;
    summarizer.clear(into, at);
    summarizer.add(into, at, leaf.cells, leaf.start + offset, leaf.end);
    if (leaf === log.tail) continue;
    log.summariseAfter(leaf, into, middleAt);
    summarizer.merge(into, at, into, middleAt);
    log.mergeTail(window, into);
  }
  return changeUs;
}
