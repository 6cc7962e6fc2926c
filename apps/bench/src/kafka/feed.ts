import { setTimeout as sleep } from 'node:timers/promises';
import { createTickEncoder, type TickEncoder } from '@ticksieve/codec';
import { readTick, TickBatch, type Tick } from '@ticksieve/engine';
import { TickGenerator, type StreamOptions, type TrueCounts } from '@ticksieve/generator';
import { partitionOf, type Publisher } from '@ticksieve/runtime';
import { uniqueName } from '@ticksieve/testkit';
import type { Session } from '../suite';
import { expiringWorkload, PARTITIONS, type IdKind } from '../workload';
import { openLab, type TopicConfigs } from './lab';
import { createProtobufEncoder } from './protobuf-encoder';

export type FeedFormat = 'avro' | 'json' | 'protobuf';

const PENDING_BYTES = 8 << 20;

/** An input topic, written as a plain producer would write it. */
export class Feed {
  /** The ticks sent last. */
  readonly batch = new TickBatch();
  readonly #publisher: Publisher;
  readonly #encoder: TickEncoder;

  private constructor(
    readonly topic: string,
    publisher: Publisher,
    encoder: TickEncoder,
  ) {
    this.#publisher = publisher;
    this.#encoder = encoder;
  }

  static async open(
    session: Session,
    format: FeedFormat = 'avro',
    configs: TopicConfigs = {},
  ): Promise<Feed> {
    const { log, registry } = await session.shared(openLab);
    const topic = uniqueName('input');
    await log.createTopic(topic, PARTITIONS, configs);
    const encoder =
      format === 'protobuf'
        ? await createProtobufEncoder(registry, topic)
        : await createTickEncoder({ format, topic, registry, marked: false });
    const publisher = await log.openPublisher();
    session.defer(() => publisher.close());
    return new Feed(topic, publisher, encoder);
  }

  /** Writes `batch`, without waiting. */
  write(): void {
    const { batch } = this;
    const nowMs = Date.now();
    for (let row = 0; row < batch.count; row++) {
      const partition = partitionOf(
        'murmur2',
        batch.text,
        batch.symbol.at[row],
        batch.symbol.length[row],
        PARTITIONS,
      );
      const writer = this.#publisher.writer(this.topic, partition);
      writer.timestampMs = nowMs;
      this.#encoder.write(writer, batch, row);
    }
  }

  flush(): Promise<void> {
    return this.#publisher.flush();
  }

  /** Sends the stream's next ticks as fast as the broker takes them. */
  async load(generator: TickGenerator, ticks = generator.options.ticks): Promise<void> {
    for (let left = ticks; left > 0;) {
      left -= generator.fill(this.batch, left);
      this.write();
      await this.#publisher.drain(PENDING_BYTES);
    }
    await this.flush();
  }

  /**
   * Sends the rest of the stream on a fixed schedule, whatever the broker and its readers do.
   * `sending` is told each tick's event time and when it was due.
   */
  async pace(
    generator: TickGenerator,
    ticksPerSecond: number,
    sending?: (timeUs: number, dueMs: number) => void,
  ): Promise<void> {
    const { batch } = this;
    const stepMs = 1000 / ticksPerSecond;
    const startMs = performance.now();
    const flushes: Promise<void>[] = [];
    for (let sent = 0; !generator.done;) {
      await sleep(1);
      const due = Math.floor((performance.now() - startMs) / stepMs);
      while (sent < due && generator.fill(batch, due - sent) > 0) {
        for (let row = 0; row < batch.count; row++)
          sending?.(batch.timeUs[row], startMs + (sent + row + 1) * stepMs);
        sent += batch.count;
        this.write();
      }
      flushes.push(this.flush());
    }
    await Promise.all(flushes);
  }
}

export interface Backlog {
  readonly feed: Feed;
  readonly stream: StreamOptions;
  readonly counts: TrueCounts;
  readonly lastTicks: readonly Tick[];
}

export async function loadBacklog(
  session: Session,
  stream: Partial<StreamOptions>,
  format?: FeedFormat,
): Promise<Backlog> {
  const feed = await Feed.open(session, format);
  const generator = new TickGenerator(stream);
  await feed.load(generator);
  const lastTicks = Array.from({ length: feed.batch.count }, (_, row) => readTick(feed.batch, row));
  return { feed, stream: generator.options, counts: generator.counts, lastTicks };
}

function backlogTicks(session: Session): number {
  return session.ticks ?? session.sized(12_000_000, 60_000);
}

function loader(ids: IdKind): (session: Session) => Promise<Backlog> {
  return (session) => loadBacklog(session, expiringWorkload(ids, backlogTicks(session)));
}

/** The default workload's topics, for `session.shared`. Each is loaded once, and every run reads it as a new group. */
export const BACKLOGS = { rising: loader('rising'), random: loader('random') };
