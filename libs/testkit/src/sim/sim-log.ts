import { SieveError } from '@ticksieve/engine';
import type {
  Group,
  GroupOffset,
  GroupOptions,
  Joined,
  Log,
  PartitionBounds,
  PartitionReader,
  Producer,
  TopicInfo,
} from '@ticksieve/runtime';
import type { Author, Broker, Session } from './broker';
import type { PartitionLog } from './partition-log';
import type { Process } from './process';
import { SimProducer } from './sim-producer';
import { SimReader } from './sim-reader';

const MISSING = new SieveError('retry', 'topic_missing', 'No such topic.');
const UNSTABLE = new SieveError('retry', 'offsets_unstable', 'A transaction has this offset pending.');

/** The log port of one process, over the simulated broker. */
export class SimLog implements Log {
  /** Request options that a planted bug may turn off. */
  requireStable = true;
  readCommitted = true;
  readonly #process: Process;
  readonly #broker: Broker;
  readonly #author: Author;

  constructor(process: Process, broker: Broker, author: Author) {
    this.#process = process;
    this.#broker = broker;
    this.#author = author;
  }

  describeTopic(name: string): Promise<TopicInfo | undefined> {
    return this.#process.ask('other', () => {
      const topic = this.#broker.topics.get(name);
      return topic && { id: topic.id, partitions: topic.partitions.length };
    });
  }

  createTopic(name: string, partitions: number, configs: Readonly<Record<string, string>>): Promise<void> {
    return this.#process.ask('other', () => this.#broker.createTopic(name, partitions, configs));
  }

  topicConfigs(name: string): Promise<Readonly<Record<string, string>>> {
    return this.#process.ask('other', () => this.#broker.topics.get(name)?.configs ?? MISSING);
  }

  bounds(topic: string, partition: number): Promise<PartitionBounds> {
    return this.#inspect(topic, partition, ({ start, stableEnd, end }) => ({ start, stableEnd, end }));
  }

  endOffset(topic: string, partition: number): Promise<number> {
    return this.#inspect(topic, partition, ({ end }) => end);
  }

  offsetAt(topic: string, partition: number, timestampMs: number): Promise<number> {
    return this.#inspect(
      topic,
      partition,
      (log) => log.records.find((record) => record.timestampMs >= timestampMs)?.offset ?? log.stableEnd,
    );
  }

  read(topic: string, partition: number, offset: number): PartitionReader {
    const log = (): PartitionLog | undefined => this.#broker.partitionsOf(topic).at(partition);
    return new SimReader(this.#process, log, offset, !this.readCommitted);
  }

  async openProducer(id: string, timeoutMs: number): Promise<Producer> {
    const session = await this.#process.request<Session>('fence', (answer) =>
      this.#broker.openSession(id, timeoutMs, this.#author, answer),
    );
    return new SimProducer(this.#process, this.#broker, session);
  }

  openPublisher(): never {
    throw new Error('the runtime writes in transactions only');
  }

  committedOffset(_group: string, topic: string, partition: number): Promise<GroupOffset | undefined> {
    const broker = this.#broker;
    return this.#process.ask('lookup', () =>
      this.requireStable && broker.isPending(topic, partition) ? UNSTABLE : broker.offsetOf(topic, partition),
    );
  }

  openGroup(options: GroupOptions): Group {
    const [process, { coordinator }] = [this.#process, this.#broker];
    let memberId = '';
    const note = <T>(answer: T): T => {
      if (answer === 'evicted') memberId = '';
      return answer;
    };
    return {
      async join(userData) {
        const asked = memberId;
        const joined = await process.request<Joined | 'evicted'>('join', (answer) =>
          coordinator.join(options, asked, userData, answer),
        );
        if (joined !== 'evicted') memberId = joined.memberId;
        return note(joined);
      },
      sync: (joined, assignments) =>
        process
          .request<Awaited<ReturnType<Group['sync']>>>('sync', (answer) =>
            coordinator.sync(joined, assignments, answer),
          )
          .then(note),
      heartbeat: (joined) =>
        process
          .ask<Awaited<ReturnType<Group['heartbeat']>>>('other', () => coordinator.heartbeat(joined))
          .then(note),
      leave: () => process.ask('other', () => coordinator.leave(options.instanceId, memberId)),
      close: () => Promise.resolve(),
    };
  }

  close(): Promise<void> {
    return Promise.resolve();
  }

  #inspect<T>(topic: string, partition: number, read: (log: PartitionLog) => T): Promise<T> {
    return this.#process.ask<T>('other', () => {
      const log = this.#broker.partitionsOf(topic).at(partition);
      return log ? read(log) : MISSING;
    });
  }
}
