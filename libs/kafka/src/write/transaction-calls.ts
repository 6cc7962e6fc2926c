import type { Generation, GroupOffset } from '@ticksieve/runtime';
import { check, Code } from '../errors';
import type { Cluster } from '../network/cluster';
import { Coordinator, type Send } from '../network/coordinator';
import type { Lane } from '../network/lane';
import type { RetryPolicy } from '../network/retry';
import { featureLevelRequest } from '../protocol/features';
import { libraryRequest } from '../protocol/library';
import { byTopic, type Request } from '../protocol/request';
import {
  endTxnRequest,
  initProducerIdRequest,
  type ProducerIdentity,
  type TransactionVersion,
  txnOffsetCommitRequest,
} from '../protocol/transactions';

const STALE_MEMBER: readonly number[] = [
  Code.IllegalGeneration,
  Code.UnknownMember,
  Code.RebalanceInProgress,
];

/** The requests of one transactional id, each retried until it has an answer. None is sent after its signal aborts. */
export class TransactionCalls {
  readonly timeoutMs: number;
  readonly #cluster: Cluster;
  readonly #lane: Lane;
  readonly #id: string;
  readonly #coordinator: Coordinator;
  readonly #groups = new Map<string, Coordinator>();
  #unanswered = 0;

  constructor(cluster: Cluster, lane: Lane, transactionalId: string, transactionTimeoutMs: number) {
    this.#cluster = cluster;
    this.#lane = lane;
    this.#id = transactionalId;
    this.timeoutMs = transactionTimeoutMs;
    this.#coordinator = new Coordinator(cluster, lane, 'transactional id', transactionalId);
  }

  /**
   * True if a request of this epoch got no answer. It may still reach the broker, and would then act on a later
   * transaction.
   */
  get hasStrays(): boolean {
    return this.#unanswered > 0;
  }

  /** Gives the newest version of the transaction protocol that the cluster has enabled. */
  async latestVersion(policy: RetryPolicy): Promise<TransactionVersion> {
    const request = featureLevelRequest('transaction.version');
    return (await this.#coordinator.call((send) => send(request), undefined, policy)) >= 2 ? 2 : 1;
  }

  /** The coordinator answers only once any open transaction of the id has ended. */
  nextEpoch(
    present: ProducerIdentity,
    signal?: AbortSignal,
    policy?: RetryPolicy,
  ): Promise<ProducerIdentity> {
    return this.#coordinator.call(
      async (send) => {
        const { errorCode, identity } = await send(initProducerIdRequest(present, this.timeoutMs));
        check(errorCode, `start the producer ${this.#id}`);
        this.#unanswered = 0;
        return identity;
      },
      signal,
      policy,
    );
  }

  async addPartitions(
    producer: ProducerIdentity,
    partitions: readonly { topic: string; partition: number }[],
    signal: AbortSignal,
  ): Promise<void> {
    const topics = [...byTopic(partitions)].map(([topic, some]) => ({
      topic,
      partitions: some.map(({ partition }) => partition),
    }));
    const request = await libraryRequest('AddPartitionsToTxn', { ...producer, topics });
    await this.#coordinator.call(async (send) => {
      const failures = (await this.#count(send, request)).errors.flatMap(({ topic, partitionErrors }) =>
        partitionErrors
          .filter(({ errorCode }) => errorCode !== Code.None)
          .map(({ errorCode }) => ({ topic, errorCode })),
      );
      const cause = failures.find(({ errorCode }) => errorCode !== Code.NotAttempted) ?? failures.at(0);
      if (cause) check(cause.errorCode, `add topic ${cause.topic} to a transaction of ${this.#id}`);
    }, signal);
  }

  async addGroup(producer: ProducerIdentity, groupId: string, signal: AbortSignal): Promise<void> {
    const request = await libraryRequest('AddOffsetsToTxn', { ...producer, groupId });
    const action = `add group ${groupId} to a transaction of ${this.#id}`;
    await this.#coordinator.call(
      async (send) => check((await this.#count(send, request)).errorCode, action),
      signal,
    );
  }

  /** Adds the offsets to the transaction. Gives false if the group has moved on from that generation. */
  sendOffsets(
    producer: ProducerIdentity,
    member: Generation,
    offsets: readonly GroupOffset[],
    version: TransactionVersion,
    signal: AbortSignal,
  ): Promise<boolean> {
    const coordinator =
      this.#groups.get(member.group) ?? new Coordinator(this.#cluster, this.#lane, 'group', member.group);
    this.#groups.set(member.group, coordinator);
    const request = txnOffsetCommitRequest(producer, member, offsets, version);
    return coordinator.call(async (send) => {
      const codes = await this.#count(send, request);
      if (codes.some((code) => STALE_MEMBER.includes(code))) return false;
      for (const code of codes) check(code, `commit the offsets of group ${member.group}`);
      return true;
    }, signal);
  }

  /** Gives the producer's next identity, where the end of the transaction has changed it. */
  async end(
    producer: ProducerIdentity,
    outcome: 'commit' | 'abort',
    version: TransactionVersion,
    signal: AbortSignal,
  ): Promise<ProducerIdentity | undefined> {
    const commit = outcome === 'commit';
    const request: Request<{ errorCode: number; identity?: ProducerIdentity }> =
      version === 2
        ? endTxnRequest(producer, commit)
        : await libraryRequest('EndTxn', { ...producer, transactionResult: commit });
    return this.#coordinator.call(async (send) => {
      const { errorCode, identity } = await this.#count(send, request);
      check(errorCode, `${outcome} a transaction of ${this.#id}`);
      if (identity) this.#unanswered = 0;
      return identity;
    }, signal);
  }

  async #count<T>(send: Send, request: Request<T>): Promise<T> {
    this.#unanswered++;
    const response = await send(request);
    this.#unanswered--;
    return response;
  }
}
