import type { FeatureSpec } from '../settings';
import { Cell } from '../symbols/cells';
import { CustomLanes } from '../windows/custom-lanes';
import { Lane } from '../windows/summarizer';
import { orderRatios } from './check-settings';
import type { Plan, WindowedFeature } from './plan';

type Formula = (lane: Record<keyof typeof Lane | 'Parties', string>) => string;

const cell = (at: number): string => `cells[${at}]`;
const [BID, BID_QTY, ASK, ASK_QTY] = [Cell.Bid, Cell.BidQty, Cell.Ask, Cell.AskQty].map(cell);

/** Each function as an expression over the lanes of its window. An empty window gives 0 / 0 or an infinite extreme. */
const FORMULAS: Record<Exclude<FeatureSpec['fn'], 'ratio' | 'custom'>, Formula> = {
  count: ({ Count }) => Count,
  volume: ({ Volume }) => Volume,
  notional: ({ Notional }) => Notional,
  buy_volume: ({ Buy }) => Buy,
  sell_volume: ({ Sell }) => Sell,
  net_volume: ({ Buy, Sell }) => `${Buy} - ${Sell}`,
  vwap: ({ Notional, Volume }) => `${Notional} / ${Volume}`,
  pressure: ({ Buy, Sell }) => `(${Buy} - ${Sell}) / (${Buy} + ${Sell})`,
  open: ({ Open }) => Open,
  high: ({ High }) => High,
  low: ({ Low }) => Low,
  close: ({ Close }) => Close,
  price_stddev: ({ Squares, Count }) => `Math.sqrt(${Squares} / ${Count})`,
  realized_variance: ({ Variance }) => Variance,
  // The count is NaN in a window that is not covered yet.
  distinct_parties: ({ Parties, Count }) => `${Parties} + 0 * ${Count}`,
  avg_spread: ({ Notional, Volume }) => `${Notional} / ${Volume}`,
  spread: () => `${ASK} - ${BID}`,
  mid: () => `(${ASK} + ${BID}) / 2`,
  book_imbalance: () => `(${BID_QTY} - ${ASK_QTY}) / (${BID_QTY} + ${ASK_QTY})`,
  weighted_mid: () => `(${ASK} * ${BID_QTY} + ${BID} * ${ASK_QTY}) / (${BID_QTY} + ${ASK_QTY})`,
};

/** V8 does not optimise very long functions. */
const STEPS_PER_FUNCTION = 64;

type Step = (cells: Float64Array, out: Float64Array, outAt: number, customs: readonly CustomLanes[]) => void;

/**
 * Turns a symbol's cells into its features. Anything that is not finite comes out as NaN, which is null.
 * The formulas are compiled to straight-line code, in which nothing of the settings appears but numbers.
 */
export class Evaluator {
  readonly #steps: Step[] = [];
  readonly #customs: CustomLanes[] = [];
  readonly #warmUpsUs: number[] = [];

  constructor(features: readonly FeatureSpec[], plan: Plan) {
    const lines = features.flatMap((feature, index) =>
      feature.fn === 'ratio' ? [] : [assign(index, this.#expression(feature, plan))],
    );
    const indexes = new Map(features.map(({ name }, index) => [name, index]));
    const spansUs = features.map((feature) => ('windowUs' in feature ? feature.windowUs : 0));
    for (const ratio of orderRatios(features)) {
      const [index, of, to] = [ratio.name, ratio.of, ratio.to].map((name) => indexes.get(name) as number);
      spansUs[index] = Math.max(spansUs[of], spansUs[to]);
      this.#warmUpsUs.push(spansUs[index]);
      const warm = `${cell(Cell.Clock)} - ${cell(Cell.FirstTick)} >= ${spansUs[index]}`;
      lines.push(
        assign(index, `${warm} ? (out[outAt + ${of}] / out[outAt + ${to}]) * ${Number(ratio.scale)} : NaN`),
      );
    }
    for (let from = 0; from < lines.length; from += STEPS_PER_FUNCTION) {
      const body = lines.slice(from, from + STEPS_PER_FUNCTION).join('\n');
      this.#steps.push(new Function('cells', 'out', 'outAt', 'customs', body) as Step);
    }
  }

  evaluate(cells: Float64Array, out: Float64Array, outAt: number): void {
    for (let step = 0; step < this.#steps.length; step++) this.#steps[step](cells, out, outAt, this.#customs);
  }

  /** The first time after the clock at which a ratio stops being null for lack of history, or Infinity. */
  nextWarmUpUs(cells: Float64Array): number {
    const endsUs = this.#warmUpsUs.map((warmUpUs) => cells[Cell.FirstTick] + warmUpUs);
    return Math.min(...endsUs.filter((endUs) => endUs > cells[Cell.Clock]));
  }

  #expression(feature: Exclude<FeatureSpec, { fn: 'ratio' }>, plan: Plan): string {
    const windowed = 'windowUs' in feature || 'last' in feature;
    const { at, partiesAt } = windowed ? plan.windowOf(feature as WindowedFeature) : { at: 0, partiesAt: 0 };
    if (feature.fn !== 'custom') {
      const lanes = Object.fromEntries(Object.entries(Lane).map(([name, lane]) => [name, cell(at + lane)]));
      return FORMULAS[feature.fn]({ ...lanes, Parties: cell(partiesAt) } as Parameters<Formula>[0]);
    }
    const custom = this.#customs.push(new CustomLanes(feature.aggregate, plan.laneOf(feature.aggregate))) - 1;
    return `Number.isNaN(${cell(at + Lane.Count)}) ? NaN : customs[${custom}].value(cells, ${at})`;
  }
}

/** `value - value` is 0 for a finite number, which also turns -0 into 0, and NaN for any other. */
function assign(index: number, expression: string): string {
  return `{ const value = ${expression}; out[outAt + ${index}] = value + (value - value); }`;
}
