import type { Entry } from './entry';
import { interpreterOf, type Scope } from './interpreter';
import { isTrue, numberOf, type Plain } from './language';
import type { OracleSettings, OracleTrade } from './model';

type Values = Partial<Pick<OracleTrade, 'price' | 'qty' | 'side'>>;

/** A trade as it stands, and the names that an expression can use of it. */
export interface Standing {
  readonly trade: OracleTrade;
  readonly scope: Scope;
}

const QUOTE_FIELDS = { bid: 'bid', ask: 'ask', bid_qty: 'bidQty', ask_qty: 'askQty' } as const;

/** A tick's fields, with the price, qty and side that `values` has. An empty field is null. */
export function scopeOf(entry: Entry, values: Values = entry): Scope {
  return (name): Plain => {
    switch (name) {
      case 'price':
      case 'qty':
      case 'side':
        return values[name] ?? null;
      case 'kind':
      case 'source':
      case 'party':
        return entry[name] || null;
      case 'event_time_us':
        return entry.timeUs;
      case 'bid':
      case 'ask':
      case 'bid_qty':
      case 'ask_qty':
        return entry.prevailing?.[QUOTE_FIELDS[name]] ?? null;
      default:
        return entry.extra[name] ?? null;
    }
  };
}

/** The trades that still count for something. */
export function standingOf(entries: readonly Entry[]): Standing[] {
  return entries.flatMap((entry) => {
    const trade = entry.standing();
    return trade ? { trade, scope: scopeOf(entry, trade) } : [];
  });
}

export function passing(trades: readonly Standing[], where: string | undefined): readonly Standing[] {
  if (where === undefined) return trades;
  const filter = interpreterOf(where);
  return trades.filter(({ scope }) => isTrue(filter.evaluate(scope)));
}

export interface Term {
  readonly timeUs: number;
  readonly value: number;
}

/** The values of an expression, less those that are null. */
export function termsOf(trades: readonly Standing[], of: string): Term[] {
  const term = interpreterOf(of);
  return trades.flatMap(({ trade, scope }) => {
    const value = numberOf(term.evaluate(scope));
    return value === null ? [] : { timeUs: trade.timeUs, value };
  });
}

/** Finding the prevailing quote walks the quotes, so it is done only where something names it. */
export function namesQuote({ features, bars = [], carriesQuote }: OracleSettings): boolean {
  if (carriesQuote) return true;
  const sources = [
    ...features.flatMap(({ fn, where, of, expr }) => [where, expr, fn === 'ratio' ? undefined : of]),
    ...bars.map(({ where }) => where),
  ];
  return sources.some((source) => source && interpreterOf(source).names.some((name) => name in QUOTE_FIELDS));
}
