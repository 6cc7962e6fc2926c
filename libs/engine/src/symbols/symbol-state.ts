import type { Plan } from '../features/plan';
import { Sequences } from '../sequence/sequences';
import type { Forest, LogLayout } from '../windows/layout';
import { eachNode } from '../windows/nodes';
import { TradeLog } from '../windows/trade-log';
import { Cell, SCALAR_CELLS } from './cells';

/** The objects of one symbol, and of one of its windows. Measured on V8. */
const SYMBOL_OVERHEAD_BYTES = 1200;
const WINDOW_OVERHEAD_BYTES = 90;

/** Everything about one symbol but its ids. */
export class SymbolState {
  readonly cells: Float64Array;
  readonly trades: TradeLog | undefined;
  /** Two-sided quotes, each as a trade of qty 1 whose price is the spread. */
  readonly quotes: TradeLog | undefined;
  readonly sequences: Sequences;
  /** Counts its accepted ticks, and wraps. */
  ordinal = 0;
  /** The key of the tick that set the clock, unless that is row `clockRow` of the batch in hand. */
  readonly clockKey: number[] = [];
  clockRow = -1;
  /** False while a window that was added to existing state is still null. */
  covered = true;
  dirty = false;
  /** The checkpoint that last carried it. */
  epoch = 0;
  /** Whether it was used since memory was last short. */
  used = true;
  readonly #forest: Forest;
  readonly #bytes: number;

  constructor(
    readonly symbol: number,
    readonly name: string,
    plan: Plan,
    forest: Forest,
  ) {
    const cells = (this.cells = new Float64Array(plan.cells).fill(NaN, 0, SCALAR_CELLS));
    cells[Cell.Clock] = cells[Cell.TopRank] = cells[Cell.QuoteTime] = -Infinity;
    const logOf = (layout: LogLayout): TradeLog | undefined =>
      layout.windows.length > 0 ? new TradeLog(forest, layout, symbol, cells) : undefined;
    this.trades = logOf(plan.trades);
    this.quotes = logOf(plan.quotes);
    this.sequences = new Sequences(forest.pager, symbol);
    this.#forest = forest;
    this.#bytes =
      SYMBOL_OVERHEAD_BYTES + cells.byteLength + WINDOW_OVERHEAD_BYTES * plan.trades.windows.length;
    forest.overheadBytes += this.#bytes;
  }

  get logs(): TradeLog[] {
    return [this.trades, this.quotes].filter((log) => log !== undefined);
  }

  /** A copy of its cells to evaluate, in which every window that is not covered yet reads as null. */
  masked(into: Float64Array, from: Float64Array = this.cells): Float64Array {
    into.set(from);
    for (const { windows, layout } of this.logs) {
      for (const window of windows)
        if (!window.covered) into.fill(NaN, window.layout.at, window.layout.at + layout.width);
    }
    return into;
  }

  unload(): void {
    for (const log of this.logs) eachNode(log.root, (node) => log.unload(node));
    this.#forest.overheadBytes -= this.#bytes;
  }
}
