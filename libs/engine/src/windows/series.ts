import { assert } from '../errors';
import { MOST_HELD, type SeriesPlan, type WindowPlan } from '../features/plan';
import { compileStep, type WindowStep } from '../features/step-code';
import type { Run } from '../operators/run';
import type { Arena } from '../state/arena';
import type { Pager } from '../state/pager';
import { Cursors } from './cursors';
import { edgeUsOf } from './day-starts';
import { SeriesCell, SeriesWord, SpareCell, TreeWord, WHOLE_SUMMARY, WindowWord } from './layout';
import { NodeCell, NodeWord, standsIn } from './nodes';
import type { Parties } from './parties';
import { SummaryTrees } from './summary-tree';
import { CANCELLED, SIDE_MASK, Trade, TradeWord, type Effect } from './trade';
import { TreePages } from './tree-pages';
import { WideSummaries } from './wide-summaries';

/** What `place` and `find` return in place of an address. */
const NOT_KEPT = 0;
export const WAITING = -1;

/**
 * The trades, or the quotes, of every symbol, with their windows. `series` is the address of one symbol's record.
 * After a slide, each window's summary describes exactly the trades from its cursor up to the clock.
 *
 * The clock can step back, but never past the symbol's settled time. So a series keeps what its windows would hold
 * at that time. A method that has to wait for a leaf says so, and can be called again once that has arrived.
 */
export class Series {
  readonly trees: SummaryTrees;
  readonly pages: TreePages;
  readonly summaries: WideSummaries;
  readonly cursors: Cursors;
  readonly step: WindowStep;
  readonly #arena: Arena;
  readonly #tradeCells: number;
  readonly #leafTrades: number;
  readonly #fillTrades: number;

  constructor(
    arena: Arena,
    pager: Pager,
    parties: Parties,
    readonly plan: SeriesPlan,
  ) {
    this.trees = new SummaryTrees(arena, pager, parties, plan);
    this.pages = new TreePages(arena, pager, parties, this.trees, plan);
    this.summaries = new WideSummaries(arena, this.trees, this.pages, plan);
    this.cursors = new Cursors(arena, parties, this.trees, this.pages, this.summaries, plan);
    this.step = compileStep(plan, parties);
    this.#arena = arena;
    this.#tradeCells = plan.inputs.tradeCells;
    this.#leafTrades = pager.limits.leafTrades;
    this.#fillTrades = pager.limits.leafFillTrades;
  }

  /** Starts with no trades. Those up to `droppedUs` came before the series was kept. */
  start(series: number, clockUs: number, droppedUs: number): void {
    if (this.plan.windows.length === 0) return;
    this.trees.plant(series);
    const { cells } = this.#arena;
    cells[series + SeriesCell.ClockUs] = clockUs;
    cells[series + SeriesCell.HeldUs] = Infinity;
    cells[series + SeriesCell.DroppedUs] = droppedUs;
    const lostAt = series + this.plan.inputsLostAt;
    cells.fill(-Infinity, lostAt, lostAt + this.plan.inputs.kept.length);
    const waits = this.rewind(series, () => droppedUs).next().done !== true;
    assert(!waits, 'a new tree has no leaf to wait for');
  }

  /** Positions and builds every window afresh. It yields when it has requested a leaf. */
  *rewind(series: number, lostUs: (window: WindowPlan) => number): Generator<void, void> {
    const arena = this.#arena;
    const tail = arena.words[2 * series + TreeWord.Tail];
    for (const window of this.plan.windows) {
      this.cursors.moveTo(series + window.at, tail, arena.words[2 * tail + NodeWord.End]);
      while (!this.cursors.seek(series, window)) yield;
      arena.cells[series + window.spareAt + SpareCell.LostUs] = lostUs(window);
    }
    while (!this.step.slide(arena.cells, arena.words, series, this.cursors)) yield;
    this.review(series);
  }

  /** Works out again the figures that follow from the rest of the record. */
  review(series: number, settledUs = -Infinity): void {
    const { cells, words } = this.#arena;
    const partial = this.plan.windows.some(
      (window) =>
        cells[series + window.spareAt + SpareCell.LostUs] > -Infinity ||
        window.needs.some(({ inputs }) => {
          const lostUs = this.inputsLostUs(series, inputs);
          return lostUs > -Infinity && lostUs >= this.#earliestStartUs(series, window, settledUs);
        }),
    );
    words[2 * series + SeriesWord.Partial] = Number(partial);
    this.#scheduleTrim(series);
  }

  /**
   * Repositions the windows for a clock that has stepped back, or has reached a held trade. Returns false when it has
   * to wait.
   */
  realign(series: number, clockUs: number): boolean {
    const { cells, words } = this.#arena;
    let leaf = words[2 * series + TreeWord.Tail];
    let trade = words[2 * leaf + NodeWord.End];
    let held = 0;
    let heldUs = Infinity;
    for (let seen = 0; seen < MOST_HELD; seen++) {
      if (trade === words[2 * leaf + NodeWord.Start]) {
        if ((leaf = words[2 * leaf + NodeWord.Previous]) === 0) break;
        if (!this.pages.want(series, leaf)) return false;
        trade = words[2 * leaf + NodeWord.End];
      }
      trade -= this.#tradeCells;
      const qty = cells[trade + Trade.Qty];
      const waits = cells[trade + Trade.Time] > clockUs;
      if (waits) [held, heldUs] = [held + 1, cells[trade + Trade.Time]];
      if (waits ? qty <= 0 : qty >= 0) continue;
      cells[trade + Trade.Qty] = -qty;
      this.trees.changed(series, leaf);
    }
    words[2 * series + SeriesWord.Held] = held;
    cells[series + SeriesCell.ClockUs] = clockUs;
    // Until every window has its place, this brings the caller back here.
    cells[series + SeriesCell.HeldUs] = -Infinity;
    if (!this.plan.windows.every((window) => this.cursors.seek(series, window))) return false;
    cells[series + SeriesCell.HeldUs] = heldUs;
    return true;
  }

  /** Opens a place for a step's trade anywhere in the tree, and returns its address. The caller fills it in. */
  place(series: number, run: Run, step: number): number {
    const timeUs = run.timeUs[step];
    const ordinal = run.ordinal[step];
    if (this.#isTooLate(series, run, step)) return NOT_KEPT;
    let leaf = this.trees.leafOf(series, timeUs, ordinal);
    if (!this.pages.want(series, leaf)) return WAITING;

    let { cells, words } = this.#arena;
    const start = words[2 * leaf + NodeWord.Start];
    const end = words[2 * leaf + NodeWord.End];
    const isFirst = leaf === words[2 * series + TreeWord.First];
    let at = timeUs < cells[start + Trade.Time] ? start : end;
    while (at > start && cells[at - this.#tradeCells + Trade.Time] > timeUs) at -= this.#tradeCells;
    const appending = at === end && leaf === words[2 * series + TreeWord.Tail];
    const trades = this.trees.nodes.tradesIn(leaf);
    if (isFirst && timeUs < cells[leaf + NodeCell.KeyUs]) cells[leaf + NodeCell.KeyUs] = timeUs;

    if (trades >= (appending ? this.#fillTrades : this.#leafTrades)) {
      // A tree that grows at either end leaves full leaves behind.
      const cut = appending || (isFirst && at === start) ? at : start + this.#tradeCells * (trades >> 1);
      const right = appending
        ? this.trees.split(series, leaf, cut, timeUs, ordinal)
        : this.trees.split(series, leaf, cut, cells[cut + Trade.Time], words[2 * cut + TradeWord.Ordinal]);
      const rightStart = this.#arena.words[2 * right + NodeWord.Start];
      this.cursors.moved(series, leaf, cut, right, rightStart);
      if (appending || at > cut) {
        at += rightStart - cut;
        leaf = right;
      }
    } else if (trades === words[2 * leaf + NodeWord.Capacity]) {
      this.trees.nodes.makeRoom(leaf, trades + 1);
      const newStart = this.#arena.words[2 * leaf + NodeWord.Start];
      this.cursors.moved(series, leaf, start, leaf, newStart);
      at += newStart - start;
    }

    ({ cells, words } = this.#arena);
    const last = words[2 * leaf + NodeWord.End];
    cells.copyWithin(at + this.#tradeCells, at, last + 1);
    words[2 * leaf + NodeWord.End] = last + this.#tradeCells;
    words[2 * series + TreeWord.Trades]++;
    // A cursor that stood here now stands on the new trade. If that does not belong, the slide takes it out again.
    this.cursors.moved(series, leaf, at + this.#tradeCells, leaf, at + 2 * this.#tradeCells);
    if (at === last && !appending) this.cursors.offerLast(series, leaf, at);
    this.trees.changed(series, leaf);
    this.#scheduleTrim(series);
    return at;
  }

  /** Amends a trade if the tree still has it. False when it has to wait. */
  amend(series: number, effect: Effect): boolean {
    const { cells, words } = this.#arena;
    const { timeUs, ordinal } = effect;
    const leaf = this.trees.leafOf(series, timeUs, ordinal);
    if (!this.pages.want(series, leaf)) return false;
    const trade = this.#find(leaf, timeUs, ordinal);
    if (trade === 0) return true;
    const tag = words[2 * trade + TradeWord.Tag];
    if ((tag & CANCELLED) !== 0) return true;

    this.cursors.countParty(series, trade, -1);
    if (effect.cancel) {
      words[2 * trade + TradeWord.Tag] = tag | CANCELLED;
      cells[trade + Trade.Qty] = 0;
    } else {
      if (effect.side !== 0) words[2 * trade + TradeWord.Tag] = (tag & ~SIDE_MASK) | effect.side;
      if (!Number.isNaN(effect.price)) {
        cells[trade + Trade.Price] = effect.price;
        cells[trade + Trade.Qty] = timeUs > cells[series + SeriesCell.ClockUs] ? -effect.qty : effect.qty;
      }
    }
    this.trees.changed(series, leaf);

    this.cursors.countParty(series, trade, 1);
    for (const { at } of this.plan.windows) {
      if (this.cursors.reaches(series + at, timeUs, ordinal))
        words[2 * (series + at) + WindowWord.Stale] |= WHOLE_SUMMARY;
    }
    return true;
  }

  /** Whether the longest last-N window holds this trade, or undefined when it has to wait. */
  isAmongLast(series: number, timeUs: number, ordinal: number): boolean | undefined {
    const { longestLast } = this.plan;
    if (longestLast === undefined || !this.cursors.reaches(series + longestLast.at, timeUs, ordinal))
      return false;
    const trade = this.find(series, timeUs, ordinal);
    return trade === WAITING ? undefined : trade !== NOT_KEPT;
  }

  /** Finds a trade by its time and ordinal, and returns its address. */
  find(series: number, timeUs: number, ordinal: number): number {
    const leaf = this.trees.leafOf(series, timeUs, ordinal);
    return this.pages.want(series, leaf) ? this.#find(leaf, timeUs, ordinal) : WAITING;
  }

  /** Drops the leaves that no window can need again. Call after a slide. False when it has to wait. */
  trim(series: number, settledUs: number): boolean {
    const { cells, words } = this.#arena;
    while (
      settledUs > cells[series + SeriesCell.TrimUs] &&
      words[2 * series + TreeWord.Trades] >= words[2 * series + SeriesWord.TrimTrades]
    ) {
      const first = words[2 * series + TreeWord.First];
      if (this.plan.windows.some(({ at }) => words[2 * (series + at) + WindowWord.Leaf] === first)) break;
      const second = words[2 * first + NodeWord.Next];
      if (standsIn(words, second)) return this.pages.want(series, second);
      this.trees.dropFirst(series);
      this.#noteDropped(series, cells[words[2 * series + TreeWord.First] + NodeCell.KeyUs]);
      this.#scheduleTrim(series);
    }
    return true;
  }

  /**
   * Returns the time up to which trades may lack one of these inputs, or -Infinity. `inputs` are indexes into the kept
   * ones.
   */
  inputsLostUs(series: number, inputs: readonly number[]): number {
    const { cells } = this.#arena;
    let lostUs = -Infinity;
    for (const input of inputs) lostUs = Math.max(lostUs, cells[series + this.plan.inputsLostAt + input]);
    return lostUs;
  }

  /** Whether the window starts after everything that it would hold and that was not kept, or after `lostUs`. */
  isCovered(series: number, window: WindowPlan, lostUs: number = this.#lostUs(series, window)): boolean {
    const { cells, words } = this.#arena;
    if (lostUs === -Infinity) return true;
    if (window.last === 0) return edgeUsOf(window, cells[series + SeriesCell.ClockUs]) > lostUs;
    const size = words[2 * (series + window.at) + WindowWord.Size];
    return (
      size >= window.last + words[2 * series + SeriesWord.Held] &&
      this.startsAfterLoss(series, window, lostUs)
    );
  }

  /** Whether an uncovered window holds the newest part of what it would hold if nothing had been lost. */
  startsAfterLoss(
    series: number,
    window: WindowPlan,
    lostUs: number = this.#lostUs(series, window),
  ): boolean {
    const { cells, words } = this.#arena;
    const oldestUs = cells[words[2 * (series + window.at) + WindowWord.Cursor] + Trade.Time];
    return window.last === 0 || oldestUs > lostUs;
  }

  /** Stops watching the windows that no step back of the clock can uncover any more. */
  confirmCoverage(series: number, settledUs: number): void {
    const { cells } = this.#arena;
    for (const window of this.plan.windows) {
      const lostAt = series + window.spareAt + SpareCell.LostUs;
      if (this.#earliestStartUs(series, window, settledUs) > cells[lostAt]) cells[lostAt] = -Infinity;
    }
    this.review(series, settledUs);
  }

  release(series: number, discarded: boolean): void {
    for (const window of this.plan.windows) this.cursors.stopCounting(series, window);
    this.trees.fell(series, discarded);
  }

  #lostUs(series: number, window: WindowPlan): number {
    return this.#arena.cells[series + window.spareAt + SpareCell.LostUs];
  }

  /** Wherever the clock goes, the window holds nothing from before this time. */
  #earliestStartUs(series: number, window: WindowPlan, settledUs: number): number {
    return window.last > 0 ? this.#arena.cells[series + SeriesCell.DroppedUs] : edgeUsOf(window, settledUs);
  }

  #isTooLate(series: number, run: Run, step: number): boolean {
    const { cells, words } = this.#arena;
    const timeUs = run.timeUs[step];
    const tooLate =
      timeUs < run.settledUs[step] - this.plan.keptUs &&
      timeUs < cells[words[2 * series + TreeWord.First] + NodeCell.KeyUs] &&
      words[2 * series + TreeWord.Trades] >= this.plan.keptTrades;
    if (tooLate && timeUs > cells[series + SeriesCell.DroppedUs])
      cells[series + SeriesCell.DroppedUs] = timeUs;
    return tooLate;
  }

  #noteDropped(series: number, timeUs: number): void {
    const { cells } = this.#arena;
    cells[series + SeriesCell.DroppedUs] = Math.max(cells[series + SeriesCell.DroppedUs], timeUs);
  }

  #scheduleTrim(series: number): void {
    const { cells, words } = this.#arena;
    const first = words[2 * series + TreeWord.First];
    const second = words[2 * first + NodeWord.Next];
    cells[series + SeriesCell.TrimUs] =
      second === 0 ? Infinity : cells[second + NodeCell.KeyUs] + this.plan.keptUs;
    words[2 * series + SeriesWord.TrimTrades] = this.plan.keptTrades + this.trees.nodes.tradesIn(first);
  }

  /** The trade's address, or 0. */
  #find(leaf: number, timeUs: number, ordinal: number): number {
    const { cells, words } = this.#arena;
    for (
      let trade = words[2 * leaf + NodeWord.Start];
      cells[trade + Trade.Time] <= timeUs;
      trade += this.#tradeCells
    ) {
      if (cells[trade + Trade.Time] === timeUs && words[2 * trade + TradeWord.Ordinal] === ordinal)
        return trade;
    }
    return 0;
  }
}
