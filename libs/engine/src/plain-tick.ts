import { KIND_NAMES, SIDE_NAMES, type TextColumn, type TickBatch } from './tick-batch';

/** A tick as an object, for code that is not in a hurry. A field that is left out is absent. */
export interface Tick {
  readonly symbol: string;
  readonly event_time_us: number;
  readonly event_id?: string;
  readonly source?: string;
  /** Contiguous for each symbol and source. */
  readonly seq?: number;
  /** `TRADE` when left out. */
  readonly kind?: 'TRADE' | 'QUOTE' | 'CANCEL' | 'CORRECT' | 'RELEASE';
  /** The aggressor. */
  readonly side?: 'BUY' | 'SELL' | 'UNKNOWN';
  readonly price?: number;
  readonly qty?: number;
  readonly bid?: number;
  readonly bid_qty?: number;
  readonly ask?: number;
  readonly ask_qty?: number;
  readonly party?: string;
  /** Stands for `event_id` in the tick's identity. */
  readonly dedup_key?: string;
  /** When the tick arrived, where that was before now. */
  readonly arrival_time_us?: number;
}

export function readTick(batch: TickBatch, row: number): Tick {
  const text = (column: TextColumn): string | undefined =>
    column.length[row] === 0 ? undefined : batch.getText(column, row);
  const number = (column: Float64Array): number | undefined =>
    Number.isNaN(column[row]) ? undefined : column[row];
  return {
    symbol: text(batch.symbol) ?? '',
    event_time_us: batch.timeUs[row],
    event_id: text(batch.eventId),
    source: text(batch.source),
    seq: number(batch.seq),
    kind: KIND_NAMES[batch.kind[row]],
    side: SIDE_NAMES[batch.side[row]],
    price: number(batch.price),
    qty: number(batch.qty),
    bid: number(batch.bid),
    bid_qty: number(batch.bidQty),
    ask: number(batch.ask),
    ask_qty: number(batch.askQty),
    party: text(batch.party),
    dedup_key: text(batch.dedupKey),
    arrival_time_us: batch.arrivalUs[row] === Infinity ? undefined : batch.arrivalUs[row],
  };
}

/** Adds a pending row and returns it. The tick's types are trusted; its values are validated with the batch. */
export function addTick(batch: TickBatch, tick: Tick): number {
  const row = batch.addRow();
  batch.setText(batch.symbol, row, tick.symbol);
  batch.setText(batch.eventId, row, tick.event_id ?? '');
  batch.setText(batch.source, row, tick.source ?? '');
  batch.setText(batch.party, row, tick.party ?? '');
  batch.setText(batch.dedupKey, row, tick.dedup_key ?? '');
  batch.timeUs[row] = tick.event_time_us;
  batch.arrivalUs[row] = tick.arrival_time_us ?? Infinity;
  batch.seq[row] = tick.seq ?? NaN;
  batch.kind[row] = KIND_NAMES.indexOf(tick.kind ?? 'TRADE');
  batch.side[row] = SIDE_NAMES.indexOf(tick.side ?? 'UNKNOWN');
  batch.price[row] = tick.price ?? NaN;
  batch.qty[row] = tick.qty ?? NaN;
  batch.bid[row] = tick.bid ?? NaN;
  batch.bidQty[row] = tick.bid_qty ?? NaN;
  batch.ask[row] = tick.ask ?? NaN;
  batch.askQty[row] = tick.ask_qty ?? NaN;
  return row;
}
