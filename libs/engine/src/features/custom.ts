import type { Aggregate, AggregateTrade } from '../settings';
import { SIDE_NAMES } from '../tick/batch';
import type { TradeInputs } from '../windows/inputs';
import { SIDE_MASK, Trade, TradeWord } from '../windows/trade';
import { ExtraView } from './extra-view';
import type { Fold, Formula } from './lanes';

/** A user's aggregate as a fold. It runs on copies, so it cannot reach any other lane. */
export class CustomFold {
  readonly formula: Formula;
  readonly #aggregate: Aggregate;
  readonly #state: Float64Array;
  readonly #later: Float64Array;
  readonly #extra: ExtraView;
  readonly #trade: { -readonly [Field in keyof AggregateTrade]: AggregateTrade[Field] };

  /** Generated code finds it at `customs[index]`. */
  constructor(aggregate: Aggregate, index: number, inputs: TradeInputs) {
    const self = `customs[${index}]`;
    const lane: Fold = {
      name: `custom ${index}`,
      empty: Object.fromEntries(aggregate.empty.map((value, field) => [`field${field}`, Number(value)])),
      add: (_, at) => `${self}.add(cells, words, ${at}, trade);`,
      merge: (_own, _later, at, laterAt) => `${self}.merge(cells, ${at}, ${laterAt}, count === 0);`,
    };
    this.formula = (window) => `${self}.value(cells, ${window.addressOf(lane)})`;
    this.#aggregate = aggregate;
    this.#extra = new ExtraView(inputs);
    this.#trade = { timeUs: NaN, price: NaN, qty: NaN, side: 'UNKNOWN', extra: this.#extra.fields };
    this.#state = new Float64Array(aggregate.empty.length);
    this.#later = new Float64Array(aggregate.empty.length);
  }

  add(cells: Float64Array, words: Int32Array, at: number, from: number): void {
    const trade = this.#trade;
    trade.timeUs = cells[from + Trade.Time];
    trade.price = cells[from + Trade.Price];
    trade.qty = cells[from + Trade.Qty];
    trade.side = SIDE_NAMES[words[2 * from + TradeWord.Tag] & SIDE_MASK];
    this.#extra.show(cells, words, from);
    this.#aggregate.add(load(this.#state, cells, at), trade);
    store(this.#state, cells, at);
  }

  merge(cells: Float64Array, at: number, laterAt: number, wasEmpty: boolean): void {
    const later = load(this.#later, cells, laterAt);
    if (!wasEmpty) this.#aggregate.merge(load(this.#state, cells, at), later);
    store(wasEmpty ? later : this.#state, cells, at);
  }

  value(cells: Float64Array, at: number): number {
    return this.#aggregate.value(load(this.#state, cells, at)) ?? NaN;
  }
}

function load(state: Float64Array, cells: Float64Array, at: number): Float64Array {
  for (let cell = 0; cell < state.length; cell++) state[cell] = cells[at + cell];
  return state;
}

function store(state: Float64Array, cells: Float64Array, at: number): void {
  for (let cell = 0; cell < state.length; cell++) cells[at + cell] = state[cell];
}
