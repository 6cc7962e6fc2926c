import { LISTED_FINDINGS } from '@ticksieve/engine';
import type { PartitionFindings, PartitionStatus, RuntimeStatus } from '@ticksieve/runtime';
import { urlIn } from './address';
import type { GroupStatus, PartitionRow } from './answers';

type MergedStatus = Omit<GroupStatus, 'app' | 'at_ms' | 'unreachable' | 'totals'>;
type NewFields = 'open_gaps_total' | 'raised_alerts_total' | 'unlisted_partitions';

/** What one worker or another instance says. During an upgrade, that instance may be a 0.1.0, which has fewer fields. */
export type StatusPart = Omit<MergedStatus, NewFields> & Partial<Pick<MergedStatus, NewFields>>;

export function statusOfMember(status: RuntimeStatus, findings: readonly PartitionFindings[]): StatusPart {
  const { instanceId: instance, ready, kafkaSilentMs, counts, partitions } = status;
  return {
    instances: [{ instance, ready, kafka_silent_ms: kafkaSilentMs, counts }],
    partitions: partitions.map(partitionRow),
    open_gaps: findings.flatMap(({ openGaps }) => openGaps),
    open_gaps_total: sumOf(findings, ({ gapsTotal }) => gapsTotal),
    raised_alerts: findings.flatMap(({ raisedAlerts }) => raisedAlerts),
    raised_alerts_total: sumOf(findings, ({ alertsTotal }) => alertsTotal),
    unlisted_partitions: partitions
      .map(({ partition }) => partition)
      .filter((partition) => !findings.some((listed) => listed.partition === partition)),
    rejections: status.rejections.map(({ atMs, symbol, reason, detail, partition, offset }) => {
      return { at_ms: atMs, symbol, reason, detail, partition, offset };
    }),
    symbols: status.symbols,
  };
}

function partitionRow({ partition, owner, standbys, local }: PartitionStatus): PartitionRow {
  const { state, trouble, lag = null, counts, engine } = local ?? {};
  const { symbols, ids } = engine ?? {};
  const owned = { owner: owner?.instanceId, owner_url: owner?.httpAddress && urlIn(owner.httpAddress) };
  return { partition, ...owned, standbys, state, trouble, lag, counts, symbols, ids };
}

/** Lists come out newest first. Only a partition's owner knows its state, so that row wins. */
export function mergeStatus(parts: readonly StatusPart[]): MergedStatus {
  const rows = new Map<number, PartitionRow>();
  for (const row of parts.flatMap((part) => part.partitions)) {
    if (row.state !== undefined || !rows.has(row.partition))
      rows.set(row.partition, { ...row, lag: row.lag ?? null });
  }
  const partitions = [...rows.values()].sort((a, b) => a.partition - b.partition);
  const newest = <T>(list: (part: StatusPart) => readonly T[], time: (item: T) => number): T[] =>
    parts
      .flatMap(list)
      .sort((a, b) => time(b) - time(a))
      .slice(0, LISTED_FINDINGS);
  return {
    instances: parts.flatMap((part) => part.instances),
    partitions,
    open_gaps: newest(
      (part) => part.open_gaps,
      (gap) => gap.as_of_us,
    ),
    open_gaps_total: sumOf(parts, (part) => part.open_gaps_total ?? part.open_gaps.length),
    raised_alerts: newest(
      (part) => part.raised_alerts,
      (alert) => alert.as_of_us,
    ),
    raised_alerts_total: sumOf(parts, (part) => part.raised_alerts_total ?? part.raised_alerts.length),
    unlisted_partitions: partitions
      .map(({ partition }) => partition)
      .filter((partition) => !parts.some((part) => lists(part, partition))),
    rejections: newest(
      (part) => part.rejections,
      (rejection) => rejection.at_ms,
    ),
    symbols: [...new Set(parts.flatMap((part) => part.symbols))].sort(),
  };
}

function lists(part: StatusPart, partition: number): boolean {
  const knows = part.partitions.some((row) => row.partition === partition);
  return knows && part.unlisted_partitions?.includes(partition) === false;
}

function sumOf<T>(items: readonly T[], figure: (item: T) => number): number {
  return items.reduce((sum, item) => sum + figure(item), 0);
}
