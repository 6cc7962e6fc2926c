import { element } from '../../plots/browser/dom';
import { formatWhole } from '../../plots/browser/format';
import { Column } from '../contents';
import { CONTENTS, REJECTION_COLUMNS, TOTALS } from './contents';
import { note, row, section } from './parts';

type Share = readonly [label: string, count: number, tone?: string];

export function verdicts(): HTMLElement {
  const rejections = REJECTION_COLUMNS.filter((column) => TOTALS[column] > 0).map((column): Share => [
    `rejected: ${CONTENTS.verdictNames[column]}`,
    TOTALS[column],
    'bad',
  ]);
  const chart = shares([
    ['accepted', TOTALS[Column.Accepted]],
    ['duplicate', TOTALS[Column.Duplicate], 'quiet'],
    ['skipped', TOTALS[Column.Skipped], 'quiet'],
    ...rejections,
  ]);
  return section('verdicts', 'Verdicts', chart);
}

export function lateness(): HTMLElement {
  const used = Math.max(1, 1 + CONTENTS.lateness.findLastIndex(([, count]) => count > 0));
  const meaning = note('How far each accepted tick was behind the newest tick of its symbol.');
  return section('lateness', 'Lateness', shares(CONTENTS.lateness.slice(0, used)), meaning);
}

function shares(list: readonly Share[]): HTMLElement {
  const total = list.reduce((sum, [, count]) => sum + count, 0) || 1;
  const rows = list.map(([label, count, tone = '']) => {
    const percent = (100 * count) / total;
    const bar = element('div', tone);
    bar.style.width = `${percent}%`;
    return row([label, formatWhole(count), formatPercent(percent), count > 0 ? bar : '']);
  });
  return element('div', 'scrolls', element('table', 'shares', ...rows));
}

/** Never rounds a few rows to none, or nearly all to all. */
function formatPercent(percent: number): string {
  if (percent > 0 && percent < 0.01) return '<0.01%';
  return percent > 99.99 && percent < 100 ? '>99.99%' : `${percent.toFixed(2)}%`;
}
