import { MOST_HELD, type Plan } from '../features/plan';
import { hashText } from '../hash';
import type { Clocks } from '../operators/clocks';
import type { Arena } from '../state/arena';
import type { PageReader } from '../state/page-reader';
import type { PageWriter } from '../state/page-writer';
import type { Pager } from '../state/pager';
import { symbolAt, type SymbolOperator } from '../state/symbol-record';
import type { Work } from '../work';
import { SeriesCell, TreeWord, WindowWord } from './layout';
import { NodeCell, NodeWord } from './nodes';
import type { Series } from './series';
import { ArrivingSeries, writeSeries } from './series-pages';
import { Trade } from './trade';

/** The section's cell with the time before which ids of trades may have been dropped, as of the last snapshot. */
const TRADE_FLOOR = 0;
/** 1 if the symbol may ever have had a negative price. */
const NEGATIVE_PRICES = 1;
/** The symbols that are read together share this many leaves of a migration. */
const MIGRATED_LEAVES_AT_ONCE = 256;

/**
 * The life of the windows' section of a symbol.
 *
 *   | plan's hash (8 bytes) | trade floor | amendable time | negative prices (1 byte) | trade series | quote series |
 *
 * A section that was written under another plan is migrated as it is read, in memory only. That is a pure function of
 * the page and the plan, and it is saved only after a tick. So it makes no difference when a symbol is first read.
 */
export class WindowSections implements SymbolOperator {
  readonly cells: number;
  /** By symbol, the sections that have been migrated and not saved, as they were stored. */
  readonly #unmigrated = new Map<number, Uint8Array>();
  #arrivals: { series: ArrivingSeries; amendableUs: number; highestUs: number }[] = [];
  readonly #planHash: readonly number[];
  readonly #hasBars: boolean;
  readonly #arena: Arena;
  readonly #pager: Pager;
  readonly #clocks: Clocks;
  readonly #series: readonly [trades: Series, quotes: Series];
  readonly #offset: number;

  constructor(
    arena: Arena,
    pager: Pager,
    clocks: Clocks,
    plan: Plan,
    series: [Series, Series],
    offset: number,
  ) {
    this.#planHash = hashText([2, 0x5bd1e995], plan.signature);
    this.cells = plan.cells;
    this.#hasBars = plan.bars.length > 0;
    this.#arena = arena;
    this.#pager = pager;
    this.#clocks = clocks;
    this.#series = series;
    this.#offset = offset;
  }

  /** No amendment finds a trade timed before this. */
  storedTradeFloorUs(at: number): number {
    return this.#arena.cells[at + this.#offset + TRADE_FLOOR];
  }

  /** For a symbol that has ticked: the time before which no trade can be amended any more, wherever the clock goes. */
  tradeFloorUs(at: number): number {
    const { cells, words } = this.#arena;
    const [{ plan }] = this.#series;
    const series = at + this.#offset + plan.at;
    let leaf = words[2 * series + TreeWord.First];
    // Bars keep trades for longer than any can be amended. A window steps back by no more than the held trades.
    if (this.#hasBars && plan.longestLast) {
      leaf = words[2 * (series + plan.longestLast.at) + WindowWord.Leaf];
      for (let left = MOST_HELD; left > 0; left--) leaf = words[2 * leaf + NodeWord.Previous] || leaf;
    }
    const oldestUs = plan.longestLast ? cells[leaf + NodeCell.KeyUs] : Infinity;
    return Math.max(this.storedTradeFloorUs(at), Math.min(this.#clocks.lastingFloorUs(at), oldestUs));
  }

  hasNegativePrices(at: number): boolean {
    return this.#arena.cells[at + this.#offset + NEGATIVE_PRICES] !== 0;
  }

  noteNegativePrice(at: number): void {
    this.#arena.cells[at + this.#offset + NEGATIVE_PRICES] = 1;
  }

  /**
   * Notes that a new symbol had trades up to this time before it retired. Its windows start empty, but no bar of those
   * trades is written again.
   */
  noteDropped(at: number, timeUs: number): void {
    if (this.#hasBars)
      this.#arena.cells[at + this.#offset + this.#series[0].plan.at + SeriesCell.DroppedUs] = timeUs;
  }

  start(at: number): void {
    this.#arena.cells[at + this.#offset + TRADE_FLOOR] = -Infinity;
    for (const owner of this.#series) owner.start(this.#open(owner, at), -Infinity, -Infinity);
  }

  read(at: number, page: PageReader): void {
    const from = page.source.length - page.remaining;
    const samePlan = this.#planHash.map((word) => page.int() === word).every(Boolean);
    const tradeFloorUs = (this.#arena.cells[at + this.#offset + TRADE_FLOOR] = page.double());
    const amendableUs = Math.max(tradeFloorUs, page.double());
    if (page.byte() !== 0) this.noteNegativePrice(at);
    for (const owner of this.#series) {
      const series = this.#open(owner, at);
      const form = page.byte();
      if (form === 0) owner.start(series, this.#clocks.clockUs(at), this.#clocks.highestUs(at));
      else
        this.#arrivals.push({
          series: new ArrivingSeries(this.#arena, owner, series, page, form, samePlan),
          amendableUs,
          highestUs: this.#clocks.highestUs(at),
        });
    }
    if (!samePlan) this.#unmigrated.set(at, page.source.subarray(from, page.source.length - page.remaining));
  }

  *finishReading(): Work<void> {
    const arrivals = this.#arrivals;
    this.#arrivals = [];
    const leavesAtOnce = Math.ceil(MIGRATED_LEAVES_AT_ONCE / arrivals.length);
    let unfinished = arrivals.map(({ series, amendableUs, highestUs }) =>
      series.complete(amendableUs, highestUs, leavesAtOnce),
    );
    while ((unfinished = unfinished.filter((work) => work.next().done !== true)).length > 0)
      yield* this.#pager.load();
  }

  write(at: number, out: PageWriter, ticked: boolean): void {
    const stored = this.#unmigrated.get(at);
    if (stored !== undefined && !ticked) return out.bytes(stored);
    this.#unmigrated.delete(at);
    for (const word of this.#planHash) out.int(word);
    out.double((this.#arena.cells[at + this.#offset + TRADE_FLOOR] = this.tradeFloorUs(at)));
    out.double(this.#amendableUs(at));
    out.byte(Number(this.hasNegativePrices(at)));
    for (const owner of this.#series) writeSeries(this.#arena, owner, at + this.#offset + owner.plan.at, out);
  }

  mayDiscard(at: number): boolean {
    return this.#series.every(({ pages, plan }) => pages.wantAllNodes(at + this.#offset + plan.at));
  }

  release(at: number, discarded: boolean): void {
    this.#unmigrated.delete(at);
    for (const owner of this.#series) owner.release(at + this.#offset + owner.plan.at, discarded);
  }

  shed(at: number, tooFull: () => boolean): void {
    for (const { summaries, plan } of this.#series) summaries.shed(at + this.#offset + plan.at, tooFull);
  }

  /** The `needed` leaves stay in memory. */
  spill(at: number, all: boolean, tooFull: () => boolean, needed: readonly number[]): void {
    for (const { cursors, plan } of this.#series) {
      if (plan.windows.length > 0) cursors.spill(at + this.#offset + plan.at, all, tooFull, needed);
    }
  }

  collapse(at: number, tooFull: () => boolean): void {
    for (const { pages, plan } of this.#series) {
      if (plan.windows.length > 0) pages.collapse(at + this.#offset + plan.at, tooFull);
    }
  }

  /** Trades from this time on have met every amendment so far. Older ones in the tree may have missed some. */
  #amendableUs(at: number): number {
    const { cells, words } = this.#arena;
    const [{ plan }] = this.#series;
    const floorUs = this.#clocks.lastingFloorUs(at);
    if (plan.longestLast === undefined) return floorUs;
    const window = at + this.#offset + plan.at + plan.longestLast.at;
    const oldestUs = cells[words[2 * window + WindowWord.Cursor] + Trade.Time];
    return oldestUs < floorUs ? oldestUs : floorUs;
  }

  /** Returns the address of the symbol's series. */
  #open({ plan }: Series, at: number): number {
    const series = at + this.#offset + plan.at;
    this.#arena.words[2 * series + TreeWord.Symbol] = symbolAt(this.#arena, at);
    return series;
  }
}
