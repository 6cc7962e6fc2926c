import { byId, element } from '../../../plots/browser/dom';
import { formatMoment } from '../../../plots/browser/format';
import type { GroupStatus } from '../../answers';
import { setChildren, setText } from './content';
import { Declined } from './requests';
import { formatAge, namePartitions, plural, shortName } from './words';

export function showHealth(status: GroupStatus): void {
  const { app, instances, partitions, unreachable } = status;
  setText(byId('app'), app === 'ticksieve' ? '' : app);
  setText(
    byId('members'),
    `${plural(instances.length, 'member')}, ${plural(partitions.length, 'partition')}`,
  );
  const outage = kafkaOutage(status);
  const warnings = [...outage, ...unreachable, ...partitionTroubles(status)];
  const running = partitions.filter(({ state }) => state === 'running').length;
  if (outage.length > 0) show('bad', 'Kafka unreachable', warnings);
  else if (partitions.length === 0) show('warn', 'joining the group', warnings);
  else if (running < partitions.length) show('warn', `${running} of ${partitions.length} running`, warnings);
  else show(warnings.length > 0 ? 'warn' : 'good', 'running', warnings);
}

export function showFailure(error: Error, answeredMs: number | undefined): void {
  const stale =
    answeredMs === undefined ? [] : [`Every figure below is stale, as of ${formatMoment(answeredMs)}.`];
  show('bad', error instanceof Declined && error.status < 500 ? 'refused' : 'no answer', [
    error.message,
    ...stale,
  ]);
}

function show(tone: string, summary: string, warnings: readonly string[]): void {
  byId('health').className = `badge ${tone}`;
  setText(byId('health'), summary);
  setChildren(
    byId('trouble'),
    warnings.map((warning) => element('p', '', warning)),
  );
  document.title = tone === 'good' ? 'ticksieve' : `${summary} · ticksieve`;
}

function kafkaOutage({ instances }: GroupStatus): string[] {
  const cutOff = instances.filter((it) => it.kafka_silent_ms !== undefined);
  if (cutOff.length === 0) return [];
  const silentMs = Math.max(...cutOff.map((it) => it.kafka_silent_ms ?? 0));
  const names = cutOff.map(({ instance }) => shortName(instance)).join(', ');
  const whom = cutOff.length < instances.length ? ` from ${names}` : '';
  return [`Kafka is unreachable${whom}: no answer for ${formatAge(silentMs)}. Ticks wait until it is back.`];
}

/** Partitions that have the same trouble share a line. */
function partitionTroubles({ partitions }: GroupStatus): string[] {
  const troubles = [...new Set(partitions.flatMap(({ trouble }) => trouble ?? []))];
  const lines = troubles.slice(0, 5).map((trouble) => {
    const affected = partitions.filter((it) => it.trouble === trouble).map((it) => it.partition);
    return `In ${namePartitions(affected)}: ${trouble}`;
  });
  const more = troubles.length - lines.length;
  return more > 0 ? [...lines, `And ${plural(more, 'more trouble')}, which /v1/status lists.`] : lines;
}
