import { Verdict, VERDICT_NAMES, type SieveEvent, type TickBatch } from '@ticksieve/engine';

/** Committed work. Reasons and event types that never occurred are left out. */
export interface Counts {
  readonly read: number;
  readonly accepted: number;
  readonly duplicate: number;
  readonly skipped: number;
  readonly unidentified: number;
  readonly rejected: Readonly<Record<string, number>>;
  readonly events: Readonly<Partial<Record<SieveEvent['type'], number>>>;
  readonly refreshes: number;
}

/** Running counts. */
export class Tally {
  readonly verdicts = new Float64Array(VERDICT_NAMES.length);
  readonly #events = new Map<SieveEvent['type'], number>();
  unidentified = 0;
  refreshes = 0;

  get read(): number {
    return this.verdicts.reduce((sum, count) => sum + count, 0);
  }

  addVerdicts(batch: TickBatch): void {
    const { verdicts } = this;
    for (let row = 0; row < batch.count; row++) verdicts[batch.verdict[row]]++;
  }

  addEvents(type: SieveEvent['type'], count: number): void {
    this.#events.set(type, (this.#events.get(type) ?? 0) + count);
  }

  add(other: Tally): void {
    other.verdicts.forEach((count, verdict) => (this.verdicts[verdict] += count));
    other.#events.forEach((count, type) => this.addEvents(type, count));
    this.unidentified += other.unidentified;
    this.refreshes += other.refreshes;
  }

  counts(): Counts {
    const { verdicts } = this;
    const rejected: Record<string, number> = {};
    for (let verdict: number = Verdict.Invalid; verdict < verdicts.length; verdict++) {
      if (verdicts[verdict] > 0) rejected[VERDICT_NAMES[verdict]] = verdicts[verdict];
    }
    return {
      read: this.read,
      accepted: verdicts[Verdict.Accepted],
      duplicate: verdicts[Verdict.Duplicate],
      skipped: verdicts[Verdict.Skipped],
      unidentified: this.unidentified,
      rejected,
      events: Object.fromEntries(this.#events),
      refreshes: this.refreshes,
    };
  }
}
