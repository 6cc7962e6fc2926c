import { Expression, ExpressionCompiler, type Operand } from '../expression';
import { DEFAULT_QUOTES, type BarSpec, type EngineSettings, type FeatureSpec } from '../settings';
import { KIND_NAMES, SIDE_NAMES, type ExtraField } from '../tick/fields';
import { textOperand } from './texts';
import { BASE_TRADE_CELLS, SIDE_MASK, Trade, TradeWord } from './trade';

/** A field beyond a trade's time, price, qty and side, which a stored trade keeps because the plan reads it. */
export interface Input extends ExtraField {
  /** Where it comes from: the column of this name in a `TickBatch` or a `Run`, or a place among the extra fields. */
  readonly from:
    { readonly batch: 'source' | 'party' } | { readonly run: QuoteColumn } | { readonly extra: number };
  /** Stored values serve every plan that has an input with the same key. Empty for the party, which is always kept. */
  readonly key: string;
}

export interface KeptInput extends Input {
  /** The input's cell, counted from the trade's address. */
  readonly cell: number;
}

/** Features that read the same inputs, which are given by their places among the kept ones. */
export interface Need {
  readonly features: readonly number[];
  readonly inputs: readonly number[];
  /** The inputs without which a trade fails the features' filters. */
  readonly required: readonly number[];
}

export const QUOTE_COLUMNS = {
  bid: 'prevailingBid',
  ask: 'prevailingAsk',
  bid_qty: 'prevailingBidQty',
  ask_qty: 'prevailingAskQty',
} as const;
type QuoteColumn = (typeof QUOTE_COLUMNS)[keyof typeof QUOTE_COLUMNS];

const numberAt = (cell: number): Operand => ({ type: 'number', code: `cells[trade + ${cell}]` });

const BASE_OPERANDS = new Map<string, Operand>([
  ['price', numberAt(Trade.Price)],
  ['qty', numberAt(Trade.Qty)],
  ['side', { type: 'word', code: `(words[2 * trade + ${TradeWord.Tag}] & ${SIDE_MASK})`, words: SIDE_NAMES }],
  ['kind', { type: 'word', code: '0', words: KIND_NAMES }],
  ['event_time_us', numberAt(Trade.Time)],
]);

export type InputSettings = Pick<EngineSettings, 'features' | 'bars' | 'extra' | 'quotes'>;

/** What a stored trade keeps under these settings, and how generated code reads it. */
export class TradeInputs {
  readonly kept: readonly KeptInput[];
  /** The width of a stored trade. */
  readonly tradeCells: number;
  /** The places of the kept extra fields among all. */
  readonly extraPlaces: readonly number[];
  /**
   * A text that is equal for settings which keep the same inputs and evaluate the same expressions. It is empty with no
   * inputs.
   */
  readonly signature: string;
  readonly #possible: readonly Input[];
  readonly #features: readonly FeatureSpec[];

  constructor(settings: InputSettings) {
    this.#possible = possibleInputs(settings);
    const readers = [...settings.features, ...(settings.bars ?? [])];
    const read = new Set(readers.flatMap((reader) => this.#readBy(reader)));
    this.kept = this.#possible
      .filter((input) => read.has(input))
      .map((input, index) => ({ ...input, cell: BASE_TRADE_CELLS + index }));
    this.tradeCells = BASE_TRADE_CELLS + this.kept.length;
    this.extraPlaces = this.kept.flatMap(({ from }) => ('extra' in from ? [from.extra] : []));
    this.#features = settings.features;
    const evaluated = readers.map((reader) => [
      ...expressionsOf(reader).map(({ canonical }) => canonical),
      ...('halfLifeUs' in reader ? [reader.halfLifeUs] : []),
    ]);
    const functions = settings.features.map(({ fn }) => fn);
    const isPlain = this.kept.length === 0 && evaluated.flat().length === 0;
    this.signature = isPlain ? '' : JSON.stringify([this.kept.map(({ key }) => key), functions, evaluated]);
  }

  /** Groups features, by their places in the settings, by what they need. Those that need no input are left out. */
  needsOf(features: Iterable<number>): Need[] {
    const needs = new Map<string, Need & { features: number[] }>();
    for (const feature of features) {
      const spec = this.#features[feature];
      const inputs = this.neededBy(spec);
      if (inputs.length === 0) continue;
      const where = 'where' in spec && spec.where !== undefined ? new Expression(spec.where) : undefined;
      const required = inputs.filter((index) => where?.requires(this.kept[index].name));
      const key = JSON.stringify([inputs, required]);
      const need = needs.get(key) ?? { inputs, required, features: [] };
      needs.set(key, need);
      need.features.push(feature);
    }
    return [...needs.values()];
  }

  /** The places in `kept` of the inputs that a feature or a bar reads, and that an earlier plan may not have kept. */
  neededBy(reader: FeatureSpec | BarSpec): number[] {
    const keys = this.#readBy(reader).map(({ key }) => key);
    return this.kept.flatMap(({ key }, index) => (key !== '' && keys.includes(key) ? [index] : []));
  }

  /**
   * Compiles `where` and `of` over the trade at the address `trade`, which must not be void or held. The code also
   * needs `cells` and `words`, and the compiler's `scope`. `arena` is where the trades lie.
   */
  compiler(arena: { readonly view: DataView }): ExpressionCompiler {
    const compiler: ExpressionCompiler = new ExpressionCompiler((name, expression) => {
      const input = this.kept.find((each) => each.name === name);
      const operand =
        BASE_OPERANDS.get(name) ??
        (input?.type === 'text' ? textOperand(view, `trade + ${input.cell}`) : input && numberAt(input.cell));
      if (operand !== undefined) return operand;
      const known = [...BASE_OPERANDS.keys(), ...this.#possible.map((each) => each.name)];
      throw expression.unknownName(name, 'field', known);
    });
    const view = `${compiler.constant(arena)}.view`;
    return compiler;
  }

  /** A custom aggregate may read any extra field. */
  #readBy(reader: FeatureSpec | BarSpec): Input[] {
    const names = expressionsOf(reader).flatMap((expression) => expression.names);
    return this.#possible.filter(
      ({ name, from }) =>
        names.includes(name) || ('fn' in reader && reader.fn === 'custom' && 'extra' in from),
    );
  }
}

/** Returns the expressions of a feature or a bar that are evaluated for each trade. */
function expressionsOf(reader: FeatureSpec | BarSpec): Expression[] {
  const where = 'where' in reader ? reader.where : undefined;
  const of = 'of' in reader && reader.fn !== 'ratio' ? reader.of : undefined;
  return [where, of].flatMap((source) => (source === undefined ? [] : [new Expression(source)]));
}

/** Whether the prevailing quote of trades is read, and that of every tick. In `expr`, a feature hides a field. */
export function prevailingUse({ features, bars = [], carriesQuote }: EngineSettings): {
  byTrades: boolean;
  byTicks: boolean;
} {
  const ofTrades = [...features, ...bars].flatMap(expressionsOf).flatMap(({ names }) => names);
  const ofTicks = features.flatMap((feature) =>
    feature.fn === 'expr' ? new Expression(feature.expr).names : [],
  );
  const fields = Object.keys(QUOTE_COLUMNS);
  return {
    byTrades: fields.some((field) => ofTrades.includes(field)),
    byTicks:
      carriesQuote === true ||
      fields.some((field) => ofTicks.includes(field) && !features.some(({ name }) => name === field)),
  };
}

function possibleInputs({ extra = [], quotes = DEFAULT_QUOTES }: InputSettings): Input[] {
  return [
    { name: 'source', type: 'text', from: { batch: 'source' }, key: 'source' },
    { name: 'party', type: 'text', from: { batch: 'party' }, key: '' },
    ...Object.entries(QUOTE_COLUMNS).map(([name, run]): Input => {
      return { name, type: 'number', from: { run }, key: `${name} ${quotes.merge} ${quotes.maxAgeUs}` };
    }),
    ...extra.map(({ name, type }, index) => ({ name, type, from: { extra: index }, key: `${type} ${name}` })),
  ];
}
