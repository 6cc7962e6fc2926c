import { assert, SieveError } from '@ticksieve/engine';
import { addCounts, NO_COUNTS, type Counts } from '../counts';
import type { Scope } from '../flow/scope';
import type { GroupOffset } from '../ports/log';
import type { TopicPartition } from '../ports/probe';
import type { RecordWriter } from '../ports/records';
import type { Binding } from '../state/binding';
import { encodeOffsetMetadata, type TaskMetadata } from './offset-metadata';
import type { Topic } from '../topology';
import type { TransactionManager } from '../transaction/transaction-manager';
import { sameOffset, samePartition, samePosition, type InputOffset, type Position } from './position';
import { PendingCommit } from '../transaction/pending-commit';

const ABORTED = new SieveError(
  'retry',
  'lane_aborted',
  'A transaction was aborted because a partition left it.',
);

/** An input of a task, as the group's offsets have it. */
export interface ResumedInput extends InputOffset {
  /** False where the group has no offset for it yet. */
  readonly committed: boolean;
  /** For its commit metadata, unless it is the task's first input. */
  readonly binding: Binding;
}

/**
 * One task's part in a producer's transactions. A commit can begin at any await, so the task must write its records
 * and move `position` in one synchronous step. A task that has written anything commits its offset too, which lets
 * the coordinator refuse the whole transaction if the task has lost its partition.
 */
export class TaskCommit {
  readonly place: TopicPartition;
  readonly scope: Scope;
  /** The outputs of all input before this position have been written. */
  position: Position = [];
  committed: Position = [];
  /** Called as each commit begins. It may still write. */
  describe: (() => TaskMetadata) | undefined;
  #transactions: TransactionManager;
  #inputs: readonly ResumedInput[] = [];
  /** Inputs that go to another task with the next commit. */
  #leaving: readonly ResumedInput[] = [];
  #cutAt: Position = [];
  #counts: Counts | undefined;
  #cutCounts: Counts | undefined;
  #busy = false;
  #open: PendingCommit | undefined;
  #committing: PendingCommit | undefined;

  constructor(place: TopicPartition, scope: Scope, transactions: TransactionManager) {
    this.place = place;
    this.scope = scope;
    this.#transactions = transactions;
    transactions.add(this);
    scope.onEnd(() => this.#leave());
  }

  get transactions(): TransactionManager {
    return this.#transactions;
  }

  get dirty(): boolean {
    return this.#open !== undefined;
  }

  get full(): boolean {
    return this.#transactions.full;
  }

  /** True while an event has been written and is not committed. */
  get holdsEvents(): boolean {
    return [this.#open, this.#committing].some((pending) => pending && pending.events.length > 0);
  }

  /** What the task has committed under all its owners. Undefined until `countOn`. */
  get counts(): Counts | undefined {
    return this.#counts;
  }

  /** Carries on the counts of the task's last commit, if it had one. */
  countOn(last: TaskMetadata | undefined): void {
    this.#counts = last?.counts ?? NO_COUNTS;
  }

  /** More input is at hand, so the producer should wait out `commit.every`. */
  get busy(): boolean {
    return this.#busy;
  }

  set busy(busy: boolean) {
    if (this.#busy === busy) return;
    this.#busy = busy;
    if (!busy) this.#transactions.review();
  }

  /** Joins the open transaction. `sinceMs` is when the work began. */
  enter(sinceMs?: number): PendingCommit {
    this.scope.check();
    if (!this.#open) {
      this.#open = new PendingCommit(sinceMs ?? this.scope.host.nowMs());
      this.#transactions.touch();
    }
    return this.#open;
  }

  /** Valid until the next await. */
  writer(topic: Topic, partition = this.place.partition): RecordWriter {
    this.enter();
    const writer = this.#transactions.producer.writer(
      topic.name,
      partition % topic.partitions,
      topic.recordBytes,
    );
    // An input's own stamp could be older than the output's retention, and the record would vanish at once.
    writer.timestampMs = Math.floor(this.scope.host.nowMs());
    return writer;
  }

  /** Sets its inputs. The next commit also holds the offsets of `leaving`, for the last time. */
  resume(inputs: readonly ResumedInput[], leaving: readonly ResumedInput[] = []): void {
    this.#inputs = this.position = inputs;
    this.#leaving = leaving;
    this.committed = inputs.filter(({ committed }) => committed);
  }

  advance(position: Position): void {
    if (samePosition(position, this.position)) return;
    this.enter();
    this.position = position;
  }

  /** Resolves once all that has been written so far is committed, and asks for that to be now. */
  async flush(): Promise<void> {
    this.scope.check();
    this.hurry();
    await (this.#open ?? this.#committing)?.committed.promise;
  }

  hurry(): void {
    if (this.#open) this.#transactions.hurry();
  }

  async moveTo(transactions: TransactionManager): Promise<void> {
    await this.flush();
    this.scope.check();
    assert(!this.#open && !this.#committing, 'nothing is written while a task changes its producer');
    this.#transactions.remove(this);
    this.#transactions = transactions;
    transactions.add(this);
  }

  /** Waits until a failed producer can send nothing more. Call this after the scope has ended. */
  async vacated(): Promise<void> {
    if (this.#transactions.failed) await this.#transactions.closed;
  }

  /** For the producer: closes this task's part of the transaction. Of the later inputs, it gives those that have moved. */
  cut(instance: string): GroupOffset[] {
    assert(this.describe, 'a task that has written can describe itself');
    const lane = this.#transactions.name;
    const offsetOf = (
      { topic, partition, offset, part }: InputOffset,
      metadata: TaskMetadata,
    ): GroupOffset => ({
      topic,
      partition,
      offset,
      metadata: encodeOffsetMetadata({ offset, part, instance, lane, ...metadata }),
    });
    const described = this.describe();
    const counts = this.#counts && addCounts(this.#counts, this.#open?.tally.counts() ?? NO_COUNTS);
    const offsets = [offsetOf(this.position[0], { ...described, counts })];
    this.#cutCounts = counts;
    for (const [index, input] of this.position.entries()) {
      const last = this.committed[index] as InputOffset | undefined;
      if (index > 0 && !(last && samePartition(last, input) && sameOffset(last, input)))
        offsets.push(offsetOf(input, { binding: this.#inputs[index].binding }));
    }
    for (const input of this.#leaving) offsets.push(offsetOf(input, { binding: input.binding }));
    this.#leaving = [];
    this.#cutAt = this.position;
    this.#committing = this.#open;
    this.#open = undefined;
    return offsets;
  }

  /** Called by the transaction manager once the transaction has committed. */
  confirm(): PendingCommit {
    const pending = this.#committing;
    assert(pending, 'a commit follows a cut');
    this.#committing = undefined;
    this.committed = this.#cutAt;
    this.#counts = this.#cutCounts;
    pending.committed.resolve();
    return pending;
  }

  /** Called by the transaction manager when the producer has failed. */
  abandon(reason: unknown): void {
    this.#open?.committed.reject(reason);
    this.#committing?.committed.reject(reason);
    this.scope.end(reason);
  }

  /** Records cannot be taken out of a transaction, so leaving with any uncommitted ends the producer. */
  #leave(): void {
    if (this.#open ?? this.#committing) this.#transactions.fail(ABORTED);
    this.#transactions.remove(this);
  }
}
