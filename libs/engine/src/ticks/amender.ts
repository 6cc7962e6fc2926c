import { Entry, SETTLED_KIND, WAITING_FLAG } from '../dedup/entry';
import type { Parts } from '../parts';
import { Fact, FACTS } from '../symbols/directory';
import type { SymbolState } from '../symbols/symbol-state';
import { Kind, type TickBatch } from '../tick/batch';
import { amendCells, amendTrade, isInAnyWindow, type Amendment } from '../windows/amend';
import type { TradeDraft } from '../windows/trade';
import { wantLeaf } from '../windows/tree-pages';
import type { Judge } from './judge';

/** Brings cancels, corrections and releases together with their trades, whichever comes first. */
export class Amender {
  readonly #amendment: Amendment = { cancel: false, price: NaN, qty: NaN, side: 0 };
  readonly #parts: Parts;
  readonly #judge: Judge;

  constructor(parts: Parts, judge: Judge) {
    this.#parts = parts;
    this.#judge = judge;
  }

  /** Wants the leaves of the trades that the amendment just judged may name. */
  wantTrades({ trades }: SymbolState): void {
    const { history } = this.#judge;
    if (trades === undefined || trades.spilledLeaves === 0) return;
    for (let entry = 0; entry < history.count; entry++) {
      if (history.kind(entry) === Kind.Trade)
        wantLeaf(trades, trades.leafOf(history.timeUs(entry), history.ordinal(entry)));
    }
  }

  /** Applies to a new trade the amendments that have waited for it. */
  settle(batch: TickBatch, row: number, state: SymbolState, draft: TradeDraft): void {
    const { history } = this.#judge;
    const waiting = history.waitingFor(state.ordinal);
    if (waiting.length === 0) return;
    for (const entry of waiting) amendCells(draft.cells, 0, history.read(entry, this.#amendment));
    this.#parts.totals.unmatchedAmendments -= waiting.length;
    // The mark has to last as long as the amendments, which may outlive the trade.
    const latestUs = history.timeUs(waiting[waiting.length - 1]);
    const at = this.#judge.remember(batch, row, state, SETTLED_KIND, 0);
    this.#parts.ids.log.head.view.setFloat64(at + Entry.Time, latestUs, true);
  }

  /** Applies a cancel or correction, once the windows stand at the clock. Returns the flags for its entry. */
  amend(batch: TickBatch, row: number, state: SymbolState): number {
    const { history } = this.#judge;
    if (history.count > 0 && batch.timeUs[row] <= history.releasedUs) return 0;
    const trade = this.#findTrade(state);
    if (trade < 0) {
      this.#parts.totals.unmatchedAmendments++;
      return WAITING_FLAG;
    }
    if (state.trades === undefined) return 0;
    const amendment = this.#amendment;
    amendment.cancel = batch.kind[row] === Kind.Cancel;
    amendment.price = batch.price[row];
    amendment.qty = batch.qty[row];
    amendment.side = batch.side[row];
    history.yieldToLater(amendment, batch.timeUs[row], history.ordinal(trade));
    amendTrade(state.trades, history.timeUs(trade), history.ordinal(trade), amendment);
    state.trades.slide();
    return 0;
  }

  /** The release itself is what frees the id. This only spares later lookups the trades that it forgets. */
  release(batch: TickBatch, row: number, state: SymbolState): void {
    const { history } = this.#judge;
    const floorUs = this.#parts.symbols.directory.facts[state.symbol * FACTS + Fact.TradeFloor];
    for (let entry = 0; entry < history.count; entry++) {
      if (history.isTrade(entry, floorUs) && history.timeUs(entry) <= batch.timeUs[row])
        this.#parts.ids.forget(row, entry);
    }
  }

  /** The latest trade with the id that is remembered or in a window, or -1. */
  #findTrade({ symbol, trades }: SymbolState): number {
    const { history } = this.#judge;
    const floorUs = this.#parts.symbols.directory.facts[symbol * FACTS + Fact.TradeFloor];
    let latest = -1;
    for (let entry = 0; entry < history.count; entry++) {
      const timeUs = history.timeUs(entry);
      if (!history.isTrade(entry, floorUs) || (latest >= 0 && timeUs < history.timeUs(latest))) continue;
      if (timeUs >= history.rememberedUs || (trades && isInAnyWindow(trades, timeUs, history.ordinal(entry))))
        latest = entry;
    }
    return latest;
  }
}
