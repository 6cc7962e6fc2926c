import { BATCH_ROWS, type EngineSettings, type FilterKind, type Limits } from '@ticksieve/engine';
import type { Partitioner } from './partitioners';
import type { DecoderOptions, OutputEncoder, TickDecoder } from './ports/codec';
import type { Host } from './ports/host';
import type { Log } from './ports/log';
import type { Probe } from './ports/probe';
import type { Disk } from './ports/store';
import type { Choice } from './routing/route';

export interface RuntimeSettings {
  /** The consumer group, and the prefix of transactional ids and internal topics. */
  readonly app: string;
  readonly topics: Readonly<Record<'input' | 'clean' | 'features' | 'events' | 'rejected', string>>;
  /** Only where the engine has bars. */
  readonly barsTopic?: string;
  /** A compacted topic for each symbol's newest features record. */
  readonly latestTopic?: string;
  /** The topics that are read besides `topics.input`, and merged with it. */
  readonly moreInputs?: readonly string[];
  /** How long a silent partition holds back those that it is merged with. */
  readonly patienceMs: number;
  readonly engine: EngineSettings;
  readonly filter: FilterKind;
  /**
   * Everything that decides how a record becomes a tick, as text with no secrets in it. It is stored in
   * checkpoints, and `RuntimePorts.decoder` may be given an earlier one back.
   */
  readonly mapping: string;
  /**
   * The settings that decide which ticks are the same, by their names in the configuration, such as
   * `{ 'dedup.key': '["a","b"]' }`. Once a tick has been accepted, a change to any is refused by name.
   */
  readonly identity: Readonly<Record<string, string>>;
  readonly partitioner: Partitioner;
  readonly repartition: boolean;
  /** Present under `input.partitioner: auto`. `resolveRouting` settles it, and sets the two above to match. */
  readonly choice?: Choice;
  readonly emit: 'all' | 'latest';
  /** The most that the features' names and values add to a features record. */
  readonly featureBytes?: number;
  /** The most that a standard tick adds to a clean record, where those may be written. */
  readonly tickBytes?: number;
  readonly commitEveryMs: number;
  /** The least time from the start of one commit to the next, unless something waits for that one. Default 0. */
  readonly commitMinIntervalMs?: number;
  /** Infinity turns idle refreshes off. */
  readonly idleEveryMs: number;
  /** How long a symbol may have no tick before it retires. Without it, none does. */
  readonly retireAfterMs?: number;
  /** The memory for the whole instance, which is divided among its partitions. */
  readonly dedupMemoryBytes: number;
  readonly windowMemoryBytes: number;
  readonly standbys: number;
  /** Where set, the instance keeps its place in the group when it stops. Otherwise the disk's id stands in. */
  readonly instanceId?: string;
  /** The `instanceId` of the first worker in the same process, unless this is that one. They fail together. */
  readonly siblingOf?: string;
  /** Where other instances reach this one's HTTP server, such as `http://10.0.0.7:9464`. */
  readonly httpAddress?: string;
  /** Stop once the group has committed the input that existed at the start. */
  readonly untilCaughtUp?: boolean;
  /** How many instances start together with this one, itself included. The first assignment waits a moment for them. */
  readonly startingTogether?: number;
  readonly tuning?: Partial<Tuning>;
}

export interface Tuning {
  readonly sessionTimeoutMs: number;
  readonly transactionTimeoutMs: number;
  /**
   * The interval between heartbeats when the group has other members. A member learns of a hand-over from a
   * heartbeat.
   */
  readonly heartbeatMs: number;
  readonly checkpointEveryMs: number;
  /** A partition checkpoints early when this much has changed. */
  readonly checkpointBytes: number;
  /** Processing waits while a producer has this much output unacknowledged. */
  readonly pendingBytes: number;
  /** A restore writes to the store in pieces of this size. */
  readonly restoreBytes: number;
  /** Input records processed in one turn. At most `BATCH_ROWS`, and fewer where there are many features. */
  readonly batchRows: number;
  /** Gives every partition a transactional producer of its own, always. */
  readonly producerPerPartition: boolean;
  /** After a failure, how long a partition commits alone before it shares a producer again. */
  readonly quarantineMs: number;
  /** How often the topics are checked again. */
  readonly topicCheckMs: number;
  /** How long a stop waits for the last commit. */
  readonly stopTimeoutMs: number;
  readonly engineLimits?: Limits;
}

export const DEFAULT_TUNING: Tuning = {
  sessionTimeoutMs: 6_000,
  transactionTimeoutMs: 10_000,
  heartbeatMs: 100,
  checkpointEveryMs: 3_000,
  checkpointBytes: 4 << 20,
  pendingBytes: 8 << 20,
  restoreBytes: 2 << 20,
  batchRows: BATCH_ROWS,
  producerPerPartition: false,
  quarantineMs: 30_000,
  topicCheckMs: 5_000,
  stopTimeoutMs: 15_000,
};

/** The caller opens these, and closes `log` and `disk` once the runtime is done. */
export interface RuntimePorts {
  readonly host: Host;
  readonly log: Log;
  readonly disk: Disk;
  readonly probe: Probe;
  /** Called for each partition. A rejection with `retry` is tried again. */
  decoder(mapping: string, options?: DecoderOptions): TickDecoder | Promise<TickDecoder>;
  /** The settings in a mapping, by their names in the configuration. The log names those that change. */
  readonly mappingSettings?: (mapping: string) => Readonly<Record<string, unknown>>;
  /** Called once the topics exist. A rejection with `retry` is tried again. */
  encoder(): OutputEncoder | Promise<OutputEncoder>;
}
