import type uPlot from 'uplot';
import { formatMoment, formatValue } from './format';

const FONT = '11px system-ui, sans-serif';
const DIGIT_WIDTH = 7;
const DAY_MS = 86_400_000;
const COMPACT = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 6 });

/** Looked up at each draw, so that a plot follows its container's class and the colour scheme. */
export function colourOf(property: string): (plot: uPlot) => string {
  return (plot) => getComputedStyle(plot.root).getPropertyValue(property);
}

const COMMON: uPlot.Axis = {
  font: FONT,
  stroke: colourOf('--plot-text'),
  grid: { stroke: colourOf('--plot-grid'), width: 1 },
  ticks: { show: false },
  gap: 4,
};

export const TIME_AXIS: uPlot.Axis = {
  ...COMMON,
  size: 20,
  // Dates and milliseconds make longer labels than times of day do.
  space: (_plot, _axis, fromMs, toMs) => (toMs - fromMs >= 20_000 && toMs - fromMs <= 3_600_000 ? 58 : 86),
  values: (_plot, timesMs, _axis, _space, stepMs) => timesMs.map((timeMs) => timeLabel(timeMs, stepMs)),
};

export const VALUE_AXIS: uPlot.Axis = {
  ...COMMON,
  space: 18,
  values: (_plot, values) =>
    values.map((value) =>
      Math.abs(value) >= 1e6 && Math.abs(value) < 1e15 ? COMPACT.format(value) : formatValue(value),
    ),
  size: (_plot, labels: string[] | null) =>
    8 + DIGIT_WIDTH * Math.max(2, ...(labels ?? []).map((label) => label.length)),
};

/** As much of the time as tells one mark from the next. Midnight is labelled with its date. */
function timeLabel(timeMs: number, stepMs: number): string {
  const moment = formatMoment(timeMs);
  if (stepMs >= DAY_MS || timeMs % DAY_MS === 0) return moment.slice(0, 10);
  if (stepMs >= 60_000) return moment.slice(11, 16);
  return moment.slice(11, stepMs >= 1000 ? 19 : 23);
}
