import { CORRECTION_BYTES, Entry, entryBytes } from '../dedup/entry';
import type { Parts } from '../parts';
import { Cell } from '../symbols/cells';
import { Fact, FACTS } from '../symbols/directory';
import type { SymbolState } from '../symbols/symbol-state';
import { Kind, Verdict, type TickBatch } from '../tick/batch';
import { conflictDetail, tooOldDetail } from './details';
import { fingerprint } from './fingerprint';
import { IdHistory } from './id-history';

/** Decides whether a tick is new, and remembers it if it is taken. */
export class Judge {
  /** The entries with the id of the row that was judged last. */
  readonly history: IdHistory;
  #content = 0;
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.history = new IdHistory(parts.ids.lookup);
  }

  /** True if the row is new. Otherwise its verdict is set. Changes no state. */
  isNew(batch: TickBatch, row: number, state: SymbolState): boolean {
    const { ids, symbols } = this.#parts;
    if (batch.timeUs[row] < symbols.directory.facts[state.symbol * FACTS + Fact.IdFloor]) {
      return this.#rejectTooOld(batch, row, state);
    }
    ids.lookup.count = 0;
    if (ids.keys.bytes[row] === 0) return true;
    this.#content = fingerprint(batch, row);
    ids.lookup.find(row);
    return ids.lookup.count === 0 || this.#isNewDespiteHistory(batch, row, state);
  }

  /** Adds an entry for the row that was judged last, and returns its offset in the log's head. */
  remember(batch: TickBatch, row: number, state: SymbolState, kind: number, flags: number): number {
    const { ids } = this.#parts;
    const at = ids.append(row, kind === Kind.Correct ? CORRECTION_BYTES : 0);
    const page = ids.log.head.view;
    page.setUint8(at + Entry.Kind, kind);
    page.setUint8(at + Entry.Flags, flags | batch.side[row]);
    page.setFloat64(at + Entry.Time, batch.timeUs[row], true);
    page.setInt32(at + Entry.Content, this.#content, true);
    page.setInt32(at + Entry.Ordinal, state.ordinal, true);
    if (kind === Kind.Correct) {
      const valuesAt = at + entryBytes(page, at) - CORRECTION_BYTES;
      page.setFloat64(valuesAt, batch.price[row], true);
      page.setFloat64(valuesAt + 8, batch.qty[row], true);
    }
    if (ids.keys.rank[row] > state.cells[Cell.TopRank]) state.cells[Cell.TopRank] = ids.keys.rank[row];
    return at;
  }

  #isNewDespiteHistory(batch: TickBatch, row: number, state: SymbolState): boolean {
    const { history } = this;
    const { symbols, settings, pager } = this.#parts;
    const { facts } = symbols.directory;
    history.rememberedUs = Math.max(
      facts[state.symbol * FACTS + Fact.IdFloor],
      batch.timeUs[row] - settings.horizonUs,
    );
    history.findRelease(facts, state.symbol * FACTS + Fact.TradeFloor);
    const verdict = history.judge(batch, row, this.#content);
    if (verdict === Verdict.Duplicate) {
      batch.verdict[row] = verdict;
    } else if (verdict === Verdict.Conflict) {
      batch.reject(row, verdict, conflictDetail(batch, row, this.#keyOf(row)));
    } else if (batch.kind[row] >= Kind.Cancel && history.countAmendments() >= pager.limits.amendmentsPerId) {
      const limit = pager.limits.amendmentsPerId;
      batch.reject(
        row,
        Verdict.Invalid,
        `event_id has ${limit} cancels, corrections and releases within dedup.horizon, which is the limit`,
      );
    }
    return batch.verdict[row] === Verdict.Pending;
  }

  #rejectTooOld(batch: TickBatch, row: number, state: SymbolState): false {
    const { symbols, settings } = this.#parts;
    const floorUs = symbols.directory.facts[state.symbol * FACTS + Fact.IdFloor];
    const clockKey = state.clockRow < 0 ? state.clockKey : this.#keyOf(state.clockRow);
    batch.reject(
      row,
      Verdict.TooOld,
      tooOldDetail(batch.timeUs[row], floorUs, state.cells[Cell.Clock], clockKey, settings.horizonUs),
    );
    return false;
  }

  #keyOf(row: number): number[] {
    const words: number[] = [];
    this.#parts.ids.keys.copyWords(row, words);
    return words;
  }
}
