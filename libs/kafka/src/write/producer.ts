import { assert, SieveError } from '@ticksieve/engine';
import type { Generation, GroupOffset, Producer, RecordWriter } from '@ticksieve/runtime';
import { closedError, throttledError } from '../errors';
import { unlessAborted } from '../network/retry';
import { NEW_PRODUCER, type ProducerIdentity } from '../protocol/transactions';
import { Outbox, type OutboxPorts } from './outbox';
import type { PartitionQueue } from './partition-queue';
import type { Quota } from './quota';
import type { TransactionCalls } from './transaction-calls';

/** The caller checked its membership before fencing, and that check must not grow old. */
const FENCE_FOR_MS = 10_000;
const ABORT_FOR_MS = 1000;

type AskGeneration = (refused?: Generation) => Promise<Generation>;

/**
 * A commit takes four round trips one after another: add the partitions; add the group; send the offsets;
 * end. The records travel beside the second and third, on another connection.
 */
export class TransactionalProducer implements Producer {
  readonly #calls: TransactionCalls;
  readonly #outbox: Outbox;
  readonly #quota: Quota;
  /** The partitions that the coordinator has accepted into the open transaction. */
  readonly #added = new Set<PartitionQueue>();
  #adding: Promise<void> | undefined;
  /** The round of the open transaction. Batches of the next wait until it has ended. */
  #round = 0;
  #stage: 'none' | 'open' | 'ending' = 'none';
  #committing = false;
  /** When the coordinator may abort the open transaction. */
  #deadlineMs = Infinity;

  private constructor(ports: OutboxPorts, calls: TransactionCalls, identity: ProducerIdentity) {
    this.#calls = calls;
    this.#quota = ports.quota;
    this.#outbox = new Outbox(ports, identity, {
      isOpen: (round) => round === this.#round,
      held: (untilMs) => this.#checkDeadline(untilMs),
      admits: (queue) => this.#admits(queue),
    });
    this.#quota.producers++;
    this.#outbox.ended.addEventListener('abort', () => this.#quota.producers--);
  }

  static async open(
    ports: OutboxPorts,
    calls: TransactionCalls,
    transactionalId: string,
  ): Promise<TransactionalProducer> {
    const { policy } = ports.cluster;
    const briefly = { ...policy, retryForMs: Math.min(policy.retryForMs, FENCE_FOR_MS) };
    const identity = await calls.nextEpoch({ transactionalId, ...NEW_PRODUCER }, undefined, briefly);
    return new TransactionalProducer(ports, calls, identity);
  }

  get pendingBytes(): number {
    return this.#outbox.pendingBytes;
  }

  get transactionBytes(): number {
    return this.#quota.transactionBytes;
  }

  writer(topic: string, partition: number, mostBatchBytes?: number): RecordWriter {
    return this.#outbox.writer(topic, partition, mostBatchBytes);
  }

  drain(bytes: number): Promise<void> {
    return this.#outbox.drain(bytes).catch(this.#explain);
  }

  async commit(offsets: readonly GroupOffset[], generation: AskGeneration): Promise<void> {
    assert(!this.#committing, 'there is one commit at a time');
    this.#committing = true;
    try {
      await unlessAborted(this.#commit(offsets, generation), this.#outbox.ended);
    } catch (error) {
      this.#outbox.end(error);
      this.#explain(error);
    } finally {
      this.#committing = false;
    }
  }

  async close(): Promise<void> {
    this.#outbox.end(closedError('producer'));
    // Once a commit has been asked for, only fencing can tell or change the outcome.
    if (this.#stage !== 'open') return;
    this.#stage = 'ending';
    const moment = AbortSignal.timeout(ABORT_FOR_MS);
    await unlessAborted(this.#calls.end(this.#outbox.identity, 'abort', moment), moment).catch(
      () => undefined,
    );
  }

  async #commit(offsets: readonly GroupOffset[], generation: AskGeneration): Promise<void> {
    const outbox = this.#outbox;
    const delivered = outbox.delivered(outbox.endRound());
    // Under a quota, the transaction begins only when a broker will take its first batch.
    const begun = this.#quota.applies ? delivered : this.#addPartitions();
    await Promise.all([delivered, begun.then(() => this.#sendOffsets(offsets, generation))]);
    // A partition with records is added before they are delivered, so no addition is under way here.
    if (this.#stage === 'open') {
      this.#stage = 'ending';
      await this.#calls.end(outbox.identity, 'commit', outbox.ended);
      // A late copy of a request could commit half of the next transaction, or put old offsets in it.
      if (this.#calls.hasStrays)
        outbox.changeEpoch(await this.#calls.nextEpoch(outbox.identity, outbox.ended));
    }
    this.#stage = 'none';
    this.#deadlineMs = Infinity;
    this.#added.clear();
    this.#round++;
    outbox.sendSoon();
  }

  #begin(): void {
    if (this.#stage === 'none') this.#deadlineMs = performance.now() + this.#calls.timeoutMs;
    this.#stage = 'open';
  }

  /** Gives up a transaction that the quota keeps open past its time-out, so that no more of the quota is spent on it. */
  #checkDeadline(untilMs: number): void {
    if (untilMs < this.#deadlineMs) return;
    this.#quota.outlasted(this.#calls.timeoutMs);
    throw throttledError(this.#calls.timeoutMs);
  }

  /** Kafka gives one answer to a producer that has timed out and to one that was replaced. */
  readonly #explain = (error: unknown): never => {
    if (error instanceof SieveError && error.remedy === 'fenced' && this.#quota.applies)
      this.#checkDeadline(performance.now());
    throw error;
  };

  #admits(queue: PartitionQueue): boolean {
    if (this.#added.has(queue)) return true;
    void this.#addPartitions();
    return false;
  }

  /** Adds every partition that has records so far, in one request. A failure ends the outbox. */
  #addPartitions(): Promise<void> {
    const outbox = this.#outbox;
    if (this.#adding) return this.#adding;
    const missing = outbox.partitionsOf(this.#round).filter((queue) => !this.#added.has(queue));
    if (missing.length === 0 || outbox.ended.aborted) return Promise.resolve();
    this.#begin();
    return (this.#adding = this.#calls.addPartitions(outbox.identity, missing, outbox.ended).then(
      () => {
        for (const queue of missing) this.#added.add(queue);
        this.#adding = undefined;
        outbox.sendSoon();
      },
      (error: unknown) => outbox.end(error),
    ));
  }

  async #sendOffsets(offsets: readonly GroupOffset[], generation: AskGeneration): Promise<void> {
    const { identity, ended } = this.#outbox;
    if (offsets.length === 0 || ended.aborted) return;
    let member = await generation();
    ended.throwIfAborted();
    this.#begin();
    await this.#calls.addGroup(identity, member.group, ended);
    while (!(await this.#calls.sendOffsets(identity, member, offsets, ended)))
      member = await generation(member);
  }
}
