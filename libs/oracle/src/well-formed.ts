import type { OracleTick } from './model';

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

export function isWellFormed(tick: OracleTick): boolean {
  const { kind = 'TRADE', price, qty } = tick;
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
    (!needsValues || (price !== undefined && qty !== undefined)) &&
    inRange(price) &&
    inRange(qty) &&
    (qty ?? 0) >= 0 &&
    (kind !== 'QUOTE' || [tick.bid, tick.bid_qty, tick.ask, tick.ask_qty].every(inRange))
  );
}
