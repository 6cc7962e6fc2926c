import type { Aggregate, AggregateTrade } from '../settings';
import { SIDE_NAMES } from '../tick/batch';
import { TAG_SIDE_MASK, Trade, TRADE_CELLS } from './trade';

/** Runs a user's aggregate on its lanes of a summary. It works on copies, so it cannot reach any other lane. */
export class CustomLanes {
  readonly #aggregate: Aggregate;
  readonly #lane: number;
  readonly #state: Float64Array;
  readonly #later: Float64Array;
  readonly #trade: { -readonly [Field in keyof AggregateTrade]: AggregateTrade[Field] } = {
    timeUs: NaN,
    price: NaN,
    qty: NaN,
    side: 'UNKNOWN',
  };

  constructor(aggregate: Aggregate, lane: number) {
    this.#aggregate = aggregate;
    this.#lane = lane;
    this.#state = new Float64Array(aggregate.empty.length);
    this.#later = new Float64Array(aggregate.empty.length);
  }

  clear(sums: Float64Array, at: number): void {
    const { empty } = this.#aggregate;
    for (let cell = 0; cell < empty.length; cell++) sums[at + this.#lane + cell] = empty[cell];
  }

  add(sums: Float64Array, at: number, trades: Float64Array, from: number, to: number): void {
    const state = this.#load(this.#state, sums, at);
    const trade = this.#trade;
    for (let cell = from; cell < to; cell += TRADE_CELLS) {
      if (trades[cell + Trade.Qty] === 0) continue;
      trade.timeUs = trades[cell + Trade.Time];
      trade.price = trades[cell + Trade.Price];
      trade.qty = trades[cell + Trade.Qty];
      trade.side = SIDE_NAMES[(trades[cell + Trade.Tag] & TAG_SIDE_MASK) % SIDE_NAMES.length];
      this.#aggregate.add(state, trade);
    }
    this.#store(state, sums, at);
  }

  merge(sums: Float64Array, at: number, later: Float64Array, laterAt: number, wasEmpty: boolean): void {
    const laterState = this.#load(this.#later, later, laterAt);
    if (!wasEmpty) this.#aggregate.merge(this.#load(this.#state, sums, at), laterState);
    this.#store(wasEmpty ? laterState : this.#state, sums, at);
  }

  value(sums: Float64Array, at: number): number {
    return this.#aggregate.value(this.#load(this.#state, sums, at)) ?? NaN;
  }

  #load(state: Float64Array, sums: Float64Array, at: number): Float64Array {
    for (let cell = 0; cell < state.length; cell++) state[cell] = sums[at + this.#lane + cell];
    return state;
  }

  #store(state: Float64Array, sums: Float64Array, at: number): void {
    for (let cell = 0; cell < state.length; cell++) sums[at + this.#lane + cell] = state[cell];
  }
}
