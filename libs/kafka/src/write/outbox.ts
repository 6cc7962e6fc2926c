import { setMaxListeners } from 'node:events';
import type { SieveError } from '@ticksieve/engine';
import type { RecordWriter } from '@ticksieve/runtime';
import { REQUEST_BYTES, type DraftBatch } from '../batch/batch-writer';
import type { Codec } from '../batch/compression';
import { release } from '../buffer-pool';
import { brokerError, Code, PassingError } from '../errors';
import type { Cluster } from '../network/cluster';
import type { Lane } from '../network/lane';
import { addingProduceRequest, type OutgoingBatch, produceRequest } from '../protocol/produce';
import { partitionKey } from '../protocol/request';
import type { ProducerIdentity } from '../protocol/transactions';
import { Signal } from '../signal';
import { PartitionQueue, type QueuedBatch } from './partition-queue';
import type { Quota } from './quota';

const MAX_REQUESTS_IN_FLIGHT = 4;
/**
 * A partition's open batch is sent early if it has this size and the partition wrote nothing in the latest step. So a
 * partition that keeps writing fills whole batches, and one that waits for its turn holds little memory.
 */
const SEND_FROM_BYTES = 128 << 10;
/** Beyond this, an LZ4 frame declares blocks of 4 MB, which its writer and every reader then allocate. */
const MOST_COMPRESSED_BYTES = 256 << 10;

export interface OutboxPorts {
  readonly cluster: Cluster;
  readonly lane: Lane;
  readonly codec: Codec | undefined;
  readonly quota: Quota;
}

/**
 * Lets the open transaction decide when batches may be sent. Call `Outbox.sendSoon` whenever one of its answers
 * changes.
 */
interface Gate {
  /** Whether batches of this round may be sent yet. A round is one transaction, or one flush of a publisher. */
  isOpen(round: number): boolean;
  /** Called when the quota delays a batch until at least that time. It may throw, which ends the outbox. */
  held(untilMs: number): void;
  /** Whether a batch may go to this partition now. */
  admits(queue: PartitionQueue): boolean;
  /** Whether the leader is to add the partitions to the transaction. */
  leaderAdds(): boolean;
}

const ALWAYS_OPEN: Gate = {
  isOpen: () => true,
  held: () => undefined,
  admits: () => true,
  leaderAdds: () => false,
};

interface Attempt extends OutgoingBatch {
  readonly queue: PartitionQueue;
  readonly batch: QueuedBatch;
  /** Sent before the batch ahead of it was acknowledged. */
  readonly pipelined: boolean;
}

/** Delivers one producer's batches to their leaders, each once and in order. The first lasting failure ends it. */
export class Outbox {
  readonly #ports: OutboxPorts;
  readonly #gate: Gate;
  readonly #ended = new AbortController();
  readonly #progress = new Signal();
  readonly #queues = new Map<string, PartitionQueue>();
  /** The partitions that have batches to send. The one that was served last is at the end. */
  readonly #waiting = new Set<PartitionQueue>();
  /** The partitions whose writers have been used since batches were last sent. */
  #written = new Set<PartitionQueue>();
  /** The partitions that were in `#written` one step earlier. */
  #writtenBefore = new Set<PartitionQueue>();
  readonly #requestsInFlight = new Map<string, number>();
  #identity: ProducerIdentity;
  #round = 0;
  #queuedBytes = 0;
  #planned = false;

  constructor(ports: OutboxPorts, identity: ProducerIdentity, gate = ALWAYS_OPEN) {
    this.#ports = ports;
    this.#identity = identity;
    this.#gate = gate;
    setMaxListeners(0, this.#ended.signal);
  }

  get identity(): ProducerIdentity {
    return this.#identity;
  }

  /** Aborts with the failure. */
  get ended(): AbortSignal {
    return this.#ended.signal;
  }

  get pendingBytes(): number {
    let bytes = this.#queuedBytes;
    for (const queue of this.#queues.values()) bytes += queue.writer.openBytes;
    return bytes;
  }

  writer(topic: string, partition: number, mostBatchBytes?: number): RecordWriter {
    const queue =
      this.#queues.get(partitionKey(topic, partition)) ?? this.#addQueue(topic, partition, mostBatchBytes);
    this.#written.add(queue);
    this.sendSoon();
    return queue.writer;
  }

  /** The partitions with unacknowledged records of this round, full batches or not. */
  partitionsOf(round: number): PartitionQueue[] {
    return [...this.#queues.values()].filter(
      (queue) => queue.batches[0]?.round === round || (round === this.#round && queue.writer.openBytes > 0),
    );
  }

  /** Whether one broker leads all the partitions of this round. It is false while any leader is unknown. */
  hasOneLeader(round: number): boolean {
    const { cluster } = this.#ports;
    const leaders = new Set(
      this.partitionsOf(round).map(({ topic, partition }) => cluster.knownLeader(topic, partition)?.address),
    );
    return leaders.size <= 1 && !leaders.has(undefined);
  }

  /** Seals every open batch. Returns the round that has ended. */
  endRound(): number {
    for (const queue of this.#queues.values()) queue.writer.seal();
    return this.#round++;
  }

  delivered(round: number): Promise<void> {
    return this.#until(() => [...this.#waiting].every((queue) => queue.batches[0].round > round));
  }

  drain(bytes: number): Promise<void> {
    return this.#until(() => this.#queuedBytes === 0 || this.pendingBytes <= bytes);
  }

  /** Call this only between two rounds, when no request is under way. */
  changeEpoch(identity: ProducerIdentity): void {
    this.#identity = identity;
    for (const queue of this.#queues.values()) queue.restartSequence();
  }

  /** Queued buffers are not pooled again, since a socket may still be reading them. */
  end(error: unknown): void {
    this.#ended.abort(error);
    for (const queue of this.#waiting) queue.batches.length = 0;
    this.#waiting.clear();
    this.#queuedBytes = 0;
    this.#progress.notify();
  }

  readonly sendSoon = (): void => {
    if (this.#planned) return;
    this.#planned = true;
    queueMicrotask(() => {
      this.#sealFinished();
      this.#planned = false;
      try {
        while (this.#sendSome());
      } catch (error) {
        this.end(error);
      }
    });
  };

  #sealFinished(): void {
    if (this.#written.size === 0) return;
    for (const queue of this.#writtenBefore)
      if (!this.#written.has(queue) && queue.writer.openBytes >= SEND_FROM_BYTES) queue.writer.seal();
    [this.#writtenBefore, this.#written] = [this.#written, this.#writtenBefore];
    this.#written.clear();
  }

  async #until(reached: () => boolean): Promise<void> {
    while (!reached()) await this.#progress.wait();
    this.ended.throwIfAborted();
  }

  #addQueue(topic: string, partition: number, mostBatchBytes: number | undefined): PartitionQueue {
    const onBatch = (draft: DraftBatch): void => this.#enqueue(queue, draft);
    const { cluster, codec } = this.#ports;
    const limit = codec ? Math.min(mostBatchBytes ?? Infinity, MOST_COMPRESSED_BYTES) : mostBatchBytes;
    const queue = new PartitionQueue(topic, partition, cluster.policy, onBatch, limit);
    this.#queues.set(queue.key, queue);
    return queue;
  }

  #enqueue(queue: PartitionQueue, draft: DraftBatch): void {
    if (this.ended.aborted) return release(draft.buffer);
    queue.batches.push({ draft, round: this.#round });
    this.#queuedBytes += draft.length;
    this.#waiting.add(queue);
    this.sendSoon();
  }

  /** Starts at most one request at each broker. Returns whether it started any. */
  #sendSome(): boolean {
    const requests = new Map<string, { attempts: Attempt[]; bytes: number }>();
    for (const queue of [...this.#waiting]) {
      const { topic, partition, next: batch } = queue;
      const address = batch && this.#route(queue);
      if (!batch || !address || !this.#mayGo(queue, batch, address)) continue;
      const request = requests.get(address) ?? { attempts: [], bytes: 0 };
      const fits = request.bytes === 0 || request.bytes + batch.draft.length <= REQUEST_BYTES;
      if (!fits || this.#requestsInFlight.get(address) === MAX_REQUESTS_IN_FLIGHT) continue;
      const bytes = queue.send(address, this.#identity, this.#ports.codec);
      request.attempts.push({ topic, partition, bytes, queue, batch, pipelined: batch !== queue.batches[0] });
      request.bytes += bytes.length;
      requests.set(address, request);
      this.#waiting.delete(queue);
      this.#waiting.add(queue);
    }
    for (const [address, { attempts }] of requests) void this.#produce(address, attempts);
    return requests.size > 0;
  }

  /**
   * The quota is checked before the partition joins the transaction, so that no transaction begins only to wait for a
   * throttle.
   */
  #mayGo(queue: PartitionQueue, { round }: QueuedBatch, address: string): boolean {
    const { quota } = this.#ports;
    if (!this.#gate.isOpen(round)) return false;
    const heldUntilMs = quota.heldUntilMs(address);
    if (heldUntilMs === undefined) return this.#gate.admits(queue) && queue.canSendTo(address);
    this.#gate.held(heldUntilMs);
    quota.wait(this.sendSoon);
    return false;
  }

  #route(queue: PartitionQueue): string | undefined {
    const leader = this.#ports.cluster.knownLeader(queue.topic, queue.partition);
    if (leader) return leader.address;
    queue.paused = true;
    this.#ports.cluster.findLeader(queue.topic, queue.partition).then(
      () => this.#resume(queue),
      (error: unknown) => this.#pause(queue, error),
    );
    return undefined;
  }

  async #produce(address: string, attempts: readonly Attempt[]): Promise<void> {
    const { lane, cluster, quota, codec } = this.#ports;
    const count = (change: number): unknown =>
      this.#requestsInFlight.set(address, (this.#requestsInFlight.get(address) ?? 0) + change);
    // The broker is told to wait for its replicas for less than the request's time-out, so that its answer arrives
    // before the connection is given up.
    const request = (this.#gate.leaderAdds() ? addingProduceRequest : produceRequest)(
      this.#identity.transactionalId,
      attempts,
      cluster.channelSettings.requestTimeoutMs >> 1,
    );
    count(1);
    quota.sent(address);
    const outcome = await lane.send(address, request, this.ended).catch((error: Error) => error);
    count(-1);
    const bytes = attempts.reduce((sum, { batch }) => sum + batch.draft.length, 0);
    quota.settled(address, bytes, outcome instanceof Error ? 0 : outcome.throttleMs);
    for (const attempt of attempts) {
      if (this.ended.aborted) return;
      if (outcome instanceof Error) this.#settle(attempt, outcome);
      else this.#answered(attempt, outcome.codes.get(attempt.queue.key) ?? Code.NotAttempted);
      // Splitting seals the open batch, which counts its own bytes meanwhile.
      const grownBytes = this.ended.aborted ? 0 : attempt.queue.splitIfRefused(codec);
      this.#queuedBytes += grownBytes;
    }
    this.#progress.notify();
    this.sendSoon();
  }

  /**
   * Handles the broker's answer for one batch. It may be "too large", because the topic's limit may be unknown or
   * just lowered, and a broker that recompresses can enlarge a batch.
   */
  #answered(attempt: Attempt, code: number): void {
    const { queue, batch } = attempt;
    if (code !== Code.BatchTooLarge && code !== Code.BatchLargerThanSegment)
      return this.#settle(attempt, failureOf(attempt, code));
    if (batch.draft.count === 1) return this.end(recordTooLarge(attempt, code));
    // Only the oldest batch is split. An earlier one may be in the log without an acknowledgement, and must be sent
    // again unchanged.
    if (batch === queue.batches[0]) queue.refuseOldest();
    queue.reject();
  }

  #settle({ queue, batch }: Attempt, failure: Error | undefined): void {
    if (failure) {
      if (queue.reject() || !(failure instanceof PassingError)) this.#pause(queue, failure);
      return;
    }
    this.#queuedBytes -= queue.acknowledge(batch);
    if (queue.batches.length === 0) this.#waiting.delete(queue);
  }

  #pause(queue: PartitionQueue, error: unknown): void {
    if (this.ended.aborted) return;
    queue.paused = true;
    this.#ports.cluster.forgetLeader(queue.topic, queue.partition);
    try {
      setTimeout(() => this.#resume(queue), queue.backoff.delayMs(error));
    } catch (final) {
      this.end(final);
    }
  }

  #resume(queue: PartitionQueue): void {
    queue.paused = false;
    this.sendSoon();
  }
}

function recordTooLarge({ topic, partition, bytes }: Attempt, code: number): SieveError {
  return brokerError(code, `write a record of ${bytes.length} bytes to ${topic} partition ${partition}`);
}

function failureOf({ queue, pipelined }: Attempt, code: number): Error | undefined {
  if (code === Code.None || code === Code.DuplicateSequence) return undefined;
  const error = brokerError(code, `write to ${queue.topic} partition ${queue.partition}`);
  return pipelined && code === Code.OutOfOrderSequence ? new PassingError(error.message, code) : error;
}
