import { nestedWindowsOf, type NestedWindow } from '../features/nested-windows';
import type { SeriesPlan, WindowPlan } from '../features/plan';
import type { WindowCalls } from '../features/step-code';
import type { PartyCounter, WindowTally } from '../features/window-layout';
import type { Arena } from '../state/arena';
import { arrivedBefore } from '../state/symbol-record';
import { edgeUsOf } from './day-starts';
import {
  CACHED,
  Part,
  SeriesCell,
  SeriesWord,
  SpareCell,
  TreeWord,
  WHOLE_SUMMARY,
  WindowCell,
  WindowWord,
} from './layout';
import { isSpilled, NodeCell, NodeWord, standsIn } from './nodes';
import type { Parties } from './parties';
import type { SummaryTrees } from './summary-tree';
import { PARTY_SHIFT, Trade, TradeWord } from './trade';
import type { TreePages } from './tree-pages';
import type { WideSummaries } from './wide-summaries';

/** Leaves that are read together when a cursor meets a spilled one. */
const READ_AHEAD_LEAVES = 4;
const COUNTED_LEAVES_AT_ONCE = 128;
/** Folds are cached from every eighth trade of the cursor's leaf on, so most rebuilds add only a few trades. */
const CACHE_STRIDE_TRADES = 8;

/**
 * Moves the windows of a series over its tree, and builds their summaries from it. A cursor's leaf is always in memory.
 * A method that returns false has requested a leaf, and can be called again once that has arrived.
 */
export class Cursors implements WindowCalls {
  readonly #arena: Arena;
  readonly #parties: Parties;
  readonly #trees: SummaryTrees;
  readonly #pages: TreePages;
  readonly #summaries: WideSummaries;
  readonly #tradeCells: number;
  readonly #windows: readonly WindowPlan[];
  readonly #nested: readonly (NestedWindow | undefined)[];
  /** Where each window's words start, from those of the series. */
  readonly #wordOffsets: Int32Array;
  /** By window, the leaves that its count of parties is waiting for. The count goes on with the first of them. */
  readonly #pausedCounts = new Map<number, number[]>();

  constructor(
    arena: Arena,
    parties: Parties,
    trees: SummaryTrees,
    pages: TreePages,
    summaries: WideSummaries,
    plan: SeriesPlan,
  ) {
    this.#arena = arena;
    this.#parties = parties;
    this.#trees = trees;
    this.#pages = pages;
    this.#summaries = summaries;
    this.#tradeCells = plan.inputs.tradeCells;
    this.#windows = plan.windows;
    this.#nested = nestedWindowsOf(plan.windows);
    this.#wordOffsets = Int32Array.from(plan.windows, ({ at }) => 2 * at);
  }

  moveTo(window: number, leaf: number, trade: number): void {
    const { words } = this.#arena;
    words[2 * window + WindowWord.Leaf] = leaf;
    words[2 * window + WindowWord.Cursor] = trade;
    words[2 * window + WindowWord.CachedFrom] = 0;
  }

  /** However far the clock has jumped, a time window passes at most two leaves trade by trade. */
  nextLeaf(series: number, index: number): boolean {
    const { cells, words } = this.#arena;
    const plan = this.#windows[index];
    const window = series + plan.at;
    const next = words[2 * words[2 * window + WindowWord.Leaf] + NodeWord.Next];
    // Whether the cursor jumps must not depend on which branches are collapsed.
    if (standsIn(words, next)) return this.#pages.want(series, next);
    // Parties would have to be counted again after a jump, which pays only where little is left, as in a new day.
    const walks = plan.countsParties && plan.days === undefined;
    const landmark = walks ? words[2 * series + TreeWord.Tail] : words[2 * next + NodeWord.Next];
    const edgeUs = edgeUsOf(plan, cells[series + SeriesCell.ClockUs]);
    if (landmark !== 0 && landmark !== next && cells[landmark + NodeCell.KeyUs] < edgeUs) {
      const target = this.#trees.leafOf(series, edgeUs - 0.5, 0);
      if (standsIn(words, target)) return this.#pages.want(series, target);
      if (cells[target + NodeCell.KeyUs] > cells[next + NodeCell.KeyUs]) return this.seek(series, plan);
    }
    if (!this.#pages.want(series, next)) return this.#pages.wantFrom(series, next, READ_AHEAD_LEAVES);
    const start = words[2 * next + NodeWord.Start];
    this.#arena.prefetch(start, words[2 * next + NodeWord.End]);
    this.moveTo(window, next, start);
    return true;
  }

  /** Moves a window, from wherever it is, to where the series' clock says. The next slide rebuilds its summary. */
  seek(series: number, plan: WindowPlan): boolean {
    const window = series + plan.at;
    if (!(plan.last > 0 ? this.#retreat(series, plan) : this.#seekEdge(series, plan))) return false;
    this.#arena.words[2 * window + WindowWord.Stale] =
      WHOLE_SUMMARY | (plan.countsParties ? Part.Parties : 0);
    this.stopCounting(series, plan);
    return true;
  }

  rebuild(series: number, index: number): boolean {
    const { words } = this.#arena;
    const plan = this.#windows[index];
    const window = series + plan.at;
    const stale = words[2 * window + WindowWord.Stale];
    if (stale !== Part.Parties && !this.#summaries.provideAfter(series, words[2 * window + WindowWord.Leaf]))
      return false;
    if ((stale & Part.Parties) !== 0 && !this.#countParties(series, plan)) return false;
    const { tallies } = plan;
    const marks = 2 * (series + plan.spareAt + SpareCell.Marks);
    for (let tally = 0; tally < tallies.length; tally++) {
      const parts = (stale | words[marks + tally]) & WHOLE_SUMMARY;
      if (parts === 0) continue;
      words[marks + tally] &= CACHED;
      if ((parts & Part.Sums) !== 0) this.#rebuildSums(series, plan, tallies[tally]);
      if ((parts & Part.Folds) === 0 || !tallies[tally].layout.hasFolds) continue;
      if (!this.#extendNested(series, index, tally)) this.#rebuildFolds(series, plan, tally);
    }
    words[2 * window + WindowWord.Stale] = 0;
    return true;
  }

  /** Counts a trade's party into or out of the windows that hold the trade, unless it is void or held. */
  countParty(series: number, trade: number, change: number): void {
    const { cells, words } = this.#arena;
    if (!(cells[trade + Trade.Qty] > 0)) return;
    for (const { at, countsParties, partyCounters } of this.#windows) {
      const window = series + at;
      if (
        !countsParties ||
        !this.reaches(window, cells[trade + Trade.Time], words[2 * trade + TradeWord.Ordinal])
      )
        continue;
      for (const counter of partyCounters) this.#count(window, counter, trade, change);
    }
  }

  stopCounting(series: number, { at, partyCounters }: WindowPlan): void {
    for (const { cell } of partyCounters) this.#parties.stopCounting(series + at + cell);
  }

  /** Follows the trades from the address `from` on in one leaf to the address `to` in another, or the same. */
  moved(series: number, leaf: number, from: number, toLeaf: number, to: number): void {
    const { words } = this.#arena;
    const offsets = this.#wordOffsets;
    for (let index = 0; index < offsets.length; index++) {
      const window = 2 * series + offsets[index];
      if (words[window + WindowWord.Leaf] !== leaf || words[window + WindowWord.Cursor] < from) continue;
      words[window + WindowWord.Leaf] = toLeaf;
      words[window + WindowWord.Cursor] += to - from;
    }
  }

  /** Whether the window's cursor is at or before this trade. */
  reaches(window: number, timeUs: number, ordinal: number): boolean {
    const { cells, words } = this.#arena;
    const cursor = words[2 * window + WindowWord.Cursor];
    const firstUs = cells[cursor + Trade.Time];
    return (
      timeUs > firstUs ||
      (timeUs === firstUs && !arrivedBefore(ordinal, words[2 * cursor + TradeWord.Ordinal]))
    );
  }

  /** A late trade has become the last of its leaf. A window that starts with the next leaf may have to hold it. */
  offerLast(series: number, leaf: number, trade: number): void {
    const { words } = this.#arena;
    const next = words[2 * leaf + NodeWord.Next];
    for (const { at } of this.#windows) {
      const cursor = words[2 * (series + at) + WindowWord.Cursor];
      if (next !== 0 && cursor === words[2 * next + NodeWord.Start]) this.moveTo(series + at, leaf, trade);
    }
  }

  /** Brings each window's oldest trades into the processor's cache. */
  prefetch(series: number): void {
    this.#arena.prefetchEach(2 * series + WindowWord.Cursor, this.#wordOffsets);
  }

  /** Requests the leaves that the windows will come to next, so that one read serves many symbols. */
  readAhead(series: number): void {
    for (const { at } of this.#windows) {
      this.#pages.wantFrom(series, this.#arena.words[2 * (series + at) + WindowWord.Leaf], 2);
    }
  }

  /** Spills leaves while `tooFull` says so. Unless `all` is set, only those that no more than one window holds. */
  spill(series: number, all: boolean, tooFull: () => boolean, needed: readonly number[]): void {
    const { words } = this.#arena;
    const cursors = new Set(this.#windows.map(({ at }) => words[2 * (series + at) + WindowWord.Leaf]));
    const tail = words[2 * series + TreeWord.Tail];
    let passed = 0;
    let keep = 0;
    let leaf = words[2 * series + TreeWord.First];
    for (; leaf !== tail && tooFull(); leaf = words[2 * leaf + NodeWord.Next]) {
      if (cursors.has(leaf)) {
        if (passed++ > 0 && !all) return;
        keep = all ? 2 : READ_AHEAD_LEAVES;
      }
      if (keep-- <= 0 && !needed.includes(leaf)) this.#pages.spill(leaf);
    }
  }

  #seekEdge(series: number, plan: WindowPlan): boolean {
    const { cells, words } = this.#arena;
    const edgeUs = edgeUsOf(plan, cells[series + SeriesCell.ClockUs]);
    // Times are whole, so this is the last leaf that starts before the edge.
    const leaf = this.#trees.leafOf(series, edgeUs - 0.5, 0);
    if (!this.#pages.want(series, leaf)) return false;
    let trade = words[2 * leaf + NodeWord.Start];
    while (cells[trade + Trade.Time] < edgeUs) trade += this.#tradeCells;
    this.moveTo(series + plan.at, leaf, trade);
    return true;
  }

  /** Moves a last-N cursor back until the window has enough trades, or all of them. The slide removes any surplus. */
  #retreat(series: number, plan: WindowPlan): boolean {
    const { words } = this.#arena;
    const window = series + plan.at;
    const wanted = plan.last + words[2 * series + SeriesWord.Held];
    let leaf = words[2 * window + WindowWord.Leaf];
    let trade = words[2 * window + WindowWord.Cursor];
    let size = words[2 * window + WindowWord.Size];
    while (size < wanted) {
      if (trade > words[2 * leaf + NodeWord.Start]) {
        trade -= this.#tradeCells;
        size++;
        continue;
      }
      const previous = words[2 * leaf + NodeWord.Previous];
      if (previous === 0) break;
      if (!this.#pages.want(series, previous)) return false;
      trade = words[2 * (leaf = previous) + NodeWord.End];
    }
    words[2 * window + WindowWord.Size] = size;
    this.moveTo(window, leaf, trade);
    return true;
  }

  #rebuildSums(series: number, plan: WindowPlan, { sums, offset, nodeOffset }: WindowTally): void {
    const { cells, words } = this.#arena;
    const window = series + plan.at;
    const at = window + WindowCell.Summary + offset;
    const leaf = words[2 * window + WindowWord.Leaf];
    const tail = words[2 * series + TreeWord.Tail];
    sums.clear(cells, at);
    sums.add(cells, words, at, words[2 * window + WindowWord.Cursor], words[2 * leaf + NodeWord.End]);
    if (leaf === tail) return;
    this.#trees.summariseAfter(series, leaf, Part.Sums, sums, at, nodeOffset);
    sums.add(cells, words, at, words[2 * tail + NodeWord.Start], words[2 * tail + NodeWord.End]);
  }

  /** Builds a tally's folds from a shorter window's, if that is up to date and starts in this leaf or the next. */
  #extendNested(series: number, index: number, tally: number): boolean {
    const nested = this.#nested[index];
    if (nested === undefined || nested.tallies[tally] === 0) return false;
    const { cells, words } = this.#arena;
    const plan = this.#windows[index];
    const window = series + plan.at;
    const shorter = series + nested.at;
    const leaf = words[2 * window + WindowWord.Leaf];
    const from = words[2 * window + WindowWord.Cursor];
    const toLeaf = words[2 * shorter + WindowWord.Leaf];
    const to = words[2 * shorter + WindowWord.Cursor];
    const isNear = toLeaf === leaf ? from <= to : toLeaf === words[2 * leaf + NodeWord.Next];
    if (!isNear || words[2 * shorter + WindowWord.Stale] !== 0) return false;
    const { folds, offset } = plan.tallies[tally];
    const at = window + WindowCell.Summary + offset;
    folds.clear(cells, at);
    folds.add(cells, words, at, from, toLeaf === leaf ? to : words[2 * leaf + NodeWord.End]);
    if (toLeaf !== leaf) folds.add(cells, words, at, words[2 * toLeaf + NodeWord.Start], to);
    folds.merge(cells, at, series + nested.tallies[tally]);
    return true;
  }

  /** The trades are grouped in the same way whether or not the cache is of use, so the bits are the same too. */
  #rebuildFolds(series: number, plan: WindowPlan, tally: number): void {
    const { cells, words } = this.#arena;
    const { folds, offset, nodeOffset, cacheAt } = plan.tallies[tally];
    const window = series + plan.at;
    const at = window + WindowCell.Summary + offset;
    const leaf = words[2 * window + WindowWord.Leaf];
    const cursor = words[2 * window + WindowWord.Cursor];
    const start = words[2 * leaf + NodeWord.Start];
    const end = words[2 * leaf + NodeWord.End];
    folds.clear(cells, at);
    if (leaf === words[2 * series + TreeWord.Tail]) return folds.add(cells, words, at, cursor, end);

    const stride = CACHE_STRIDE_TRADES * this.#tradeCells;
    const from = Math.min(end, start + stride * (((cursor - start + stride - 1) / stride) | 0));
    const cache = series + plan.spareAt + cacheAt;
    const marks = 2 * (series + plan.spareAt + SpareCell.Marks);
    const version = words[2 * series + TreeWord.Version];
    if (
      words[2 * window + WindowWord.CachedFrom] !== from ||
      words[2 * window + WindowWord.CachedVersion] !== version
    ) {
      for (let other = 0; other < plan.tallies.length; other++) words[marks + other] &= ~CACHED;
      words[2 * window + WindowWord.CachedFrom] = from;
      words[2 * window + WindowWord.CachedVersion] = version;
    }
    if ((words[marks + tally] & CACHED) === 0) {
      folds.clear(cells, cache);
      folds.add(cells, words, cache, from, end);
      this.#trees.summariseAfter(series, leaf, Part.Folds, folds, cache, nodeOffset);
      words[marks + tally] |= CACHED;
    }
    folds.add(cells, words, at, cursor, from);
    folds.merge(cells, at, cache);
    folds.merge(cells, at, this.#trees.foldTail(series) + nodeOffset);
  }

  /** Spilled leaves pass through memory a few at a time. The window cannot change while its count waits for them. */
  #countParties(series: number, { at, partyCounters }: WindowPlan): boolean {
    const window = series + at;
    const arena = this.#arena;
    const { cells, words } = arena;
    const first = words[2 * window + WindowWord.Leaf];
    const paused = this.#pausedCounts.get(window);
    this.#pausedCounts.delete(window);
    for (const { cell } of paused === undefined ? partyCounters : []) {
      this.#parties.startCounting(window + cell);
      cells[window + cell] = 0;
    }
    for (let leaf = paused?.[0] ?? first; leaf !== 0; leaf = words[2 * leaf + NodeWord.Next]) {
      if (isSpilled(words, leaf)) {
        const wanted: number[] = [];
        for (; leaf !== 0 && wanted.length < COUNTED_LEAVES_AT_ONCE; leaf = words[2 * leaf + NodeWord.Next])
          if (!this.#pages.want(series, leaf)) wanted.push(leaf);
        this.#pausedCounts.set(window, wanted);
        return false;
      }
      let trade = words[leaf === first ? 2 * window + WindowWord.Cursor : 2 * leaf + NodeWord.Start];
      for (; trade < words[2 * leaf + NodeWord.End]; trade += this.#tradeCells) {
        if (cells[trade + Trade.Qty] > 0)
          for (const counter of partyCounters) this.#count(window, counter, trade, 1);
      }
      if (arena.usedBytes > arena.budgetBytes && paused?.includes(leaf)) this.#pages.spill(leaf);
    }
    return true;
  }

  #count(window: number, { cell, passes }: PartyCounter, trade: number, change: number): void {
    const { cells, words } = this.#arena;
    if (!passes(cells, words, trade)) return;
    const distinct = this.#parties.count(
      window + cell,
      words[2 * trade + TradeWord.Tag] >>> PARTY_SHIFT,
      change,
    );
    if (distinct < 0) words[2 * window + WindowWord.Stale] |= Part.Parties;
    else cells[window + cell] = distinct;
  }
}
