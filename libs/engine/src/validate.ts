import { Kind, KIND_NAMES, Verdict, type TextColumn, type TickBatch } from './tick-batch';

export const MAX_SYMBOL_BYTES = 64;
export const MAX_ID_BYTES = 256;
export const MAX_KEY_BYTES = 1024;
export const MAX_LABEL_BYTES = 256;
const MAX_MAGNITUDE = 1e18;
const QUOTED_CHARACTERS = 80;

/** Rejects, as invalid, each pending row that is not a well-formed tick. Running it twice changes nothing. */
export function validateTicks(batch: TickBatch): void {
  for (let row = 0; row < batch.count; row++) {
    if (batch.verdict[row] !== Verdict.Pending) continue;
    const fault = textFault(batch, row) ?? orderFault(batch, row) ?? valueFault(batch, row);
    if (fault !== undefined) batch.reject(row, Verdict.Invalid, fault);
  }
}

function textFault(batch: TickBatch, row: number): string | undefined {
  if (batch.symbol.length[row] === 0) return 'symbol is missing';
  return (
    lengthFault(batch, batch.symbol, row, 'symbol', MAX_SYMBOL_BYTES) ??
    lengthFault(batch, batch.eventId, row, 'event_id', MAX_ID_BYTES) ??
    lengthFault(batch, batch.dedupKey, row, 'dedup.key', MAX_KEY_BYTES) ??
    lengthFault(batch, batch.source, row, 'source', MAX_LABEL_BYTES) ??
    lengthFault(batch, batch.party, row, 'party', MAX_LABEL_BYTES)
  );
}

function lengthFault(
  batch: TickBatch,
  column: TextColumn,
  row: number,
  field: string,
  limit: number,
): string | undefined {
  return column.length[row] > limit ? describeLong(batch.getText(column, row), field, limit) : undefined;
}

function describeLong(value: string, field: string, limit: number): string {
  return `${field} is longer than ${limit} bytes: ${JSON.stringify(value.slice(0, QUOTED_CHARACTERS))}`;
}

function orderFault(batch: TickBatch, row: number): string | undefined {
  const timeUs = batch.timeUs[row];
  if (Number.isNaN(timeUs)) return 'event_time is missing';
  if (timeUs < 0 || !Number.isInteger(timeUs))
    return `event_time is not a whole microsecond from 1970 on: ${timeUs}`;
  const seq = batch.seq[row];
  if (!Number.isNaN(seq) && !isSequenceNumber(seq)) return `seq is not an integer from 0 to 2^53-1: ${seq}`;
  return undefined;
}

export function isSequenceNumber(seq: number): boolean {
  return seq >= 0 && Number.isSafeInteger(seq);
}

function valueFault(batch: TickBatch, row: number): string | undefined {
  const kind = batch.kind[row];
  if (kind >= Kind.Cancel && batch.eventId.length[row] + batch.dedupKey.length[row] === 0) {
    return `event_id is missing, so this ${KIND_NAMES[kind]} names no trade`;
  }
  if (kind === Kind.Trade || kind === Kind.Correct) {
    if (Number.isNaN(batch.price[row])) return 'price is missing';
    if (Number.isNaN(batch.qty[row])) return 'qty is missing';
  }
  if (batch.qty[row] < 0) return `qty is negative: ${batch.qty[row]}`;
  const fault = magnitudeFault(batch.price, row, 'price') ?? magnitudeFault(batch.qty, row, 'qty');
  if (fault !== undefined || kind !== Kind.Quote) return fault;
  return (
    magnitudeFault(batch.bid, row, 'bid') ??
    magnitudeFault(batch.bidQty, row, 'bid_qty') ??
    magnitudeFault(batch.ask, row, 'ask') ??
    magnitudeFault(batch.askQty, row, 'ask_qty')
  );
}

function magnitudeFault(column: Float64Array, row: number, field: string): string | undefined {
  return Math.abs(column[row]) > MAX_MAGNITUDE
    ? `${field} is beyond 1e18 in magnitude: ${column[row]}`
    : undefined;
}
