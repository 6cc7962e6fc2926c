import { finish, scale } from '../hash';
import { entryBytes, EntryFlag, entryHead, isExtra } from '../journal/entry';
import { FIRST_ENTRY_AT, type JournalPage } from '../journal/journal';
import type { Work } from '../work';
import type { IdStore } from './id-store';

/**
 * The most runs that are collected for each run that is appended. It is more than one, so that collection catches up.
 */
const RUNS_PER_TURN = 4;
/** Past this share of expired entries, the oldest run is collected however much of it is live. */
const MOST_GARBAGE = 0.5;
const NEGLIGIBLE_LIVE_SHARE = 0.01;
const SAMPLE_WEIGHT = 1 / 8;
/** This many turns take enough samples to learn that most of the journal has expired. */
const TURNS_IN_VAIN = 12;

/** Whether an entry that has an identity is still needed. */
export type IsLive = (page: DataView, at: number) => boolean;

/**
 * Drops expired entries from the old end of the journal, and with them whole index generations.
 *
 * Symbols keep their own clocks, so a quiet symbol's entries outlive their neighbours. Those are copied to the
 * head. The more garbage random samples find in the journal, the more copying is accepted, which keeps the journal
 * within about twice its live size.
 */
export class IdCollector {
  #headAtLastTurn: number;
  /** Collection turns that are owed because entries have expired while no new ones were appended. */
  #extraTurns = 0;
  readonly #store: IdStore;
  readonly #isLive: IsLive;
  readonly #runPages: number;

  constructor(store: IdStore, isLive: IsLive, runPages: number) {
    this.#store = store;
    this.#isLive = isLive;
    this.#runPages = runPages;
    // One turn is due at once, or a partition that often changes hands would never be collected.
    this.#headAtLastTurn = store.journal.headPage - runPages;
  }

  get due(): boolean {
    return this.#store.journal.headPage - this.#headAtLastTurn >= this.#runPages;
  }

  /**
   * Call after a retirement. The collector then samples the journal until it finds nothing to drop, even if nothing is
   * appended.
   */
  wake(): void {
    this.#extraTurns = TURNS_IN_VAIN;
  }

  /** Takes one of the turns that `wake` has added. Returns true while more are owed. */
  *catchUp(keptPage: number): Work<boolean> {
    const { journal } = this.#store;
    if (this.#extraTurns === 0) return false;
    const { keptBytes } = journal;
    this.#headAtLastTurn = journal.headPage - this.#runPages;
    yield* this.collect(keptPage, this.#extraTurns);
    return (this.#extraTurns = journal.keptBytes < keptBytes ? TURNS_IN_VAIN : this.#extraTurns - 1) > 0;
  }

  /** Pages from `keptPage` on stay, since a recovery would replay them. */
  *collect(keptPage: number, extraTurn = 0): Work<void> {
    const { journal, index } = this.#store;
    const turns = Math.floor((journal.headPage - this.#headAtLastTurn) / this.#runPages);
    for (let run = 0; run < turns * RUNS_PER_TURN; run++) {
      // An extra turn takes a short run too, since a retired symbol's number waits for the last of its pages.
      const end = Math.min(journal.firstPage + this.#runPages, extraTurn > 0 ? journal.headPage : Infinity);
      if (end === journal.firstPage || end > Math.min(keptPage, journal.headPage - Number(extraTurn === 0)))
        break;
      const sample =
        journal.firstPage +
        scale(
          finish(journal.headPage + journal.firstPage + run + RUNS_PER_TURN * extraTurn),
          journal.headPage - journal.firstPage,
        );
      const [sampleShare, newestShare] = yield* journal.scan([sample, end - 1], this.#liveShare);
      journal.garbageShare += SAMPLE_WEIGHT * (1 - sampleShare - journal.garbageShare);
      const worthwhile = newestShare <= NEGLIGIBLE_LIVE_SHARE + journal.garbageShare / 2;
      if (!worthwhile && journal.garbageShare < MOST_GARBAGE) break;
      const pages = Array.from({ length: end - journal.firstPage }, (_, page) => journal.firstPage + page);
      for (const { bytes, ids } of yield* journal.scan(pages, this.#rescue)) journal.dropFirst(bytes, ids);
    }
    index.dropExpired();
    this.#headAtLastTurn = journal.headPage;
  }

  readonly #liveShare = ({ view, end }: JournalPage): number => {
    let liveBytes = 0;
    for (let at = FIRST_ENTRY_AT, isLive = false; at < end; at += entryBytes(view, at)) {
      // Extra fields count with their trade, or they alone would have every live entry copied.
      if (!isExtra(entryHead(view, at))) isLive = isIndexed(view, at) && this.#isLive(view, at);
      if (isLive) liveBytes += entryBytes(view, at);
    }
    return liveBytes / end;
  };

  /** Copies the page's live entries to the head, and returns how much the page held. */
  readonly #rescue = ({ view, end }: JournalPage): { bytes: number; ids: number } => {
    let ids = 0;
    for (let at = FIRST_ENTRY_AT; at < end; at += entryBytes(view, at)) {
      if (!isIndexed(view, at)) continue;
      ids++;
      if (this.#isLive(view, at)) this.#store.carryForward(view, at);
    }
    return { bytes: end, ids };
  };
}

function isIndexed(page: DataView, at: number): boolean {
  return (entryHead(page, at) & EntryFlag.Indexed) !== 0;
}
