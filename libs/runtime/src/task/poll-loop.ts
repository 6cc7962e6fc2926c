import { SHARED_PRODUCER } from '../transaction/producers';
import { sumOf, type Position } from './position';
import { RecordColumns, WHOLE } from '../ports/records';
import type { TaskAttempt } from './task-attempt';
import type { TaskReader } from './task-reader';

/** A generous guess at what a tick adds to a transaction besides its own bytes and its features' values. */
const TICK_OVERHEAD_BYTES = 256;

/** An element of a list is passed on as a standard tick. */
function bytesOfFirst(records: RecordColumns): number {
  return records.elementAt(0) === WHOLE
    ? records.valueLength[0] + records.headersLength[0]
    : TICK_OVERHEAD_BYTES;
}

/** What a partition does with its input. The calls never overlap. */
export interface Stage {
  /** Writes the records' outputs and advances the task. */
  process(records: RecordColumns, position: Position, repeatable: boolean): Promise<void>;
  /** Work between two batches. */
  tend(): Promise<void>;
  /** No record is at hand. Returns the wall time at which to be called again. */
  rest(caughtUp: boolean): Promise<number>;
  /** Before a hand-over. */
  finish(): Promise<void>;
}

/** Feeds a stage, a batch a turn, until the attempt is told to stop. Then it commits. */
export class PollLoop {
  readonly reader: TaskReader;
  readonly #attempt: TaskAttempt;
  readonly #stage: Stage;
  readonly #shareFromMs: number;
  #records: RecordColumns;
  /** The size of a recent input record. */
  #inputBytes = 1024;
  #listening = false;

  constructor(attempt: TaskAttempt, reader: TaskReader, stage: Stage) {
    const { host, tuning } = attempt.context;
    this.reader = reader;
    this.#attempt = attempt;
    this.#stage = stage;
    this.#records = new RecordColumns(attempt.batchRows);
    this.#shareFromMs = tuning.producerPerPartition ? Infinity : host.nowMs() + tuning.quarantineMs;
  }

  async run(): Promise<void> {
    const attempt = this.#attempt;
    while (!attempt.stopping) await this.#step();
    attempt.commit.busy = false;
    await this.#stage.finish();
    await attempt.commit.flush();
  }

  /** The records that are left to read, or 0 while that is not known. */
  get #lag(): number {
    const { end, position } = this.reader;
    return end === Infinity ? 0 : end - sumOf(position);
  }

  async #step(): Promise<void> {
    const { context, scope, commit } = this.#attempt;
    await context.turns.take(this.#lag, commit);
    scope.check();
    // Checked before the batch, or every partition would add one to a transaction that is already waiting.
    if (commit.full) return commit.transactions.drain(commit);
    if (commit.transactions.name !== SHARED_PRODUCER) await this.#shareIfHealthy();
    this.#fitBatch();
    if (await this.reader.poll(this.#records)) {
      if (this.#records.count > 0) this.#inputBytes = bytesOfFirst(this.#records);
      commit.busy = true;
      await this.#stage.process(this.#records, this.reader.position, this.reader.repeatable);
      await this.#stage.tend();
    } else await this.#rest();
  }

  /**
   * Makes batches small enough for a produce quota. A batch's output goes into one transaction, which a full batch
   * could keep open past its time-out.
   */
  #fitBatch(): void {
    const { context, commit } = this.#attempt;
    const tickBytes = this.#inputBytes + TICK_OVERHEAD_BYTES + (context.settings.featureBytes ?? 0);
    const fitting = 2 ** Math.floor(Math.log2(Math.max(commit.transactions.shareBytes / tickBytes, 1)));
    const rows = Math.min(fitting, this.#attempt.batchRows);
    if (rows !== this.#records.capacity) this.#records = new RecordColumns(rows);
  }

  async #rest(): Promise<void> {
    const { context, commit, signal } = this.#attempt;
    const { position, waitsFor } = this.reader;
    commit.advance(position);
    await this.#stage.tend();
    const wakeAtMs = await this.#stage.rest(waitsFor === 'input');
    commit.busy = waitsFor === 'fetch';
    if (!this.#listening) {
      this.#listening = true;
      void this.reader.ready().then(this.#fetched);
    }
    await signal.wait(Math.min(wakeAtMs, this.reader.wakeAtMs) - context.host.nowMs());
  }

  readonly #fetched = (): void => {
    this.#listening = false;
    // One fetch wakes several partitions. The commit waits until each has had its turn.
    this.#attempt.commit.busy = true;
    this.#attempt.signal.raise();
  };

  async #shareIfHealthy(): Promise<void> {
    const { context, commit } = this.#attempt;
    const shared = context.host.nowMs() >= this.#shareFromMs ? context.producers.sharedIfOpen() : undefined;
    if (!shared) return;
    const own = commit.transactions;
    await commit.moveTo(shared);
    context.producers.retire(own);
    commit.scope.check();
  }
}
