import type { Counts, PartitionStatus, RuntimeStatus } from '@ticksieve/runtime';
import { urlIn } from './address';

const MOST_LISTED = 100;

export interface GroupStatus {
  readonly app: string;
  readonly instances: readonly {
    readonly instance: string;
    readonly ready: boolean;
    readonly counts: Counts;
  }[];
  /** Why the figures of some owners are missing. */
  readonly unreachable: readonly string[];
  readonly partitions: readonly PartitionRow[];
  readonly open_gaps: RuntimeStatus['openGaps'];
  readonly raised_alerts: RuntimeStatus['raisedAlerts'];
  readonly rejections: readonly RejectionRow[];
  readonly symbols: readonly string[];
}

interface PartitionRow {
  readonly partition: number;
  readonly owner?: string;
  readonly owner_url?: string;
  readonly standbys: readonly string[];
  readonly state?: string;
  readonly trouble?: string;
  readonly lag?: number;
  readonly symbols?: number;
  readonly ids?: number;
}

interface RejectionRow {
  readonly at_ms: number;
  readonly symbol: string;
  readonly reason: string;
  readonly detail: string;
  readonly partition: number;
  readonly offset: number;
}

export function statusOfMember(app: string, status: RuntimeStatus): GroupStatus {
  const { instanceId: instance, ready, counts } = status;
  return {
    app,
    instances: [{ instance, ready, counts }],
    unreachable: [],
    partitions: status.partitions.map(partitionRow),
    open_gaps: status.openGaps,
    raised_alerts: status.raisedAlerts,
    rejections: status.rejections.map(({ atMs, symbol, reason, detail, partition, offset }) => {
      return { at_ms: atMs, symbol, reason, detail, partition, offset };
    }),
    symbols: status.symbols,
  };
}

function partitionRow({ partition, owner, standbys, local }: PartitionStatus): PartitionRow {
  const { state, trouble, lag, engine } = local ?? {};
  const { symbols, ids } = engine ?? {};
  const url = owner?.httpAddress && urlIn(owner.httpAddress);
  return { partition, owner: owner?.instanceId, owner_url: url, standbys, state, trouble, lag, symbols, ids };
}

/** Lists come out newest first. Only a partition's owner knows its state, so that row wins. */
export function mergeStatus(
  app: string,
  parts: readonly GroupStatus[],
  unreachable: readonly string[],
): GroupStatus {
  const partitions = new Map<number, PartitionRow>();
  for (const row of parts.flatMap((part) => part.partitions)) {
    if (row.state !== undefined || !partitions.has(row.partition)) partitions.set(row.partition, row);
  }
  const newest = <T>(list: (part: GroupStatus) => readonly T[], time: (item: T) => number): T[] =>
    parts
      .flatMap(list)
      .sort((a, b) => time(b) - time(a))
      .slice(0, MOST_LISTED);
  return {
    app,
    instances: parts.flatMap((part) => part.instances),
    unreachable,
    partitions: [...partitions.values()].sort((a, b) => a.partition - b.partition),
    open_gaps: newest(
      (part) => part.open_gaps,
      (gap) => gap.as_of_us,
    ),
    raised_alerts: newest(
      (part) => part.raised_alerts,
      (alert) => alert.as_of_us,
    ),
    rejections: newest(
      (part) => part.rejections,
      (rejection) => rejection.at_ms,
    ),
    symbols: [...new Set(parts.flatMap((part) => part.symbols))].sort(),
  };
}
