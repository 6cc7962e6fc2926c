// The bodies of the HTTP answers, as schemas/openapi.yaml describes them. The status page reads these too.
import type { IdReport, OpenGap, RaisedAlert, SymbolReport } from '@ticksieve/engine';
import type { Counts, FeaturesPage } from '@ticksieve/runtime';

/** `GET /v1/status`. Its lists are newest first, and hold at most 100. */
export interface GroupStatus {
  readonly app: string;
  readonly at_ms: number;
  readonly instances: readonly InstanceRow[];
  /** Why the figures of some owners are missing. */
  readonly unreachable: readonly string[];
  readonly partitions: readonly PartitionRow[];
  /** The sum of the partitions' counts. Null until those of every partition are known. */
  readonly totals: Counts | null;
  readonly open_gaps: readonly GapRow[];
  readonly open_gaps_total: number;
  readonly raised_alerts: readonly AlertRow[];
  readonly raised_alerts_total: number;
  /** Their alerts and gaps are unknown for now, and are in neither the lists nor the totals. */
  readonly unlisted_partitions: readonly number[];
  readonly rejections: readonly RejectionRow[];
  readonly symbols: readonly string[];
}

export interface InstanceRow {
  readonly instance: string;
  readonly ready: boolean;
  /** Only while Kafka is unreachable: the time since it last answered. */
  readonly kafka_silent_ms?: number;
  /** Since this instance started. */
  readonly counts: Counts;
}

export interface PartitionRow {
  readonly partition: number;
  readonly owner?: string;
  readonly owner_url?: string;
  readonly standbys: readonly string[];
  /** Absent while it has no owner, or the owner does not answer. */
  readonly state?: 'restoring' | 'running' | 'paused' | 'releasing';
  readonly trouble?: string;
  readonly lag: number | null;
  /** What all its owners have committed. */
  readonly counts?: Counts;
  readonly symbols?: number;
  readonly ids?: number;
}

export type GapRow = OpenGap;
export type AlertRow = RaisedAlert;

export interface RejectionRow {
  readonly at_ms: number;
  readonly symbol: string;
  readonly reason: string;
  readonly detail: string;
  readonly partition: number;
  readonly offset: number;
}

/** `GET /v1/symbols/{symbol}/features` */
export type SymbolFeatures = SymbolReport;

/** `GET /v1/features` */
export interface Listing {
  readonly symbols: FeaturesPage['symbols'];
  readonly next_cursor: string | null;
}

/** `GET /v1/symbols/{symbol}/ids/{id}` */
export interface RememberedId {
  readonly symbol: string;
  readonly source: string;
  /** With no source given, the others that have this id. */
  readonly other_sources: readonly string[];
  readonly id: string;
  readonly ticks: IdReport;
}
