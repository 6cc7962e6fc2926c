import { finish, scale } from '../hash';
import type { Work } from '../work';
import { entryBytes } from './entry';
import { FIRST_ENTRY_AT, type IdPage } from './id-log';
import type { IdStore } from './id-store';

/** Runs collected for each run appended, at most. More than one, so that collection catches up. */
const RUNS_PER_TURN = 4;
/** Past this share of expired entries, the oldest run is collected however much of it is live. */
const MOST_GARBAGE = 0.5;
const NEGLIGIBLE_LIVE_SHARE = 0.01;
const SAMPLE_WEIGHT = 1 / 8;

export interface Retention {
  isLive(page: DataView, at: number): boolean;
}

/**
 * Drops expired entries from the old end of the id log, and with them whole index generations.
 *
 * Symbols keep their own clocks, so a quiet symbol's entries outlive their neighbours. Those are copied to the
 * head. The more garbage random samples find in the log, the more copying is accepted, which keeps the log
 * within about twice its live size.
 */
export class IdCollector {
  #headAtLastTurn: number;
  readonly #store: IdStore;
  readonly #retention: Retention;
  readonly #runPages: number;

  constructor(store: IdStore, retention: Retention, runPages: number) {
    this.#store = store;
    this.#retention = retention;
    this.#runPages = runPages;
    // One turn is due at once, or a partition that often changes hands would never be collected.
    this.#headAtLastTurn = store.log.headPage - runPages;
  }

  get due(): boolean {
    return this.#store.log.headPage - this.#headAtLastTurn >= this.#runPages;
  }

  *collect(): Work<void> {
    const { log, index } = this.#store;
    const turns = Math.floor((log.headPage - this.#headAtLastTurn) / this.#runPages);
    for (let run = 0; run < turns * RUNS_PER_TURN && log.headPage - log.firstPage > this.#runPages; run++) {
      const end = log.firstPage + this.#runPages;
      const sample =
        log.firstPage + scale(finish(log.headPage + log.firstPage + run), log.headPage - log.firstPage);
      log.page(sample);
      const [newest] = yield* log.borrow(end - 1, end);
      log.garbageShare +=
        SAMPLE_WEIGHT * (1 - this.#liveShare(log.page(sample) as IdPage) - log.garbageShare);
      const worthwhile = this.#liveShare(newest) <= NEGLIGIBLE_LIVE_SHARE + log.garbageShare / 2;
      if (!worthwhile && log.garbageShare < MOST_GARBAGE) break;
      for (const page of yield* log.borrow(log.firstPage, end)) log.dropFirst(this.#rescue(page));
      log.returnBorrowed();
    }
    index.dropExpired();
    this.#headAtLastTurn = log.headPage;
  }

  #liveShare({ view, end }: IdPage): number {
    let liveBytes = 0;
    for (let at = FIRST_ENTRY_AT; at < end; at += entryBytes(view, at)) {
      if (this.#retention.isLive(view, at)) liveBytes += entryBytes(view, at);
    }
    return liveBytes / end;
  }

  /** Returns how many entries the page had. */
  #rescue({ view, end }: IdPage): number {
    let entries = 0;
    for (let at = FIRST_ENTRY_AT; at < end; at += entryBytes(view, at), entries++) {
      if (this.#retention.isLive(view, at)) this.#store.relocate(view, at);
    }
    return entries;
  }
}
