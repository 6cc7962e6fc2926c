import { damaged } from '../pages/format';
import { CLOCK_CELL, type Forest, type LogLayout } from './layout';
import type { Leaf } from './nodes';
import { Trade, TRADE_CELLS, type TradeDraft } from './trade';
import { TradeTree } from './trade-tree';
import { countParties, countParty, SUBTRACTION_WEAR, Window, WORN_OUT } from './window';

/**
 * A symbol's tree with its windows. After `slide`, each window's summary in `cells` describes exactly the
 * trades from its cursor on.
 *
 * A summary follows its window by adding and subtracting, and is built afresh from the tree whenever that
 * could leave a residue. Both the moment and the result depend on the symbol's ticks alone.
 * Callers load the leaves that a step may touch first: see `wantLeavesFor`.
 */
export class TradeLog extends TradeTree {
  readonly windows: Window[];
  /** No trade that was let go is later than this. A window added later is covered once it starts after it. */
  droppedUs = -Infinity;
  /** Cells of the tail that its cached summary includes, or -1 when that must start again. */
  #tailSummed = -1;

  constructor(
    forest: Forest,
    layout: LogLayout,
    symbol: number,
    readonly cells: Float64Array,
  ) {
    super(forest, layout, symbol);
    this.windows = layout.windows.map((window) => new Window(window, this.tail));
    for (const { summarizer, at } of layout.windows) summarizer.clear(cells, at);
  }

  /** The clock already stands at or after the trade's time. */
  insert(draft: TradeDraft): void {
    const { cells, tail } = this;
    const trade = draft.cells;
    if (trade[Trade.Time] < cells[CLOCK_CELL] && !this.#admits(trade)) {
      this.droppedUs = Math.max(this.droppedUs, trade[Trade.Time]);
    } else if (
      tail.end === tail.start ||
      trade[Trade.Time] >= tail.cells[tail.end - TRADE_CELLS + Trade.Time]
    ) {
      const used = tail.end - tail.start;
      if (used < this.forest.pager.limits.leafFillTrades * TRADE_CELLS) this.#place(draft, tail, used, true);
      else this.#place(draft, this.#splitLeaf(tail, used, trade, 0), 0, true);
    } else {
      this.#insertLate(draft);
    }
  }

  /** Moves every window up to the clock, or to its last N trades. */
  slide(): void {
    let firstIsHeld = false;
    for (const window of this.windows) {
      const { leaf, offset } = window;
      if (window.layout.last === 0) this.#slideByTime(window);
      else if (window.size > window.layout.last) this.#slideByOne(window);
      if (window.layout.partiesAt >= 0) this.#recountParties(window, leaf, offset);
      if (window.wear >= WORN_OUT) this.rebuild(window);
      firstIsHeld ||= window.leaf === this.first;
    }
    if (!firstIsHeld) this.trim();
  }

  override changed(leaf: Leaf): void {
    super.changed(leaf);
    if (leaf === this.tail) this.#tailSummed = -1;
  }

  rebuild(window: Window): void {
    const { cells, tail } = this;
    const { summarizer, at, middleAt } = window.layout;
    const { leaf } = window;
    window.wear = 0;
    summarizer.clear(cells, at);
    summarizer.add(cells, at, leaf.cells, leaf.start + window.offset, leaf.end);
    if (leaf === tail) return;
    if (window.middleVersion !== this.version) this.summariseAfter(leaf, cells, middleAt);
    window.middleVersion = this.version;
    summarizer.merge(cells, at, cells, middleAt);
    this.mergeTail(window, cells);
  }

  /** Extends the window's summary in `into` by the tail's. */
  mergeTail(window: Window, into: Float64Array): void {
    const { cells, tail } = this;
    const { summarizer, tailAt } = this.layout;
    if (this.#tailSummed < 0) summarizer.clear(cells, tailAt);
    summarizer.add(cells, tailAt, tail.cells, tail.start + Math.max(this.#tailSummed, 0), tail.end);
    this.#tailSummed = tail.end - tail.start;
    window.layout.summarizer.merge(into, window.layout.at, cells, tailAt);
  }

  /** Drops the leaves that lie before every window. */
  trim(): void {
    while (this.first !== this.tail && !this.windows.some(({ leaf }) => leaf === this.first)) {
      this.droppedUs = Math.max(this.droppedUs, this.secondLeafUs());
      this.dropFirst();
    }
  }

  #admits(trade: Float64Array): boolean {
    for (const window of this.windows) if (window.admits(this.cells, trade)) return true;
    return false;
  }

  #insertLate(draft: TradeDraft): void {
    const timeUs = draft.cells[Trade.Time];
    let leaf = this.leafBefore(timeUs + 1);
    if (leaf.trades === this.forest.pager.limits.leafTrades) {
      const half = (leaf.end - leaf.start) >> 1;
      const right = this.#splitLeaf(leaf, half, leaf.cells, leaf.start + half);
      if (timeUs >= right.cells[right.start + Trade.Time]) leaf = right;
    }
    this.#place(draft, leaf, leaf.offsetOf(timeUs + 1), false);
  }

  #splitLeaf(leaf: Leaf, offset: number, head: Float64Array, headAt: number): Leaf {
    const right = this.split(leaf, offset, head, headAt);
    for (const window of this.windows) {
      if (window.leaf !== leaf || window.offset < offset) continue;
      // A time window that starts with the new leaf stays at the end of the old one, where late trades may come.
      const stays =
        window.layout.last === 0 &&
        head[headAt + Trade.Time] >= this.cells[CLOCK_CELL] - window.layout.spanUs;
      if (window.offset > offset || !stays) window.moveTo(right, window.offset - offset);
    }
    return right;
  }

  #place(draft: TradeDraft, leaf: Leaf, offset: number, appending: boolean): void {
    const { cells } = this;
    const trade = draft.cells;
    for (const window of this.windows) {
      const { summarizer, at, last } = window.layout;
      if (!window.admits(cells, trade)) {
        if (window.leaf === leaf) window.offset += TRADE_CELLS;
        continue;
      }
      summarizer.add(cells, at, trade, 0, TRADE_CELLS);
      window.wear += summarizer.ordered && !appending ? WORN_OUT : 1;
      if (last > 0) window.size++;
      if (window.parties !== undefined && trade[Trade.Qty] > 0) countParty(window.parties, draft.party, 1);
    }
    if (leaf.end === leaf.limit) this.forest.pool.fit(leaf, leaf.trades + 1);
    if (draft.party !== '') leaf.parties ??= new Array<string>(leaf.trades).fill('');
    if (appending) leaf.parties?.push(draft.party);
    else leaf.parties?.splice(offset / TRADE_CELLS, 0, draft.party);
    const at = leaf.start + offset;
    if (at < leaf.end) leaf.cells.copyWithin(at + TRADE_CELLS, at, leaf.end);
    for (let cell = 0; cell < TRADE_CELLS; cell++) leaf.cells[at + cell] = trade[cell];
    leaf.end += TRADE_CELLS;
    if (!appending || !leaf.dirty) this.changed(leaf);
  }

  #slideByTime(window: Window): void {
    const { leaf } = window;
    const edgeUs = this.cells[CLOCK_CELL] - window.layout.spanUs;
    let at = leaf.start + window.offset;
    for (; at < leaf.end && leaf.cells[at + Trade.Time] < edgeUs; at += TRADE_CELLS)
      this.#subtract(window, at);
    window.offset = at - leaf.start;
    if (at === leaf.end && leaf !== this.tail) this.#seekEdge(window);
  }

  /** However far the clock has jumped, this costs one descent. */
  #seekEdge(window: Window): void {
    const edgeUs = this.cells[CLOCK_CELL] - window.layout.spanUs;
    const leaf = this.leafBefore(edgeUs);
    if (leaf === window.leaf) return;
    window.moveTo(leaf, leaf.offsetOf(edgeUs));
    window.wear = WORN_OUT;
  }

  #slideByOne(window: Window): void {
    const { leaf } = window;
    this.#subtract(window, leaf.start + window.offset);
    window.size--;
    window.offset += TRADE_CELLS;
    if (leaf.start + window.offset < leaf.end) return;
    if (leaf.next === undefined)
      throw damaged(this.keyOf(leaf), 'a window counts more trades than there are');
    window.moveTo(leaf.next, 0);
  }

  #subtract(window: Window, trade: number): void {
    if (window.wear >= WORN_OUT) return;
    const exact = window.layout.summarizer.subtract(this.cells, window.layout.at, window.leaf.cells, trade);
    window.wear += exact ? SUBTRACTION_WEAR : WORN_OUT;
  }

  #recountParties(window: Window, leaf: Leaf, offset: number): void {
    if (window.parties !== undefined)
      countParties(window.parties, -1, leaf, offset, window.leaf, window.offset);
    else countParties((window.parties = new Map()), 1, window.leaf, window.offset);
    this.cells[window.layout.partiesAt] = window.parties.size;
  }
}
