import type { Aggregate } from '../settings';
import { CustomLanes } from './custom-lanes';
import { Trade, TRADE_CELLS } from './trade';

/** A summary is a row of doubles that describes a run of neighbouring trades. */
export const Lane = {
  Count: 0,
  Volume: 1,
  Notional: 2,
  /** The sum of the notional's magnitudes, against which its error is judged. */
  Gross: 3,
  Buy: 4,
  Sell: 5,
  High: 6,
  Low: 7,
  // The rest depend on the trades' order, and exist only where a feature asks for one of them.
  Open: 8,
  Close: 9,
  Mean: 10,
  Squares: 11,
  Variance: 12,
} as const;
export const PLAIN_LANES = 8;
export const ORDERED_LANES = 13;

/** A term is subtracted only while the sum that is left is this many times larger. */
const LEAST_REMAINDER = 16;

export interface SummaryNeeds {
  extremes: boolean;
  ordered: boolean;
  deviation: boolean;
  variance: boolean;
  customs: { readonly aggregate: Aggregate; readonly lane: number }[];
}

/** Builds summaries from trades and from other summaries. Lanes that are not needed hold nothing of use. */
export class Summarizer {
  readonly #extremes: boolean;
  readonly ordered: boolean;
  readonly #deviation: boolean;
  readonly #variance: boolean;
  readonly #customs: readonly CustomLanes[];

  constructor(needs: SummaryNeeds) {
    this.#extremes = needs.extremes;
    this.ordered = needs.ordered;
    this.#deviation = needs.deviation;
    this.#variance = needs.variance;
    this.#customs = needs.customs.map(({ aggregate, lane }) => new CustomLanes(aggregate, lane));
  }

  clear(sums: Float64Array, at: number): void {
    for (let lane = Lane.Count; lane < Lane.High; lane++) sums[at + lane] = 0;
    sums[at + Lane.High] = -Infinity;
    sums[at + Lane.Low] = Infinity;
    if (!this.ordered) return;
    sums[at + Lane.Open] = sums[at + Lane.Close] = NaN;
    sums[at + Lane.Mean] = sums[at + Lane.Squares] = sums[at + Lane.Variance] = 0;
    for (const custom of this.#customs) custom.clear(sums, at);
  }

  /** Extends a summary by the trades in cells `from` to `to`. Adding them in several calls gives the same bits. */
  add(sums: Float64Array, at: number, trades: Float64Array, from: number, to: number): void {
    if (this.ordered) this.#addOrdered(sums, at, trades, from, to);
    let count = sums[at + Lane.Count];
    let volume = sums[at + Lane.Volume];
    let notional = sums[at + Lane.Notional];
    let gross = sums[at + Lane.Gross];
    let buy = sums[at + Lane.Buy];
    let sell = sums[at + Lane.Sell];
    for (let trade = from; trade < to; trade += TRADE_CELLS) {
      const price = trades[trade + Trade.Price];
      const qty = trades[trade + Trade.Qty];
      const tag = trades[trade + Trade.Tag] | 0;
      if (qty === 0) continue;
      count += 1;
      volume += qty;
      notional += price * qty;
      gross += Math.abs(price * qty);
      // The side is a coin toss, so it multiplies rather than branches.
      buy += qty * (tag & 1);
      sell += qty * ((tag >> 1) & 1);
    }
    sums[at + Lane.Count] = count;
    sums[at + Lane.Volume] = volume;
    sums[at + Lane.Notional] = notional;
    sums[at + Lane.Gross] = gross;
    sums[at + Lane.Buy] = buy;
    sums[at + Lane.Sell] = sell;
    if (this.#extremes) addExtremes(sums, at, trades, from, to);
  }

  /** Extends a summary by that of the run which follows it. */
  merge(sums: Float64Array, at: number, later: Float64Array, laterAt: number): void {
    if (later[laterAt + Lane.Count] === 0) return;
    if (this.ordered) this.#mergeOrdered(sums, at, later, laterAt);
    for (let lane = Lane.Count; lane < Lane.High; lane++) sums[at + lane] += later[laterAt + lane];
    if (later[laterAt + Lane.High] > sums[at + Lane.High]) sums[at + Lane.High] = later[laterAt + Lane.High];
    if (later[laterAt + Lane.Low] < sums[at + Lane.Low]) sums[at + Lane.Low] = later[laterAt + Lane.Low];
  }

  /**
   * Takes a trade out of a summary. False means that the summary is spoilt and must be built again:
   * the trade was the high or the low, or so large that its rounding error would show in what is left.
   */
  subtract(sums: Float64Array, at: number, trades: Float64Array, trade: number): boolean {
    const price = trades[trade + Trade.Price];
    const qty = trades[trade + Trade.Qty];
    if (qty === 0) return true;
    const tag = trades[trade + Trade.Tag];
    const gross = Math.abs(price * qty);
    const buy = qty * (tag & 1);
    const sell = qty * ((tag >> 1) & 1);
    sums[at + Lane.Count] -= 1;
    sums[at + Lane.Notional] -= price * qty;
    return (
      (sums[at + Lane.Volume] -= qty) >= LEAST_REMAINDER * qty &&
      (sums[at + Lane.Gross] -= gross) >= LEAST_REMAINDER * gross &&
      (sums[at + Lane.Buy] -= buy) >= LEAST_REMAINDER * buy &&
      (sums[at + Lane.Sell] -= sell) >= LEAST_REMAINDER * sell &&
      !this.ordered &&
      !(this.#extremes && (price >= sums[at + Lane.High] || price <= sums[at + Lane.Low]))
    );
  }

  #addOrdered(sums: Float64Array, at: number, trades: Float64Array, from: number, to: number): void {
    let count = sums[at + Lane.Count];
    for (let trade = from; trade < to; trade += TRADE_CELLS) {
      if (trades[trade + Trade.Qty] === 0) continue;
      const price = trades[trade + Trade.Price];
      if (++count === 1) sums[at + Lane.Open] = price;
      if (this.#variance) sums[at + Lane.Variance] += squaredReturn(sums[at + Lane.Close], price);
      sums[at + Lane.Close] = price;
      if (!this.#deviation) continue;
      // Welford's update, under which a flat price has no deviation at all.
      const distance = price - sums[at + Lane.Mean];
      sums[at + Lane.Mean] += distance / count;
      sums[at + Lane.Squares] += distance * (price - sums[at + Lane.Mean]);
    }
    for (const custom of this.#customs) custom.add(sums, at, trades, from, to);
  }

  #mergeOrdered(sums: Float64Array, at: number, later: Float64Array, laterAt: number): void {
    const count = sums[at + Lane.Count];
    const laterShare = later[laterAt + Lane.Count] / (count + later[laterAt + Lane.Count]);
    const distance = later[laterAt + Lane.Mean] - sums[at + Lane.Mean];
    if (count === 0) sums[at + Lane.Open] = later[laterAt + Lane.Open];
    if (this.#variance) {
      const seam = squaredReturn(sums[at + Lane.Close], later[laterAt + Lane.Open]);
      sums[at + Lane.Variance] += seam + later[laterAt + Lane.Variance];
    }
    sums[at + Lane.Close] = later[laterAt + Lane.Close];
    sums[at + Lane.Mean] += distance * laterShare;
    sums[at + Lane.Squares] += later[laterAt + Lane.Squares] + distance * distance * count * laterShare;
    for (const custom of this.#customs) custom.merge(sums, at, later, laterAt, count === 0);
  }
}

function addExtremes(sums: Float64Array, at: number, trades: Float64Array, from: number, to: number): void {
  let high = sums[at + Lane.High];
  let low = sums[at + Lane.Low];
  for (let trade = from; trade < to; trade += TRADE_CELLS) {
    const price = trades[trade + Trade.Price];
    if (price > high && trades[trade + Trade.Qty] > 0) high = price;
    if (price < low && trades[trade + Trade.Qty] > 0) low = price;
  }
  sums[at + Lane.High] = high;
  sums[at + Lane.Low] = low;
}

function squaredReturn(before: number, price: number): number {
  if (!(before > 0 && price > 0) || before === price) return 0;
  // The difference of close prices is exact, where their quotient is not. That of distant ones may overflow.
  const close = price < 2 * before && before < 2 * price;
  const logReturn = close ? Math.log1p((price - before) / before) : Math.log(price) - Math.log(before);
  return logReturn * logReturn;
}
