import uPlot from 'uplot';
import { colourOf, TIME_AXIS, VALUE_AXIS } from './axes';
import { element } from './dom';
import { formatMoment, formatValue } from './format';
import { brokenAt, outagesIn, type Span, type Value } from './outages';

export interface Line {
  readonly label: string;
  /** The CSS property that holds its colour. The default is `--plot`. */
  readonly colour?: string;
  /** `steps` holds each value until the next. `none` is in the read-out and the scale only. */
  readonly shape?: 'line' | 'steps' | 'points' | 'none';
}

export interface PlotOptions {
  /** What a screen reader calls the plot. */
  readonly label: string;
  readonly lines: readonly Line[];
  readonly height: number;
  /** A longer stretch without a point is an outage: it is shaded, and no line crosses it. */
  readonly outageAfterMs?: number;
  /** For counts and rates. */
  readonly fromZero?: boolean;
  /** Dragging zooms in, and a double click or Escape zooms out. */
  readonly zoom?: boolean;
  /** The parts of the read-out for the point at this index of `show`'s times. The default is its time and values. */
  readonly describe?: (at: number) => readonly string[];
  /** Draws over the lines, for example candles. */
  readonly draw?: (plot: uPlot) => void;
}

const DARK = matchMedia('(prefers-color-scheme: dark)');

/** Lines over a UTC time axis, as wide as their container. The pointer or the arrow keys read out a point. */
export class TimePlot {
  readonly #options: PlotOptions;
  readonly #root = element('div', 'plot');
  readonly #readout = element('div', 'readout');
  readonly #plot: uPlot;
  readonly #resizes = new ResizeObserver(() => this.#fit());
  #timesMs: readonly number[] = [];
  #outages: readonly Span[] = [];
  #span: Span = [0, 1];
  #caption = '';
  /** The point that the keys have chosen. The cursor stays on it as the plot moves on. */
  #chosenMs: number | undefined;

  constructor(parent: HTMLElement, options: PlotOptions) {
    this.#options = options;
    Object.assign(this.#root, { tabIndex: 0, role: 'group', ariaLabel: options.label });
    parent.append(this.#root);
    this.#plot = new uPlot(
      this.#settings(),
      brokenAt(
        [],
        [],
        options.lines.map(() => []),
      ),
      this.#root,
    );
    this.#root.append(this.#readout);
    this.#root.addEventListener('keydown', (event) => this.#onKey(event));
    this.#root.addEventListener('focus', () => (this.#readout.ariaLive = 'polite'));
    this.#root.addEventListener('blur', () => this.#leave());
    this.#root.addEventListener('mousemove', () => (this.#chosenMs = undefined), { capture: true });
    this.#resizes.observe(this.#root);
    DARK.addEventListener('change', this.#redraw);
  }

  /**
   * `timesMs` ascends, and `lines` has each line's value at those times. A null breaks its line.
   * `caption` stands in the read-out while no point is chosen.
   */
  show(
    timesMs: readonly number[],
    lines: readonly (readonly Value[])[],
    { span, caption = '' }: { readonly span?: Span; readonly caption?: string } = {},
  ): void {
    const [fromMs, toMs] = span ?? [timesMs[0] ?? 0, timesMs.at(-1) ?? 0];
    this.#span = toMs > fromMs ? [fromMs, toMs] : [fromMs - 1000, toMs + 1000];
    this.#timesMs = timesMs;
    this.#caption = caption;
    this.#outages = outagesIn(timesMs, this.#options.outageAfterMs ?? Infinity, toMs);
    this.#plot.setData(brokenAt(this.#outages, timesMs, lines), false);
    this.#zoomOut();
    // uPlot applies a scale in a microtask of its own.
    queueMicrotask(() => this.#followChosen());
  }

  destroy(): void {
    DARK.removeEventListener('change', this.#redraw);
    this.#resizes.disconnect();
    this.#plot.destroy();
    this.#root.remove();
  }

  #settings(): uPlot.Options {
    const { lines, height, fromZero, zoom = false, draw } = this.#options;
    const zoomOut = (): null => (this.#zoomOut(), null);
    return {
      width: this.#root.clientWidth,
      height,
      ms: 1,
      tzDate: (timeMs) => uPlot.tzDate(new Date(timeMs), 'Etc/UTC'),
      padding: [8, 28, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: zoom }, bind: { dblclick: () => zoomOut } },
      scales: { y: { range: (_plot, low, high) => valueRange(low, high, fromZero) } },
      axes: [TIME_AXIS, VALUE_AXIS],
      series: [{}, ...lines.map(seriesOf)],
      hooks: {
        drawClear: [(plot) => this.#shadeOutages(plot)],
        draw: draw ? [draw] : [],
        setCursor: [() => this.#readOut()],
      },
    };
  }

  readonly #redraw = (): void => this.#plot.redraw(false);

  #fit(): void {
    const width = this.#root.clientWidth;
    if (width > 0 && width !== this.#plot.width) this.#plot.setSize({ width, height: this.#options.height });
  }

  #zoomOut(): void {
    this.#plot.setScale('x', { min: this.#span[0], max: this.#span[1] });
  }

  #shadeOutages(plot: uPlot): void {
    const { ctx, bbox } = plot;
    const place = (timeMs: number): number =>
      Math.min(Math.max(plot.valToPos(timeMs, 'x', true), bbox.left), bbox.left + bbox.width);
    ctx.save();
    ctx.fillStyle = colourOf('--plot-outage')(plot);
    for (const [fromMs, toMs] of this.#outages) {
      ctx.fillRect(place(fromMs), bbox.top, place(toMs) - place(fromMs), bbox.height);
    }
    ctx.restore();
  }

  #readOut(): void {
    this.#readout.replaceChildren(...this.#underCursor().map((part) => element('span', '', part)));
  }

  #underCursor(): readonly string[] {
    const { cursor, data } = this.#plot;
    const { left = -1 } = cursor;
    const idx = this.#index();
    if (idx === undefined) return [this.#caption];
    const pointedMs = this.#chosenMs ?? this.#plot.posToVal(left, 'x');
    const onPoint =
      this.#chosenMs !== undefined || Math.abs(this.#plot.valToPos(data[0][idx], 'x') - left) <= 2;
    const at = this.#timesMs.indexOf(data[0][idx]);
    const outage = this.#outages.find(([fromMs, toMs]) => fromMs < pointedMs && pointedMs <= toMs);
    if (outage && !(onPoint && at >= 0)) return [`No data since ${formatMoment(outage[0])}`];
    if (at < 0) return [this.#caption];
    const { lines, describe } = this.#options;
    const named = ({ label }: Line, line: number): string =>
      `${lines.length > 1 ? `${label} ` : ''}${formatValue(data[line + 1][idx])}`;
    return describe?.(at) ?? [formatMoment(data[0][idx]), ...lines.map(named)];
  }

  #onKey(event: KeyboardEvent): void {
    const plot = this.#plot;
    const [first = 0, last = 0] = plot.series[0].idxs ?? [];
    const at = this.#index() ?? last + 1;
    const moves: Record<string, number> = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: first, End: last };
    if (event.key === 'Escape') this.#zoomOut();
    if (!(event.key in moves) || this.#timesMs.length === 0) return;
    event.preventDefault();
    this.#chosenMs = plot.data[0][Math.min(Math.max(moves[event.key], first), last)];
    this.#followChosen();
  }

  /** Of the point under the cursor, among the plot's data. */
  #index(): number | undefined {
    const { cursor, data } = this.#plot;
    const { idx, left = -1 } = cursor;
    const chosenMs = this.#chosenMs;
    // The null point of an outage that has not ended moves later with the present.
    const chosen = chosenMs === undefined ? -1 : data[0].findIndex((timeMs) => timeMs >= chosenMs);
    if (chosen >= 0) return chosen;
    return idx == null || left < 0 || idx >= data[0].length ? undefined : idx;
  }

  #followChosen(): void {
    if (this.#timesMs.length === 0) this.#chosenMs = undefined;
    if (this.#chosenMs === undefined) return this.#readOut();
    this.#plot.setCursor({ left: Math.max(0, this.#plot.valToPos(this.#chosenMs, 'x')), top: 0 });
  }

  #leave(): void {
    this.#chosenMs = undefined;
    this.#readout.ariaLive = 'off';
    this.#plot.setCursor({ left: -10, top: -10 });
  }
}

function valueRange(low: number | null, high: number | null, fromZero = false): uPlot.Range.MinMax {
  if (low === null || high === null) return fromZero ? [0, 1] : [null, null];
  if (fromZero) return [0, Math.max(1, high * 1.1)];
  const margin = (high - low) / 10 || Math.abs(high) / 100 || 1;
  return [low >= 0 ? Math.max(0, low - margin) : low - margin, high + margin];
}

function seriesOf({ label, colour = '--plot', shape = 'line' }: Line): uPlot.Series {
  const stroke = colourOf(colour);
  const paths = { line: undefined, steps: uPlot.paths.stepped?.({ align: 1 }), points: noPath, none: noPath };
  return {
    label,
    stroke,
    width: 1.5,
    paths: paths[shape],
    points: {
      show: shape === 'points',
      filter: shape === 'line' || shape === 'steps' ? lonePoints : null,
      size: 4,
      fill: stroke,
    },
  };
}

function noPath(): null {
  return null;
}

/** A value between two nulls has no line, so it is drawn as a dot. */
function lonePoints(plot: uPlot, series: number): number[] {
  const values = plot.data[series];
  return [...values.keys()].filter(
    (at) => values[at] != null && values[at - 1] == null && values[at + 1] == null,
  );
}
