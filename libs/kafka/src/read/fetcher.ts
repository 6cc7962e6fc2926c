import { setTimeout as sleep } from 'node:timers/promises';
import { SieveError } from '@ticksieve/engine';
import { brokerError, check, Code } from '../errors';
import type { Cluster, Leader } from '../network/cluster';
import type { Lane } from '../network/lane';
import { Backoff } from '../network/retry';
import { type FetchedPartition, fetchRequest } from '../protocol/fetch';
import { partitionKey } from '../protocol/request';
import type { LogSettings } from '../settings';
import { Reader } from './reader';

/** It leaves room for the response's own fields within a pooled buffer of 2 MB. */
const MAX_RESPONSE_BYTES = (2 << 20) - (8 << 10);
/** How many bytes a fetch asks for from one partition, unless that partition's batches are larger. */
const PARTITION_BYTES = 1 << 20;
/** Up to this many readers can each afford to hold whole responses, so that one alone keeps the thread busy. */
const FEW_READERS = 8;
const LONG_POLL_MS = 500;
const SHORT_POLL_MS = 10;

/**
 * Each broker has two fetch connections. The main one makes long polls. The side one makes short polls for the
 * readers that become ready while a long poll is under way.
 */
const MAIN = 0;
const SIDE = 1;

interface Subscription {
  readonly reader: Reader;
  readonly key: string;
  readonly backoff: Backoff;
  /** For each lane, whether a fetch for this reader is under way. */
  readonly asked: [boolean, boolean];
  /** True while the partition's leader is being looked up, or during the delay after a failure. */
  paused: boolean;
  topicId?: string;
}

/** Whether a fetch from these offsets brought records, and left none behind. */
function hasCaughtUp(offsets: ReadonlyMap<Subscription, number>): boolean {
  let moved = false;
  for (const [{ reader }, offset] of offsets) {
    if (reader.fetchOffset < reader.stableEnd) return false;
    moved ||= reader.fetchOffset > offset;
  }
  return moved;
}

/** Keeps all readers supplied, with at most two fetches under way at each broker. */
export class Fetcher {
  readonly #cluster: Cluster;
  readonly #lanes: readonly Lane[];
  /** For each lane, the brokers that have a fetch under way. */
  readonly #busy = [new Set<string>(), new Set<string>()];
  /**
   * The reader that was served last is kept at the end, because a full response leaves out the last partitions of its
   * request.
   */
  readonly #subscriptions = new Set<Subscription>();
  readonly #pauseMs: number;
  readonly #uncommitted: boolean;
  #planned = false;

  constructor(cluster: Cluster, { fetchPauseMs = 0, readUncommitted = false }: LogSettings) {
    this.#pauseMs = fetchPauseMs;
    this.#uncommitted = readUncommitted;
    this.#cluster = cluster;
    this.#lanes = [cluster.openLane(), cluster.openLane()];
  }

  read(topic: string, partition: number, offset: number): Reader {
    const reader = new Reader(topic, partition, offset, () => this.#planSoon());
    const backoff = new Backoff(this.#cluster.policy);
    this.#subscriptions.add({
      reader,
      key: partitionKey(topic, partition),
      backoff,
      asked: [false, false],
      paused: false,
    });
    this.#planSoon();
    return reader;
  }

  close(): void {
    for (const { reader } of this.#subscriptions) reader.close();
  }

  #planSoon(): void {
    if (this.#planned) return;
    this.#planned = true;
    setImmediate(() => {
      this.#planned = false;
      this.#plan(MAIN);
      this.#plan(SIDE);
    });
  }

  #plan(lane: number): void {
    const fetches = new Map<string, Map<string, [Subscription, Leader]>>();
    for (const subscription of this.#subscriptions) {
      if (subscription.reader.ended) this.#subscriptions.delete(subscription);
      const leader = this.#wants(subscription, lane) && this.#route(subscription);
      if (!leader || this.#busy[lane].has(leader.address)) continue;
      const fetch = fetches.get(leader.address) ?? new Map();
      // A request can name a partition only once.
      if (!fetch.has(subscription.key))
        fetches.set(leader.address, fetch.set(subscription.key, [subscription, leader]));
    }
    for (const [address, fetch] of fetches) void this.#fetch(lane, address, fetch);
  }

  /**
   * A reader that has caught up joins the long poll even while the side lane is fetching for it. Otherwise it would
   * stay on the side lane for ever.
   */
  #wants({ reader, asked, paused }: Subscription, lane: number): boolean {
    if (reader.ended || paused || !reader.hasRoom || asked[MAIN]) return false;
    return !asked[SIDE] || (lane === MAIN && reader.fetchOffset >= reader.stableEnd);
  }

  #route(subscription: Subscription): Leader | undefined {
    const { topic, partition } = subscription.reader;
    const leader = this.#cluster.knownLeader(topic, partition);
    if (!leader) {
      subscription.paused = true;
      this.#cluster.findLeader(topic, partition).then(
        () => this.#resume(subscription),
        (error: unknown) => this.#failed(subscription, error),
      );
    } else if (leader.topicId !== (subscription.topicId ??= leader.topicId)) {
      const message = `Topic ${topic} was deleted and created again while it was being read. Go on with ticksieve reset --keep-state.`;
      subscription.reader.fail(new SieveError('fatal', 'topic_recreated', message));
      return undefined;
    }
    return leader;
  }

  async #fetch(
    lane: number,
    address: string,
    fetch: ReadonlyMap<string, [Subscription, Leader]>,
  ): Promise<void> {
    const offsets = new Map<Subscription, number>();
    let waitMs = lane === MAIN ? LONG_POLL_MS : SHORT_POLL_MS;
    const partitionBytes = this.#subscriptions.size <= FEW_READERS ? MAX_RESPONSE_BYTES : PARTITION_BYTES;
    const positions = [...fetch.values()].map(([subscription, leader]) => {
      const { topic, partition, fetchOffset, batchBytes, stableEnd } = subscription.reader;
      subscription.asked[lane] = true;
      offsets.set(subscription, fetchOffset);
      // A new reader needs to learn the partition's end even if there are no records, so its fetch does not wait.
      if (stableEnd === Infinity) waitMs = 0;
      const maxBytes = Math.max(partitionBytes, batchBytes);
      return { topic, partition, leaderEpoch: leader.epoch, offset: fetchOffset, maxBytes };
    });
    const take = (fetched: FetchedPartition): void => {
      const [subscription] = fetch.get(partitionKey(fetched.topic, fetched.partition)) ?? [];
      // The other lane may have answered first.
      if (subscription && offsets.get(subscription) === subscription.reader.fetchOffset)
        this.#take(subscription, fetched);
    };
    this.#busy[lane].add(address);
    try {
      const request = fetchRequest(
        positions,
        { waitMs, maxBytes: MAX_RESPONSE_BYTES, uncommitted: this.#uncommitted },
        take,
      );
      check(await this.#lanes[lane].send(address, request), 'fetch');
      if (lane === MAIN && this.#pauseMs > 0 && hasCaughtUp(offsets)) await sleep(this.#pauseMs);
    } catch (error) {
      for (const subscription of offsets.keys()) this.#failed(subscription, error);
    }
    this.#busy[lane].delete(address);
    for (const subscription of offsets.keys()) subscription.asked[lane] = false;
    this.#planSoon();
  }

  #take(subscription: Subscription, fetched: FetchedPartition): void {
    const { reader } = subscription;
    const { topic, partition, fetchOffset } = reader;
    if (reader.ended) return;
    if (fetched.errorCode === Code.OffsetOutOfRange) {
      const message =
        `Offset ${fetchOffset} is not in ${topic} partition ${partition}: retention removed it, or the topic ` +
        'was created again. Go on with ticksieve reset --keep-state.';
      return reader.fail(new SieveError('fatal', 'offset_out_of_range', message));
    }
    if (fetched.errorCode !== Code.None) {
      return this.#failed(
        subscription,
        brokerError(fetched.errorCode, `read ${topic} partition ${partition}`),
      );
    }
    subscription.backoff.succeeded();
    reader.accept(fetched);
    if (reader.fetchOffset > fetchOffset && this.#subscriptions.delete(subscription))
      this.#subscriptions.add(subscription);
  }

  #failed(subscription: Subscription, error: unknown): void {
    const { reader, backoff } = subscription;
    if (reader.ended) return;
    reader.setStableEnd(Infinity);
    this.#cluster.forgetLeader(reader.topic, reader.partition);
    subscription.paused = true;
    try {
      setTimeout(() => this.#resume(subscription), backoff.delayMs(error));
    } catch (final) {
      reader.fail(final);
    }
  }

  #resume(subscription: Subscription): void {
    subscription.paused = false;
    this.#planSoon();
  }
}
