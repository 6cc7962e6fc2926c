import { decodeText } from '../bytes';
import type { AggregateTrade } from '../settings';
import type { KeptInput, TradeInputs } from '../windows/inputs';
import { textAt, textLength } from '../windows/texts';

/** A stored trade's extra fields for a user's aggregate. Each is read when it is asked for, as most never are. */
export class ExtraView {
  readonly fields: AggregateTrade['extra'] = {};
  #cells: Float64Array = new Float64Array(0);
  #words: Int32Array = new Int32Array(0);
  #trade = 0;

  constructor({ kept }: TradeInputs) {
    for (const input of kept.filter(({ from }) => 'extra' in from))
      Object.defineProperty(this.fields, input.name, { enumerable: true, get: () => this.#read(input) });
  }

  show(cells: Float64Array, words: Int32Array, trade: number): void {
    this.#cells = cells;
    this.#words = words;
    this.#trade = trade;
  }

  #read({ type, cell }: KeptInput): string | number | null {
    const at = this.#trade + cell;
    if (type === 'number') return Number.isNaN(this.#cells[at]) ? null : this.#cells[at];
    const length = textLength(this.#words, at);
    return length === 0
      ? null
      : decodeText(new Uint8Array(this.#words.buffer, textAt(this.#words, at), length));
  }
}
