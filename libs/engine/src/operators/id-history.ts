import type { IdLookup } from '../ids/id-lookup';
import {
  Entry,
  EntryFlag,
  entryHead,
  EntryKind,
  EntryNumber,
  entrySide,
  holdsTotal,
  KIND_MASK,
  NUMBER_COLUMNS,
  readNumbers,
} from '../journal/entry';
import { arrivedBefore } from '../state/symbol-record';
import { Kind, Verdict, type TickBatch } from '../tick/batch';
import { fingerprint } from '../upgrade/fingerprint';
import type { Effect } from '../windows/trade';
import type { Content } from './conflict-detail';

const numbers = new Float64Array(NUMBER_COLUMNS.length);

const same = (one: number, other: number): boolean => one === other || (one !== one && other !== other);

/**
 * Reads the entries that share one id, and applies the rules of identity to them. They come in no order,
 * and expired ones may or may not be among them, so every rule goes by times and ordinals alone.
 */
export class IdHistory {
  /** Entries timed before this are not remembered. */
  rememberedUs = NaN;
  /** Trades and releases timed before this may have been dropped. */
  tradeFloorUs = NaN;
  /** The latest release, or -1. Trades and amendments timed at or before it are forgotten. */
  releasedUs = NaN;
  /** The latest entry that the row which was judged last conflicts with, or -1. */
  #rival = -1;
  readonly #found: IdLookup;
  readonly #horizonUs: number;

  constructor(found: IdLookup, horizonUs: number) {
    this.#found = found;
    this.#horizonUs = horizonUs;
  }

  get count(): number {
    return this.#found.count;
  }

  kind(entry: number): number {
    return this.#head(entry) & KIND_MASK;
  }

  timeUs(entry: number): number {
    return this.#found.pages[entry].getFloat64(this.#found.offsets[entry] + Entry.Time, true);
  }

  ordinal(entry: number): number {
    return this.#found.pages[entry].getInt32(this.#found.offsets[entry] + Entry.Ordinal, true);
  }

  /** Finds the latest release from the trade floor on. An earlier release could only concern trades that are gone. */
  findRelease(): void {
    this.releasedUs = -1;
    for (let entry = 0; entry < this.count; entry++) {
      if (this.kind(entry) !== Kind.Release || this.timeUs(entry) < this.tradeFloorUs) continue;
      this.releasedUs = Math.max(this.releasedUs, this.timeUs(entry));
    }
  }

  judge(batch: TickBatch, row: number): number {
    const kind = batch.kind[row];
    const timeUs = batch.timeUs[row];
    if (kind === Kind.Trade && timeUs <= this.releasedUs) return Verdict.Duplicate;
    this.#rival = -1;
    for (let entry = 0; entry < this.count; entry++) {
      const entryUs = this.timeUs(entry);
      if (this.kind(entry) !== kind || entryUs < this.rememberedUs) continue;
      if (entryUs === timeUs && this.#hasContentOf(entry, batch, row)) return Verdict.Duplicate;
      const timeIsIdentity = kind === Kind.Correct || kind === Kind.Release;
      const conflicts = timeIsIdentity
        ? entryUs === timeUs
        : kind === Kind.Quote || entryUs > this.releasedUs;
      if (conflicts && (this.#rival < 0 || entryUs > this.timeUs(this.#rival))) this.#rival = entry;
    }
    return this.#rival < 0 ? Verdict.Accepted : Verdict.Conflict;
  }

  /**
   * After a conflict, returns the accepted tick that the row conflicts with. Its numbers are valid until the next call
   * of any method.
   */
  rivalContent(): Content {
    const entry = this.#rival;
    const head = this.#head(entry);
    readNumbers(this.#found.pages[entry], this.#found.offsets[entry], numbers);
    return {
      timeUs: this.timeUs(entry),
      side: entrySide(head),
      numbers,
      hasTotal: holdsTotal(head),
      fingerprinted: (head & EntryFlag.Fingerprinted) !== 0,
    };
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

  /** Whether the entry is a trade that is kept and not released. */
  isTrade(entry: number): boolean {
    const timeUs = this.timeUs(entry);
    return this.kind(entry) === Kind.Trade && timeUs >= this.tradeFloorUs && timeUs > this.releasedUs;
  }

  /** The amendments that wait for a trade with this ordinal, oldest first. */
  waitingFor(ordinal: number): number[] {
    const entries = Array.from({ length: this.count }, (_, entry) => entry);
    return entries
      .filter((entry) => this.timeUs(entry) >= this.rememberedUs && this.#waitedFor(entry, ordinal))
      .sort((one, other) => this.timeUs(one) - this.timeUs(other));
  }

  /** Applies the amendment on top of what the amendments with earlier times have done. */
  addTo(effect: Effect, entry: number): void {
    effect.cancel ||= this.kind(entry) === Kind.Cancel;
    if (effect.cancel) return;
    readNumbers(this.#found.pages[entry], this.#found.offsets[entry], numbers);
    effect.price = numbers[EntryNumber.Price];
    effect.qty = numbers[EntryNumber.Qty];
    effect.side = entrySide(this.#head(entry)) || effect.side;
  }

  /**
   * Removes from a correction at `timeUs` the fields that its trade's corrections with later times have already set.
   */
  yieldToLater(correction: Effect, timeUs: number): void {
    for (let entry = 0; entry < this.count; entry++) {
      if (this.kind(entry) !== Kind.Correct || this.timeUs(entry) <= timeUs) continue;
      const applied =
        (this.#head(entry) & EntryFlag.Waiting) === 0
          ? arrivedBefore(correction.ordinal, this.ordinal(entry))
          : this.timeUs(entry) >= correction.timeUs - this.#horizonUs &&
            this.#waitedFor(entry, correction.ordinal);
      if (!applied) continue;
      correction.price = NaN;
      if (entrySide(this.#head(entry)) !== 0) correction.side = 0;
    }
  }

  /** Whether the entry is an amendment that had met no trade when the tick with this ordinal came. */
  #waitedFor(entry: number, ordinal: number): boolean {
    const own = this.ordinal(entry);
    const waited = (this.#head(entry) & EntryFlag.Waiting) !== 0 && arrivedBefore(own, ordinal);
    if (!waited || this.timeUs(entry) <= this.releasedUs) return false;
    for (let other = 0; other < this.count; other++) {
      const between = arrivedBefore(own, this.ordinal(other)) && arrivedBefore(this.ordinal(other), ordinal);
      if (between && this.kind(other) === EntryKind.Settled) return false;
    }
    return true;
  }

  #hasContentOf(entry: number, batch: TickBatch, row: number): boolean {
    const page = this.#found.pages[entry];
    const head = this.#head(entry);
    const end = readNumbers(page, this.#found.offsets[entry], numbers);
    if ((head & EntryFlag.Fingerprinted) !== 0) return page.getInt32(end, true) === fingerprint(batch, row);
    return (
      entrySide(head) === batch.side[row] &&
      same(numbers[EntryNumber.Price], batch.price[row]) &&
      same(numbers[EntryNumber.Qty], (batch.hasTotal(row) ? batch.totalQty : batch.qty)[row]) &&
      same(numbers[EntryNumber.Bid], batch.bid[row]) &&
      same(numbers[EntryNumber.BidQty], batch.bidQty[row]) &&
      same(numbers[EntryNumber.Ask], batch.ask[row]) &&
      same(numbers[EntryNumber.AskQty], batch.askQty[row])
    );
  }

  #head(entry: number): number {
    return entryHead(this.#found.pages[entry], this.#found.offsets[entry]);
  }
}
