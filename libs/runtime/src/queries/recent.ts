import type { SieveEvent } from '@ticksieve/engine';
import type { PendingCommit } from '../transaction/pending-commit';
import { Tally } from '../counts';
import type { RecentRejection, RuntimeStatus } from './inspection';
import type { CommitReport } from '../ports/probe';

export const RECENT_ITEMS = 100;

type Gap = RuntimeStatus['openGaps'][number];
type Alert = RuntimeStatus['raisedAlerts'][number];

/** What an instance has committed since it started: all the counts, and the newest of the rest. */
export class Recent {
  readonly tally = new Tally();
  readonly #rejections: RecentRejection[] = [];
  readonly #events: SieveEvent[] = [];
  readonly #symbols = new Set<string>();
  #gaps: Gap[] = [];
  #alerts: Alert[] = [];

  add(committed: readonly PendingCommit[], startedMs: number, nowMs: number): CommitReport {
    const tally = new Tally();
    let sinceMs = startedMs;
    for (const pending of committed) {
      tally.add(pending.tally);
      sinceMs = Math.min(sinceMs, pending.sinceMs);
      for (const rejection of pending.rejections) keep(this.#rejections, rejection);
      for (const event of pending.events) this.#note(event);
      if (pending.symbol && this.#symbols.size < RECENT_ITEMS) this.#symbols.add(pending.symbol);
    }
    this.tally.add(tally);
    return { durationMs: nowMs - startedMs, latencyMs: nowMs - sinceMs, counts: tally.counts() };
  }

  view(): Omit<RuntimeStatus, 'instanceId' | 'ready' | 'partitions'> {
    return {
      counts: this.tally.counts(),
      rejections: [...this.#rejections],
      events: [...this.#events],
      openGaps: this.#gaps.slice(-RECENT_ITEMS),
      raisedAlerts: [...this.#alerts],
      symbols: [...this.#symbols],
    };
  }

  #note(event: SieveEvent): void {
    keep(this.#events, event);
    if (event.type === 'gap') keep(this.#gaps, event);
    else if (event.type === 'gap_filled') this.#fill(event.symbol, event.source, event.seq);
    else if ('alert' in event) {
      this.#alerts = this.#alerts.filter(
        ({ symbol, alert }) => symbol !== event.symbol || alert !== event.alert,
      );
      if (event.type === 'alert_raised') keep(this.#alerts, event);
    }
  }

  #fill(symbol: string, source: string, seq: number): void {
    const holds = (gap: Gap): boolean =>
      gap.from_seq <= seq && seq <= gap.to_seq && gap.symbol === symbol && gap.source === source;
    const gap = this.#gaps.findLast(holds);
    if (!gap) return;
    const rest = [
      { ...gap, to_seq: seq - 1 },
      { ...gap, from_seq: seq + 1 },
    ].filter((part) => part.from_seq <= part.to_seq);
    this.#gaps = this.#gaps.toSpliced(this.#gaps.indexOf(gap), 1, ...rest).slice(-RECENT_ITEMS);
  }
}

function keep<T>(list: T[], item: T): void {
  if (list.push(item) > RECENT_ITEMS) list.shift();
}
