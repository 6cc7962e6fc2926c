import { mix } from '../hash';
import type { TickBatch } from '../tick/batch';

const number = new Float64Array(1);
const halves = new Int32Array(number.buffer);

function mixCell(hash: number, column: Float64Array, row: number): number {
  // NaN has many bit patterns, and 0 has two.
  if (Number.isNaN(column[row])) return hash + 1;
  number[0] = column[row] + 0;
  return mix(mix(hash, halves[0]), halves[1]);
}

/** What format version 1 kept of a tick's side, price, qty and quote fields. Its ids stay until they expire. */
export function fingerprint(batch: TickBatch, row: number): number {
  let hash = mix(1, batch.side[row]);
  hash = mixCell(hash, batch.price, row);
  hash = mixCell(hash, batch.hasTotal(row) ? batch.totalQty : batch.qty, row);
  hash = mixCell(hash, batch.bid, row);
  hash = mixCell(hash, batch.bidQty, row);
  hash = mixCell(hash, batch.ask, row);
  return mixCell(hash, batch.askQty, row) | 0;
}
