import {
  arrivedBefore,
  CORRECTION_BYTES,
  Entry,
  entryBytes,
  SETTLED_KIND,
  SIDE_MASK,
  WAITING_FLAG,
} from '../dedup/entry';
import type { IdLookup } from '../dedup/id-lookup';
import { Kind, Verdict, type TickBatch } from '../tick/batch';
import type { Amendment } from '../windows/amend';

/**
 * Reads the entries that share one id, and applies the rules of identity to them. They come in no order,
 * and expired ones may or may not be among them, so every rule goes by times and ordinals alone.
 */
export class IdHistory {
  /** Entries timed before this are not remembered. */
  rememberedUs = NaN;
  /** The latest release, or -1. Trades and amendments timed at or before it are forgotten. */
  releasedUs = NaN;
  readonly #found: IdLookup;

  constructor(found: IdLookup) {
    this.#found = found;
  }

  get count(): number {
    return this.#found.count;
  }

  kind(entry: number): number {
    return this.#found.pages[entry].getUint8(this.#found.offsets[entry] + Entry.Kind);
  }

  timeUs(entry: number): number {
    return this.#found.pages[entry].getFloat64(this.#found.offsets[entry] + Entry.Time, true);
  }

  ordinal(entry: number): number {
    return this.#found.pages[entry].getInt32(this.#found.offsets[entry] + Entry.Ordinal, true);
  }

  /** Finds the latest release from the symbol's trade floor on. An earlier one could only concern what is gone. */
  findRelease(facts: Float64Array, tradeFloorAt: number): void {
    this.releasedUs = -1;
    for (let entry = 0; entry < this.count; entry++) {
      if (this.kind(entry) !== Kind.Release || this.timeUs(entry) < facts[tradeFloorAt]) continue;
      this.releasedUs = Math.max(this.releasedUs, this.timeUs(entry));
    }
  }

  judge(batch: TickBatch, row: number, content: number): number {
    const kind = batch.kind[row];
    const timeUs = batch.timeUs[row];
    if (kind === Kind.Trade && timeUs <= this.releasedUs) return Verdict.Duplicate;
    let verdict: number = Verdict.Accepted;
    for (let entry = 0; entry < this.count; entry++) {
      const entryUs = this.timeUs(entry);
      if (this.kind(entry) !== kind || entryUs < this.rememberedUs) continue;
      const stored = this.#found.pages[entry].getInt32(this.#found.offsets[entry] + Entry.Content, true);
      if (entryUs === timeUs && stored === content) return Verdict.Duplicate;
      const timeIsIdentity = kind === Kind.Correct || kind === Kind.Release;
      if (timeIsIdentity ? entryUs === timeUs : kind === Kind.Quote || entryUs > this.releasedUs)
        verdict = Verdict.Conflict;
    }
    return verdict;
  }

  countAmendments(): number {
    let amendments = 0;
    for (let entry = 0; entry < this.count; entry++) {
      const kind = this.kind(entry);
      if (kind >= Kind.Cancel && kind <= Kind.Release && this.timeUs(entry) >= this.rememberedUs)
        amendments++;
    }
    return amendments;
  }

  /** Whether the entry is a trade that is not released, timed from `floorUs` on. */
  isTrade(entry: number, floorUs: number): boolean {
    return (
      this.kind(entry) === Kind.Trade && this.timeUs(entry) >= floorUs && this.timeUs(entry) > this.releasedUs
    );
  }

  /** Whether the entry is an amendment that was still waiting when the tick with this ordinal came. */
  waitedFor(entry: number, ordinal: number): boolean {
    const timeUs = this.timeUs(entry);
    if ((this.#flags(entry) & WAITING_FLAG) === 0 || timeUs < this.rememberedUs || timeUs <= this.releasedUs)
      return false;
    for (let other = 0; other < this.count; other++) {
      const between =
        arrivedBefore(this.ordinal(entry), this.ordinal(other)) &&
        arrivedBefore(this.ordinal(other), ordinal);
      if (between && this.kind(other) === SETTLED_KIND) return false;
    }
    return true;
  }

  /** The amendments that wait for the trade with this ordinal, oldest first. */
  waitingFor(ordinal: number): number[] {
    const entries = Array.from({ length: this.count }, (_, entry) => entry);
    return entries
      .filter((entry) => this.waitedFor(entry, ordinal))
      .sort((one, other) => this.timeUs(one) - this.timeUs(other));
  }

  read(entry: number, into: Amendment): Amendment {
    const page = this.#found.pages[entry];
    const at = this.#found.offsets[entry];
    const valuesAt = at + entryBytes(page, at) - CORRECTION_BYTES;
    into.cancel = this.kind(entry) === Kind.Cancel;
    into.side = this.#flags(entry) & SIDE_MASK;
    into.price = into.cancel ? NaN : page.getFloat64(valuesAt, true);
    into.qty = into.cancel ? NaN : page.getFloat64(valuesAt + 8, true);
    return into;
  }

  /** Strikes from a correction at `timeUs` whatever the trade's later-timed corrections have set already. */
  yieldToLater(correction: Amendment, timeUs: number, tradeOrdinal: number): void {
    for (let entry = 0; entry < this.count; entry++) {
      if (this.kind(entry) !== Kind.Correct || this.timeUs(entry) <= timeUs) continue;
      if (!arrivedBefore(tradeOrdinal, this.ordinal(entry)) && !this.waitedFor(entry, tradeOrdinal)) continue;
      correction.price = NaN;
      if ((this.#flags(entry) & SIDE_MASK) !== 0) correction.side = 0;
    }
  }

  #flags(entry: number): number {
    return this.#found.pages[entry].getUint8(this.#found.offsets[entry] + Entry.Flags);
  }
}
