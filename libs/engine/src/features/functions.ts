import type { ValueFunction } from '../settings';
import { Side } from '../tick/batch';
import { Trade } from '../windows/trade';
import type { Fold, Formula, Sum, WindowReader } from './lanes';

/* Every built-in feature function, as the lanes that it needs and a formula over them. */

export type TradeFunction =
  | 'count'
  | 'volume'
  | 'notional'
  | 'buy_volume'
  | 'sell_volume'
  | 'net_volume'
  | 'vwap'
  | 'pressure'
  | 'open'
  | 'high'
  | 'low'
  | 'close'
  | 'price_stddev'
  | 'realized_variance'
  | 'distinct_parties';
export type QuoteFunction = 'spread' | 'mid' | 'book_imbalance' | 'weighted_mid';

const QTY: Sum = { name: 'qty', term: 'qty', bySide: true };
const NOTIONAL: Sum = { name: 'notional', term: 'price * qty' };
const PRICE: Sum = { name: 'price', term: 'price' };
const VALUE: Sum = { name: 'value', term: 'value' };

/** Prices repeat, so an extreme counts the trades that hold it, and lasts until all of them have left. */
function extreme(name: string, figure: 'price' | 'value', beyond: '>' | '<'): Fold<'extreme' | 'holders'> {
  type Fields = Record<'extreme' | 'holders', string>;
  const join = (own: Fields, later: Fields): string => `
    if (${later.extreme} ${beyond}= ${own.extreme}) {
      if (${later.extreme} ${beyond} ${own.extreme}) { ${own.extreme} = ${later.extreme}; ${own.holders} = 0; }
      ${own.holders} += ${later.holders};
    }`;
  return {
    name,
    empty: { extreme: beyond === '>' ? -Infinity : Infinity, holders: 0 },
    add: (own) => join(own, { extreme: figure, holders: '1' }),
    merge: join,
    remove: (own) => `(${own.holders} -= +(${figure} ${beyond}= ${own.extreme})) > 0`,
  };
}
const HIGH = extreme('high', 'price', '>');
const LOW = extreme('low', 'price', '<');
const MAX = extreme('max', 'value', '>');
const MIN = extreme('min', 'value', '<');

const ENDS: Fold<'open' | 'close'> = {
  name: 'ends',
  empty: { open: NaN, close: NaN },
  add: (own) => `if (count === 0) ${own.open} = price; ${own.close} = price;`,
  merge: (own, later) => `if (count === 0) ${own.open} = ${later.open}; ${own.close} = ${later.close};`,
  restart: (own) => `${own.open} = price;`,
};

/** Welford's update, under which a flat price has no deviation at all. */
const DEVIATION: Fold<'mean' | 'squares'> = {
  name: 'deviation',
  empty: { mean: 0, squares: 0 },
  add: (own) => `
    const distance = price - ${own.mean};
    ${own.mean} += distance / (count + 1);
    ${own.squares} += distance * (price - ${own.mean});`,
  merge: (own, later) => `
    const laterShare = laterCount / (count + laterCount);
    const distance = ${later.mean} - ${own.mean};
    ${own.mean} += distance * laterShare;
    ${own.squares} += ${later.squares} + distance * distance * count * laterShare;`,
};

/**
 * The difference of two close prices is exact, while their quotient is not. The difference of distant prices may
 * overflow.
 */
function addSquaredReturn(total: string, fromPrice: string, toPrice: string): string {
  return `
    const from = ${fromPrice}, to = ${toPrice};
    if (from > 0 && to > 0 && from !== to) {
      const change = to < 2 * from && from < 2 * to ? Math.log1p((to - from) / from) : Math.log(to) - Math.log(from);
      ${total} += change * change;
    }`;
}

const RETURNS: Fold<'open' | 'close' | 'squares'> = {
  name: 'returns',
  empty: { ...ENDS.empty, squares: 0 },
  add: (own, at) => `${addSquaredReturn(own.squares, own.close, 'price')} ${ENDS.add(own, at)}`,
  merge: (own, later, at, laterAt) => `
    ${addSquaredReturn(own.squares, own.close, later.open)}
    ${own.squares} += ${later.squares};
    ${ENDS.merge(own, later, at, laterAt)}`,
};

const bought = (window: WindowReader): string => window.sum(QTY, Side.Buy);
const sold = (window: WindowReader): string => window.sum(QTY, Side.Sell);

/** An empty window gives 0 / 0 or an infinite extreme, and so null. */
export const TRADE_FORMULAS: Readonly<Record<TradeFunction, Formula>> = {
  count: (window) => window.count,
  volume: (window) => window.sum(QTY),
  notional: (window) => window.sum(NOTIONAL),
  buy_volume: bought,
  sell_volume: sold,
  net_volume: (window) => `${bought(window)} - ${sold(window)}`,
  vwap: (window) => `${window.sum(NOTIONAL)} / ${window.sum(QTY)}`,
  pressure: (window) => `(${bought(window)} - ${sold(window)}) / (${bought(window)} + ${sold(window)})`,
  open: (window) => window.fold(ENDS).open,
  high: (window) => window.fold(HIGH).extreme,
  low: (window) => window.fold(LOW).extreme,
  close: (window) => window.fold(ENDS).close,
  price_stddev: (window) => `Math.sqrt(${window.fold(DEVIATION).squares} / ${window.count})`,
  realized_variance: (window) => window.fold(RETURNS).squares,
  distinct_parties: (window) => window.distinctParties(),
};

/** These formulas cover the trades for which an expression is not null. */
export const VALUE_FORMULAS: Readonly<Record<ValueFunction, Formula>> = {
  sum: (window) => window.sum(VALUE),
  avg: (window) => `${window.sum(VALUE)} / ${window.count}`,
  min: (window) => window.fold(MIN).extreme,
  max: (window) => window.fold(MAX).extreme,
};

/**
 * Weights are counted from the run's own latest trade, and not from the clock, which would scale them all alike.
 * So their total lies between 1 and the count, however old the trades are, and the mean lies among the values.
 */
export function ewmaFormula(halfLifeUs: number): Formula {
  type Fields = Record<'timeUs' | 'weight' | 'mean', string>;
  const join = (own: Fields, later: Fields): string => `
    const laterUs = ${later.timeUs}, laterWeight = ${later.weight}, laterMean = ${later.mean};
    const faded = count === 0 ? 0 : ${own.weight} * Math.exp((${own.timeUs} - laterUs) * ${Math.LN2 / halfLifeUs});
    const weight = faded + laterWeight;
    if (${own.mean} !== laterMean) ${own.mean} = ${own.mean} * (faded / weight) + laterMean * (laterWeight / weight);
    ${own.weight} = weight;
    ${own.timeUs} = laterUs;`;
  const lane: Fold<keyof Fields> = {
    name: 'ewma',
    empty: { timeUs: 0, weight: 0, mean: 0 },
    add: (own) => join(own, { timeUs: `cells[trade + ${Trade.Time}]`, weight: '1', mean: 'value' }),
    merge: join,
  };
  return (window) => `${window.count} > 0 ? ${window.fold(lane).mean} : NaN`;
}

/** The functions that more trades can only raise, and those that they can only lower. */
export const NEVER_FALLS: ReadonlySet<string> = new Set<TradeFunction | ValueFunction>([
  'count',
  'volume',
  'buy_volume',
  'sell_volume',
  'high',
  'max',
  'realized_variance',
  'distinct_parties',
]);
export const NEVER_RISES: ReadonlySet<string> = new Set<TradeFunction | ValueFunction>(['low', 'min']);

/**
 * This formula runs over a window of two-sided quotes. Each quote is stored there as a trade whose price is its spread.
 */
export const AVERAGE_SPREAD: Formula = (window) => `${window.sum(PRICE)} / ${window.count}`;

/** These formulas read the latest quote. A field that the quote lacks is NaN. */
export const QUOTE_FORMULAS: Readonly<Record<QuoteFunction, string>> = {
  spread: 'ask - bid',
  mid: '(ask + bid) / 2',
  book_imbalance: '(bidQty - askQty) / (bidQty + askQty)',
  weighted_mid: '(ask * bidQty + bid * askQty) / (bidQty + askQty)',
};

export const TRADE_FUNCTIONS: readonly TradeFunction[] = Object.keys(TRADE_FORMULAS) as TradeFunction[];
export const QUOTE_FUNCTIONS: readonly QuoteFunction[] = Object.keys(QUOTE_FORMULAS) as QuoteFunction[];
