import { MOST_HELD, type WindowPlan } from '../features/plan';
import type { Arena } from '../state/arena';
import type { PageReader } from '../state/page-reader';
import type { PageWriter } from '../state/page-writer';
import { SeriesCell, SeriesWord, SpareCell, TreeWord, WindowCell, WindowWord } from './layout';
import { isSpilled, NodeWord } from './nodes';
import type { Series } from './series';
import { Trade } from './trade';

/*
 * A series in its symbol's page. It starts with a byte that says whether there is one, and whether it has inputs.
 *
 *   series | clock | held time | dropped time | held | summary cells | windows | each window | inputs | tree |
 *   window | span | last | lost time | leaf's id | trades before the cursor | size | parties | summary, verbatim |
 *   inputs | their number | for each: key, lost time |
 *
 * Where the windows differ in size from the nodes, the series has -1 for its summary cells, and each window starts
 * with its own.
 */
const Stored = { Nothing: 0, Plain: 1, WithInputs: 2 } as const;

/** A migration fills no more of the budget than this with leaves, since other symbols are yet to come. */
const MIGRATION_SHARE = 0.5;

const OWN_SIZES = -1;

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
  if (windows.length === 0) return out.byte(Stored.Nothing);
  out.byte(inputs.kept.length > 0 ? Stored.WithInputs : Stored.Plain);
  for (const cell of [SeriesCell.ClockUs, SeriesCell.HeldUs, SeriesCell.DroppedUs])
    out.double(cells[series + cell]);
  const sharedCells = windows.every(({ storedCells }) => storedCells === layout.cells)
    ? layout.cells
    : OWN_SIZES;
  for (const value of [words[2 * series + SeriesWord.Held], sharedCells, windows.length]) out.int(value);
  for (const { at, spareAt, spanUs, last, storedCells } of windows) {
    const window = series + at;
    if (sharedCells === OWN_SIZES) out.int(storedCells);
    const leaf = words[2 * window + WindowWord.Leaf];
    out.double(spanUs);
    out.int(last);
    out.double(cells[series + spareAt + SpareCell.LostUs]);
    out.int(words[2 * leaf + NodeWord.Id]);
    out.int((words[2 * window + WindowWord.Cursor] - words[2 * leaf + NodeWord.Start]) / inputs.tradeCells);
    out.int(words[2 * window + WindowWord.Size]);
    out.doubles(cells, window + WindowCell.Parties, 1 + storedCells);
  }
  if (inputs.kept.length > 0) out.int(inputs.kept.length);
  inputs.kept.forEach(({ key }, index) => {
    out.text(key);
    out.double(cells[series + owner.plan.inputsLostAt + index]);
  });
  owner.pages.write(series, out);
}

/** A series that is being read. Once its branches have arrived, run `complete`. */
export class ArrivingSeries {
  readonly #arena: Arena;
  readonly #owner: Series;
  readonly #series: number;
  readonly #page: PageReader;
  readonly #samePlan: boolean;
  readonly #windows: StoredWindow[] = [];
  #leaves: number[] = [];

  constructor(
    arena: Arena,
    owner: Series,
    series: number,
    page: PageReader,
    form: number,
    samePlan: boolean,
  ) {
    this.#arena = arena;
    this.#owner = owner;
    this.#series = series;
    this.#page = page;
    this.#samePlan = samePlan;
    for (const cell of [SeriesCell.ClockUs, SeriesCell.HeldUs, SeriesCell.DroppedUs])
      arena.cells[series + cell] = page.double();
    arena.words[2 * series + SeriesWord.Held] = page.count(MOST_HELD);
    const sharedCells = page.int();
    page.expect(sharedCells >= OWN_SIZES && sharedCells <= page.remaining, 'a count is out of range');
    for (let left = page.count(); left > 0; left--) {
      const summaryCells = sharedCells === OWN_SIZES ? page.count() : sharedCells;
      const extent = { spanUs: page.double(), last: page.int(), lostUs: page.double() };
      const cursor = { leafId: page.int(), offset: page.int(), size: page.int() };
      const cells = new Float64Array(1 + summaryCells);
      page.doubles(cells, 0, cells.length);
      this.#windows.push({ ...extent, ...cursor, cells });
    }
    const { windows } = owner.plan;
    const fits =
      this.#windows.length === windows.length &&
      windows.every(({ storedCells }, index) => this.#windows[index].cells.length === 1 + storedCells);
    page.expect(fits || !samePlan, 'its windows do not match its plan');
    const lostUs = new Map<string, number>();
    for (let left = form === Stored.WithInputs ? page.count() : 0; left > 0; left--)
      lostUs.set(page.text(), page.double());
    // NaN marks an input that is new, so that no leaf's stored column is mistaken for it.
    owner.plan.inputs.kept.forEach(({ key }, index) => {
      page.expect(lostUs.has(key) || !samePlan, 'its inputs do not match its plan');
      arena.cells[series + owner.plan.inputsLostAt + index] = lostUs.get(key) ?? NaN;
    });
    owner.pages.read(series, page);
  }

  /**
   * Yields whenever it has requested leaves, of which a migration takes `leavesAtOnce`. Trades before `amendableUs` may
   * have missed their amendments.
   */
  *complete(amendableUs: number, highestUs: number, leavesAtOnce: number): Generator<void, void> {
    this.#owner.pages.link(this.#series);
    if (this.#samePlan) this.#wantCursors();
    yield;
    if (this.#samePlan) this.#resume();
    else if (this.#owner.plan.windows.length > 0) yield* this.#migrate(amendableUs, highestUs, leavesAtOnce);
  }

  #wantCursors(): void {
    const { pages } = this.#owner;
    const series = this.#series;
    const { words } = this.#arena;
    const first = words[2 * series + TreeWord.First];
    this.#leaves = this.#windows.map(({ leafId }) => {
      let leaf = first;
      while (leaf !== 0 && words[2 * leaf + NodeWord.Id] !== leafId) leaf = words[2 * leaf + NodeWord.Next];
      this.#page.expect(leaf !== 0, 'a window is out of place');
      pages.want(series, leaf);
      return leaf;
    });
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
  *#migrate(amendableUs: number, highestUs: number, leavesAtOnce: number): Generator<void, void> {
    const droppedUs = this.#arena.cells[this.#series + SeriesCell.DroppedUs];
    const lostUs = ({ spanUs, last }: WindowPlan): number =>
      this.#windows.find((old) => old.spanUs === spanUs && old.last === last)?.lostUs ??
      (droppedUs === -Infinity ? droppedUs : Math.max(droppedUs, amendableUs - 1));
    this.#dateNewInputs(highestUs);
    yield* this.#resummarise(leavesAtOnce);
    yield* this.#owner.rewind(this.#series, lostUs);
  }

  /**
   * Dates the new inputs. Every trade so far lacks them, and the tail has the latest such trade. Past quotes may not
   * have been kept either, so a late trade that is yet to come can lack its quote up to the symbol's highest time.
   */
  #dateNewInputs(highestUs: number): void {
    const { cells, words } = this.#arena;
    const { plan, trees } = this.#owner;
    const tail = words[2 * this.#series + TreeWord.Tail];
    const last = words[2 * tail + NodeWord.End] - plan.inputs.tradeCells;
    const latestUs = trees.nodes.tradesIn(tail) > 0 ? cells[last + Trade.Time] : -Infinity;
    plan.inputs.kept.forEach(({ from }, index) => {
      const at = this.#series + plan.inputsLostAt + index;
      if (Number.isNaN(cells[at])) cells[at] = 'run' in from ? highestUs : latestUs;
    });
  }

  /** The leaves pass through memory, and stay only while there is room. */
  *#resummarise(leavesAtOnce: number): Generator<void, void> {
    const arena = this.#arena;
    const series = this.#series;
    const { pages, trees } = this.#owner;
    const tail = arena.words[2 * series + TreeWord.Tail];
    let trades = 0;
    for (
      let leaf = arena.words[2 * series + TreeWord.First];
      leaf !== 0;
      leaf = arena.words[2 * leaf + NodeWord.Next]
    ) {
      if (isSpilled(arena.words, leaf) && !pages.wantFrom(series, leaf, leavesAtOnce)) yield;
      trades += trees.nodes.tradesIn(leaf);
      trees.resummarise(series, leaf);
      if (leaf !== tail && arena.usedBytes > MIGRATION_SHARE * arena.budgetBytes) pages.spill(leaf);
    }
    arena.words[2 * series + TreeWord.Trades] = trades;
  }
}
