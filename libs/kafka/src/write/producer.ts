import { assert, SieveError } from '@ticksieve/engine';
import type { Generation, GroupOffset, Producer, RecordWriter } from '@ticksieve/runtime';
import { closedError, throttledError } from '../errors';
import { unlessAborted } from '../network/retry';
import { NEW_PRODUCER, type ProducerIdentity, type TransactionVersion } from '../protocol/transactions';
import { Outbox, type OutboxPorts } from './outbox';
import type { PartitionQueue } from './partition-queue';
import type { Quota } from './quota';
import type { TransactionCalls } from './transaction-calls';

/**
 * Fencing is retried for no longer than this. The caller has just confirmed its group membership, and must not fence
 * anyone long after that.
 */
const FENCE_FOR_MS = 10_000;
const ABORT_FOR_MS = 1000;

type AskGeneration = (refused?: Generation) => Promise<Generation>;

/**
 * Records and offsets are never under way together. A broker checks each with the coordinator, and keeps one such
 * check for a transactional id: a second displaces the first, whose sender is told NOT_ENOUGH_REPLICAS.
 *
 * A transaction is filled in one of two ways.
 * - Version 1 takes four round trips: add the partitions; send the records and add the group; send the offsets; end.
 * - Version 2 takes three: send the offsets; send the records; end. But a leader that finds the coordinator busy, with
 *   another leader or with the last transaction's markers, sleeps for 20 ms. So it serves only where one leader takes
 *   all the records, and the offsets, whose retries are paced here, can go first.
 *
 * Where the cluster has version 2, every transaction ends by it, and so with a new epoch. Under the old epoch, offsets
 * that overtook the last transaction's marker would count as part of that transaction.
 */
export class TransactionalProducer implements Producer {
  readonly #calls: TransactionCalls;
  readonly #outbox: Outbox;
  readonly #quota: Quota;
  readonly #latestVersion: TransactionVersion;
  /** How the open transaction is filled. */
  #version: TransactionVersion = 1;
  #offsetsSent = false;
  /** The partitions that the coordinator has accepted into the open transaction. */
  readonly #added = new Set<PartitionQueue>();
  #adding: Promise<void> | undefined;
  /** The round of the open transaction. Batches of the next wait until it has ended. */
  #round = 0;
  #stage: 'none' | 'open' | 'ending' = 'none';
  #committing = false;
  /** When the coordinator may abort the open transaction. */
  #deadlineMs = Infinity;

  private constructor(
    ports: OutboxPorts,
    calls: TransactionCalls,
    identity: ProducerIdentity,
    latestVersion: TransactionVersion,
  ) {
    this.#latestVersion = latestVersion;
    this.#calls = calls;
    this.#quota = ports.quota;
    this.#outbox = new Outbox(ports, identity, {
      isOpen: (round) => round === this.#round,
      held: (untilMs) => this.#checkDeadline(untilMs),
      admits: (queue) => this.#admits(queue),
      leaderAdds: () => this.#version === 2,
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
    return new TransactionalProducer(ports, calls, identity, await calls.latestVersion(briefly));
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
    await unlessAborted(
      this.#calls.end(this.#outbox.identity, 'abort', this.#latestVersion, moment),
      moment,
    ).catch(() => undefined);
  }

  async #commit(offsets: readonly GroupOffset[], generation: AskGeneration): Promise<void> {
    const outbox = this.#outbox;
    const round = outbox.endRound();
    const fresh = this.#stage === 'none' && offsets.length > 0 && !this.#quota.applies;
    if (fresh && outbox.hasOneLeader(round)) this.#version = this.#latestVersion;
    if (this.#version === 2) await this.#sendOffsetsFirst(round, offsets, generation);
    else await this.#sendRecordsFirst(round, offsets, generation);
    // A partition with records is added before they are delivered, so no addition is under way here.
    if (this.#stage === 'open') {
      this.#stage = 'ending';
      const next = await this.#calls.end(outbox.identity, 'commit', this.#latestVersion, outbox.ended);
      if (next) outbox.changeEpoch(next);
      // A late copy of a request could commit half of the next transaction, or put old offsets in it.
      if (this.#calls.hasStrays)
        outbox.changeEpoch(await this.#calls.nextEpoch(outbox.identity, outbox.ended));
    }
    this.#version = 1;
    this.#offsetsSent = false;
    this.#stage = 'none';
    this.#deadlineMs = Infinity;
    this.#added.clear();
    this.#round++;
    outbox.sendSoon();
  }

  async #sendOffsetsFirst(
    round: number,
    offsets: readonly GroupOffset[],
    generation: AskGeneration,
  ): Promise<void> {
    await this.#sendOffsets(offsets, await this.#beginAs(generation), generation);
    this.#offsetsSent = true;
    this.#outbox.sendSoon();
    await this.#outbox.delivered(round);
  }

  async #sendRecordsFirst(
    round: number,
    offsets: readonly GroupOffset[],
    generation: AskGeneration,
  ): Promise<void> {
    const { identity, ended } = this.#outbox;
    const delivered = this.#outbox.delivered(round);
    if (offsets.length === 0) return delivered;
    // Under a quota, the transaction begins only when a broker will take its first batch.
    const begun = this.#quota.applies ? delivered : this.#addPartitions();
    const added = begun.then(async () => {
      const member = await this.#beginAs(generation);
      await this.#calls.addGroup(identity, member.group, ended);
      return member;
    });
    const [member] = await Promise.all([added, delivered]);
    await this.#sendOffsets(offsets, member, generation);
  }

  async #beginAs(generation: AskGeneration): Promise<Generation> {
    this.#outbox.ended.throwIfAborted();
    const member = await generation();
    this.#outbox.ended.throwIfAborted();
    this.#begin();
    return member;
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

  /**
   * Kafka gives the same error to a producer that timed out and to one that was replaced, so this works out whether
   * the quota was the cause.
   */
  readonly #explain = (error: unknown): never => {
    if (error instanceof SieveError && error.remedy === 'fenced' && this.#quota.applies)
      this.#checkDeadline(performance.now());
    throw error;
  };

  #admits(queue: PartitionQueue): boolean {
    if (this.#version === 2) return this.#offsetsSent;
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

  async #sendOffsets(
    offsets: readonly GroupOffset[],
    first: Generation,
    generation: AskGeneration,
  ): Promise<void> {
    const { identity, ended } = this.#outbox;
    let member = first;
    while (!(await this.#calls.sendOffsets(identity, member, offsets, this.#version, ended)))
      member = await generation(member);
  }
}
