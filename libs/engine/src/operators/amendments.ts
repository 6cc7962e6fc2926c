import type { IdStore } from '../ids/id-store';
import { EntryFlag, EntryKind } from '../journal/entry';
import { Kind, type TickBatch } from '../tick/batch';
import type { Effect } from '../windows/trade';
import type { IdHistory } from './id-history';

/** What `findTrade` returns in place of an entry. */
export const NO_TRADE = -1;
export const UNDECIDED = -2;

/** Whether a last-N window holds the trade, or undefined where that cannot be told yet. */
export type IsAmongLast = (timeUs: number, ordinal: number) => boolean | undefined;

/**
 * Brings cancels, corrections and releases together with their trades, whichever comes first. Each method is about
 * the row whose id was looked up last. What an amendment does goes into the journal, so a replay needs no lookup.
 */
export class Amendments {
  /** Cancels and corrections whose trade has not arrived. */
  unmatched: number;
  readonly #ids: IdStore;
  readonly #history: IdHistory;

  constructor(ids: IdStore, history: IdHistory, unmatched: number) {
    this.#ids = ids;
    this.#history = history;
    this.unmatched = unmatched;
  }

  /** The latest trade with the id that is timed from `amendableUs` on, or is among the last N. */
  findTrade(amendableUs: number, isAmongLast: IsAmongLast): number {
    const history = this.#history;
    let latest = NO_TRADE;
    for (let entry = 0; entry < history.count; entry++) {
      const timeUs = history.timeUs(entry);
      if (!history.isTrade(entry) || (latest >= 0 && timeUs < history.timeUs(latest))) continue;
      const found = timeUs >= amendableUs || isAmongLast(timeUs, history.ordinal(entry));
      if (found === undefined) return UNDECIDED;
      if (found) latest = entry;
    }
    return latest;
  }

  /** What a cancel or correction does to the trade that was found for it. */
  amend(batch: TickBatch, row: number, ordinal: number, trade: number): Effect {
    const history = this.#history;
    const effect = {
      timeUs: history.timeUs(trade),
      ordinal: history.ordinal(trade),
      cancel: batch.kind[row] === Kind.Cancel,
      price: batch.price[row],
      qty: batch.qty[row],
      side: batch.side[row],
    };
    history.yieldToLater(effect, batch.timeUs[row]);
    this.#record(row, ordinal, effect);
    return effect;
  }

  /** What the amendments that have waited for a new trade do to it, if there are any. */
  settle(batch: TickBatch, row: number, ordinal: number): Effect | undefined {
    const history = this.#history;
    const waiting = history.waitingFor(ordinal);
    if (waiting.length === 0) return undefined;
    const effect = { timeUs: batch.timeUs[row], ordinal, cancel: false, price: NaN, qty: NaN, side: 0 };
    for (const entry of waiting) history.addTo(effect, entry);
    this.unmatched -= waiting.length;
    // The mark has to last as long as the amendments, which may outlive the trade.
    this.#ids.appendNote(
      row,
      ordinal,
      EntryKind.Settled | EntryFlag.Indexed,
      history.timeUs(waiting[waiting.length - 1]),
      NaN,
    );
    this.#record(row, ordinal, effect);
    return effect;
  }

  /** The release's own entry is what frees the id. This only spares later lookups the trades that it forgets. */
  release(batch: TickBatch, row: number): void {
    const history = this.#history;
    for (let entry = 0; entry < history.count; entry++) {
      if (history.isTrade(entry) && history.timeUs(entry) <= batch.timeUs[row]) this.#ids.forget(row, entry);
    }
  }

  #record(row: number, ordinal: number, effect: Effect): void {
    const head = EntryKind.Effect | (effect.cancel ? EntryFlag.Cancels : 0);
    this.#ids.appendNote(row, ordinal, head, effect.timeUs, effect.ordinal, effect);
  }
}
