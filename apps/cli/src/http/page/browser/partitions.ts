import { byId } from '../../../plots/browser/dom';
import { formatWhole } from '../../../plots/browser/format';
import type { GroupStatus, PartitionRow } from '../../answers';
import { setText } from './content';
import { showTable, type Column } from './table';
import { shortName } from './words';

const TONES: Readonly<Record<string, string>> = { running: 'good', paused: 'bad', 'no Kafka': 'bad' };

export function showPartitions({ partitions, instances }: GroupStatus): void {
  const cutOff = instances.filter((it) => it.kafka_silent_ms !== undefined).map((it) => it.instance);
  const stateOf = ({ owner = '', state }: PartitionRow): string =>
    cutOff.includes(owner) ? 'no Kafka' : (state ?? 'unknown');
  const standbys: Column<PartitionRow> = {
    title: 'Standbys',
    cell: (it) => it.standbys.map(shortName).join(', '),
    kind: 'prose',
  };
  setText(byId('partitions-note'), noteOn(partitions));
  showTable(byId('partitions'), partitions, [
    { title: '#', cell: (it) => String(it.partition), kind: 'number' },
    { title: 'State', cell: stateOf, tone: (it) => TONES[stateOf(it)] ?? 'warn' },
    {
      title: 'Lag',
      cell: (it) => countOf(it.lag),
      kind: 'number',
      tone: (it) => (it.lag === null ? 'warn' : ''),
    },
    { title: 'Symbols', cell: (it) => countOf(it.symbols), kind: 'number' },
    { title: 'Ids', cell: (it) => countOf(it.ids), kind: 'number' },
    { title: 'Owner', cell: (it) => shortName(it.owner ?? 'nobody'), kind: 'prose' },
    { title: 'Address', cell: (it) => it.owner_url?.replace('http://', '') ?? '', kind: 'prose' },
    ...(partitions.some((it) => it.standbys.length > 0) ? [standbys] : []),
  ]);
}

function countOf(count: number | null | undefined): string {
  return count == null ? 'unknown' : formatWhole(count);
}

function noteOn(partitions: readonly PartitionRow[]): string {
  if (partitions.length === 0) return 'Waiting for the group to form.';
  const ids = partitions.flatMap((it) => it.ids ?? []);
  const skew = (Math.max(...ids) * ids.length) / ids.reduce((total, count) => total + count, 0);
  return ids.length > 1 && skew > 0 ? `The fullest holds ${skew.toFixed(1)}× the mean number of ids.` : '';
}
