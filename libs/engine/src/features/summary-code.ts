import { SIDE_NAMES } from '../tick/batch';
import { SIDE_MASK, Trade, TradeWord } from '../windows/trade';
import { isSum, type Fold, type Lane, type Sum, type WindowReader } from './lanes';
import { ifAmong, type Subset } from './subsets';

/** Builds one part of a summary, from trades and from other summaries. All addresses are in one arena. */
export interface Summarizer {
  clear(cells: Float64Array, at: number): void;
  /** Takes in the trades from `from` up to `to`. Adding them in several calls gives the same bits. */
  add(cells: Float64Array, words: Int32Array, at: number, from: number, to: number): void;
  /** Takes in the summary of the run that follows. */
  merge(cells: Float64Array, at: number, laterAt: number): void;
}

export interface Summarizers {
  readonly folds: Summarizer;
  readonly sums: Summarizer;
}

/** Declares `price`, `qty` and `side` for the trade at the address `trade`. */
export const READ_TRADE = `const price = cells[trade + ${Trade.Price}], qty = cells[trade + ${Trade.Qty}];
  const side = words[2 * trade + ${TradeWord.Tag}] & ${SIDE_MASK};`;

const pairsOf = (lane: Sum): number => (lane.bySide ? SIDE_NAMES.length : 1);

/**
 * Returns code for an address so many cells further on. V8 checks each addition for overflow, so it would not join two
 * constants itself.
 */
export function plus(at: string, cells: number): string {
  const [, base, offset] = /^(\w+) \+ (\d+)$/.exec(at) ?? ['', at, '0'];
  return `${base} + ${Number(offset) + cells}`;
}

/** Adds `term` to the pair at `at`, and sets `rounded` if the pair cannot hold the result exactly. */
function addToPair(at: string, term: string): string {
  return `{
    const pair = ${at}, term = ${term}, high = cells[pair], low = cells[pair + 1];
    const sum = high + term, taken = sum - high;
    const error = high - (sum - taken) + (term - taken), rest = low + error;
    cells[pair] = sum;
    cells[pair + 1] = rest;
    if (rest - low !== error || rest - error !== low) rounded = true;
  }`;
}

/**
 * A summary has a tally for each subset of its trades that some formula reads. This says where each lane lies in
 * the tallies of one subset, and gives the source text that works on it there.
 */
export class TallyLayout {
  /** The count and the folds come first, so a cache of them needs only this many cells. */
  readonly foldCells: number;
  readonly cells: number;
  /** The count is built with the folds if there are any, and otherwise with the sums. */
  readonly hasFolds: boolean;
  readonly #tradeCells: number;
  readonly #offsets = new Map<Lane, number>();

  constructor(
    readonly subset: Subset,
    lanes: readonly Lane[],
    tradeCells: number,
  ) {
    this.#tradeCells = tradeCells;
    let cells = 1;
    const place = (lane: Lane, size: number): void => {
      this.#offsets.set(lane, cells);
      cells += size;
    };
    for (const lane of lanes) if (!isSum(lane)) place(lane, Object.keys(lane.empty).length);
    this.hasFolds = lanes.some((lane) => !isSum(lane));
    this.foldCells = cells++;
    for (const lane of lanes) if (isSum(lane)) place(lane, 2 * pairsOf(lane));
    this.cells = cells;
  }

  /** Here and below, `at` is source text for a tally's address. */
  count(at: string): string {
    return `cells[${at}]`;
  }

  /** Returns code that is not 0 where a sum has lost digits. Nothing may be subtracted from such a sum. */
  rounded(at: string): string {
    return `cells[${plus(at, this.foldCells)}]`;
  }

  addressOf(lane: Lane, at: string, cell = 0): string {
    return plus(at, (this.#offsets.get(lane) as number) + cell);
  }

  fields<Field extends string>(lane: Fold<Field>, at: string): Record<Field, string> {
    const texts = Object.keys(lane.empty).map((field, cell) => [
      field,
      `cells[${this.addressOf(lane, at, cell)}]`,
    ]);
    return Object.fromEntries(texts) as Record<Field, string>;
  }

  sum(lane: Sum, at: string, side?: number): string {
    const pairs = side === undefined ? Array.from({ length: pairsOf(lane) }, (_, pair) => pair) : [side];
    const cell = (offset: number): string => `cells[${this.addressOf(lane, at, offset)}]`;
    return `(${pairs.map((pair) => `(${cell(2 * pair)} + ${cell(2 * pair + 1)})`).join(' + ')})`;
  }

  readerAt(at: string): Omit<WindowReader, 'only' | 'distinctParties'> {
    return {
      count: this.count(at),
      sum: (lane, side) => this.sum(lane, at, side),
      fold: (lane) => this.fields(lane, at),
      addressOf: (lane) => this.addressOf(lane, at),
    };
  }

  /** Adds the trade in hand to these sums, or subtracts it. */
  changeSums(sums: readonly Sum[], at: string, sign: '+' | '-'): string {
    const change = (lane: Sum): string => {
      const pair = this.addressOf(lane, at) + (lane.bySide ? ' + 2 * side' : '');
      return `// ${lane.name}\n${addToPair(pair, `${sign}(${lane.term})`)}`;
    };
    return sums.map(change).join('\n');
  }

  clearFold(lane: Fold, at: string): string {
    return Object.entries(this.fields(lane, at))
      .map(([field, cell]) => `${cell} = ${lane.empty[field]};`)
      .join(' ');
  }

  addToFold(lane: Fold, at: string): string {
    return `// ${lane.name}\n{ ${lane.add(this.fields(lane, at), this.addressOf(lane, at))} }`;
  }

  /** Source for the `Summarizer` of the folds among these lanes. */
  foldSource(lanes: readonly Lane[]): string {
    const folds = lanes.filter((lane): lane is Fold => !isSum(lane));
    const each = (source: (lane: Fold) => string): string => folds.map(source).join('\n');
    const merge = (lane: Fold): string => {
      const [own, later] = [this.fields(lane, 'at'), this.fields(lane, 'laterAt')];
      return `{ ${lane.merge(own, later, this.addressOf(lane, 'at'), this.addressOf(lane, 'laterAt'))} }`;
    };
    return `{
      clear: function clearFolds(cells, at) { ${this.count('at')} = 0; ${each((lane) => this.clearFold(lane, 'at'))} },
      add: function addFolds(cells, words, at, from, to) {
        let count = ${this.count('at')};
        ${this.#eachTrade(`${each((lane) => this.addToFold(lane, 'at'))} count++;`)}
        ${this.count('at')} = count;
      },
      merge: function mergeFolds(cells, at, laterAt) {
        const count = ${this.count('at')}, laterCount = ${this.count('laterAt')};
        if (laterCount === 0) return;
        ${each(merge)}
        ${this.count('at')} = count + laterCount;
      },
    }`;
  }

  /** Source for the `Summarizer` of the sums among these lanes. */
  sumSource(lanes: readonly Lane[]): string {
    const sums = lanes.filter(isSum);
    const counting = (change: string): string => (this.hasFolds ? '' : `${this.count('at')} ${change};`);
    const eachCell = (source: (lane: Sum, cell: number) => string): string =>
      sums
        .flatMap((lane) => Array.from({ length: 2 * pairsOf(lane) }, (_, cell) => source(lane, cell)))
        .join('\n');
    const merge = (lane: Sum, cell: number): string =>
      addToPair(this.addressOf(lane, 'at', cell & ~1), `cells[${this.addressOf(lane, 'laterAt', cell)}]`);
    return `{
      clear: function clearSums(cells, at) {
        ${counting('= 0')}
        ${this.rounded('at')} = 0;
        ${eachCell((lane, cell) => `cells[${this.addressOf(lane, 'at', cell)}] = 0;`)}
      },
      add: function addSums(cells, words, at, from, to) {
        let rounded = false;
        ${this.#eachTrade(`${counting('+= 1')} ${this.changeSums(sums, 'at', '+')}`)}
        if (rounded) ${this.rounded('at')} = 1;
      },
      merge: function mergeSums(cells, at, laterAt) {
        let rounded = ${this.rounded('laterAt')} !== 0;
        ${counting(`+= ${this.count('laterAt')}`)}
        ${eachCell(merge)}
        if (rounded) ${this.rounded('at')} = 1;
      },
    }`;
  }

  #eachTrade(body: string): string {
    return `for (let trade = from; trade < to; trade += ${this.#tradeCells}) {
    ${READ_TRADE}
    if (!(qty > 0)) continue;
    ${ifAmong(this.subset, body, false)}
  }`;
  }
}
