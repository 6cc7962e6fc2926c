import type { Results, TickBatch } from '@ticksieve/engine';
import type { Row } from './outputs';
import { pack } from './parcel';
import { createWriter, type Delivery, type Writer, type WriterPlan } from './writer';

/** A job with less to write than this, which is about 10,000 ticks, is over before a thread would have started. */
const THREAD_FROM_BYTES = 4 * 2 ** 20;
/** With more than this unwritten, reading waits. */
const MOST_QUEUED_BYTES = 16 * 2 ** 20;
const LEAST_PARCEL_BYTES = 2 ** 16;
const RECORD_BYTES = 256;

interface Queued {
  readonly delivery: Delivery;
  readonly bytes: number;
  written?: Promise<void>;
}

/** Lets the next batches be read and judged while a second thread writes the earlier ones, in order. */
export class WriteQueue {
  readonly #plan: WriterPlan;
  readonly #onFailure: (error: unknown) => void;
  readonly #queue: Queued[] = [];
  readonly #spare: SharedArrayBuffer[] = [];
  #queuedBytes = 0;
  #writer: Writer | undefined;
  #stopThread: (() => Promise<unknown>) | undefined;
  #failure: Error | undefined;

  constructor(plan: WriterPlan) {
    this.#plan = plan;
    this.#onFailure = (error) => (this.#failure ??= error as Error);
  }

  /** Copies what it is given. Throws the failure of an earlier write. */
  async add(results: Results, batch?: TickBatch, rejected: readonly Row[] = []): Promise<void> {
    if (this.#failure) throw this.#failure;
    const ticks = batch && pack(batch, results, (bytes) => this.#memoryFor(bytes));
    const records = { rejected, events: [...results.events], bars: [...results.bars] as object[] as Row[] };
    const bytes =
      (ticks?.memory.byteLength ?? 0) +
      RECORD_BYTES * (results.events.length + results.bars.length) +
      rejected.reduce((sum, { record }) => sum + RECORD_BYTES + String(record).length, 0);
    const queued = { delivery: { ticks, records }, bytes };
    this.#queue.push(queued);
    this.#queuedBytes += bytes;
    if (this.#writer) this.#send(this.#writer, queued);
    else if (this.#queuedBytes >= THREAD_FROM_BYTES) {
      const { writer, stop } = (await import('./writer-thread')).startWriterThread();
      this.#stopThread = stop;
      this.#start(writer);
    }
    while (this.#queuedBytes > MOST_QUEUED_BYTES) await this.#releaseOldest();
  }

  /** Resolves once the files are whole. */
  async close(): Promise<void> {
    if (this.#failure) throw this.#failure;
    await (this.#writer ?? this.#start(createWriter())).close();
  }

  /** Call it however the job ends. */
  async stop(): Promise<void> {
    await this.#stopThread?.();
  }

  #start(writer: Writer): Writer {
    writer.open(this.#plan).catch(this.#onFailure);
    for (const queued of this.#queue) this.#send(writer, queued);
    return (this.#writer = writer);
  }

  #send(writer: Writer, queued: Queued): void {
    queued.written = writer.write(queued.delivery);
    queued.written.catch(this.#onFailure);
  }

  async #releaseOldest(): Promise<void> {
    const { delivery, bytes, written } = this.#queue.shift() as Queued;
    await written;
    this.#queuedBytes -= bytes;
    if (delivery.ticks) this.#spare.push(delivery.ticks.memory);
  }

  /** Sizes are powers of two, so that few are ever made. */
  #memoryFor(bytes: number): SharedArrayBuffer {
    const spare = this.#spare.pop();
    if (spare && spare.byteLength >= bytes) return spare;
    return new SharedArrayBuffer(Math.max(LEAST_PARCEL_BYTES, 2 ** Math.ceil(Math.log2(bytes))));
  }
}
