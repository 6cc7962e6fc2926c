import type { Run } from '../operators/run';
import type { FeatureSpec } from '../settings';
import { compile } from '../tick/compile';
import { WindowCell } from '../windows/layout';
import { orderRatios } from './check-settings';
import { QUOTE_FORMULAS, type QuoteFunction } from './functions';
import type { WindowReader } from './lanes';
import type { Plan, SeriesPlan, WindowPlan } from './plan';
import { inParts } from './linker';
import type { PartyCounter } from './window-layout';

const FEATURES_PER_FUNCTION = 64;

/** Writes features to `out` from `outAt` on, for one step of a run. `section` is the address of the symbol's windows. */
export type Evaluate = (
  cells: Float64Array,
  section: number,
  run: Run,
  step: number,
  out: Float64Array,
  outAt: number,
) => void;

/** The features' formulas as straight-line code, in which nothing of the settings appears but numbers. */
export interface Formulas {
  /** The features of windows and of the latest quote. */
  readonly direct: Evaluate;
  /** Those that are made of other features, if there are any. */
  readonly derived: Evaluate | undefined;
  /** For each ratio, how long after its symbol's first tick it stays null. */
  readonly warmUpsUs: readonly number[];
}

export function compileFormulas(features: readonly FeatureSpec[], plan: Plan): Formulas {
  const direct = [plan.trades, plan.quotes].flatMap((series) =>
    series.windows.flatMap((window) =>
      [...window.formulas].map(([index, formula]) => assign(index, formula(readerOf(series, window)))),
    ),
  );
  features.forEach(({ fn }, index) => {
    if (fn in QUOTE_FORMULAS) direct.push(assign(index, QUOTE_FORMULAS[fn as QuoteFunction], READ_QUOTE));
  });

  const indexes = new Map(features.map(({ name }, index) => [name, index]));
  const spansUs = features.map((feature) => ('windowUs' in feature ? feature.windowUs : 0));
  const warmUpsUs: number[] = [];
  const derived = orderRatios(features).map((ratio) => {
    const [index, of, to] = [ratio.name, ratio.of, ratio.to].map((name) => indexes.get(name) as number);
    warmUpsUs.push((spansUs[index] = Math.max(spansUs[of], spansUs[to])));
    const value = `(out[outAt + ${of}] / out[outAt + ${to}]) * ${Number(ratio.scale)}`;
    return assign(index, `run.ageUs[step] >= ${spansUs[index]} ? ${value} : NaN`);
  });
  return {
    direct: linkInAnyOrder(direct, plan),
    derived: derived.length > 0 ? link(derived, plan) : undefined,
    warmUpsUs,
  };
}

const READ_QUOTE =
  'const bid = run.bid[step], bidQty = run.bidQty[step], ask = run.ask[step], askQty = run.askQty[step];';

function readerOf({ at }: SeriesPlan, window: WindowPlan): WindowReader {
  return window.summary.readerAt(`section + ${at + window.at + WindowCell.Summary}`, (subset) => {
    const { cell } = window.partyCounters.find((counter) => counter.subset === subset) as PartyCounter;
    return `cells[section + ${at + window.at + cell}]`;
  });
}

interface Assignment {
  readonly index: number;
  readonly expression: string;
  readonly declarations: string;
}

function assign(index: number, expression: string, declarations = ''): Assignment {
  return { index, expression, declarations };
}

function linkInAnyOrder(assignments: readonly Assignment[], plan: Plan): Evaluate {
  const { linker } = plan.trades.subsets;
  const parameters = 'cells, section, run, step, out, outAt';
  const blocks = assignments.map((assignment) => sourceOf([assignment]));
  return linker.compile(
    `return function evaluate(${parameters}) { ${linker.sequence(blocks, { parameters })} };`,
  );
}

function link(assignments: readonly Assignment[], { customs }: Plan): Evaluate {
  const parts = inParts(assignments, () => 1, FEATURES_PER_FUNCTION).map((part) =>
    compile<Evaluate>(
      { customs },
      `return function evaluate(cells, section, run, step, out, outAt) { ${sourceOf(part)} };`,
    ),
  );
  if (parts.length === 1) return parts[0];
  return (cells, section, run, step, out, outAt) => {
    for (const part of parts) part(cells, section, run, step, out, outAt);
  };
}

/** `value - value` is 0 for a finite number, which also turns -0 into 0, and NaN for any other. */
function sourceOf(part: readonly Assignment[]): string {
  const statement = ({ index, expression, declarations }: Assignment): string =>
    `{ ${declarations} const value = ${expression}; out[outAt + ${index}] = value + (value - value); }`;
  return part.map(statement).join('\n');
}
