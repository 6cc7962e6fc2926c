import { Part, SeriesCell, SeriesWord, SpareCell, TreeWord, WindowCell, WindowWord } from '../windows/layout';
import { NodeWord } from '../windows/nodes';
import type { Parties } from '../windows/parties';
import { PARTY_SHIFT, Trade, TradeWord } from '../windows/trade';
import { isPick, isSum, type Fold } from './lanes';
import type { Setting } from './linker';
import type { SeriesPlan, WindowPlan } from './plan';
import { evaluateTerms, ifAmong, type Subset } from './subsets';
import { READ_TRADE } from './summary-code';
import type { WindowTally } from './window-layout';

const ENTERING: Setting = {
  parameters: 'cells, words, series, trade, isLast',
  prelude: `const timeUs = cells[trade + ${Trade.Time}];\n${READ_TRADE}`,
};
const LEAVING: Setting = { parameters: 'cells, words, series, trade', prelude: READ_TRADE };
const SLIDING: Setting = {
  parameters: 'cells, words, series, calls',
  prelude: `const clockUs = cells[series + ${SeriesCell.ClockUs}];`,
  mayWait: true,
};

/**
 * The work that the generated window step leaves to ordinary code. Each call returns false when it has to wait for a
 * page.
 */
export interface WindowCalls {
  /** Called when the window's cursor stands at the end of a leaf that is not the tail. */
  nextLeaf(series: number, window: number): boolean;
  rebuild(series: number, window: number): boolean;
}

/** The work of one tick on all windows of a series, whose record lies at `series`. */
export interface WindowStep {
  /** Adds a trade that has just been put into the tree to each window whose cursor is not past it. */
  enter(cells: Float64Array, words: Int32Array, series: number, trade: number, isLast: boolean): void;
  /** Moves each window up to the clock. False when it has to wait for a page, after which it can be called again. */
  slide(cells: Float64Array, words: Int32Array, series: number, calls: WindowCalls): boolean;
}

export function compileStep(plan: SeriesPlan, parties: Parties): WindowStep {
  const { subsets } = plan;
  const { linker } = subsets;
  const days = plan.windows.map((window) => window.days);
  Object.assign(subsets.scope, { parties, days, terms: new Float64Array(subsets.termCount) });
  const sources = plan.windows.map((window, index) => new WindowSource(plan, window, index));
  return linker.compile<WindowStep>(`return {
    enter(${ENTERING.parameters}) {
      ${ENTERING.prelude}
      ${linker.sequence(evaluateTerms(plan.windows.flatMap(subsetsOf)), ENTERING)}
      ${linker.sequence(
        sources.map((source) => source.enter()),
        ENTERING,
      )}
    },
    slide(${SLIDING.parameters}) {
      ${SLIDING.prelude}
      ${linker.sequence(
        sources.map((source) => source.slide()),
        SLIDING,
      )}
      return true;
    },
  };`);
}

function subsetsOf({ tallies }: WindowPlan): Subset[] {
  return tallies.map(({ layout }) => layout.subset);
}

/** The source text of one window's share of the step. */
class WindowSource {
  readonly #plan: SeriesPlan;
  readonly #window: WindowPlan;
  readonly #index: number;

  constructor(plan: SeriesPlan, window: WindowPlan, index: number) {
    this.#plan = plan;
    this.#window = window;
    this.#index = index;
  }

  enter(): string {
    return `${this.#opening()}
      if (isLast === true || timeUs >= cells[${this.#word(WindowWord.Cursor)}]) {
        ${this.#window.last > 0 ? `${this.#word(WindowWord.Size)}++;` : ''}
        ${this.#eachTally(ENTERING, (tally, index) => this.#enterTally(tally, index))}
      }`;
  }

  slide(): string {
    const { last, spanUs, days } = this.#window;
    const index = this.#index;
    const [cursor, size] = [this.#word(WindowWord.Cursor), this.#word(WindowWord.Size)];
    const stays =
      last > 0
        ? `${size} <= ${last} + words[2 * series + ${SeriesWord.Held}] && timeUs === timeUs`
        : `timeUs >= ${days ? `day${index}[0]` : `clockUs - ${spanUs}`}`;
    // The day's bounds are shared by all symbols, and whatever the loop calls leaves them as they are.
    const findDay = `const day${index} = days[${index}].boundsUs;
      if (!(clockUs >= day${index}[0] && clockUs < day${index}[1]))
        days[${index}].find(cells, series + ${SeriesCell.ClockUs});`;
    return `${this.#opening()}
      ${days ? findDay : ''}
      for (;;) {
        const trade = ${cursor}, timeUs = cells[trade + ${Trade.Time}];
        if (${stays}) break;
        if (timeUs !== timeUs) {
          if (${this.#word(WindowWord.Leaf)} === words[2 * series + ${TreeWord.Tail}]) break;
          if (calls.nextLeaf(series, ${index})) continue;
          return false;
        }
        ${cursor} = trade + ${this.#plan.inputs.tradeCells};
        ${last > 0 ? `${size}--;` : ''}
        ${READ_TRADE}
        if (qty > 0) { ${this.#leave()} }
      }
      if (${this.#word(WindowWord.Stale)} !== 0 && !calls.rebuild(series, ${index})) return false;`;
  }

  #leave(): string {
    return `${this.#plan.subsets.linker.sequence(evaluateTerms(subsetsOf(this.#window)), LEAVING)}
      ${this.#eachTally(LEAVING, (tally, index) => this.#leaveTally(tally, index))}`;
  }

  /** The tallies' code counts from `window` and `marks`, so it is the same for windows that have the same tallies. */
  #eachTally(setting: Setting, body: (tally: WindowTally, index: number) => string): string {
    const { spareAt, tallies } = this.#window;
    const blocks = tallies.map((tally, index) => ifAmong(tally.layout.subset, body(tally, index), true));
    if (blocks.length === 1) return `{ ${blocks[0]} }`;
    const parameters = `${setting.parameters}, window, marks`;
    return `const marks = 2 * series + ${2 * (spareAt + SpareCell.Marks)};
      ${this.#plan.subsets.linker.sequence(blocks, { ...setting, parameters })}`;
  }

  #enterTally(tally: WindowTally, index: number): string {
    const { layout } = tally;
    const folds = foldsOf(tally);
    const add = (lanes: readonly Fold[]): string =>
      lanes.map((lane) => layout.addToFold(lane, addressOf(tally))).join('\n');
    const ordered = folds.filter((lane) => !lane.remove);
    return `const count = ${layout.count(addressOf(tally))}++;
      ${this.#changeSums(tally, index, '+')}
      ${add(folds.filter((lane) => lane.remove))}
      ${ordered.length > 0 ? `if (isLast === true) { ${add(ordered)} } else ${this.#enterLate(tally, ordered, index)}` : ''}
      ${this.#countParty(tally, 1)}`;
  }

  /** Folds of the first and last trades need no rebuild for a late trade, where those two are at hand. */
  #enterLate(tally: WindowTally, ordered: readonly Fold[], index: number): string {
    const { layout } = tally;
    const restarts = ordered.flatMap((lane) => lane.restart?.(layout.fields(lane, addressOf(tally))) ?? []);
    if (restarts.length < ordered.length) return this.#outdate(index, Part.Folds);
    const ifCounted = (trade: string, body: string): string =>
      `{ const trade = ${trade}; ${READ_TRADE} if (qty > 0) { ${ifAmong(layout.subset, body, false)} } }`;
    const tailEnd = `words[2 * words[2 * series + ${TreeWord.Tail}] + ${NodeWord.End}]`;
    const showFirst = ifCounted(
      `words[2 * window + ${WindowWord.Cursor}]`,
      `${restarts.join(' ')} known = true;`,
    );
    return `{
      let known = false;
      ${ifCounted(`${tailEnd} - ${this.#plan.inputs.tradeCells}`, showFirst)}
      if (!known) ${this.#outdate(index, Part.Folds)}
    }`;
  }

  #leaveTally(tally: WindowTally, index: number): string {
    return `const count = --${tally.layout.count(addressOf(tally))};
      ${this.#changeSums(tally, index, '-')}
      ${this.#leaveFolds(tally, index)}
      ${this.#countParty(tally, -1)}`;
  }

  /** Folds are rebuilt only where no quicker way gives the same bits. */
  #leaveFolds(tally: WindowTally, index: number): string {
    const { layout } = tally;
    const folds = foldsOf(tally);
    if (folds.length === 0) return '';
    const fields = (lane: Fold): Record<string, string> => layout.fields(lane, addressOf(tally));
    const outdate = this.#outdate(index, Part.Folds);
    const { tradeCells } = this.#plan.inputs;
    const removals = folds.flatMap((lane) => lane.remove?.(fields(lane)) ?? []);
    const restarts = folds.flatMap((lane) => lane.restart?.(fields(lane)) ?? []);
    const leaf = `words[2 * window + ${WindowWord.Leaf}]`;
    const restart = `for (let next = trade + ${tradeCells}, leaf = ${leaf}; ; ) {
      const trade = next, timeUs = cells[trade + ${Trade.Time}];
      if (timeUs !== timeUs) {
        leaf = leaf === ${leaf} ? words[2 * leaf + ${NodeWord.Next}] : 0;
        if (leaf !== 0 && (next = words[2 * leaf + ${NodeWord.Start}]) !== 0) continue;
        ${outdate}
        break;
      }
      ${READ_TRADE}
      if (qty > 0) { ${ifAmong(layout.subset, `${restarts.join(' ')} break;`, false)} }
      next += ${tradeCells};
    }`;
    const update = `${removals.map((removal) => `if (!(${removal})) ${outdate}`).join('\n')}
      ${restarts.length > 0 ? restart : ''}`;
    return `if (count === 0) { ${folds.map((lane) => layout.clearFold(lane, addressOf(tally))).join(' ')} }
      else { ${folds.every(isPick) ? update : outdate} }`;
  }

  /** A sum that has lost digits is rebuilt each time that a trade leaves it. */
  #changeSums(tally: WindowTally, index: number, sign: '+' | '-'): string {
    const { layout } = tally;
    const sums = tally.lanes.filter(isSum);
    if (sums.length === 0) return '';
    return `let rounded = ${sign === '-' ? `${layout.rounded(addressOf(tally))} !== 0` : 'false'};
      ${layout.changeSums(sums, addressOf(tally), sign)}
      if (rounded) ${this.#outdate(index, Part.Sums)}`;
  }

  #countParty({ layout }: WindowTally, change: number): string {
    const counter = this.#window.partyCounters.find(({ subset }) => subset === layout.subset);
    if (counter === undefined) return '';
    const party = `words[2 * trade + ${TradeWord.Tag}] >>> ${PARTY_SHIFT}`;
    return `const distinct = parties.count(window + ${counter.cell}, ${party}, ${change});
      if (distinct < 0) ${stale(Part.Parties)}
      else cells[window + ${counter.cell}] = distinct;`;
  }

  /** Returns code that marks a part of one tally to be rebuilt. The window's other tallies stay as they are. */
  #outdate(index: number, part: number): string {
    if (this.#window.tallies.length === 1) return stale(part);
    return `{ words[marks + ${index}] |= ${part}; ${stale(Part.Marked)} }`;
  }

  #word(word: number): string {
    return `words[2 * window + ${word}]`;
  }

  /** Names the window in a comment, and declares its address. */
  #opening(): string {
    const { at, last, spanUs, days } = this.#window;
    const extent = days ? 'day so far' : last > 0 ? `last ${last} trades` : `last ${spanUs} microseconds`;
    return `// The ${extent}
      const window = series + ${at};`;
  }
}

const addressOf = ({ offset }: WindowTally): string => `window + ${WindowCell.Summary + offset}`;
const foldsOf = ({ lanes }: WindowTally): Fold[] => lanes.filter((lane): lane is Fold => !isSum(lane));
const stale = (part: number): string => `words[2 * window + ${WindowWord.Stale}] |= ${part};`;
