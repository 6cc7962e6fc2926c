import type { OracleSettings, OracleTick } from './model';

const encoder = new TextEncoder();

function fits(text: string | undefined, limitBytes: number): boolean {
  return text === undefined || 3 * text.length <= limitBytes || encoder.encode(text).length <= limitBytes;
}

function inRange(value: number | undefined): boolean {
  return value === undefined || Math.abs(value) <= 1e18;
}

export function isSeq(seq: number | undefined): seq is number {
  return seq !== undefined && Number.isSafeInteger(seq) && seq >= 0;
}

export function isSymbol(symbol: string): boolean {
  return symbol !== '' && fits(symbol, 64);
}

function hasSoundExtra(tick: OracleTick, { extra = [] }: OracleSettings): boolean {
  return extra.every(({ name }) => {
    const value: unknown = Reflect.get(tick, name);
    return typeof value === 'string' ? fits(value, 256) : typeof value !== 'number' || inRange(value);
  });
}

export function isWellFormed(tick: OracleTick, settings: OracleSettings): boolean {
  const { kind = 'TRADE', price, qty, total_qty: total } = tick;
  const needsValues = kind === 'TRADE' || kind === 'CORRECT';
  const needsId = kind !== 'TRADE' && kind !== 'QUOTE';
  return (
    isSymbol(tick.symbol) &&
    fits(tick.event_id, 256) &&
    fits(tick.source, 256) &&
    fits(tick.party, 256) &&
    fits(tick.dedup_key, 1024) &&
    Number.isInteger(tick.event_time_us) &&
    tick.event_time_us >= 0 &&
    (tick.seq === undefined || isSeq(tick.seq)) &&
    (!needsId || Boolean(tick.event_id || tick.dedup_key)) &&
    (!needsValues || (price !== undefined && (kind === 'TRADE' ? (total ?? qty) : qty) !== undefined)) &&
    inRange(price) &&
    inRange(qty) &&
    (qty ?? 0) >= 0 &&
    inRange(total) &&
    (total ?? 0) >= 0 &&
    hasSoundExtra(tick, settings) &&
    (kind !== 'QUOTE' || [tick.bid, tick.bid_qty, tick.ask, tick.ask_qty].every(inRange))
  );
}
