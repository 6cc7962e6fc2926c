import type { Book } from './entry';
import type { OracleQuotes } from './model';
import type { Quote } from './quote';

type Side = 'bid' | 'ask';
type Level = readonly [price?: number, size?: number];

export interface Quoted {
  /** In order of time and arrival. */
  readonly quotes: readonly Quote[];
  /** In the order of their first quotes. Sizes are added in this order, since a filter can see a sum's last bit. */
  readonly sources: ReadonlySet<string | undefined>;
}

export const DEFAULT_QUOTES: OracleQuotes = { merge: 'latest', maxAgeUs: 60_000_000 };

/** A quote speaks of a side that it gives a price for, or that it withdraws. */
export function speaksOf(quote: Quote, side: Side): boolean {
  return quote.book[side] !== undefined || quote.withdraws[side];
}

function levelOf(quote: Quote | undefined, side: Side): Level {
  return [quote?.book[side], quote?.book[`${side}Qty`]];
}

/** A size that is not known makes the sum unknown. */
function bestLevel({ quotes, sources }: Quoted, side: Side, oldestUs: number, atUs: number): Level {
  const bySource = new Map<string | undefined, Level>();
  for (let at = quotes.length - 1; at >= 0 && quotes[at].timeUs >= oldestUs; at--) {
    const quote = quotes[at];
    if (quote.timeUs <= atUs && speaksOf(quote, side) && !bySource.has(quote.source))
      bySource.set(quote.source, levelOf(quote, side));
  }
  const levels = [...sources].map((source) => bySource.get(source) ?? []);
  const prices = levels.flatMap(([price]) => price ?? []);
  if (prices.length === 0) return [];
  const best = side === 'bid' ? Math.max(...prices) : Math.min(...prices);
  const size = levels.reduce((sum, [price, each = NaN]) => (price === best ? sum + each : sum), 0);
  return [best, Number.isNaN(size) ? undefined : size];
}

/** The market at `atUs`, from the quotes that are timed up to `lastUs`. */
export function bookAt(quoted: Quoted, rules: OracleQuotes, atUs: number, lastUs = atUs): Book {
  const [[bid, bidQty], [ask, askQty]] = (['bid', 'ask'] as const).map((side) => {
    if (rules.merge === 'best') return bestLevel(quoted, side, atUs - rules.maxAgeUs, lastUs);
    const counts = (quote: Quote): boolean =>
      quote.timeUs <= lastUs && (rules.merge === 'latest' || speaksOf(quote, side));
    return levelOf(quoted.quotes.findLast(counts), side);
  });
  return { bid, bidQty, ask, askQty };
}
