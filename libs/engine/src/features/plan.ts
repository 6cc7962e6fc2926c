import type { Aggregate, EngineSettings, Extent, FeatureSpec } from '../settings';
import { SCALAR_CELLS } from '../symbols/cells';
import type { LogLayout, WindowLayout } from '../windows/layout';
import { ORDERED_LANES, PLAIN_LANES, Summarizer, type SummaryNeeds } from '../windows/summarizer';

export type WindowedFeature = FeatureSpec & Extent;

const extentKey = (extent: Extent): string => ('last' in extent ? `${extent.last}` : `${extent.windowUs}us`);

/** Where everything lies in a symbol's cells. Features on one window share its cursor and summary. */
export class Plan {
  readonly alertsAt = SCALAR_CELLS;
  readonly trades: LogLayout;
  readonly quotes: LogLayout;
  /** Cells of one symbol. */
  cells: number;
  /** The longest last-N window among `trades.windows`, or -1. */
  readonly longestLast: number;
  /** Stored summaries are valid under every plan with the same signature. */
  readonly signature: string;
  readonly #windows = new Map<FeatureSpec, WindowLayout>();
  readonly #customLanes = new Map<Aggregate, number>();

  constructor(settings: EngineSettings) {
    this.cells = this.alertsAt + settings.alerts.length;
    const windowed = settings.features.filter(
      (feature): feature is WindowedFeature => 'windowUs' in feature || 'last' in feature,
    );
    this.trades = this.#layOut(
      't',
      windowed.filter(({ fn }) => fn !== 'avg_spread'),
    );
    this.quotes = this.#layOut(
      'q',
      windowed.filter(({ fn }) => fn === 'avg_spread'),
    );
    const lasts = this.trades.windows.map(({ last }) => last);
    this.longestLast = lasts.indexOf(Math.max(1, ...lasts));
    this.signature = windowed
      .map(
        (feature) => `${feature.fn}:${extentKey(feature)}:${'revision' in feature ? feature.revision : ''}`,
      )
      .join();
  }

  windowOf(feature: WindowedFeature): WindowLayout {
    return this.#windows.get(feature) as WindowLayout;
  }

  laneOf(aggregate: Aggregate): number {
    return this.#customLanes.get(aggregate) as number;
  }

  #claim(cells: number): number {
    this.cells += cells;
    return this.cells - cells;
  }

  #layOut(prefix: string, features: readonly WindowedFeature[]): LogLayout {
    let width = this.#needs(features).ordered ? ORDERED_LANES : PLAIN_LANES;
    const groups = new Map<string, WindowedFeature[]>();
    for (const feature of features) {
      groups.set(extentKey(feature), [...(groups.get(extentKey(feature)) ?? []), feature]);
      if (feature.fn !== 'custom' || this.#customLanes.has(feature.aggregate)) continue;
      this.#customLanes.set(feature.aggregate, width);
      width += feature.aggregate.empty.length;
    }
    // Summaries that every tick touches lie together, and the caches after them.
    const summariesAt = this.#claim(groups.size * width);
    const windows = [...groups.values()].map((group, index): WindowLayout => {
      const [extent] = group;
      const window = {
        spanUs: 'windowUs' in extent ? extent.windowUs : Infinity,
        last: 'last' in extent ? extent.last : 0,
        at: summariesAt + index * width,
        middleAt: this.#claim(width),
        summarizer: new Summarizer(this.#needs(group)),
        partiesAt: group.some(({ fn }) => fn === 'distinct_parties') ? this.#claim(1) : -1,
      };
      for (const feature of group) this.#windows.set(feature, window);
      return window;
    });
    const tailAt = this.#claim(windows.length > 0 ? width : 0);
    return { prefix, windows, width, tailAt, summarizer: new Summarizer(this.#needs(features)) };
  }

  #needs(features: readonly WindowedFeature[]): SummaryNeeds {
    const any = (...names: FeatureSpec['fn'][]): boolean => features.some(({ fn }) => names.includes(fn));
    const aggregates = new Set(
      features.flatMap((feature) => (feature.fn === 'custom' ? [feature.aggregate] : [])),
    );
    return {
      extremes: any('high', 'low'),
      ordered: any('open', 'close', 'price_stddev', 'realized_variance', 'custom'),
      deviation: any('price_stddev'),
      variance: any('realized_variance'),
      customs: [...aggregates].map((aggregate) => ({ aggregate, lane: this.laneOf(aggregate) })),
    };
  }
}
