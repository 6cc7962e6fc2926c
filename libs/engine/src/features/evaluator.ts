import type { FeatureSpec } from '../settings';
import { Cell } from '../symbols/cells';
import { CustomLanes } from '../windows/custom-lanes';
import { Lane } from '../windows/summarizer';
import { orderRatios } from './check-settings';
import type { Plan, WindowedFeature } from './plan';

/** How a feature is read from a symbol's cells, given two places in them. */
const enum Form {
  Copy,
  Difference,
  Quotient,
  Imbalance,
  Midpoint,
  RootOfQuotient,
  /** The first, if the second is a number. */
  Guarded,
  WeightedMid,
  /** Filled in afterwards. */
  Later,
}

type Reading = readonly [form: Form, first: number, second: number];

/** Places are lanes of the feature's window, or for quotes the symbol's own cells. */
const READINGS: Record<FeatureSpec['fn'], Reading> = {
  count: [Form.Copy, Lane.Count, 0],
  volume: [Form.Copy, Lane.Volume, 0],
  notional: [Form.Copy, Lane.Notional, 0],
  buy_volume: [Form.Copy, Lane.Buy, 0],
  sell_volume: [Form.Copy, Lane.Sell, 0],
  net_volume: [Form.Difference, Lane.Buy, Lane.Sell],
  vwap: [Form.Quotient, Lane.Notional, Lane.Volume],
  pressure: [Form.Imbalance, Lane.Buy, Lane.Sell],
  open: [Form.Copy, Lane.Open, 0],
  high: [Form.Copy, Lane.High, 0],
  low: [Form.Copy, Lane.Low, 0],
  close: [Form.Copy, Lane.Close, 0],
  price_stddev: [Form.RootOfQuotient, Lane.Squares, Lane.Count],
  realized_variance: [Form.Copy, Lane.Variance, 0],
  distinct_parties: [Form.Guarded, 0, Lane.Count],
  avg_spread: [Form.Quotient, Lane.Notional, Lane.Volume],
  spread: [Form.Difference, Cell.Ask, Cell.Bid],
  mid: [Form.Midpoint, Cell.Ask, Cell.Bid],
  book_imbalance: [Form.Imbalance, Cell.BidQty, Cell.AskQty],
  weighted_mid: [Form.WeightedMid, Cell.BidQty, Cell.AskQty],
  ratio: [Form.Later, 0, 0],
  custom: [Form.Later, 0, 0],
};

interface Ratio {
  readonly index: number;
  readonly of: number;
  readonly to: number;
  readonly scale: number;
  readonly warmUpUs: number;
}

/** Turns a symbol's cells into its features. Anything that is not finite comes out as NaN, which is null. */
export class Evaluator {
  readonly #readings: Int32Array;
  readonly #customs: { readonly index: number; readonly at: number; readonly lanes: CustomLanes }[] = [];
  readonly #ratios: Ratio[] = [];

  constructor(features: readonly FeatureSpec[], plan: Plan) {
    this.#readings = Int32Array.from(
      features.flatMap((feature, index) => this.#compile(feature, index, plan)),
    );
    const indexes = new Map(features.map(({ name }, index) => [name, index]));
    const spansUs = features.map((feature) => ('windowUs' in feature ? feature.windowUs : 0));
    for (const ratio of orderRatios(features)) {
      const [index, of, to] = [ratio.name, ratio.of, ratio.to].map((name) => indexes.get(name) as number);
      spansUs[index] = Math.max(spansUs[of], spansUs[to]);
      this.#ratios.push({ index, of, to, scale: ratio.scale, warmUpUs: spansUs[index] });
    }
  }

  evaluate(cells: Float64Array, out: Float64Array, outAt: number): void {
    const readings = this.#readings;
    for (let at = 0, index = outAt; at < readings.length; at += 3, index++) {
      const first = cells[readings[at + 1]];
      const second = cells[readings[at + 2]];
      let value = first;
      switch (readings[at] as Form) {
        case Form.Difference:
          value = first - second;
          break;
        case Form.Quotient:
          value = first / second;
          break;
        case Form.Imbalance:
          value = (first - second) / (first + second);
          break;
        case Form.Midpoint:
          value = (first + second) / 2;
          break;
        case Form.RootOfQuotient:
          value = Math.sqrt(first / second);
          break;
        case Form.Guarded:
          value = first + 0 * second;
          break;
        case Form.WeightedMid:
          value = (cells[Cell.Ask] * first + cells[Cell.Bid] * second) / (first + second);
          break;
      }
      out[index] = finiteOrNaN(value);
    }
    if (this.#customs.length + this.#ratios.length > 0) this.#evaluateLater(cells, out, outAt);
  }

  /** The first time after the clock at which a ratio stops being null for lack of history, or Infinity. */
  nextWarmUpUs(cells: Float64Array): number {
    const endsUs = this.#ratios.map(({ warmUpUs }) => cells[Cell.FirstTick] + warmUpUs);
    return Math.min(...endsUs.filter((endUs) => endUs > cells[Cell.Clock]));
  }

  #evaluateLater(cells: Float64Array, out: Float64Array, outAt: number): void {
    for (const { index, at, lanes } of this.#customs) {
      out[outAt + index] = Number.isNaN(cells[at + Lane.Count]) ? NaN : finiteOrNaN(lanes.value(cells, at));
    }
    for (const { index, of, to, scale, warmUpUs } of this.#ratios) {
      const warm = cells[Cell.Clock] - cells[Cell.FirstTick] >= warmUpUs || warmUpUs === 0;
      out[outAt + index] = warm ? finiteOrNaN((out[outAt + of] / out[outAt + to]) * scale) : NaN;
    }
  }

  #compile(feature: FeatureSpec, index: number, plan: Plan): Reading {
    const [form, first, second] = READINGS[feature.fn];
    if (!('windowUs' in feature || 'last' in feature)) return [form, first, second];
    const { at, partiesAt } = plan.windowOf(feature as WindowedFeature);
    if (feature.fn === 'custom') {
      this.#customs.push({
        index,
        at,
        lanes: new CustomLanes(feature.aggregate, plan.laneOf(feature.aggregate)),
      });
    }
    return [form, feature.fn === 'distinct_parties' ? partiesAt : at + first, at + second];
  }
}

/** Adds 0 to a finite number, which also turns -0 into 0, and NaN to any other. */
function finiteOrNaN(value: number): number {
  return value + (value - value);
}
