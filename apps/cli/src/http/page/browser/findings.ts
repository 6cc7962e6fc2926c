import { byId, element } from '../../../plots/browser/dom';
import { formatMoment, formatValue, formatWhole } from '../../../plots/browser/format';
import type { GroupStatus } from '../../answers';
import { setText } from './content';
import { linkTo } from './symbol-link';
import { showTable, type Column } from './table';
import { namePartitions } from './words';

const SYMBOL: Column<{ readonly symbol: string }> = {
  title: 'Symbol',
  // The search reaches every symbol by keyboard, without hundreds of stops for Tab.
  cell: ({ symbol }) => Object.assign(element('a', '', symbol), { href: linkTo(symbol), tabIndex: -1 }),
  kind: 'prose',
};

export function showFindings(status: GroupStatus): void {
  showCount('alerts', status.raised_alerts.length, status.raised_alerts_total, status);
  showTable(byId('alerts'), status.raised_alerts, [
    SYMBOL,
    { title: 'Alert', cell: (it) => it.alert, kind: 'prose', tone: () => 'warn' },
    { title: 'Value', cell: (it) => formatValue(it.value), kind: 'number' },
    { title: 'Raised', cell: (it) => formatMoment(it.as_of_us / 1000) },
  ]);
  showCount('gaps', status.open_gaps.length, status.open_gaps_total, status);
  showTable(byId('gaps'), status.open_gaps, [
    SYMBOL,
    { title: 'Source', cell: (it) => it.source, kind: 'prose' },
    { title: 'Missing', cell: (it) => [...new Set([it.from_seq, it.to_seq])].join('–'), kind: 'number' },
    { title: 'Reported', cell: (it) => formatMoment(it.as_of_us / 1000) },
  ]);
  const listed = status.rejections.length;
  setText(
    byId('rejections-note'),
    `${listed > 0 ? `The newest ${listed}` : 'None'} since the instances started.`,
  );
  showTable(byId('rejections'), status.rejections, [
    { title: 'When', cell: (it) => formatMoment(it.at_ms) },
    { title: 'Symbol', cell: (it) => it.symbol, kind: 'prose' },
    { title: 'Reason', cell: (it) => it.reason, tone: () => 'bad' },
    { title: 'Detail', cell: (it) => it.detail, kind: 'prose' },
    { title: 'Partition', cell: (it) => String(it.partition), kind: 'number' },
    { title: 'Offset', cell: (it) => String(it.offset), kind: 'number' },
  ]);
}

/** It says "None." only when every partition has been heard from. */
function showCount(list: string, listed: number, total: number, status: GroupStatus): void {
  const { partitions, unlisted_partitions: unlisted } = status;
  const complete = partitions.length > 0 && unlisted.length === 0;
  const notes = [
    complete && total === 0 && 'None.',
    listed < total && `The newest ${listed} of ${formatWhole(total)} are listed.`,
    partitions.length === 0 && 'Unknown until the group has formed.',
    unlisted.length > 0 && `Unknown for ${namePartitions(unlisted)}.`,
  ];
  const lowerBound = total > 0 ? `≥ ${formatWhole(total)}` : 'unknown';
  setText(byId(`${list}-total`), complete ? formatWhole(total) : lowerBound);
  setText(byId(`${list}-note`), notes.filter(Boolean).join(' '));
}
