import type uPlot from 'uplot';
import { colourOf } from '../../plots/browser/axes';
import { element } from '../../plots/browser/dom';
import { formatWhole } from '../../plots/browser/format';
import { TimePlot } from '../../plots/browser/time-plot';
import { Bucket } from '../contents';
import { formatExact, formatTime } from '../figures';
import { CONTENTS } from './contents';
import { counted, note } from './parts';
import { rangeIn, type SymbolPlots } from './symbol-plots';

const HEIGHT = 150;
const SECOND_US = 1e6;
/** Within this part of the plot's width from a silence's edge, the pointer still reads the record at the edge. */
const REACH = 1 / 100;

/** A moment at the edge of a bucket, or else one inside a silence. */
type Point = { readonly timeUs: number } & (
  | { readonly bucket: Float64Array }
  | { readonly bucket?: undefined; readonly fromUs: number; readonly toUs: number }
);

export function featureCard({ nulls, buckets }: SymbolPlots, feature: number, made: TimePlot[]): HTMLElement {
  const { name, windowUs } = CONTENTS.features[feature];
  const card = element('figure', '', element('figcaption', '', name));
  const ranges = buckets.map((bucket) => rangeIn(bucket, feature)).filter((range) => range !== undefined);
  if (ranges.length === 0) {
    card.append(note('Always null'));
    return card;
  }
  const low = formatExact(Math.min(...ranges.map(([value]) => value)));
  const high = formatExact(Math.max(...ranges.map(([, value]) => value)));
  const figures = [`Low ${low},`, `high ${high},`, counted(nulls[feature], 'null')];
  card.append(
    element('p', 'note figures', ...figures.flatMap((figure) => [element('span', 'whole', figure), ' '])),
  );

  const points = pointsOf(buckets, silenceUsOf(buckets, windowUs));
  const shown = points.map(({ bucket }) => bucket && rangeIn(bucket, feature));
  const plot = new TimePlot(card, {
    label: name,
    lines: ['low', 'high'].map((label) => ({ label, shape: 'steps' })),
    height: HEIGHT,
    zoom: true,
    describe: (at) => describe(points[at], shown[at]),
    draw: fillBetween,
  });
  plot.show(
    points.map(({ timeUs }) => timeUs / 1000),
    [0, 1].map((end) => shown.map((range) => range?.[end] ?? null)),
  );
  made.push(plot);
  return card;
}

/**
 * A longer pause is a silence. That is 20 times the symbol's usual pause, kept between a second and a minute.
 * It is never more than the feature's window, since by then the last value has run out.
 */
function silenceUsOf(buckets: readonly Float64Array[], windowUs = Infinity): number {
  const pausesUs = buckets.slice(1).map((bucket, at) => bucket[Bucket.FirstUs] - buckets[at][Bucket.LastUs]);
  const usualUs = pausesUs.sort((one, other) => one - other).at((pausesUs.length - 1) / 2) ?? 0;
  return Math.min(Math.max(20 * usualUs, SECOND_US), 60 * SECOND_US, windowUs);
}

function pointsOf(buckets: readonly Float64Array[], silenceUs: number): Point[] {
  const reachUs = REACH * (buckets[buckets.length - 1][Bucket.LastUs] - buckets[0][Bucket.FirstUs]);
  const silence = (fromUs: number, toUs: number): Point[] => {
    if (toUs - fromUs <= silenceUs) return [];
    const insetUs = Math.min(2 * reachUs, (toUs - fromUs) / 2);
    return [fromUs + insetUs, toUs - insetUs].map((timeUs) => ({ timeUs, fromUs, toUs }));
  };
  const points = buckets.flatMap((bucket, at): Point[] => {
    const edge = (cell: number): Point => ({ timeUs: bucket[cell], bucket });
    const inside = silence(bucket[Bucket.PauseFromUs], bucket[Bucket.PauseToUs]);
    return [
      ...(at > 0 ? silence(buckets[at - 1][Bucket.LastUs], bucket[Bucket.FirstUs]) : []),
      edge(Bucket.FirstUs),
      ...(inside.length > 0 ? [edge(Bucket.PauseFromUs), ...inside, edge(Bucket.PauseToUs)] : []),
      edge(Bucket.LastUs),
    ];
  });
  return points.filter(({ timeUs }, at) => at === 0 || timeUs > points[at - 1].timeUs);
}

function describe(point: Point, range: readonly number[] | undefined): string[] {
  const { bucket } = point;
  if (bucket === undefined) return ['No ticks', ...between(point.fromUs, point.toUs)];
  const values = [...new Set(range ?? [null])].map(formatExact).join(' to ');
  const records = bucket[Bucket.Records];
  const kind = records === 1 ? 'Exact record:' : `Range of ${formatWhole(records)} records:`;
  return [kind, values, ...between(bucket[Bucket.FirstUs], bucket[Bucket.LastUs])];
}

function between(fromUs: number, toUs: number): string[] {
  const [from, to] = [fromUs, toUs].map(formatTime);
  const date = from.slice(0, from.indexOf(' ') + 1);
  return from === to ? [`at ${from}`] : [`from ${from}`, `to ${to.replace(date, '')}`];
}

/** Fills each bucket from its low to its high. */
function fillBetween(plot: uPlot): void {
  const { ctx, bbox, data } = plot;
  const [timesMs, lows, highs] = data;
  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
  ctx.clip();
  ctx.beginPath();
  for (let at = 0; at < timesMs.length; at++) {
    const [low, high] = [lows[at], highs[at]];
    if (low == null || high == null || low === high) continue;
    const [left, right] = [at, lows[at + 1] == null ? at : at + 1].map((end) =>
      plot.valToPos(timesMs[end], 'x', true),
    );
    const top = plot.valToPos(high, 'y', true);
    ctx.rect(left, top, Math.max(1, right - left), plot.valToPos(low, 'y', true) - top);
  }
  ctx.fillStyle = colourOf('--plot')(plot);
  ctx.globalAlpha = 0.35;
  ctx.fill();
  ctx.restore();
}
