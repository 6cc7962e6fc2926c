import { TRADE_FORMULAS, type TradeFunction } from '../features/functions';
import type { Formula } from '../features/lanes';
import type { SeriesPlan } from '../features/plan';
import type { Subset } from '../features/subsets';
import { layOutWindows, type WindowTally } from '../features/window-layout';
import type { BarSpec, EngineSettings } from '../settings';
import type { BarKind } from './ledger';

export const BarFigure = {
  Open: 0,
  High: 1,
  Low: 2,
  Close: 3,
  Volume: 4,
  Notional: 5,
  Vwap: 6,
  Count: 7,
} as const;
const FUNCTIONS: TradeFunction[] = ['open', 'high', 'low', 'close', 'volume', 'notional', 'vwap', 'count'];

export interface BarPlan extends BarKind {
  readonly graceUs: number;
  /** The inputs that the bar's filter reads, as indexes into the kept inputs. */
  readonly inputs: readonly number[];
  /** A bar's summary is this one tally. */
  readonly tally: WindowTally;
  /** Whether the bar counts a trade. Call it only for a trade that is neither void nor held. */
  readonly counts: (cells: Float64Array, words: Int32Array, trade: number) => boolean;
  /** Writes the figures of the summary at `at`. */
  readonly evaluate: (cells: Float64Array, at: number, figures: Float64Array) => void;
}

/** A bar's figures are the features of the same names, so the tree's nodes keep one set of lanes for both. */
export function barFormulas(subset: Subset): Formula[] {
  return FUNCTIONS.map((fn) => (window) => TRADE_FORMULAS[fn](window.only(subset)));
}

/** How far before the settled time a bar that may still be written can start. It is -Infinity without bars. */
export function barReachUs({ bars = [], horizonUs }: EngineSettings): number {
  return Math.max(...bars.map(({ everyUs, graceUs }) => everyUs + Math.max(horizonUs, graceUs)));
}

export function planBar(spec: BarSpec, { subsets, layout, inputs }: SeriesPlan): BarPlan {
  const { linker } = subsets;
  const subset = subsets.subsetOf(spec);
  const formulas = barFormulas(subset);
  const [{ summary, tallies }] = layOutWindows([formulas], layout, linker);
  // `value - value` turns whatever is not finite into NaN, as it does for a feature.
  const assignments = formulas.map(
    (formula, index) =>
      `{ const value = ${formula(summary.readerAt('at'))}; figures[${index}] = value + (value - value); }`,
  );
  return {
    name: spec.name,
    everyUs: spec.everyUs,
    filter: subset.key,
    graceUs: spec.graceUs,
    inputs: inputs.neededBy(spec),
    tally: tallies[0],
    counts: linker.compile(`return (cells, words, trade) => ${subset.where?.code ?? true};`),
    evaluate: linker.compile(
      `return function evaluateBar(cells, at, figures) { ${assignments.join('\n')} };`,
    ),
  };
}
