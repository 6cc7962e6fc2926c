import { finishBatch, sequenceAfter } from '../batch/batch-header';
import { splitBatch } from '../batch/batch-split';
import { BatchWriter, type DraftBatch } from '../batch/batch-writer';
import type { Codec } from '../batch/compression';
import { At } from '../batch/layout';
import { release } from '../buffer-pool';
import { Backoff, type RetryPolicy } from '../network/retry';
import { partitionKey } from '../protocol/request';
import type { ProducerIdentity } from '../protocol/transactions';

/** A broker recognises a repeat of a producer's last five batches only. */
const MAX_IN_FLIGHT = 4;
/**
 * A broker is assumed to remember this producer for this long after an acknowledgement. Its real limit is a day by
 * default.
 */
const REMEMBERED_MS = 60_000;

export interface QueuedBatch {
  readonly draft: DraftBatch;
  /** The transaction or flush that it belongs to. */
  readonly round: number;
  /** Made for the first attempt. Every later one sends the same bytes, and so the same sequence. */
  bytes?: Buffer;
  acknowledged?: boolean;
}

/**
 * One partition's batches, in order, until each is acknowledged. After any failure, the attempts under
 * way are awaited and sending starts again from the oldest.
 */
export class PartitionQueue {
  readonly key: string;
  readonly writer: BatchWriter;
  readonly backoff: Backoff;
  readonly batches: QueuedBatch[] = [];
  /** True while the partition's leader is being looked up, or during the delay after a failure. */
  paused = false;
  sequence = 0;
  #inFlight = 0;
  #nextToSend = 0;
  #failed = false;
  #address = '';
  #acknowledgedAtMs = -Infinity;
  /** Set from the refusal of a batch as too large until it is split. */
  #splitToBytes: number | undefined;

  constructor(
    readonly topic: string,
    readonly partition: number,
    policy: RetryPolicy,
    onBatch: (draft: DraftBatch) => void,
    mostBatchBytes?: number,
  ) {
    this.key = partitionKey(topic, partition);
    this.writer = new BatchWriter(onBatch, mostBatchBytes);
    this.backoff = new Backoff(policy);
  }

  get next(): QueuedBatch | undefined {
    return this.paused || this.#failed ? undefined : this.batches.at(this.#nextToSend);
  }

  /**
   * Whether another batch may go to this broker now. A broker that does not know the producer accepts any sequence
   * number, so it gets one batch at a time, lest the second overtake the first.
   */
  canSendTo(address: string): boolean {
    if (this.#inFlight === 0) return true;
    const known = performance.now() - this.#acknowledgedAtMs < REMEMBERED_MS;
    return known && address === this.#address && this.#nextToSend < MAX_IN_FLIGHT;
  }

  /** Marks the batch `next` as sent. */
  send(address: string, producer: ProducerIdentity, codec: Codec | undefined): Buffer {
    const batch = this.batches[this.#nextToSend++];
    this.#inFlight++;
    this.#address = address;
    if (!batch.bytes) {
      batch.bytes = finishBatch(batch.draft, producer, this.sequence, codec);
      this.sequence = sequenceAfter(this.sequence, batch.draft.count);
    }
    return batch.bytes;
  }

  /** Returns the bytes that are no longer pending. */
  acknowledge(batch: QueuedBatch): number {
    let freedBytes = 0;
    batch.acknowledged = true;
    this.#acknowledgedAtMs = performance.now();
    this.backoff.succeeded();
    while (this.#nextToSend > 0 && this.batches[0].acknowledged) {
      const [{ draft }] = this.batches.splice(0, 1);
      this.#nextToSend--;
      freedBytes += draft.length;
      release(draft.buffer);
    }
    this.#landed();
    return freedBytes;
  }

  /**
   * Notes a failed attempt. Returns false if an earlier attempt has already failed, since this failure then only
   * follows from that one.
   */
  reject(): boolean {
    const first = !this.#failed;
    this.#failed = true;
    this.#acknowledgedAtMs = -Infinity;
    this.#landed();
    return first;
  }

  /** The broker has refused the oldest batch as too large. Call `splitIfRefused` once nothing is under way. */
  refuseOldest(): void {
    this.#splitToBytes = this.batches[0].draft.length >> 1;
  }

  /**
   * Halves the size of this partition's batches, the queued ones included. Each record keeps its sequence, so
   * a stray copy of an old batch cannot double it. Returns by how much the pending bytes have grown.
   */
  splitIfRefused(codec: Codec | undefined): number {
    const mostBytes = this.#splitToBytes;
    if (mostBytes === undefined || this.#inFlight > 0) return 0;
    this.#splitToBytes = undefined;
    this.writer.shrink(mostBytes);
    this.sequence = this.batches[0].bytes?.readInt32BE(At.BaseSequence) ?? this.sequence;
    let grownBytes = 0;
    for (const { draft, bytes, round } of this.batches.splice(0)) {
      for (const piece of splitBatch(draft, bytes, codec, mostBytes)) {
        this.batches.push({ draft: piece, round });
        grownBytes += piece.length;
      }
      grownBytes -= draft.length;
      release(draft.buffer);
    }
    return grownBytes;
  }

  /** Starts the sequence numbers again for a new epoch. No request may be under way. */
  restartSequence(): void {
    this.sequence = 0;
    this.#acknowledgedAtMs = -Infinity;
  }

  #landed(): void {
    if (--this.#inFlight > 0 || !this.#failed) return;
    this.#failed = false;
    this.#nextToSend = 0;
    for (const batch of this.batches) batch.acknowledged = false;
  }
}
