import { SieveError } from '@ticksieve/engine';
import type { PartitionBounds, TopicInfo } from '@ticksieve/runtime';
import { brokerError, check, Code } from './errors';
import type { Cluster } from './network/cluster';
import type { Lane } from './network/lane';
import { retry } from './network/retry';
import { type Configs, fallbacksOf } from './optional-configs';
import { libraryRequest } from './protocol/library';

const BROKER_DEFAULT = -1;
const SAFE_REPLICAS = 3;
const SAFE_IN_SYNC = { 'min.insync.replicas': '2' };
const TOPIC_RESOURCE = 2;
const LATEST = -1;
const EARLIEST = -2;
const READ_UNCOMMITTED = 0;
const READ_COMMITTED = 1;
const CONFIG_REFUSALS: readonly number[] = [Code.InvalidConfig, Code.InvalidRequest, Code.PolicyViolation];

interface Layout {
  readonly topic: string;
  readonly numPartitions: number;
  readonly replicationFactor: number;
}

function droppedNotice(topic: string, names: readonly string[]): string {
  return `Kafka refused ${names.join(' and ')} for topic ${topic}, so the cluster's own value applies.`;
}

/** Questions about topics, and their creation. */
export class Topics {
  readonly #cluster: Cluster;
  readonly #lane: Lane;
  readonly #replicationFactor: number | undefined;

  constructor(cluster: Cluster, replicationFactor?: number) {
    this.#cluster = cluster;
    this.#lane = cluster.openLane();
    this.#replicationFactor = replicationFactor;
  }

  async describe(topic: string): Promise<TopicInfo | undefined> {
    const metadata = await retry(this.#cluster.policy, () => this.#cluster.refresh(topic));
    return metadata && { id: metadata.id, partitions: metadata.partitions.length };
  }

  async create(topic: string, partitions: number, configs: Readonly<Record<string, string>>): Promise<void> {
    // Checking first means that a user whose topics exist needs no right to create topics.
    if (!(await this.describe(topic))) await this.#createReplicated(topic, partitions, configs);
    // The controller answers before the brokers have heard of the topic.
    await retry({ retryForMs: this.#cluster.policy.retryForMs }, async () => {
      const metadata = await this.#cluster.refresh(topic);
      if (metadata?.partitions.every(({ leader }) => leader >= 0)) return;
      throw brokerError(Code.LeaderNotAvailable, `serve topic ${topic}`);
    });
  }

  async configs(topic: string): Promise<Readonly<Record<string, string>>> {
    const resources = [{ type: TOPIC_RESOURCE, name: topic }];
    const request = await libraryRequest('DescribeConfigs', { resources, includeSynonyms: false });
    return retry(this.#cluster.policy, async () => {
      const [{ errorCode, configEntries }] = (await this.#cluster.ask(request)).resources;
      check(errorCode, `describe the configuration of topic ${topic}`);
      return Object.fromEntries(
        configEntries.map(({ configName, configValue }) => [configName, configValue ?? '']),
      );
    });
  }

  /** The start, the stable end and the end are fetched in that order, so none can be above the next. */
  async bounds(topic: string, partition: number): Promise<PartitionBounds> {
    const start = await this.#listOffset(topic, partition, EARLIEST, READ_UNCOMMITTED);
    const stableEnd = await this.#listOffset(topic, partition, LATEST, READ_COMMITTED);
    return { start, stableEnd, end: await this.endOffset(topic, partition) };
  }

  endOffset(topic: string, partition: number): Promise<number> {
    return this.#listOffset(topic, partition, LATEST, READ_UNCOMMITTED);
  }

  async offsetAt(topic: string, partition: number, timestampMs: number): Promise<number> {
    const stableEnd = await this.#listOffset(topic, partition, LATEST, READ_COMMITTED);
    // Kafka reads a negative time as "earliest" or "latest", so none is sent.
    const found = await this.#listOffset(
      topic,
      partition,
      Math.max(0, Math.ceil(timestampMs)),
      READ_COMMITTED,
    );
    return found < 0 ? stableEnd : found;
  }

  /**
   * Tries three replicas, and falls back on the broker's default. Metadata cannot tell in advance whether three are
   * possible, since it omits brokers that are down and shows no policy.
   */
  async #createReplicated(
    topic: string,
    partitions: number,
    configs: Readonly<Record<string, string>>,
  ): Promise<void> {
    const replicas = this.#replicationFactor;
    if (replicas !== undefined) return this.#requestCreation(topic, partitions, replicas, configs);
    try {
      await this.#requestCreation(topic, partitions, SAFE_REPLICAS, { ...SAFE_IN_SYNC, ...configs });
    } catch (error) {
      if (!(error instanceof SieveError) || error.remedy !== 'fatal') throw error;
      await this.#requestCreation(topic, partitions, BROKER_DEFAULT, configs);
    }
  }

  async #requestCreation(
    topic: string,
    numPartitions: number,
    replicationFactor: number,
    configs: Readonly<Record<string, string>>,
  ): Promise<void> {
    const choices = fallbacksOf(configs);
    for (const choice of choices) {
      const refusal = await this.#askController({ topic, numPartitions, replicationFactor }, choice);
      if (refusal && choice === choices.at(-1)) throw refusal;
      if (refusal) continue;
      const dropped = Object.keys(configs).filter((name) => !(name in choice));
      if (dropped.length > 0) this.#cluster.onNotice?.(droppedNotice(topic, dropped));
      return;
    }
  }

  /** Returns a refusal that other settings might avoid, and throws any other. */
  async #askController(layout: Layout, configs: Configs): Promise<Error | undefined> {
    const { requestTimeoutMs } = this.#cluster.channelSettings;
    const configEntries = Object.entries(configs).map(([name, value]) => ({ name, value }));
    const fields = {
      topics: [{ ...layout, configEntries }],
      validateOnly: false,
      timeout: requestTimeoutMs >> 1,
    };
    const request = await libraryRequest('CreateTopics', fields, requestTimeoutMs);
    return retry(this.#cluster.policy, async () => {
      const controller = await this.#cluster.findController();
      const [{ errorCode, errorMessage }] = (await this.#lane.send(controller, request)).topicErrors;
      if (errorCode === Code.None || errorCode === Code.TopicExists) return undefined;
      const refusal = brokerError(errorCode, `create topic ${layout.topic}`, errorMessage);
      if (!CONFIG_REFUSALS.includes(errorCode)) throw refusal;
      return refusal;
    });
  }

  async #listOffset(
    topic: string,
    partition: number,
    timestamp: number,
    isolationLevel: number,
  ): Promise<number> {
    const topics = [{ topic, partitions: [{ partition, timestamp }] }];
    const request = await libraryRequest('ListOffsets', { isolationLevel, topics });
    return this.#cluster.atLeader(topic, partition, async (address) => {
      const [{ errorCode, offset }] = (await this.#lane.send(address, request)).responses[0].partitions;
      check(errorCode, `list the offsets of ${topic} partition ${partition}`);
      return Number(offset);
    });
  }
}
