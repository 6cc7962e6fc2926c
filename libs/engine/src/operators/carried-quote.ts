import type { Results } from '../results';
import { Kind, type TickBatch } from '../tick/batch';
import type { Run } from './run';

/**
 * Fills `Results.quote` with a tick's own quote if it states one, and otherwise with the quote that prevailed at its
 * time.
 */
export function carryQuotes(batch: TickBatch, run: Run, { quote }: Results): void {
  for (let step = 0; step < run.count; step++) {
    const row = run.rows[step];
    const own =
      batch.kind[row] === Kind.Quote || !Number.isNaN(batch.bid[row]) || !Number.isNaN(batch.ask[row]);
    quote.bid[row] = own ? batch.bid[row] : run.prevailingBid[step];
    quote.bidQty[row] = own ? batch.bidQty[row] : run.prevailingBidQty[step];
    quote.ask[row] = own ? batch.ask[row] : run.prevailingAsk[step];
    quote.askQty[row] = own ? batch.askQty[row] : run.prevailingAskQty[step];
  }
}
