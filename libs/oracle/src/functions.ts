import { ACCURACY, exactly, LOOSE_ACCURACY, NULL, quotient, sum, total } from './arithmetic';
import type { Book } from './entry';
import type { Term } from './fields';
import type { Estimate, OracleAggregate, OracleSide, OracleTrade } from './model';

type Trades = readonly OracleTrade[];

/** The square of a return that is mere rounding. */
const NEGLIGIBLE_VARIANCE = 1e-28;

/** A weight or a product below this has lost digits. */
const LEAST_NORMAL = 2 ** -1022;

const prices = (trades: Trades): number[] => trades.map(({ price }) => price);
const volume = (trades: Trades): Estimate => sum(trades.map(({ qty }) => qty));
const notional = (trades: Trades): Estimate => sum(trades.map(({ price, qty }) => price * qty));
const onSide = (trades: Trades, wanted: OracleSide): Trades => trades.filter(({ side }) => side === wanted);
const sided = (trades: Trades): Trades => trades.filter(({ side }) => side !== 'UNKNOWN');
const net = (trades: Trades): Estimate =>
  sum(sided(trades).map(({ side, qty }) => (side === 'BUY' ? qty : -qty)));

function extreme(values: readonly number[], pick: (a: number, b: number) => number): Estimate {
  return values.length === 0 ? NULL : exactly(values.reduce((best, value) => pick(best, value)));
}

function priceStddev(trades: Trades): Estimate {
  if (trades.length === 0) return NULL;
  const offsets = trades.map(({ price }) => price - trades[0].price);
  const mean = total(offsets) / trades.length;
  const value = Math.sqrt(total(offsets.map((offset) => (offset - mean) ** 2)) / trades.length);
  const largest = trades.reduce((most, { price }) => Math.max(most, Math.abs(price)), 0);
  return { value, tolerance: Math.max(LOOSE_ACCURACY * value, ACCURACY * largest) };
}

function logReturn(from: number, to: number): number {
  return Math.abs(to - from) < from / 2 ? Math.log1p((to - from) / from) : Math.log(to) - Math.log(from);
}

function realizedVariance(trades: Trades): Estimate {
  const squares = prices(trades).map((price, at, all) =>
    at > 0 && price > 0 && all[at - 1] > 0 ? logReturn(all[at - 1], price) ** 2 : 0,
  );
  const value = total(squares);
  return { value, tolerance: LOOSE_ACCURACY * value + NEGLIGIBLE_VARIANCE * trades.length };
}

export const OF_TRADES: Readonly<Record<string, (trades: Trades) => Estimate>> = {
  count: (trades) => exactly(trades.length),
  volume,
  notional,
  buy_volume: (trades) => volume(onSide(trades, 'BUY')),
  sell_volume: (trades) => volume(onSide(trades, 'SELL')),
  net_volume: net,
  vwap: (trades) => quotient(notional(trades), volume(trades)),
  pressure: (trades) => quotient(net(trades), volume(sided(trades))),
  open: (trades) => exactly(trades.at(0)?.price),
  high: (trades) => extreme(prices(trades), Math.max),
  low: (trades) => extreme(prices(trades), Math.min),
  close: (trades) => exactly(trades.at(-1)?.price),
  price_stddev: priceStddev,
  realized_variance: realizedVariance,
  distinct_parties: (trades) => exactly(new Set(trades.flatMap(({ party }) => party ?? [])).size),
};

const valuesOf = (terms: readonly Term[]): number[] => terms.map(({ value }) => value);
/** Unlike a price, a term has been rounded. */
const computed = ({ value }: Estimate): Estimate => (value === null ? NULL : sum([value]));

/** Ages count from the newest term, since a factor that all weights share cancels out. */
function decayingAverage(terms: readonly Term[], halfLifeUs: number): Estimate {
  const weights = terms.map(({ timeUs }) => 0.5 ** ((terms[terms.length - 1].timeUs - timeUs) / halfLifeUs));
  const weighted = sum(terms.map(({ value }, at) => value * weights[at]));
  const underflow = total(terms.map(({ value }) => LEAST_NORMAL * Math.max(1, Math.abs(value))));
  const mayOverflow = sum(valuesOf(terms)).tolerance === Infinity;
  const tolerance = mayOverflow ? Infinity : weighted.tolerance + underflow;
  return quotient({ ...weighted, tolerance }, sum(weights));
}

export const OF_TERMS: Readonly<Record<string, (terms: readonly Term[], halfLifeUs: number) => Estimate>> = {
  sum: (terms) => sum(valuesOf(terms)),
  avg: (terms) => quotient(sum(valuesOf(terms)), exactly(terms.length)),
  min: (terms) => computed(extreme(valuesOf(terms), Math.min)),
  max: (terms) => computed(extreme(valuesOf(terms), Math.max)),
  ewma: decayingAverage,
};

/** Adds the trades one by one and never merges. The terms are unknown, so the state stands for their size. */
export function aggregateOf(aggregate: OracleAggregate, trades: Trades): Estimate {
  const state = Float64Array.from(aggregate.empty);
  for (const trade of trades) aggregate.add(state, trade);
  const value = aggregate.value(state);
  if (value === null || !Number.isFinite(value)) return NULL;
  const magnitude = Math.max(Math.abs(value), ...state.filter(Number.isFinite).map(Math.abs));
  return { value, tolerance: Math.max(LOOSE_ACCURACY * Math.abs(value), ACCURACY * magnitude) };
}

/** An absent field is NaN here, which makes the sum null. */
function sumOfPresent(...terms: number[]): Estimate {
  return terms.some(Number.isNaN) ? NULL : sum(terms);
}

export const OF_BOOK: Readonly<Record<string, (book: Book) => Estimate>> = {
  spread: ({ bid = NaN, ask = NaN }) => sumOfPresent(ask, -bid),
  mid: ({ bid = NaN, ask = NaN }) => sumOfPresent(ask / 2, bid / 2),
  book_imbalance: ({ bidQty = NaN, askQty = NaN }) =>
    quotient(sumOfPresent(bidQty, -askQty), sumOfPresent(bidQty, askQty)),
  weighted_mid: ({ bid = NaN, ask = NaN, bidQty = NaN, askQty = NaN }) =>
    quotient(sumOfPresent(ask * bidQty, bid * askQty), sumOfPresent(bidQty, askQty)),
};

export function averageSpread(books: readonly Book[]): Estimate {
  const terms = books.flatMap(({ bid, ask }) => (bid === undefined || ask === undefined ? [] : [ask, -bid]));
  return quotient(sum(terms), exactly(terms.length / 2));
}
