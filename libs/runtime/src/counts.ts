import { Verdict, VERDICT_NAMES, type SieveEvent, type TickBatch } from '@ticksieve/engine';

/** Reasons that never occurred are left out. */
export interface VerdictCounts {
  readonly read: number;
  readonly accepted: number;
  readonly duplicate: number;
  readonly skipped: number;
  readonly unidentified: number;
  readonly rejected: Readonly<Record<string, number>>;
}

/** Committed work. Event types that never occurred are left out. */
export interface Counts extends VerdictCounts {
  readonly events: Readonly<Partial<Record<SieveEvent['type'], number>>>;
  readonly refreshes: number;
  /** The number of bar records written, in which each revision of a bar counts again. */
  readonly bars: number;
}

/** Names the counts of an array that is indexed by verdict. */
export function countVerdicts(verdicts: Float64Array, unidentified: number): VerdictCounts {
  const named = VERDICT_NAMES.map((name, verdict) => [name, verdicts[verdict]] as const);
  return {
    read: total(verdicts),
    accepted: verdicts[Verdict.Accepted],
    duplicate: verdicts[Verdict.Duplicate],
    skipped: verdicts[Verdict.Skipped],
    unidentified,
    rejected: Object.fromEntries(named.slice(Verdict.Invalid).filter(([, count]) => count > 0)),
  };
}

function total(verdicts: Float64Array): number {
  return verdicts.reduce((sum, count) => sum + count, 0);
}

export const NO_COUNTS: Counts = {
  read: 0,
  accepted: 0,
  duplicate: 0,
  skipped: 0,
  unidentified: 0,
  rejected: {},
  events: {},
  refreshes: 0,
  bars: 0,
};

export function addCounts(one: Counts, other: Counts): Counts {
  return {
    read: one.read + other.read,
    accepted: one.accepted + other.accepted,
    duplicate: one.duplicate + other.duplicate,
    skipped: one.skipped + other.skipped,
    unidentified: one.unidentified + other.unidentified,
    rejected: addByName(one.rejected, other.rejected),
    events: addByName(one.events, other.events),
    refreshes: one.refreshes + other.refreshes,
    bars: one.bars + other.bars,
  };
}

function addByName(one: Record<string, number>, other: Record<string, number>): Record<string, number> {
  const sums = { ...one };
  for (const [name, count] of Object.entries(other)) sums[name] = (sums[name] ?? 0) + count;
  return sums;
}

/** Running counts. */
export class Tally {
  readonly verdicts = new Float64Array(VERDICT_NAMES.length);
  readonly #events = new Map<SieveEvent['type'], number>();
  unidentified = 0;
  refreshes = 0;
  bars = 0;

  get read(): number {
    return total(this.verdicts);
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
    this.bars += other.bars;
  }

  counts(): Counts {
    return {
      ...countVerdicts(this.verdicts, this.unidentified),
      events: Object.fromEntries(this.#events),
      refreshes: this.refreshes,
      bars: this.bars,
    };
  }
}
