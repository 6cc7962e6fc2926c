import type { Run } from '../operators/run';
import type { FeatureSpec } from '../settings';
import { WindowCell } from '../windows/layout';
import { storeCode } from './derived-code';
import { QUOTE_FORMULAS, type QuoteFunction } from './functions';
import type { WindowReader } from './lanes';
import type { Plan, SeriesPlan, WindowPlan } from './plan';
import type { PartyCounter } from './window-layout';

/** Writes features to `out` from `outAt` on, for one step of a run. `section` is the address of the symbol's windows. */
export type Evaluate = (
  cells: Float64Array,
  section: number,
  run: Run,
  step: number,
  out: Float64Array,
  outAt: number,
) => void;

const MOST_JOINED = 32;
const SUMMARY_CELL = /cells\[section \+ \d+\]/g;

/**
 * Compiles the features of windows and of the latest quote. Nothing of the settings appears in the code but numbers.
 */
export function compileFormulas(features: readonly FeatureSpec[], plan: Plan): Evaluate {
  const { linker } = plan.trades.subsets;
  const byWindow = [plan.trades, plan.quotes].flatMap((series) =>
    series.windows.map((window) =>
      [...window.formulas].map(([index, formula]) => storeCode(index, formula(readerOf(series, window)))),
    ),
  );
  // A window's features go together, unless they are many or that would keep them from sharing code with others.
  const joined = byWindow.map(readingOnce);
  const shares = linker.shareCode(joined);
  const direct = byWindow.flatMap((blocks, index) =>
    features.length <= MOST_JOINED || (shares[index] && blocks.length <= MOST_JOINED)
      ? joined[index]
      : blocks,
  );
  features.forEach(({ fn }, index) => {
    if (fn in QUOTE_FORMULAS) direct.push(storeCode(index, QUOTE_FORMULAS[fn as QuoteFunction], READ_QUOTE));
  });

  const parameters = 'cells, section, run, step, out, outAt';
  return linker.compile(
    `return function evaluate(${parameters}) { ${linker.sequence(direct, { parameters })} };`,
  );
}

/** V8 would read a cell again after each store, since `out` might be the same memory. */
function readingOnce(blocks: readonly string[]): string {
  const source = blocks.join('\n');
  const read = [...new Set(source.match(SUMMARY_CELL))];
  return `${read.map((cell, index) => `const cell${index} = ${cell};`).join(' ')}
    ${source.replace(SUMMARY_CELL, (cell) => `cell${read.indexOf(cell)}`)}`;
}

const READ_QUOTE =
  'const bid = run.bid[step], bidQty = run.bidQty[step], ask = run.ask[step], askQty = run.askQty[step];';

function readerOf({ at }: SeriesPlan, window: WindowPlan): WindowReader {
  return window.summary.readerAt(`section + ${at + window.at + WindowCell.Summary}`, (subset) => {
    const { cell } = window.partyCounters.find((counter) => counter.subset === subset) as PartyCounter;
    return `cells[section + ${at + window.at + cell}]`;
  });
}
