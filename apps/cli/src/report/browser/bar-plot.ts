import type uPlot from 'uplot';
import { colourOf } from '../../plots/browser/axes';
import { element } from '../../plots/browser/dom';
import { formatWhole } from '../../plots/browser/format';
import { TimePlot } from '../../plots/browser/time-plot';
import { BAR_FIELDS } from '../contents';
import { formatExact, formatTime } from '../figures';
import { CONTENTS } from './contents';
import { counted, note } from './parts';
import type { KeptBar } from './symbol-plots';

const HEIGHT = 180;
const WIDEST_CANDLE = 24;

/** `total` is more than the bars where some were left out. */
export function barCard(bar: number, bars: readonly KeptBar[], total: number, made: TimePlot[]): HTMLElement {
  const { name, everyUs } = CONTENTS.bars[bar];
  const cut =
    bars.length < total
      ? ` Only the first ${formatWhole(bars.length)} are drawn. All are in the bars file.`
      : '';
  const card = element(
    'figure',
    '',
    element('figcaption', '', name),
    note(`${counted(total, 'bar')}.${cut}`),
  );
  if (bars.length === 0) return card;
  const everyMs = everyUs / 1000;
  const middlesMs = bars.map(({ start_us }) => (start_us + everyUs / 2) / 1000);
  const plot = new TimePlot(card, {
    label: name,
    lines: ['low', 'high'].map((label) => ({ label, shape: 'none' })),
    height: HEIGHT,
    zoom: true,
    outageAfterMs: 1.5 * everyMs,
    describe: (at) => [
      `Bar from ${formatTime(bars[at].start_us)}`,
      ...BAR_FIELDS.slice(1).map((field) => `${field} ${formatExact(bars[at][field])}`),
    ],
    draw: (drawn) => drawCandles(drawn, bars, everyMs),
  });
  const prices = (['low', 'high'] as const).map((field) =>
    bars.map((each) => (each.count > 0 ? each[field] : null)),
  );
  plot.show(middlesMs, prices, {
    span: [middlesMs[0] - everyMs / 2, middlesMs[bars.length - 1] + everyMs / 2],
  });
  made.push(plot);
  return card;
}

function drawCandles(plot: uPlot, bars: readonly KeptBar[], everyMs: number): void {
  const { ctx, bbox } = plot;
  const x = (timeMs: number): number => plot.valToPos(timeMs, 'x', true);
  const y = (price: number): number => plot.valToPos(price, 'y', true);
  const [rise, fall] = ['--rise', '--fall'].map((property) => colourOf(property)(plot));
  const thin = devicePixelRatio;
  ctx.save();
  for (const { start_us, open, high, low, close, count } of bars) {
    const middle = x(start_us / 1000 + everyMs / 2);
    if (count === 0 || middle < bbox.left || middle > bbox.left + bbox.width) continue;
    const width = Math.min(Math.max(thin, 1.4 * (middle - x(start_us / 1000))), WIDEST_CANDLE * thin);
    const top = y(Math.max(open, close));
    ctx.fillStyle = close < open ? fall : rise;
    ctx.fillRect(middle - thin / 2, y(high), thin, y(low) - y(high));
    ctx.fillRect(middle - width / 2, top, width, Math.max(thin, y(Math.min(open, close)) - top));
  }
  ctx.restore();
}
