import { Kind, SieveError, Verdict, type TickBatch } from '@ticksieve/engine';
import { FULL_CREDIT } from '@ticksieve/runtime';
import type { TickField } from '../input-settings';
import { describeFault, faultOfEntry, quoted, type Fault } from './fault';
import { adviceFor } from './missing-columns';
import { oddTime, wrongUnit } from './odd-time';
import type { RowMapper } from './row-mapper';
import { SkipTally } from './skip-tally';

/** So many records that point at one setting, with no good one yet, are not strays. */
export const RECORDS_TO_BLAME_A_SETTING = 20;

/**
 * Tells wrong settings from bad records. Until one record has made a sound tick, it counts those that
 * point at each setting. After that it costs nothing, and no record can stop the input.
 */
export class MappingWatch {
  /** While this is false, the watch has to be shown each row. */
  satisfied = false;
  /** The records that were skipped before the first sound tick. */
  readonly skipped = new SkipTally();
  #rows = 0;
  #unmapped = 0;
  #stop: Fault | undefined;
  #oddTime: string | undefined;
  readonly #doubts = new Map<string, { readonly first: Fault; count: number }>();

  /** `hasHeader` means that the columns are known to exist, so an empty cell is the record's own fault. */
  constructor(readonly hasHeader: boolean) {}

  observe(batch: TickBatch, row: number, fault: Fault | undefined, mapper: RowMapper | undefined): void {
    if (batch.verdict[row] === Verdict.Skipped) return this.skipped.add(mapper);
    this.#rows++;
    if (fault?.stops && this.#unmapped === 0) this.#stop ??= fault;
    const missing = this.hasHeader || mapper === undefined ? undefined : missingValue(batch, row, mapper);
    const found = fault ?? missing ?? (mapper && wrongUnit(batch, row, mapper));
    const doubt = found && faultOfEntry(found, mapper?.plan.entry);
    if (doubt === undefined && this.#stop === undefined) {
      this.satisfied = true;
      this.#oddTime = mapper && oddTime(batch, row, mapper);
    }
    if (doubt?.advice === undefined) return;
    const tally = this.#doubts.get(doubt.advice) ?? { first: doubt, count: 0 };
    tally.count++;
    this.#doubts.set(doubt.advice, tally);
  }

  /** What is suspect about the first sound tick's time. It is told once. */
  takeWarnings(origin: string): string[] {
    const odd = this.#oddTime;
    this.#oddTime = undefined;
    return odd === undefined ? [] : [`${origin} ${odd}`];
  }

  get allSkipped(): boolean {
    return this.skipped.count > 0 && this.#rows === 0;
  }

  /**
   * Counts a tick that needed no mapping. It proves nothing about the settings, but shows that the bad records are
   * strays.
   */
  countUnmapped(): void {
    this.#unmapped++;
  }

  /** How many doubtful records the good ones outweigh. It is stored, so that a restart starts from it. */
  get credit(): number {
    return this.satisfied ? FULL_CREDIT : this.#unmapped;
  }

  vouch(credit: number): void {
    if (credit === FULL_CREDIT) this.#stop = undefined;
    if (credit === FULL_CREDIT) this.satisfied = true;
    else this.#unmapped = Math.max(this.#unmapped, credit);
  }

  /** Throws the usage error, if there is one. Once the input has `ended`, fewer records are enough. */
  judge(origin: string, ended: boolean): void {
    if (this.#stop !== undefined) throw misfit(origin, this.#stop);
    if (this.satisfied) return;
    for (const { first, count } of this.#doubts.values()) {
      const enough = count >= RECORDS_TO_BLAME_A_SETTING || (ended && first.weak !== true);
      if (!enough || 2 * count <= this.#rows + this.#unmapped) continue;
      throw misfit(origin, first);
    }
  }
}

function misfit(origin: string, fault: Fault): SieveError {
  return new SieveError(
    'usage',
    'input_mapping',
    `${origin} does not fit the input settings: ${describeFault(fault)}`,
  );
}

function missingValue(batch: TickBatch, row: number, { plan }: RowMapper): Fault | undefined {
  const missing = (field: TickField): Fault => {
    const binding = plan.bindings.find((other) => other.field === field);
    if (binding?.formula !== undefined) {
      const { setting, expression } = binding.formula;
      const detail = `${field} is missing, as ${quoted(expression.source)} is null`;
      return { detail, advice: `Check the names in ${setting}.` };
    }
    const paths = binding?.named
      ? binding.sources[0].slots.map((slot) => JSON.stringify(plan.paths[slot]))
      : [];
    const detail = `${field} is missing${paths.length > 0 ? `, as there is nothing at ${paths.join(', ')}` : ''}`;
    return { detail, advice: adviceFor(field) };
  };
  if (batch.symbol.length[row] === 0) return missing('symbol');
  if (Number.isNaN(batch.timeUs[row])) return missing('event_time');
  if (batch.kind[row] !== Kind.Trade) return undefined;
  if (Number.isNaN(batch.price[row])) return missing('price');
  if (Number.isNaN(batch.qty[row]) && !batch.hasTotal(row))
    return missing(
      plan.bindings.some(({ field, named }) => field === 'total_qty' && named) ? 'total_qty' : 'qty',
    );
  // A misspelt identity would reject nothing, and quietly let every duplicate through.
  if (plan.key.length > 0) {
    if (batch.dedupKey.length[row] > 0) return undefined;
    return { detail: 'no part of dedup.key has a value', advice: 'Check the names in dedup.key.' };
  }
  const id = plan.bindings.find(({ field, named }) => field === 'event_id' && named);
  if (id === undefined || batch.eventId.length[row] > 0) return undefined;
  return { ...missing('event_id'), advice: `Check ${id.setting}.` };
}
