import type { RecordColumns, RecordWriter } from './records';

/**
 * Kafka as the runtime sees it. The adapter rides out leader and coordinator moves and broken
 * connections by itself for a bounded time. What it then throws is always a `SieveError`.
 */
export interface Log {
  /** Undefined where the topic does not exist. */
  describeTopic(topic: string): Promise<TopicInfo | undefined>;
  /** Resolves once every partition has a leader. A topic that exists already is left as it is. */
  createTopic(topic: string, partitions: number, configs: Readonly<Record<string, string>>): Promise<void>;
  topicConfigs(topic: string): Promise<Readonly<Record<string, string>>>;
  bounds(topic: string, partition: number): Promise<PartitionBounds>;
  /** The `end` of `bounds`, for a third of the requests. */
  endOffset(topic: string, partition: number): Promise<number>;
  /** The first offset stamped at or after the time, or the stable end. */
  offsetAt(topic: string, partition: number, timestampMs: number): Promise<number>;
  /** Reads committed records only, fetching ahead within a bounded queue. */
  read(topic: string, partition: number, offset: number): PartitionReader;
  /** Fences any earlier producer with this id, and resolves once its open transaction has ended. */
  openProducer(transactionalId: string, transactionTimeoutMs: number): Promise<Producer>;
  /** An idempotent producer without transactions. */
  openPublisher(): Promise<Publisher>;
  /** Rejects with `retry`, code `offsets_unstable`, while a transaction has this offset pending. */
  committedOffset(group: string, topic: string, partition: number): Promise<GroupOffset | undefined>;
  /** Membership has its own connection, since a waiting join blocks it. */
  openGroup(options: GroupOptions): Group;
  close(): Promise<void>;
}

export interface TopicInfo {
  /** Kafka's topic id, which changes when a topic is created again. */
  readonly id: string;
  readonly partitions: number;
}

export interface PartitionBounds {
  readonly start: number;
  /** The last stable offset: below it, no transaction is open. */
  readonly stableEnd: number;
  readonly end: number;
}

export interface PartitionReader {
  /**
   * Fills `into` with the next fetched records and returns true, or returns false when none are waiting.
   * Throws `fatal` `offset_out_of_range` rather than moving anywhere by itself.
   */
  poll(into: RecordColumns): boolean;
  /** Resolves when `poll` may have news (records, a new position, an error) or the reader is closed. */
  ready(): Promise<void>;
  /** The offset after everything handed out, including markers, aborted records and compacted stretches. */
  readonly position: number;
  /** The partition's stable end at the latest fetch. Infinity before the first, and while fetches fail. */
  readonly stableEnd: number;
  close(): void;
}

export interface GroupOffset {
  readonly topic: string;
  readonly partition: number;
  readonly offset: number;
  readonly metadata: string;
}

export interface Generation {
  readonly group: string;
  readonly generation: number;
  readonly memberId: string;
  readonly instanceId: string;
}

/**
 * One transaction after another. Any rejection ends the producer: the transaction's outcome is then
 * unknown until its id is fenced.
 */
export interface Producer {
  /**
   * Gives the partition's writer, which is the same object each time. Full batches are sent without waiting for the
   * commit. The first call's `mostBatchBytes` limits every batch that has more than one record. If the broker finds a
   * batch too large, it is split. If it finds a single record too large, the producer fails with `record_too_large`.
   */
  writer(topic: string, partition: number, mostBatchBytes?: number): RecordWriter;
  /** Bytes written and not acknowledged yet. */
  readonly pendingBytes: number;
  /**
   * How much a transaction should hold to end well within its time-out. Infinity unless a quota is throttling
   * writes. One that the quota keeps open for too long gives `retry` `produce_throttled`.
   */
  readonly transactionBytes: number;
  /** Resolves once `pendingBytes` is at most this, or once no more can be sent without a `commit`. */
  drain(bytes: number): Promise<void>;
  /**
   * Commits exactly the records written before this call, with the offsets. Records written while it
   * is under way wait for the next transaction. One commit at a time.
   *
   * `generation` is asked for each attempt to send the offsets, and is given the one that the
   * coordinator has just refused, if any. It may wait for a rebalance, or reject to end the producer.
   * With no offsets it is never asked.
   */
  commit(
    offsets: readonly GroupOffset[],
    generation: (refused?: Generation) => Promise<Generation>,
  ): Promise<void>;
  /** Aborts what is open, as far as it can within a moment. Never rejects. */
  close(): Promise<void>;
}

/** Writes each record once and in order, and readers see it at once. Any rejection ends the publisher. */
export interface Publisher extends Pick<Producer, 'writer' | 'pendingBytes' | 'drain'> {
  /** Resolves once every record written before this call is acknowledged. Calls may overlap. */
  flush(): Promise<void>;
  /** Drops what has not been flushed. Never rejects. */
  close(): Promise<void>;
}

export interface GroupOptions {
  readonly group: string;
  readonly instanceId: string;
  readonly topics: readonly string[];
  readonly sessionTimeoutMs: number;
  readonly rebalanceTimeoutMs: number;
}

export interface Joined extends Generation {
  /** Every member, for the leader only. */
  readonly members?: readonly { readonly memberId: string; readonly userData: Uint8Array }[];
}

/** Sent in the standard consumer layout, so that Kafka's tools show owners and lag. */
export interface Assignment {
  readonly partitions: readonly { readonly topic: string; readonly partition: number }[];
  readonly userData: Uint8Array;
}

/**
 * The classic group protocol, one request a call. `rebalance` means join again with the same member id.
 * `evicted` means that the coordinator has dropped this member, and the next join gets a new id.
 * Another process with the same instance id gives `fatal` `instance_fenced`.
 */
export interface Group {
  join(userData: Uint8Array): Promise<Joined | 'evicted'>;
  /** Followers pass an empty map. */
  sync(
    joined: Generation,
    assignments: ReadonlyMap<string, Assignment>,
  ): Promise<Assignment | 'rebalance' | 'evicted'>;
  heartbeat(joined: Generation): Promise<'ok' | 'rebalance' | 'evicted'>;
  leave(): Promise<void>;
  /** Ends any waiting call, without leaving. */
  close(): Promise<void>;
}
