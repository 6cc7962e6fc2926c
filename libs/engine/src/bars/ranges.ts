import type { WindowTally } from '../features/window-layout';
import type { Arena } from '../state/arena';
import { Part, SeriesCell, SeriesWord, TreeWord } from '../windows/layout';
import { NodeWord } from '../windows/nodes';
import type { Series } from '../windows/series';
import { Trade } from '../windows/trade';

/**
 * Summarises the trades of a stretch of time, including held ones. It reads the two leaves at the ends, and takes the
 * rest from the tree's summaries, in O(log n). A method that returns false has requested a leaf.
 */
export class Ranges {
  /** The address of the last result. */
  readonly summary: number;
  readonly #arena: Arena;
  readonly #trades: Series;
  readonly #tradeCells: number;

  constructor(arena: Arena, trades: Series) {
    this.summary = arena.allocate(trades.plan.layout.cells);
    this.#arena = arena;
    this.#trades = trades;
    this.#tradeCells = trades.plan.inputs.tradeCells;
  }

  /** Finds the last leaf that starts before this time. Times are whole microseconds. */
  leafBefore(series: number, timeUs: number): number {
    return this.#trades.trees.leafOf(series, timeUs - 0.5, 0);
  }

  /** The time of the first trade from `fromUs` on, or Infinity. Undefined means that a leaf has to be loaded first. */
  firstTimeUs(series: number, fromUs: number): number | undefined {
    const { cells, words } = this.#arena;
    for (let leaf = this.leafBefore(series, fromUs); leaf !== 0; leaf = words[2 * leaf + NodeWord.Next]) {
      if (!this.#trades.pages.want(series, leaf)) return undefined;
      const trade = this.#skipBefore(words[2 * leaf + NodeWord.Start], fromUs);
      if (trade < words[2 * leaf + NodeWord.End]) return cells[trade + Trade.Time];
    }
    return Infinity;
  }

  /** Summarises the trades from `fromUs` up to but not including `toUs`. */
  summarise(series: number, fromUs: number, toUs: number, tally: WindowTally): boolean {
    const { cells } = this.#arena;
    const { pages } = this.#trades;
    const first = this.leafBefore(series, fromUs);
    const last = this.leafBefore(series, toUs);
    const [hasFirst, hasLast] = [pages.want(series, first), pages.want(series, last)];
    const held = toUs > cells[series + SeriesCell.ClockUs] ? this.#heldTrades(series) : [];
    if (!hasFirst || !hasLast || held === undefined) return false;

    tally.folds.clear(cells, this.summary);
    tally.sums.clear(cells, this.summary);
    this.#addLeaf(first, fromUs, toUs, tally);
    if (last !== first) {
      if (!this.#addBetween(series, first, last, tally)) return false;
      this.#addLeaf(last, fromUs, toUs, tally);
    }
    for (const trade of held) {
      const timeUs = cells[trade + Trade.Time];
      if (timeUs < fromUs || timeUs >= toUs) continue;
      cells[trade + Trade.Qty] *= -1;
      this.#addTrades(trade, trade + this.#tradeCells, tally);
      cells[trade + Trade.Qty] *= -1;
    }
    return true;
  }

  #addLeaf(leaf: number, fromUs: number, toUs: number, tally: WindowTally): void {
    const from = this.#skipBefore(this.#arena.words[2 * leaf + NodeWord.Start], fromUs);
    this.#addTrades(from, this.#skipBefore(from, toUs), tally);
  }

  /** Skips the trades before this time. It cannot pass the end of the leaf, where the time is NaN. */
  #skipBefore(trade: number, timeUs: number): number {
    const { cells } = this.#arena;
    while (cells[trade + Trade.Time] < timeUs) trade += this.#tradeCells;
    return trade;
  }

  #addTrades(from: number, to: number, { folds, sums }: WindowTally): void {
    const { cells, words } = this.#arena;
    folds.add(cells, words, this.summary, from, to);
    sums.add(cells, words, this.summary, from, to);
  }

  /** Adds the nodes that lie between two of one level, and whole parents in place of their children. */
  #addBetween(series: number, left: number, right: number, tally: WindowTally): boolean {
    const { words } = this.#arena;
    const leftParent = words[2 * left + NodeWord.Parent];
    const rightParent = words[2 * right + NodeWord.Parent];
    let node = words[2 * left + NodeWord.Next];
    if (leftParent !== rightParent) {
      for (; words[2 * node + NodeWord.Parent] === leftParent; node = words[2 * node + NodeWord.Next])
        if (!this.#addNode(series, node, tally)) return false;
      if (!this.#addBetween(series, leftParent, rightParent, tally)) return false;
      node = words[2 * rightParent + NodeWord.FirstChild];
    }
    for (; node !== right; node = words[2 * node + NodeWord.Next])
      if (!this.#addNode(series, node, tally)) return false;
    return true;
  }

  #addNode(series: number, node: number, { folds, sums, nodeOffset }: WindowTally): boolean {
    const { trees, summaries } = this.#trades;
    if (!summaries.provide(series, node)) return false;
    const { cells } = this.#arena;
    trees.settle(series, node, Part.Folds);
    trees.settle(series, node, Part.Sums);
    const at = trees.nodes.summaryOf(node) + nodeOffset;
    folds.merge(cells, this.summary, at);
    sums.merge(cells, this.summary, at);
    return true;
  }

  /**
   * Finds the held trades, which are the last in the tree and are in no summary. Undefined means that a leaf has to be
   * loaded first.
   */
  #heldTrades(series: number): number[] | undefined {
    const { words } = this.#arena;
    const held: number[] = [];
    let leaf = words[2 * series + TreeWord.Tail];
    let trade = words[2 * leaf + NodeWord.End];
    while (held.length < words[2 * series + SeriesWord.Held]) {
      if (trade === words[2 * leaf + NodeWord.Start]) {
        if (!this.#trades.pages.want(series, (leaf = words[2 * leaf + NodeWord.Previous]))) return undefined;
        trade = words[2 * leaf + NodeWord.End];
      }
      held.unshift((trade -= this.#tradeCells));
    }
    return held;
  }
}
