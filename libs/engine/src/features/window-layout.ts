import { aligned } from '../state/arena';
import { SpareCell, WindowCell } from '../windows/layout';
import type { Formula } from './lanes';
import type { Linker } from './linker';
import { ALL_TRADES, type Subset } from './subsets';
import type { Summarizers } from './summary-code';
import { compileTallies, Needs, SummaryLayout, type Tally } from './summary-layout';

/** A tally of a window, with what it takes to build it again from the tree. */
export interface WindowTally extends Tally, Summarizers {
  /** The offset of the same subset's tally in a node's summary. */
  readonly nodeOffset: number;
  /** The offset of the tally's cache from the window's spare cells. */
  readonly cacheAt: number;
}

export interface PartyCounter {
  readonly subset: Subset;
  /** The cell that has the number, from the start of the window. */
  readonly cell: number;
  readonly passes: (cells: Float64Array, words: Int32Array, trade: number) => boolean;
}

/** What lies where in a window. */
export interface WindowLayout {
  readonly summary: SummaryLayout;
  readonly tallies: readonly WindowTally[];
  readonly partyCounters: readonly PartyCounter[];
  /** How many cells after `WindowCell.Parties` are stored. */
  readonly storedCells: number;
  readonly cells: number;
  readonly spareCells: number;
}

/** Lays out the windows that serve these groups of formulas, over a tree whose nodes serve them all. */
export function layOutWindows(
  groups: readonly Iterable<Formula>[],
  nodes: SummaryLayout,
  linker: Linker,
): WindowLayout[] {
  const needs = groups.map((formulas) => new Needs(formulas));
  const summaries = needs.map((own) => new SummaryLayout(own, nodes.tradeCells, nodes));
  const allTallies = summaries.flatMap(({ tallies }) => [...tallies.values()]);
  const summarizers = compileTallies(linker, allTallies);
  const filters = linker.compileEach<PartyCounter['passes']>(
    needs.flatMap(({ parties }) =>
      [...parties].map(({ where }) => `(cells, words, trade) => ${where?.code ?? true}`),
    ),
  );
  let [nextTally, nextFilter] = [0, 0];
  return summaries.map((summary, index) => {
    let spareCells = SpareCell.Marks + Math.ceil(summary.tallies.size / 2);
    const tallies = [...summary.tallies].map(([subset, tally]): WindowTally => {
      const cacheAt = spareCells;
      if (tally.layout.hasFolds) spareCells += tally.layout.foldCells;
      const nodeOffset = (nodes.tallies.get(subset) as Tally).offset;
      const { layout, offset, lanes } = tally;
      const { folds, sums } = summarizers[nextTally++];
      return { layout, offset, lanes, folds, sums, nodeOffset, cacheAt };
    });
    let storedCells = summary.cells;
    const partyCounters = [...needs[index].parties].map((subset) => ({
      subset,
      cell: subset === ALL_TRADES ? WindowCell.Parties : WindowCell.Summary + storedCells++,
      passes: filters[nextFilter++],
    }));
    return {
      summary,
      tallies,
      partyCounters,
      storedCells,
      cells: aligned(WindowCell.Summary + storedCells),
      spareCells,
    };
  });
}
