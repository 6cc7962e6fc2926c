import type { PageReader } from '../pages/page-reader';
import type { PageWriter } from '../pages/page-writer';
import { CLOCK_CELL } from './layout';
import { eachNode, Leaf } from './nodes';
import { Trade, TRADE_CELLS } from './trade';
import type { TradeLog } from './trade-log';
import { linkLeaves, readTree, writeTree } from './tree-pages';
import type { Window } from './window';

/*
 *   log     | dropped time | summary width | windows | each window | tree |
 *   window  | span | last | covered | leaf's id | offset | size | wear | summary, verbatim |
 */
interface StoredWindow {
  readonly spanUs: number;
  readonly last: number;
  readonly covered: boolean;
  readonly leafId: number;
  readonly offset: number;
  readonly size: number;
  readonly wear: number;
  readonly summary: Float64Array;
}

export function writeLog(log: TradeLog, out: PageWriter): void {
  const { width } = log.layout;
  out.double(log.droppedUs);
  out.int(width);
  out.int(log.windows.length);
  for (const window of log.windows) {
    out.double(window.layout.spanUs);
    out.int(window.layout.last);
    out.byte(Number(window.covered));
    for (const value of [window.leaf.id, window.offset, window.size, window.wear]) out.int(value);
    out.doubles(log.cells, window.layout.at, width);
  }
  writeTree(log, out);
}

/** A log that is being read. Once the pager has loaded its branches, call `link`, then `resume` or `migrate`. */
export class StoredLog {
  readonly #windows: StoredWindow[] = [];
  readonly #page: PageReader;

  constructor(
    readonly log: TradeLog,
    page: PageReader,
  ) {
    this.#page = page;
    log.droppedUs = page.double();
    const width = page.count();
    for (let left = page.count(); left > 0; left--) {
      const extent = { spanUs: page.double(), last: page.int(), covered: page.byte() !== 0 };
      const cursor = { leafId: page.int(), offset: page.int(), size: page.int(), wear: page.int() };
      const summary = new Float64Array(width);
      page.doubles(summary, 0, width);
      this.#windows.push({ ...extent, ...cursor, summary });
    }
    readTree(log, page);
  }

  link(): void {
    linkLeaves(this.log);
  }

  /** Carries on under the layout that wrote it, bit for bit. */
  resume(): void {
    const { log } = this;
    const page = this.#page;
    page.expect(this.#windows.length === log.windows.length, 'its windows do not match its layout');
    log.windows.forEach((window, index) => {
      const { leafId, offset, size, wear, covered, summary } = this.#windows[index];
      let leaf: Leaf | undefined = log.first;
      while (leaf !== undefined && leaf.id !== leafId) leaf = leaf.next;
      page.expect(
        leaf !== undefined && offset >= 0 && summary.length === log.layout.width,
        'a window is out of place',
      );
      window.moveTo(leaf as Leaf, offset);
      Object.assign(window, { size, wear, covered });
      log.cells.set(summary, window.layout.at);
    });
  }

  /** Computes every summary and window from the retained trades, all of which are in memory. */
  migrate(): void {
    const { log } = this;
    eachNode(log.root, (node) => node instanceof Leaf && log.changed(node));
    eachNode(log.root, (node) => (node.stale = true));
    for (const window of log.windows) {
      const { spanUs, last } = window.layout;
      const known = this.#windows.some((old) => old.covered && old.spanUs === spanUs && old.last === last);
      window.covered = known || log.droppedUs === -Infinity;
      if (last > 0) seekLast(log, window);
      else seekEdge(log, window);
      log.rebuild(window);
    }
    log.trim();
  }
}

function seekEdge(log: TradeLog, window: Window): void {
  const edgeUs = log.cells[CLOCK_CELL] - window.layout.spanUs;
  const leaf = log.leafBefore(edgeUs);
  window.moveTo(leaf, leaf.offsetOf(edgeUs));
}

function seekLast(log: TradeLog, window: Window): void {
  let trades = 0;
  for (let leaf: Leaf | undefined = log.first; leaf !== undefined; leaf = leaf.next) trades += leaf.trades;
  window.size = Math.min(trades, window.layout.last);
  let before = trades - window.size;
  let leaf = log.first;
  for (; leaf.next !== undefined && before >= leaf.trades; leaf = leaf.next) before -= leaf.trades;
  window.moveTo(leaf, before * TRADE_CELLS);
}

/**
 * Marks the windows that now start after everything that was let go, and says whether all do.
 * Trades before `amendableUs` count as let go, since a cancel could no longer find them.
 */
export function updateCoverage(log: TradeLog, amendableUs: number): boolean {
  for (const window of log.windows) {
    const { layout, leaf } = window;
    if (window.covered || window.size < layout.last) continue;
    const startUs =
      layout.last > 0
        ? leaf.cells[leaf.start + window.offset + Trade.Time]
        : log.cells[CLOCK_CELL] - layout.spanUs;
    window.covered = startUs > log.droppedUs && startUs >= amendableUs;
  }
  return log.windows.every(({ covered }) => covered);
}
