import type { TextColumn, TickBatch } from './tick-batch';

/** Copies a row to the end of another batch, and returns its row there. */
export function copyTick(from: TickBatch, row: number, to: TickBatch): number {
  const copy = to.addRow();
  const { textView } = from;
  const text = (target: TextColumn, source: TextColumn): void =>
    to.setBytes(target, copy, textView, source.at[row], source.length[row]);
  text(to.symbol, from.symbol);
  text(to.eventId, from.eventId);
  text(to.dedupKey, from.dedupKey);
  text(to.source, from.source);
  text(to.party, from.party);
  to.timeUs[copy] = from.timeUs[row];
  to.arrivalUs[copy] = from.arrivalUs[row];
  to.seq[copy] = from.seq[row];
  to.kind[copy] = from.kind[row];
  to.side[copy] = from.side[row];
  to.price[copy] = from.price[row];
  to.qty[copy] = from.qty[row];
  to.bid[copy] = from.bid[row];
  to.bidQty[copy] = from.bidQty[row];
  to.ask[copy] = from.ask[row];
  to.askQty[copy] = from.askQty[row];
  to.verdict[copy] = from.verdict[row];
  const detail = from.details.get(row);
  if (detail !== undefined) to.details.set(copy, detail);
  return copy;
}
