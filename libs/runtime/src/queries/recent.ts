import type { PendingCommit } from '../transaction/pending-commit';
import { Tally } from '../counts';
import type { RecentRejection, RuntimeStatus } from './inspection';
import type { CommitReport } from '../ports/probe';

export const RECENT_ITEMS = 100;

/** What an instance has committed since it started: all the counts, and the newest of the rest. */
export class Recent {
  readonly tally = new Tally();
  readonly #rejections: RecentRejection[] = [];
  readonly #symbols = new Set<string>();

  add(committed: readonly PendingCommit[], startedMs: number, nowMs: number): CommitReport {
    const tally = new Tally();
    let sinceMs = startedMs;
    for (const pending of committed) {
      tally.add(pending.tally);
      sinceMs = Math.min(sinceMs, pending.sinceMs);
      for (const rejection of pending.rejections) keep(this.#rejections, rejection);
      if (pending.symbol && this.#symbols.size < RECENT_ITEMS) this.#symbols.add(pending.symbol);
    }
    this.tally.add(tally);
    return { durationMs: nowMs - startedMs, latencyMs: nowMs - sinceMs, counts: tally.counts() };
  }

  view(): Pick<RuntimeStatus, 'counts' | 'rejections' | 'symbols'> {
    return {
      counts: this.tally.counts(),
      rejections: [...this.#rejections],
      symbols: [...this.#symbols],
    };
  }
}

function keep<T>(list: T[], item: T): void {
  if (list.push(item) > RECENT_ITEMS) list.shift();
}
