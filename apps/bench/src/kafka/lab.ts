import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Registry } from '@ticksieve/codec';
import { openLog } from '@ticksieve/kafka';
import type { Log } from '@ticksieve/runtime';
import { adminOf, startServices, uniqueName } from '@ticksieve/testkit';
import { sum } from '../measure/statistics';
import type { Session } from '../suite';
import { PARTITIONS } from '../workload';

const OUTPUTS = ['clean', 'features', 'events', 'rejected'] as const;

const BROKER_PROPERTIES = {
  // A run writes gigabytes. Deleted at once, they are not written back to disk during the next. This is also how often
  // the broker looks for logs to delete, and at 0 it would wake every millisecond.
  'log.segment.delete.delay.ms': 100,
  'log.initial.task.delay.ms': 0,
  'log.retention.check.interval.ms': 10_000,
};

export type TopicConfigs = Readonly<Record<string, string>>;

/** One run's consumer group, topics and disk. */
export interface App {
  readonly name: string;
  readonly topics: Readonly<Record<'input' | (typeof OUTPUTS)[number], string>>;
  readonly dir: string;
}

/** The one broker and registry that every contender runs against. */
export interface Lab {
  readonly brokers: readonly string[];
  readonly brokerPid: number;
  readonly registryUrl: string;
  readonly registry: Registry;
  readonly log: Log;
  newApp(input: string, outputConfigs?: TopicConfigs): Promise<App>;
  /** The sum of the group's committed offsets. It takes one fetch, so that polling it hardly slows what is measured. */
  committed(app: App, topic: string): Promise<number>;
  remove(app: App): Promise<void>;
}

export async function openLab(session: Session): Promise<Lab> {
  const services = await startServices({
    tuning: session.sized('throughput', 'quick-start'),
    heapMb: 1024,
    properties: BROKER_PROPERTIES,
  });
  session.defer(() => services.stop());
  const { brokers } = services.cluster;
  const log = await openLog({ brokers });
  session.defer(() => log.close());
  const admin = adminOf(brokers);
  session.defer(() => admin.disconnect());
  await admin.connect();
  return {
    brokers,
    brokerPid: services.cluster.pid(),
    registryUrl: services.registry.url,
    registry: new Registry({ url: services.registry.url }),
    log,
    async newApp(input, outputConfigs = {}) {
      const name = uniqueName('app');
      const [clean, features, events, rejected] = OUTPUTS.map((output) => `${name}.${output}`);
      await Promise.all(
        [clean, features, events, rejected].map((topic) => log.createTopic(topic, PARTITIONS, outputConfigs)),
      );
      return {
        name,
        topics: { input, clean, features, events, rejected },
        dir: join(session.scratchDir, name),
      };
    },
    async committed({ name }, topic) {
      // Asked for all of a group's offsets, the client needs no metadata, and so the topic need not exist yet.
      const offsets = (await admin.fetchOffsets({ groupId: name })).find((each) => each.topic === topic);
      return sum(offsets?.partitions.map(({ offset }) => Number(offset)) ?? []);
    },
    async remove({ name, dir }) {
      const topics = (await admin.listTopics()).filter((topic) => topic.startsWith(name));
      await admin.deleteTopics({ topics, timeout: 60_000 });
      await rm(dir, { recursive: true, force: true });
    },
  };
}

export function eachPartition<T>(ask: (partition: number) => Promise<T>): Promise<T[]> {
  return Promise.all(Array.from({ length: PARTITIONS }, (_, partition) => ask(partition)));
}

export function endOffsets(log: Log, topic: string): Promise<number[]> {
  return eachPartition((partition) => log.endOffset(topic, partition));
}
