import { MOST_HELD, type WindowPlan } from '../features/plan';
import type { Arena } from '../state/arena';
import type { PageReader } from '../state/page-reader';
import type { PageWriter } from '../state/page-writer';
import { SeriesCell, SeriesWord, SpareCell, TreeWord, WindowCell, WindowWord } from './layout';
import { NodeWord } from './nodes';
import type { Series } from './series';

/*
 * A series in its symbol's page. It starts with a byte that says whether there is one.
 *
 *   series | clock | held time | dropped time | held | summary cells | windows | each window | tree |
 *   window | span | last | lost time | leaf's id | trades before the cursor | size | parties | summary, verbatim |
 */

interface StoredWindow {
  readonly spanUs: number;
  readonly last: number;
  readonly lostUs: number;
  readonly leafId: number;
  readonly offset: number;
  readonly size: number;
  /** From the count of parties to the end of the summary. */
  readonly cells: Float64Array;
}

export function writeSeries(arena: Arena, owner: Series, series: number, out: PageWriter): void {
  const { cells, words } = arena;
  const { windows, layout, inputs } = owner.plan;
  // The plan has no use for a tree that an earlier one left.
  if (windows.length === 0) owner.trees.fell(series, true);
  out.byte(Number(windows.length > 0));
  if (windows.length === 0) return;
  for (const cell of [SeriesCell.ClockUs, SeriesCell.HeldUs, SeriesCell.DroppedUs])
    out.double(cells[series + cell]);
  for (const value of [words[2 * series + SeriesWord.Held], layout.cells, windows.length]) out.int(value);
  for (const { at, spareAt, spanUs, last } of windows) {
    const window = series + at;
    const leaf = words[2 * window + WindowWord.Leaf];
    out.double(spanUs);
    out.int(last);
    out.double(cells[series + spareAt + SpareCell.LostUs]);
    out.int(words[2 * leaf + NodeWord.Id]);
    out.int((words[2 * window + WindowWord.Cursor] - words[2 * leaf + NodeWord.Start]) / inputs.tradeCells);
    out.int(words[2 * window + WindowWord.Size]);
    out.doubles(cells, window + WindowCell.Parties, 1 + layout.cells);
  }
  owner.pages.write(series, out);
}

/** A series that is being read. Once its branches have arrived, call `wantLeaves`, and after those `complete`. */
export class ArrivingSeries {
  readonly #arena: Arena;
  readonly #owner: Series;
  readonly #series: number;
  readonly #page: PageReader;
  readonly #samePlan: boolean;
  readonly #windows: StoredWindow[] = [];
  #leaves: number[] = [];

  constructor(arena: Arena, owner: Series, series: number, page: PageReader, samePlan: boolean) {
    this.#arena = arena;
    this.#owner = owner;
    this.#series = series;
    this.#page = page;
    this.#samePlan = samePlan;
    for (const cell of [SeriesCell.ClockUs, SeriesCell.HeldUs, SeriesCell.DroppedUs])
      arena.cells[series + cell] = page.double();
    arena.words[2 * series + SeriesWord.Held] = page.count(MOST_HELD);
    const summaryCells = page.count();
    for (let left = page.count(); left > 0; left--) {
      const extent = { spanUs: page.double(), last: page.int(), lostUs: page.double() };
      const cursor = { leafId: page.int(), offset: page.int(), size: page.int() };
      const cells = new Float64Array(1 + summaryCells);
      page.doubles(cells, 0, cells.length);
      this.#windows.push({ ...extent, ...cursor, cells });
    }
    const { windows, layout } = owner.plan;
    const fits = this.#windows.length === windows.length && summaryCells === layout.cells;
    page.expect(fits || !samePlan, 'its windows do not match its plan');
    const lostAt = series + owner.plan.inputsLostAt;
    arena.cells.fill(-Infinity, lostAt, lostAt + owner.plan.inputs.kept.length);
    owner.pages.read(series, page);
  }

  /** Under the same plan it needs only the cursors' leaves. */
  wantLeaves(): void {
    const { pages, plan } = this.#owner;
    const series = this.#series;
    pages.link(series);
    const { words } = this.#arena;
    const first = words[2 * series + TreeWord.First];
    if (!this.#samePlan) return void pages.wantFrom(series, first, plan.windows.length > 0 ? Infinity : 0);
    this.#leaves = this.#windows.map(({ leafId }) => {
      let leaf = first;
      while (leaf !== 0 && words[2 * leaf + NodeWord.Id] !== leafId) leaf = words[2 * leaf + NodeWord.Next];
      this.#page.expect(leaf !== 0, 'a window is out of place');
      pages.want(series, leaf);
      return leaf;
    });
  }

  /** Trades before `amendableUs` may have missed their amendments. */
  complete(amendableUs: number): void {
    if (this.#samePlan) this.#resume();
    else if (this.#owner.plan.windows.length > 0) this.#migrate(amendableUs);
  }

  /** Carries on under the plan that wrote it, bit for bit. */
  #resume(): void {
    const { cells, words } = this.#arena;
    const series = this.#series;
    this.#owner.plan.windows.forEach(({ at, spareAt }, index) => {
      const { offset, size, lostUs, cells: stored } = this.#windows[index];
      const leaf = this.#leaves[index];
      this.#page.expect(
        offset >= 0 && offset <= this.#owner.trees.nodes.tradesIn(leaf),
        'a window is out of place',
      );
      this.#owner.cursors.moveTo(
        series + at,
        leaf,
        words[2 * leaf + NodeWord.Start] + this.#owner.plan.inputs.tradeCells * offset,
      );
      words[2 * (series + at) + WindowWord.Size] = size;
      cells[series + spareAt + SpareCell.LostUs] = lostUs;
      cells.set(stored, series + at + WindowCell.Parties);
    });
    this.#owner.review(series);
  }

  /** Computes every summary and window from the trades that were kept. */
  #migrate(amendableUs: number): void {
    const droppedUs = this.#arena.cells[this.#series + SeriesCell.DroppedUs];
    const lostUs = ({ spanUs, last }: WindowPlan): number =>
      this.#windows.find((old) => old.spanUs === spanUs && old.last === last)?.lostUs ??
      (droppedUs === -Infinity ? droppedUs : Math.max(droppedUs, amendableUs - 1));
    this.#owner.trees.resummarise(this.#series);
    this.#owner.rewind(this.#series, lostUs);
  }
}
