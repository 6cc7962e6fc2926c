import { carriesSequence, createTickEncoder, type TickEncoder } from '@ticksieve/codec';
import { Verdict, type TickBatch } from '@ticksieve/engine';
import {
  partitionOf,
  type Log,
  type Partitioner,
  type Publisher,
  type RecordWriter,
} from '@ticksieve/runtime';
import type { Config } from '../config';
import { ensureTopic, registryOf } from './connect';
import { publishFormat } from './formats';
import { partitionerFor } from './partitioner';

const MOST_PENDING_BYTES = 8 << 20;

/** Sends ticks to one input topic, each to its symbol's partition. */
export class TickSender {
  readonly #encoder: TickEncoder;
  readonly #partitioner: Partitioner;
  readonly #writers: readonly RecordWriter[];
  #flushing = false;
  #unflushed = false;

  private constructor(
    readonly publisher: Publisher,
    readonly partitions: number,
    encoder: TickEncoder,
    topic: string,
    partitioner: Partitioner,
  ) {
    this.#encoder = encoder;
    this.#partitioner = partitioner;
    this.#writers = Array.from({ length: partitions }, (_, each) => publisher.writer(topic, each));
  }

  /** Creates the topic with `newPartitions` if it is missing. Closing the log ends the sender. */
  static async open(
    log: Log,
    config: Config,
    newPartitions: number,
    input = config.input,
  ): Promise<TickSender> {
    const { topic } = input;
    const format = await publishFormat(log, config, input);
    const registry = registryOf(config);
    const encoder = await createTickEncoder({ format, topic, registry, input, extra: config.engine.extra });
    const { partitions } = await ensureTopic(log, topic, newPartitions);
    const partitioner = await partitionerFor(log, config);
    return new TickSender(await log.openPublisher(), partitions, encoder, topic, partitioner);
  }

  /**
   * Sends the pending rows of a validated batch. A skipped row goes too where it has a `seq`, since that
   * number must count as seen. Waits while the broker is behind.
   */
  async send(batch: TickBatch, isOwn?: (row: number) => boolean): Promise<void> {
    const nowMs = Date.now();
    for (const writer of this.#writers) writer.timestampMs = nowMs;
    this.#write(batch, isOwn);
    this.#unflushed = true;
    // A failure ends the publisher, so the next drain or flush reports it.
    if (!this.#flushing) this.#keepFlushing().catch(() => undefined);
    await this.publisher.drain(MOST_PENDING_BYTES);
  }

  /** A slow source, such as a pipe, must not wait for a full record batch. A fast one fills them meanwhile. */
  async #keepFlushing(): Promise<void> {
    this.#flushing = true;
    while (this.#unflushed) {
      this.#unflushed = false;
      await this.publisher.flush();
    }
    this.#flushing = false;
  }

  #write(batch: TickBatch, isOwn?: (row: number) => boolean): void {
    const { verdict, symbol, text } = batch;
    for (let row = 0; row < batch.count; row++) {
      if (
        verdict[row] !== Verdict.Pending &&
        !(verdict[row] === Verdict.Skipped && carriesSequence(batch, row))
      )
        continue;
      if (isOwn?.(row) === false) continue;
      const partition = partitionOf(
        this.#partitioner,
        text,
        symbol.at[row],
        symbol.length[row],
        this.partitions,
      );
      this.#encoder.write(this.#writers[partition], batch, row);
    }
  }
}
