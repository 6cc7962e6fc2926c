import { formatCount } from '../printable';
import { markup, type Markup } from './markup';

const WIDTH = 240;
const HEIGHT = 90;

export interface Bar {
  readonly label: string;
  readonly count: number;
  readonly tone?: 'quiet' | 'bad';
}

export function barChart(bars: readonly Bar[]): Markup {
  const total = bars.reduce((sum, { count }) => sum + count, 0) || 1;
  const rows = bars.map(({ label, count, tone }) => {
    const share = `${((100 * count) / total).toFixed(2)}%`;
    const bar = count > 0 ? markup`<div class="${tone ?? ''}" style="width:${share}"></div>` : '';
    return markup`<tr><th>${label}</th><td>${formatCount(count)}</td><td>${share}</td><td>${bar}</td></tr>\n`;
  });
  return markup`<table class="bars">${rows}</table>`;
}

/** A value holds until the next record, so it is drawn in steps. Null (NaN) breaks the line. */
export function linePlot(name: string, timesUs: readonly number[], values: readonly number[]): Markup {
  const known = values.filter(Number.isFinite);
  if (known.length === 0)
    return markup`<figure><figcaption>${name}</figcaption><p class="note">Always null</p></figure>`;
  const low = known.reduce((a, b) => Math.min(a, b));
  const high = known.reduce((a, b) => Math.max(a, b));
  const spanUs = timesUs[timesUs.length - 1] - timesUs[0];
  const xs = timesUs.map((timeUs) =>
    spanUs > 0 ? Math.round((WIDTH * (timeUs - timesUs[0])) / spanUs) : WIDTH / 2,
  );
  const ys = values.map((value) =>
    Math.round(HEIGHT * (high > low ? (high - value) / (high - low) : value * 0 + 0.5)),
  );
  return markup`<figure><figcaption>${name}</figcaption><small>${formatValue(high)}</small>
<svg viewBox="-2 -2 ${WIDTH + 4} ${HEIGHT + 4}" role="img" aria-label="${name}"><path d="${stepPath(xs, ys)}"/></svg>
<small>${formatValue(low)}</small></figure>\n`;
}

/** Points that share a column become one stroke through their extremes, so the path's size is bounded. */
function stepPath(xs: readonly number[], ys: readonly number[]): string {
  let path = '';
  let joined = false;
  for (let start = 0, end = 0; start < xs.length; start = end) {
    while (xs[end] === xs[start]) end++;
    const column = ys.slice(start, end).filter(Number.isFinite);
    if (joined) path += `H${xs[start]}`;
    else if (column.length > 0) path += `M${xs[start]} ${column[0]}`;
    if (column.length > 0) {
      const stops = [Math.min(...column), Math.max(...column), column[column.length - 1]];
      path += stops.map((y, index) => (y === stops[index - 1] ? '' : `V${y}`)).join('');
    }
    joined = Number.isFinite(ys[end - 1]);
  }
  return path;
}

function formatValue(value: number): string {
  const tiny = value !== 0 && Math.abs(value) < 1e-6;
  return value.toLocaleString('en-US', {
    maximumSignificantDigits: 8,
    notation: tiny ? 'scientific' : 'standard',
  });
}
