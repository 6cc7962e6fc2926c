import { brokerError, check, closedError, Code, PassingError } from '../errors';
import { libraryRequest } from '../protocol/library';
import { type Metadata, metadataRequest, type TopicMetadata } from '../protocol/metadata';
import type { Request } from '../protocol/request';
import type { LogSettings } from '../settings';
import type { ChannelSettings } from './channel';
import { Lane } from './lane';
import { retry, type RetryPolicy } from './retry';
import { TopicHistory } from './topic-history';

const DEFAULTS = { clientId: 'ticksieve', requestTimeoutMs: 30_000, retryForMs: 60_000 };
/** Any broker can answer a look-up, so the time-out is short and a frozen broker is soon replaced by another. */
const LOOKUP_TIMEOUT_MS = 5000;
/**
 * After this many outdated leaders for each partition, another broker is asked. A broker that is cut off from the
 * rest would give outdated answers for ever.
 */
const STALE_ROUTES_FOR_EACH_ADVISER = 16;

export interface Leader {
  readonly address: string;
  readonly epoch: number;
  readonly topicId: string;
}

/** Remembers the brokers' addresses, the leader of each partition, and the coordinators. */
export class Cluster {
  readonly policy: RetryPolicy;
  readonly onNotice: LogSettings['onNotice'];
  readonly channelSettings: ChannelSettings;
  readonly #seeds: readonly string[];
  readonly #lanes = new Set<Lane>();
  readonly #lookups: Lane;
  readonly #leaders = new Map<string, (Leader | undefined)[]>();
  readonly #refreshing = new Map<string, Promise<TopicMetadata | undefined>>();
  readonly #history = new TopicHistory();
  #known: readonly string[] = [];
  /** The broker that answers look-ups. Keeping to one means that its answers never go back in time. */
  #adviser: string;
  #staleRoutes = 0;
  #closed = false;

  constructor(settings: LogSettings) {
    const { ssl, sasl, onRetry, clientId = DEFAULTS.clientId } = settings;
    const { requestTimeoutMs = DEFAULTS.requestTimeoutMs, retryForMs = DEFAULTS.retryForMs } = settings;
    this.onNotice = settings.onNotice;
    this.policy = { retryForMs, onRetry };
    this.channelSettings = { ssl, sasl, clientId, requestTimeoutMs };
    this.#seeds = settings.brokers;
    this.#adviser = settings.brokers[0];
    this.#lookups = this.openLane();
  }

  openLane(): Lane {
    if (this.#closed) throw closedError('connection to Kafka');
    const lane = new Lane(this.channelSettings);
    this.#lanes.add(lane);
    return lane;
  }

  closeLane(lane: Lane): void {
    this.#lanes.delete(lane);
    lane.close();
  }

  /** Sends the request to any broker, without retrying. */
  async ask<T>(request: Request<T>): Promise<T> {
    const adviser = this.#adviser;
    const timeoutMs = request.timeoutMs ?? Math.min(LOOKUP_TIMEOUT_MS, this.channelSettings.requestTimeoutMs);
    try {
      return await this.#lookups.send(adviser, { ...request, timeoutMs });
    } catch (error) {
      this.#history.noteOutage();
      if (adviser === this.#adviser) this.#changeAdviser();
      throw error;
    }
  }

  /**
   * Fetches a topic's metadata without retrying, or joins a fetch that is under way. Gives undefined if the topic
   * does not exist.
   */
  refresh(topic: string): Promise<TopicMetadata | undefined> {
    let refreshing = this.#refreshing.get(topic);
    if (!refreshing) {
      refreshing = this.#describe(topic).finally(() => this.#refreshing.delete(topic));
      this.#refreshing.set(topic, refreshing);
    }
    return refreshing;
  }

  knownLeader(topic: string, partition: number): Leader | undefined {
    return this.#leaders.get(topic)?.[partition];
  }

  async findLeader(topic: string, partition: number): Promise<Leader> {
    const exists = this.knownLeader(topic, partition) ?? (await this.refresh(topic))?.partitions[partition];
    const leader = this.knownLeader(topic, partition);
    if (leader) return leader;
    throw brokerError(
      exists ? Code.LeaderNotAvailable : Code.UnknownTopic,
      `locate ${topic} partition ${partition}`,
    );
  }

  forgetLeader(topic: string, partition: number): void {
    const leaders = this.#leaders.get(topic);
    if (leaders) leaders[partition] = undefined;
    if (++this.#staleRoutes % (STALE_ROUTES_FOR_EACH_ADVISER * (leaders?.length ?? 1)) === 0)
      this.#changeAdviser();
  }

  /** Retries the work until it succeeds at the partition's leader. */
  atLeader<T>(topic: string, partition: number, work: (address: string) => Promise<T>): Promise<T> {
    return retry(this.policy, async () => {
      try {
        return await work((await this.findLeader(topic, partition)).address);
      } catch (error) {
        if (error instanceof PassingError) this.forgetLeader(topic, partition);
        throw error;
      }
    });
  }

  async findController(): Promise<string> {
    const { brokers, controller } = await this.#metadata([]);
    const address = brokers.get(controller);
    if (address === undefined) throw brokerError(Code.NotController, 'locate the controller');
    return address;
  }

  async findCoordinator(kind: 'group' | 'transactional id', key: string): Promise<string> {
    const fields = { groupId: key, coordinatorType: kind === 'group' ? 0 : 1 };
    const { errorCode, coordinator } = await this.ask(await libraryRequest('GroupCoordinator', fields));
    check(errorCode, `locate the coordinator of ${kind} ${key}`);
    return `${coordinator.host}:${coordinator.port}`;
  }

  close(): void {
    this.#closed = true;
    for (const lane of this.#lanes) this.closeLane(lane);
  }

  async #metadata(topics: readonly string[]): Promise<Metadata> {
    const adviser = this.#adviser;
    const metadata = await this.ask(metadataRequest(topics));
    if (metadata.brokers.size > 0) this.#known = [...metadata.brokers.values()];
    else if (adviser === this.#adviser) this.#changeAdviser();
    return metadata;
  }

  async #describe(name: string): Promise<TopicMetadata | undefined> {
    const metadata = await this.#metadata([name]);
    this.#history.accept(name, metadata);
    const {
      brokers,
      topics: [topic],
    } = metadata;
    this.#leaders.delete(name);
    if (topic.errorCode === Code.UnknownTopic) return undefined;
    check(topic.errorCode, `describe topic ${name}`);
    const leaders = topic.partitions.map(({ leader, epoch }) => {
      const address = brokers.get(leader);
      return address === undefined ? undefined : { address, epoch, topicId: topic.id };
    });
    this.#leaders.set(name, leaders);
    return topic;
  }

  #changeAdviser(): void {
    const candidates = [...new Set([...this.#seeds, ...this.#known])];
    this.#adviser = candidates[(candidates.indexOf(this.#adviser) + 1) % candidates.length];
  }
}
