import { barFormulas, barReachUs, planBar, type BarPlan } from '../bars/plan';
import {
  LONGEST_DAY_US,
  type Aggregate,
  type EngineSettings,
  type Extent,
  type FeatureSpec,
} from '../settings';
import { aligned, type Arena } from '../state/arena';
import { DayStarts } from '../windows/day-starts';
import { TradeInputs, type Need } from '../windows/inputs';
import { SERIES_HEADER_CELLS } from '../windows/layout';
import { CustomFold } from './custom';
import { AVERAGE_SPREAD, ewmaFormula, TRADE_FORMULAS, VALUE_FORMULAS, type TradeFunction } from './functions';
import type { Formula } from './lanes';
import { Subsets, type Subset } from './subsets';
import type { Summarizers } from './summary-code';
import { Needs, SummaryLayout } from './summary-layout';
import { layOutWindows, type WindowLayout } from './window-layout';

/** A clock can step back past this many ticks. */
export const MOST_HELD = 3;

/** Features with the same extent share one window. Addresses are counted from its series' record. */
export interface WindowPlan extends WindowLayout {
  /** The window's length. It is Infinity for a last-N window, and the longest possible day for a window with `days`. */
  readonly spanUs: number;
  readonly days: DayStarts | undefined;
  /** The N of a last-N window, or 0 for a time window. */
  readonly last: number;
  readonly at: number;
  readonly spareAt: number;
  readonly countsParties: boolean;
  /** The window's formulas, by each feature's index in the settings. */
  readonly formulas: ReadonlyMap<number, Formula>;
  readonly needs: readonly Need[];
}

export interface SeriesPlan {
  /** The prefix of the keys of the series' pages. */
  readonly prefix: string;
  /** Where the series lies in the windows' section of a symbol. */
  readonly at: number;
  readonly cells: number;
  readonly inputs: TradeInputs;
  /**
   * Where the series keeps a time for each input. Trades up to that time may lack the input, because an earlier plan
   * did not keep it.
   */
  readonly inputsLostAt: number;
  readonly subsets: Subsets;
  /** The layout of a node's summary. */
  readonly layout: SummaryLayout;
  /** The summarizers fill every lane that any of the windows needs. */
  readonly summarizers: Summarizers;
  readonly windows: readonly WindowPlan[];
  /** What must be kept for any clock that is still possible: a span, or -Infinity, and a number of trades. */
  readonly keptUs: number;
  readonly keptTrades: number;
  readonly longestLast: WindowPlan | undefined;
}

/** The windows' section starts with this many cells of its own, before the series. */
const SECTION_HEADER_CELLS = 4;

const extentKey = (extent: Extent): string =>
  'last' in extent
    ? `${extent.last}`
    : 'since' in extent
      ? `${extent.since.timeOfDayUs}@${extent.since.timeZone}`
      : `${extent.windowUs}us`;

/** What the settings' features need, and where all of it lies. */
export class Plan {
  readonly trades: SeriesPlan;
  readonly quotes: SeriesPlan;
  readonly bars: readonly BarPlan[];
  /** The size of the windows' section. */
  readonly cells: number;
  readonly customs: CustomFold[] = [];
  /** Stored summaries are valid under every plan with the same signature. */
  readonly signature: string;
  readonly #subsets: Subsets;
  readonly #ewmas = new Map<number, Formula>();
  readonly #customFolds = new Map<Aggregate, CustomFold>();

  constructor(settings: EngineSettings, arena: Arena) {
    const { features, bars = [] } = settings;
    const windowed = features.filter(isWindowed);
    const ofQuotes = ({ fn }: FeatureSpec): boolean => fn === 'avg_spread';
    const inputs = new TradeInputs(settings);
    this.#subsets = new Subsets(inputs.compiler(arena));
    this.#subsets.scope.customs = this.customs;
    const barSubsets = bars.map((bar) => this.#subsets.subsetOf(bar));
    const ofBars = { formulas: barSubsets.flatMap(barFormulas), reachUs: barReachUs(settings) };
    this.trades = this.#series(
      't',
      SECTION_HEADER_CELLS,
      inputs,
      features,
      (feature) => !ofQuotes(feature),
      ofBars,
    );
    this.bars = bars.map((bar) => planBar(bar, this.trades));
    this.quotes = this.#series(
      'q',
      this.trades.at + this.trades.cells,
      new TradeInputs({ features: [] }),
      features,
      ofQuotes,
    );
    this.cells = this.quotes.at + this.quotes.cells;
    this.signature = windowed
      .map(
        (feature) =>
          `${feature.fn}:${extentKey(feature)}:${'revision' in feature ? feature.revision : ''}${this.#subsetOf(feature).key}`,
      )
      .concat(barSubsets.map(({ key }) => `bar${key}`))
      .join()
      .concat(this.trades.inputs.signature, `/${this.trades.layout.cells}`);
  }

  #series(
    prefix: string,
    at: number,
    inputs: TradeInputs,
    features: readonly FeatureSpec[],
    belongs: (feature: FeatureSpec) => boolean,
    bars: { formulas: readonly Formula[]; reachUs: number } = { formulas: [], reachUs: -Infinity },
  ): SeriesPlan {
    const groups = new Map<string, { extent: Extent; formulas: Map<number, Formula> }>();
    features.forEach((feature, index) => {
      if (!isWindowed(feature) || !belongs(feature)) return;
      const group = groups.get(extentKey(feature)) ?? { extent: feature, formulas: new Map() };
      groups.set(extentKey(feature), group);
      const [formula, subset] = [this.#formulaOf(feature, inputs), this.#subsetOf(feature)];
      group.formulas.set(index, (window) => formula(window.only(subset)));
    });
    const { linker } = this.#subsets;
    const drafts = [...groups.values()];
    // A series has a tree only if it has a window.
    if (drafts.length === 0 && bars.formulas.length > 0)
      drafts.push({ extent: { windowUs: 0 }, formulas: new Map() });
    const formulas = drafts.map((draft) => [...draft.formulas.values()]);
    const layout = new SummaryLayout(new Needs([...formulas.flat(), ...bars.formulas]), inputs.tradeCells);
    const layouts = layOutWindows(formulas, layout, linker);

    // What every tick touches lies together, and the spare cells after it.
    let cells = SERIES_HEADER_CELLS;
    const take = (size: number): number => (cells += size) - size;
    const places = layouts.map((window) => take(window.cells));
    const windows = drafts.map(({ extent, ...draft }, index) => ({
      formulas: draft.formulas,
      ...layouts[index],
      spanUs: 'windowUs' in extent ? extent.windowUs : 'since' in extent ? LONGEST_DAY_US : Infinity,
      days: 'since' in extent ? new DayStarts(extent.since) : undefined,
      last: 'last' in extent ? extent.last : 0,
      needs: inputs.kept.length > 0 ? inputs.needsOf(draft.formulas.keys()) : [],
      at: places[index],
      spareAt: take(layouts[index].spareCells),
      countsParties: layouts[index].partyCounters.length > 0,
    }));
    const inputsLostAt = cells;
    const mostLast = Math.max(0, ...windows.map(({ last }) => last));
    return {
      prefix,
      at,
      cells: aligned(inputsLostAt + inputs.kept.length),
      inputs,
      inputsLostAt,
      subsets: this.#subsets,
      layout,
      summarizers: layout.compile(linker),
      windows,
      keptUs: Math.max(bars.reachUs, ...windows.filter(({ last }) => last === 0).map(({ spanUs }) => spanUs)),
      keptTrades: mostLast === 0 ? 0 : mostLast + MOST_HELD,
      longestLast: windows.find(({ last }) => last > 0 && last === mostLast),
    };
  }

  #subsetOf(feature: FeatureSpec & Extent): Subset {
    return this.#subsets.subsetOf(feature as Parameters<Subsets['subsetOf']>[0]);
  }

  #formulaOf(feature: FeatureSpec & Extent, inputs: TradeInputs): Formula {
    if (feature.fn === 'ewma') {
      if (!this.#ewmas.has(feature.halfLifeUs))
        this.#ewmas.set(feature.halfLifeUs, ewmaFormula(feature.halfLifeUs));
      return this.#ewmas.get(feature.halfLifeUs) as Formula;
    }
    if ('of' in feature && feature.fn !== 'ratio') return VALUE_FORMULAS[feature.fn];
    if (feature.fn === 'avg_spread') return AVERAGE_SPREAD;
    if (feature.fn !== 'custom') return TRADE_FORMULAS[feature.fn as TradeFunction];
    let fold = this.#customFolds.get(feature.aggregate);
    if (fold === undefined) {
      this.customs.push((fold = new CustomFold(feature.aggregate, this.customs.length, inputs)));
      this.#customFolds.set(feature.aggregate, fold);
    }
    return fold.formula;
  }
}

function isWindowed(feature: FeatureSpec): feature is FeatureSpec & Extent {
  return 'windowUs' in feature || 'last' in feature || 'since' in feature;
}
