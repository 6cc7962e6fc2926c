import { SieveError } from '@ticksieve/engine';
import type { GroupOffset, Log } from '@ticksieve/runtime';
import { loadCodec } from './batch/compression';
import { check, Code } from './errors';
import { GroupMember } from './group';
import { Cluster } from './network/cluster';
import { Coordinator } from './network/coordinator';
import { retry } from './network/retry';
import { metadataRequest } from './protocol/metadata';
import { offsetFetchRequest } from './protocol/transactions';
import { Fetcher } from './read/fetcher';
import { COMPRESSIONS, type LogSettings } from './settings';
import { Topics } from './topics';
import { TransactionalProducer } from './write/producer';
import { IdempotentPublisher } from './write/publisher';
import { Quota } from './write/quota';
import { TransactionCalls } from './write/transaction-calls';

/** A wrong address is likelier than an outage at the start, so it is reported soon. */
const FIRST_CONTACT_FOR_MS = 3000;

async function makeContact(cluster: Cluster, seeds: readonly string[]): Promise<void> {
  const request = metadataRequest([]);
  const attempt = async (): Promise<unknown> => {
    for (let others = seeds.length - 1; others > 0; others--) {
      if (await cluster.ask(request).catch(() => undefined)) return undefined;
    }
    return cluster.ask(request);
  };
  try {
    await retry({ retryForMs: Math.min(cluster.policy.retryForMs, FIRST_CONTACT_FOR_MS) }, attempt);
  } catch (error) {
    cluster.close();
    if (!(error instanceof SieveError) || error.remedy !== 'retry') throw error;
    const { message } = (error.cause ?? error) as Error;
    const advice = 'Check that it runs, and check kafka.brokers, kafka.ssl and kafka.sasl.';
    throw new SieveError('retry', 'kafka_unreachable', `${message} ${advice}`, { cause: error });
  }
}

async function fetchOffset(
  coordinator: Coordinator,
  group: string,
  topic: string,
  partition: number,
): Promise<GroupOffset | undefined> {
  return coordinator.call(async (send) => {
    const { errorCode, offset, metadata } = await send(offsetFetchRequest(group, topic, partition));
    if (errorCode === Code.UnstableOffsets) {
      const message = `An open transaction holds the offset of ${topic} partition ${partition} in group ${group}.`;
      throw new SieveError('retry', 'offsets_unstable', message);
    }
    if (errorCode !== Code.UnknownGroup) check(errorCode, `read the offsets of group ${group}`);
    return offset < 0 ? undefined : { topic, partition, offset, metadata };
  });
}

/** Resolves once a broker has answered. */
export async function openLog(settings: LogSettings): Promise<Log> {
  const codecId = COMPRESSIONS.indexOf(settings.compression ?? 'none');
  const codec = codecId === 0 ? undefined : await loadCodec(codecId);
  const cluster = new Cluster(settings);
  await makeContact(cluster, settings.brokers);
  const topics = new Topics(cluster, settings.replicationFactor);
  const fetcher = new Fetcher(cluster, settings);
  const coordination = cluster.openLane();
  const quota = new Quota(settings.onThrottle);
  const writing = { cluster, codec, quota, lane: cluster.openLane() };
  return {
    describeTopic: (topic) => topics.describe(topic),
    createTopic: (topic, partitions, configs) => topics.create(topic, partitions, configs),
    topicConfigs: (topic) => topics.configs(topic),
    bounds: (topic, partition) => topics.bounds(topic, partition),
    endOffset: (topic, partition) => topics.endOffset(topic, partition),
    offsetAt: (topic, partition, timestampMs) => topics.offsetAt(topic, partition, timestampMs),
    read: (topic, partition, offset) => fetcher.read(topic, partition, offset),
    openProducer: (id, timeoutMs) =>
      TransactionalProducer.open(
        writing,
        new TransactionCalls(cluster, coordination, id, quota.timeoutMs(timeoutMs)),
        id,
      ),
    openPublisher: () => IdempotentPublisher.open(writing),
    committedOffset: (group, topic, partition) =>
      fetchOffset(new Coordinator(cluster, coordination, 'group', group), group, topic, partition),
    openGroup: (options) => new GroupMember(cluster, options),
    close: async () => {
      fetcher.close();
      cluster.close();
    },
  };
}
