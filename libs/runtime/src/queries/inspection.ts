import type {
  EngineStats,
  FindingsReport,
  IdSearch,
  SymbolQuery,
  SymbolReport,
  VERDICT_NAMES,
} from '@ticksieve/engine';
import type { Counts } from '../counts';
import type { Rejection } from '../ports/codec';

/** The header under which a publisher names a record whose verdict it waits for. Its value is UTF-8. */
export const CLAIM_HEADER = 'ticksieve-claim';

export interface Owner {
  readonly instanceId: string;
  readonly httpAddress?: string;
  readonly local: boolean;
}

export interface PartitionStatus {
  readonly partition: number;
  /** Undefined while nobody has it. */
  readonly owner?: Owner;
  /** The instance ids that keep a warm copy. */
  readonly standbys: readonly string[];
  /** Only for this instance's own partitions. */
  readonly local?: {
    readonly state: 'restoring' | 'running' | 'paused' | 'releasing';
    /** Why it is paused or restoring again. */
    readonly trouble?: string;
    readonly committedOffset?: number;
    /** Offsets between the committed one and the input's stable end, where known. */
    readonly lag?: number;
    /** What the partition has committed under all its owners, once that has been read. */
    readonly counts?: Counts;
    readonly engine?: EngineStats;
  };
}

export interface RecentRejection extends Rejection {
  readonly offset: number;
  readonly symbol: string;
  readonly atMs: number;
}

export interface RuntimeStatus {
  readonly instanceId: string;
  /** In the group and in reach of Kafka, with every partition of its own restored. */
  readonly ready: boolean;
  /** Only while Kafka is unreachable: the time since it last answered. */
  readonly kafkaSilentMs?: number;
  /** Every partition of the input. Empty until the group has been joined. */
  readonly partitions: readonly PartitionStatus[];
  /** What this instance has committed since it started. The lists below are of that too, oldest first. */
  readonly counts: Counts;
  /** The last 100. */
  readonly rejections: readonly RecentRejection[];
  /** Some symbols accepted lately, to choose from. At most 100. */
  readonly symbols: readonly string[];
}

export interface PartitionFindings extends FindingsReport {
  readonly partition: number;
}

export interface ClaimVerdict {
  readonly verdict: (typeof VERDICT_NAMES)[number];
  readonly detail?: string;
  readonly partition: number;
  readonly offset: number;
}

export interface FeaturesQuery extends SymbolQuery {
  readonly limit: number;
}

/** Some of one partition's symbols. */
export interface FeaturesPage {
  readonly symbols: readonly Pick<SymbolReport, 'symbol' | 'as_of_us' | 'features'>[];
  /** The `from` of the partition's next page, if it has one. */
  readonly next?: number;
}

/** Where a look-up cannot be answered here and now, it rejects with `retry`: `not_owner` or `not_ready`. */
export interface Inspector {
  status(): RuntimeStatus;
  /** The committed alerts and gaps of this instance's partitions. One that cannot answer soon is left out. */
  findings(): Promise<PartitionFindings[]>;
  /**
   * The partition that holds a symbol's state, which is also an input partition fit to publish its
   * ticks to. Undefined until the group has been joined.
   */
  locate(symbol: string): { readonly partition: number; readonly owner?: Owner } | undefined;
  /** Answers once the commit that covers the read has succeeded. */
  describeSymbol(symbol: string): Promise<SymbolReport | undefined>;
  listFeatures(partition: number, query: FeaturesQuery): Promise<FeaturesPage>;
  /** With no source, it tries them all. Undefined for an unknown symbol. */
  describeId(symbol: string, source: string | undefined, id: string): Promise<IdSearch | undefined>;
  /**
   * Call at the symbol's owner, then publish a record with `claim` as its `CLAIM_HEADER`. Interest is
   * registered before this returns; it throws at once where this instance is not the owner, or with
   * `too_many_claims` beyond 10,000 waiting. Resolves with the committed verdict, or undefined on time-out.
   */
  awaitVerdict(symbol: string, claim: string, timeoutMs: number): Promise<ClaimVerdict | undefined>;
}

export interface Runtime extends Inspector {
  readonly instanceId: string;
  /** Resolves after a clean stop. Rejects with the `SieveError` that stopped the instance. */
  readonly done: Promise<Counts>;
  /** Commits, checkpoints and leaves the group. */
  stop(): void;
}
