import { compile } from '../tick/compile';
import { Part, SeriesCell, SeriesWord, TreeWord, WindowCell, WindowWord } from '../windows/layout';
import type { Parties } from '../windows/parties';
import { PARTY_SHIFT, Trade, TradeWord } from '../windows/trade';
import type { CustomFold } from './custom';
import { isSum, type Fold } from './lanes';
import type { SeriesPlan, WindowPlan } from './plan';
import { READ_TRADE } from './summary-code';

/** V8 does not optimise very long functions. */
const LANES_PER_FUNCTION = 32;

/** What the window step leaves to ordinary code. Each returns false when it has to wait for a page. */
export interface WindowCalls {
  /** The window's cursor stands at the end of a leaf that is not the tail. */
  nextLeaf(series: number, window: number): boolean;
  rebuild(series: number, window: number): boolean;
}

/** The work of one tick on all windows of a series, whose record lies at `series`. */
export interface WindowStep {
  /** Adds a trade that has just been put into the tree to each window whose cursor is not past it. */
  enter(cells: Float64Array, words: Int32Array, series: number, trade: number, isLast: boolean): void;
  /** Moves each window up to the clock. False when it has to wait for a page, after which it can be called again. */
  slide(cells: Float64Array, words: Int32Array, series: number): boolean;
}

export function compileStep(
  plan: SeriesPlan,
  scope: { calls: WindowCalls; parties: Parties; customs: readonly CustomFold[] },
): WindowStep {
  const steps = inParts(plan.windows, ({ lanes }) => 2 + lanes.length, LANES_PER_FUNCTION).map((windows) => {
    const sources = windows.map((window) => new WindowSource(plan, window));
    return compile<WindowStep>(
      { ...scope, days: plan.windows.map(({ days }) => days) },
      `return {
        enter(cells, words, series, trade, isLast) {
          const timeUs = cells[trade + ${Trade.Time}];
          ${READ_TRADE}
          ${sources.map((source) => source.enter()).join('\n')}
        },
        slide(cells, words, series) {
          const clockUs = cells[series + ${SeriesCell.ClockUs}];
          ${sources.map((source) => source.slide()).join('\n')}
          return true;
        },
      };`,
    );
  });
  if (steps.length === 1) return steps[0];
  return {
    enter(cells, words, series, trade, isLast) {
      for (const step of steps) step.enter(cells, words, series, trade, isLast);
    },
    slide(cells, words, series) {
      for (const step of steps) if (!step.slide(cells, words, series)) return false;
      return true;
    },
  };
}

/** Cuts a list into runs of about `most` in weight. */
export function inParts<T>(items: readonly T[], weigh: (item: T) => number, most: number): T[][] {
  const parts: T[][] = [];
  let weight = Infinity;
  for (const item of items) {
    if (weight >= most) [weight, parts[parts.length]] = [0, []];
    parts[parts.length - 1].push(item);
    weight += weigh(item);
  }
  return parts;
}

/** The source text of one window's share of the step. */
class WindowSource {
  readonly #plan: SeriesPlan;
  readonly #window: WindowPlan;
  readonly #summary: string;
  readonly #folds: readonly Fold[];

  constructor(plan: SeriesPlan, window: WindowPlan) {
    this.#plan = plan;
    this.#window = window;
    this.#summary = `series + ${window.at + WindowCell.Summary}`;
    this.#folds = window.lanes.filter((lane): lane is Fold => !isSum(lane));
  }

  enter(): string {
    const { layout } = this.#plan;
    const add = (folds: readonly Fold[]): string =>
      folds.map((lane) => layout.addToFold(lane, this.#summary)).join('\n');
    const ordered = this.#folds.filter((lane) => !lane.outlasts);
    return `${this.#title()}
      if (timeUs >= cells[${this.#word(WindowWord.Cursor)}]) {
        ${this.#window.last > 0 ? `${this.#word(WindowWord.Size)}++;` : ''}
        const count = ${layout.count(this.#summary)}++;
        ${this.#changeSums('+')}
        ${add(this.#folds.filter((lane) => lane.outlasts))}
        ${ordered.length > 0 ? `if (isLast) { ${add(ordered)} } else ${this.#stale(Part.Folds)}` : ''}
        ${this.#countParty(1)}
      }`;
  }

  slide(): string {
    const { last, spanUs, days } = this.#window;
    const index = this.#plan.windows.indexOf(this.#window);
    const [cursor, size] = [this.#word(WindowWord.Cursor), this.#word(WindowWord.Size)];
    const stays =
      last > 0
        ? `${size} <= ${last} + words[2 * series + ${SeriesWord.Held}] && timeUs === timeUs`
        : `timeUs >= ${days ? `day${index}[0]` : `clockUs - ${spanUs}`}`;
    // The day's bounds are shared by all symbols, and whatever the loop calls leaves them as they are.
    const findDay = `const day${index} = days[${index}].boundsUs;
      if (!(clockUs >= day${index}[0] && clockUs < day${index}[1]))
        days[${index}].find(cells, series + ${SeriesCell.ClockUs});`;
    return `${this.#title()}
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
    const { layout } = this.#plan;
    const outlast = this.#folds.map((lane) => lane.outlasts?.(layout.fields(lane, this.#summary)) ?? 'false');
    return `
      ${layout.count(this.#summary)}--;
      ${this.#changeSums('-')}
      ${outlast.length > 0 ? `if (!(${outlast.join(' && ')})) ${this.#stale(Part.Folds)}` : ''}
      ${this.#countParty(-1)}`;
  }

  /** A sum that has lost digits is built again, and so is one that had, each time that a trade leaves it. */
  #changeSums(sign: '+' | '-'): string {
    const { layout } = this.#plan;
    const sums = this.#window.lanes.filter(isSum);
    if (sums.length === 0) return '';
    return `let rounded = ${sign === '-' ? `${layout.rounded(this.#summary)} !== 0` : 'false'};
      ${layout.changeSums(sums, this.#summary, sign)}
      if (rounded) ${this.#stale(Part.Sums)}`;
  }

  #countParty(change: number): string {
    if (!this.#window.countsParties) return '';
    const party = `words[2 * trade + ${TradeWord.Tag}] >>> ${PARTY_SHIFT}`;
    return `const distinct = parties.count(series + ${this.#window.at}, ${party}, ${change});
      if (distinct < 0) ${this.#stale(Part.Parties)}
      else cells[series + ${this.#window.at + WindowCell.Parties}] = distinct;`;
  }

  #stale(part: number): string {
    return `${this.#word(WindowWord.Stale)} |= ${part};`;
  }

  #word(word: number): string {
    return `words[2 * series + ${2 * this.#window.at + word}]`;
  }

  #title(): string {
    const { last, spanUs, days } = this.#window;
    if (days) return '// The day so far';
    return last > 0 ? `// The last ${last} trades` : `// The last ${spanUs} microseconds`;
  }
}
