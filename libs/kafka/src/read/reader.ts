import { SieveError } from '@ticksieve/engine';
import type { PartitionReader, RecordColumns } from '@ticksieve/runtime';
import { BatchCursor } from '../batch/batch-cursor';
import { type BatchScan, scanBatches } from '../batch/batch-scan';
import { loadCodec, loadedCodec } from '../batch/compression';
import { acquire, release } from '../buffer-pool';
import type { FetchedPartition } from '../protocol/fetch';
import { Signal } from '../signal';

/** A reader that holds no more than this has room, however many fetches brought it. */
const LOW_BYTES = 1 << 20;

interface Chunk {
  readonly buffer: Buffer;
  readonly cursor: BatchCursor;
}

/** One partition's fetched batches. It holds at most two full fetches, and asks for none until it has room. */
export class Reader implements PartitionReader {
  position: number;
  stableEnd = Infinity;
  fetchOffset: number;
  /** The largest batch of the latest fetch that had one. */
  batchBytes = 0;
  readonly #onRoom: () => void;
  readonly #news = new Signal();
  readonly #chunks: Chunk[] = [];
  #heldBytes = 0;
  /**
   * A buffer that has been read to its end. It is kept until the next poll, since the last poll's columns may point
   * into it.
   */
  #spent: Buffer | undefined;
  #codecsLoading = 0;
  #stableEndChanged = false;
  /** Thrown once everything fetched before it has been handed out. */
  #failure: unknown;
  #closed = false;

  constructor(
    readonly topic: string,
    readonly partition: number,
    offset: number,
    onRoom: () => void,
  ) {
    this.position = this.fetchOffset = offset;
    this.#onRoom = onRoom;
  }

  get ended(): boolean {
    return this.#closed || this.#failure !== undefined;
  }

  get hasRoom(): boolean {
    return this.#heldBytes <= LOW_BYTES || this.#chunks.length < 2;
  }

  poll(into: RecordColumns): boolean {
    into.count = 0;
    this.#stableEndChanged = false;
    if (this.#closed || this.#codecsLoading > 0) return false;
    while (into.count === 0 && this.#chunks.length > 0) this.#fill(into, this.#chunks[0]);
    if (into.count === 0 && this.#failure !== undefined) throw this.#failure;
    return into.count > 0;
  }

  async ready(): Promise<void> {
    const readable = this.#codecsLoading === 0 && (this.#chunks.length > 0 || this.ended);
    if (!readable && !this.#closed && !this.#stableEndChanged) await this.#news.wait();
    this.#stableEndChanged = false;
  }

  close(): void {
    this.#closed = true;
    this.#chunks.length = 0;
    this.#news.notify();
    this.#onRoom();
  }

  /** Takes the answer to a fetch at `fetchOffset`, and copies what it keeps. */
  accept({ batches, aborted, stableEnd }: FetchedPartition): void {
    this.setStableEnd(stableEnd);
    let scan: BatchScan;
    try {
      scan = scanBatches(batches, this.fetchOffset);
    } catch (error) {
      return this.fail(this.#unreadable(this.fetchOffset, error));
    }
    if (scan.largestBatchBytes > 0) this.batchBytes = scan.largestBatchBytes;
    if (scan.wholeBytes === 0) return;
    const buffer = acquire(scan.wholeBytes);
    batches.copy(buffer, 0, 0, scan.wholeBytes);
    const cursor = new BatchCursor(buffer.subarray(0, scan.wholeBytes), this.fetchOffset, aborted);
    this.#chunks.push({ buffer, cursor });
    this.#heldBytes += buffer.length;
    this.fetchOffset = scan.nextOffset;
    for (const codec of scan.codecs) if (!loadedCodec(codec)) void this.#load(codec);
    this.#news.notify();
  }

  setStableEnd(stableEnd: number): void {
    if (stableEnd === this.stableEnd) return;
    this.stableEnd = stableEnd;
    this.#stableEndChanged = true;
    this.#news.notify();
  }

  fail(error: unknown): void {
    this.#failure ??= error;
    this.#news.notify();
  }

  #fill(into: RecordColumns, { buffer, cursor }: Chunk): void {
    if (this.#spent) release(this.#spent);
    this.#spent = undefined;
    try {
      cursor.fill(into);
    } catch (error) {
      this.#failAtOnce(this.#unreadable(cursor.position, error));
    }
    this.position = cursor.position;
    if (!cursor.done) return;
    const hadRoom = this.hasRoom;
    this.#chunks.shift();
    this.#heldBytes -= buffer.length;
    this.#spent = buffer;
    if (!hadRoom) this.#onRoom();
  }

  async #load(codec: number): Promise<void> {
    this.#codecsLoading++;
    await loadCodec(codec).catch((error: unknown) =>
      this.#failAtOnce(this.#unreadable(this.position, error)),
    );
    this.#codecsLoading--;
    this.#news.notify();
  }

  #failAtOnce(error: SieveError): void {
    this.#failure = error;
    this.#chunks.length = 0;
  }

  #unreadable(offset: number, cause: unknown): SieveError {
    const message =
      `The record batch at offset ${offset} of ${this.topic} partition ${this.partition} cannot be read: ` +
      `${(cause as Error).message}. Check its producer and the broker's disk, or move past it with ticksieve reset --keep-state --to TIME.`;
    return new SieveError('fatal', 'batch_unreadable', message, { cause });
  }
}
