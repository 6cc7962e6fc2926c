import type { Fold, Formula, Lane, WindowReader } from './lanes';
import type { Linker } from './linker';
import { ALL_TRADES, type Subset } from './subsets';
import { plus, TallyLayout, type Summarizer, type Summarizers } from './summary-code';

/** Runs formulas to see what they read. */
export class Needs {
  readonly lanes = new Map<Subset, Set<Lane>>();
  /** The subsets whose distinct parties are read. */
  readonly parties = new Set<Subset>();

  constructor(formulas: Iterable<Formula>) {
    for (const formula of formulas) formula(this.#reader(ALL_TRADES));
  }

  #reader(subset: Subset): WindowReader {
    const note = (lane?: Lane): string => {
      const lanes = this.lanes.get(subset) ?? new Set();
      this.lanes.set(subset, lane ? lanes.add(lane) : lanes);
      return '';
    };
    return {
      get count() {
        return note();
      },
      sum: note,
      addressOf: note,
      fold: <Field extends string>(lane: Fold<Field>) => (note(lane), {} as Record<Field, string>),
      distinctParties: () => (this.parties.add(subset), note()),
      only: (other) => this.#reader(other),
    };
  }
}

export interface Tally {
  readonly layout: TallyLayout;
  /** The tally's offset from the start of its summary. */
  readonly offset: number;
  /** The lanes of the layout that this summary keeps up to date. */
  readonly lanes: readonly Lane[];
}

/** Where the tallies lie in one kind of summary. It has room only for the subsets that are read from it. */
export class SummaryLayout {
  readonly cells: number;
  readonly tallies: ReadonlyMap<Subset, Tally>;

  /** A summary that is built from wider ones lays out each tally as they do. */
  constructor(
    needs: Needs,
    readonly tradeCells: number,
    wider?: SummaryLayout,
  ) {
    const tallies = new Map<Subset, Tally>();
    let cells = 0;
    for (const [subset, lanes] of needs.lanes) {
      const layout = wider?.tallies.get(subset)?.layout ?? new TallyLayout(subset, [...lanes], tradeCells);
      tallies.set(subset, { layout, offset: cells, lanes: [...lanes] });
      cells += layout.cells;
    }
    this.tallies = tallies;
    this.cells = cells;
  }

  /** `at` is source text for a summary's address. Only a window counts parties. */
  readerAt(at: string, partiesOf: (subset: Subset) => string = () => 'NaN'): WindowReader {
    const only = (subset: Subset): WindowReader => {
      const tally = this.tallies.get(subset);
      const lanes = tally?.layout.readerAt(plus(at, tally.offset));
      return { ...lanes, distinctParties: () => partiesOf(subset), only } as WindowReader;
    };
    return only(ALL_TRADES);
  }

  /** Compiles the summarizers that build whole summaries of this layout. */
  compile(linker: Linker): Summarizers {
    const tallies = [...this.tallies.values()];
    const summarizers = compileTallies(linker, tallies);
    const whole = (part: keyof Summarizers, has: (tally: Tally) => boolean): Summarizer =>
      together(
        tallies.flatMap((tally, index) => (has(tally) ? [[summarizers[index][part], tally.offset]] : [])),
      );
    return { folds: whole('folds', ({ layout }) => layout.hasFolds), sums: whole('sums', () => true) };
  }
}

/** The summarizers of each tally, which take the addresses of tallies. */
export function compileTallies(linker: Linker, tallies: readonly Tally[]): Summarizers[] {
  const folds = linker.compileEach<Summarizer>(tallies.map(({ layout, lanes }) => layout.foldSource(lanes)));
  const sums = linker.compileEach<Summarizer>(tallies.map(({ layout, lanes }) => layout.sumSource(lanes)));
  return tallies.map((_, index) => ({ folds: folds[index], sums: sums[index] }));
}

function together(members: readonly [Summarizer, number][]): Summarizer {
  const parts = members.map(([part]) => part);
  const offsets = members.map(([, offset]) => offset);
  if (parts.length === 1 && offsets[0] === 0) return parts[0];
  return {
    clear(cells, at) {
      for (let index = 0; index < parts.length; index++) parts[index].clear(cells, at + offsets[index]);
    },
    add(cells, words, at, from, to) {
      for (let index = 0; index < parts.length && from < to; index++)
        parts[index].add(cells, words, at + offsets[index], from, to);
    },
    merge(cells, at, laterAt) {
      for (let index = 0; index < parts.length; index++)
        parts[index].merge(cells, at + offsets[index], laterAt + offsets[index]);
    },
  };
}
