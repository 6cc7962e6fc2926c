import { TickBatch, validateTicks, Verdict } from '@ticksieve/engine';
import { hasRemedy } from '../flow/scope';
import { ticksOf } from '../lists/list-cursor';
import type { Partitioner } from '../partitioners';
import type { TickDecoder } from '../ports/codec';
import { WHOLE, type RecordColumns } from '../ports/records';
import { Unwrapper } from '../repartition/envelope';
import { homeOf } from '../routing/route';
import { extraOf, reviewOf, type Rules } from '../state/rules';
import { repartitionTopicName } from '../topology';
import type { TaskAttempt } from './task-attempt';

/**
 * Decodes records into ticks under one set of rules. It rejects those that are misrouted or too large, which the
 * engine cannot know.
 */
export class Intake {
  readonly batch: TickBatch;
  /** The rows of the batch that are misrouted. */
  readonly strays: number[] = [];
  /** Only present if the records come through the repartition topic. */
  readonly #unwrapper: Unwrapper | undefined;
  readonly #attempt: TaskAttempt;
  readonly #rules: Rules;
  readonly #decoder: TickDecoder;

  private constructor(attempt: TaskAttempt, rules: Rules, decoder: TickDecoder) {
    const { settings, topology } = attempt.context;
    this.batch = new TickBatch(attempt.batchRows, extraOf(rules));
    this.#attempt = attempt;
    this.#rules = rules;
    this.#decoder = decoder;
    const [first] = attempt.commit.position;
    if (first.topic === repartitionTopicName(settings.app))
      this.#unwrapper = new Unwrapper(attempt.place, topology.input.name, attempt.batchRows);
  }

  /** For the inputs that the task has now. */
  static async open(attempt: TaskAttempt, rules: Rules, purpose?: 'review'): Promise<Intake> {
    const options = purpose && reviewOf(rules);
    const decoder = await attempt.patiently(() => attempt.context.ports.decoder(rules.mapping, options));
    return new Intake(attempt, rules, decoder);
  }

  get credit(): number {
    return this.#decoder.credit ?? 0;
  }

  vouch(credit: number): void {
    this.#decoder.vouch?.(credit);
  }

  /** Splits records that come straight from the log into one row for each tick, as `decode` expects. */
  ticksOf(records: RecordColumns): AsyncIterable<RecordColumns> {
    const decoder = this.#decoder;
    const { split } = decoder;
    return ticksOf(
      { split: split && ((...given) => this.#attempt.patiently(() => split(...given))) },
      records,
    );
  }

  /**
   * Decodes the records, waiting through any registry outage. Gives false if a verdict depends on a registry answer
   * that may change.
   */
  async decode(records: RecordColumns): Promise<boolean> {
    this.#unwrapper?.unwrap(records);
    try {
      const settled = this.#decoder.decode(records, this.batch);
      return typeof settled === 'boolean' ? settled : await this.#attempt.scope.race(settled);
    } catch (error) {
      if (!hasRemedy(error, 'retry')) throw error;
      return this.#attempt.patiently(() => this.#decoder.decode(records, this.batch));
    }
  }

  /** Rejects ticks that are misrouted, or too large to pass on. */
  screen(records: RecordColumns, partition: number): void {
    const { topology } = this.#attempt.context;
    const { partitions } = topology.source;
    this.strays.length = 0;
    rejectOversized(records, this.batch, this.#rules.cleanBytes, topology.clean.name);
    if (this.#unwrapper || partitions === 1) return;
    const { partitioner } = this.#rules;
    const first = findStray(this.batch, 0, partitioner, partition, partitions);
    if (first < this.batch.count) this.#rejectStrays(first, partition, partitions);
  }

  #rejectStrays(first: number, partition: number, partitions: number): void {
    const { batch } = this;
    const { partitioner } = this.#rules;
    // Validation comes first, so that a tick with both faults is `invalid` rather than `misrouted`.
    validateTicks(batch);
    for (
      let row = first;
      row < batch.count;
      row = findStray(batch, row + 1, partitioner, partition, partitions)
    ) {
      // A skipped record stays skipped, but its symbol's sequence is not tracked here.
      if (batch.verdict[row] === Verdict.Skipped) batch.seq[row] = NaN;
      if (batch.verdict[row] !== Verdict.Pending) continue;
      const home = homeOf(batch, row, partitioner, partitions);
      const symbol = JSON.stringify(batch.getText(batch.symbol, row));
      batch.reject(
        row,
        Verdict.Misrouted,
        `symbol ${symbol} belongs on partition ${home} under ${partitioner}`,
      );
      this.strays.push(row);
    }
  }
}

/** The first row from `row` on whose symbol belongs elsewhere, or the batch's count. */
function findStray(
  batch: TickBatch,
  row: number,
  partitioner: Partitioner,
  partition: number,
  partitions: number,
): number {
  const { length } = batch.symbol;
  while (
    row < batch.count &&
    (length[row] === 0 || homeOf(batch, row, partitioner, partitions) === partition)
  )
    row++;
  return row;
}

function rejectOversized(records: RecordColumns, batch: TickBatch, limit: number, topic: string): void {
  for (let row = 0; row < batch.count; row++) {
    const bytes = batch.symbol.length[row] + records.valueLength[row] + records.headersLength[row];
    // An element's clean record is a standard tick, whatever the size of its list.
    if (bytes > limit && batch.verdict[row] === Verdict.Pending && records.elementAt(row) === WHOLE)
      rejectAsTooLarge(batch, row, bytes, topic);
  }
}

export function rejectAsTooLarge(batch: TickBatch, row: number, bytes: number, topic: string): void {
  batch.reject(
    row,
    Verdict.Invalid,
    `the record has ${bytes} bytes, more than max.message.bytes of ${topic} allows`,
  );
}
