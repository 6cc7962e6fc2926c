import { encodeText, viewOf, type TickBatch } from '@ticksieve/engine';
import { keysFor, scramble } from './draw';
import type { StreamOptions } from './options';

const RISING_ID_BYTES = 12;
const RANDOM_ID_BYTES = 32;
const ZERO = 0x30;

function spellings(count: number, spell: (value: number) => string): DataView {
  return viewOf(encodeText(Array.from({ length: count }, (_, value) => spell(value)).join('')));
}

const FOUR_DIGITS = spellings(10_000, (value) => String(value).padStart(4, '0'));
const TWO_HEX_DIGITS = spellings(256, (value) => value.toString(16).padStart(2, '0'));

/** A prefix and a number of fixed width, such as SYM007. */
class Label {
  readonly view: DataView;
  readonly #digitsAt: number;

  constructor(prefix: string, count: number) {
    this.view = viewOf(encodeText(prefix + String(count - 1)));
    this.#digitsAt = prefix.length;
  }

  spell(value: number): DataView {
    for (
      let at = this.view.byteLength - 1, rest = value;
      at >= this.#digitsAt;
      at--, rest = (rest / 10) | 0
    ) {
      this.view.setUint8(at, ZERO + (rest % 10));
    }
    return this.view;
  }
}

/** Writes symbols, ids and parties as bytes, without making strings. */
export class Names {
  readonly #symbol: Label;
  readonly #party: Label;
  readonly #id = new DataView(new ArrayBuffer(RANDOM_ID_BYTES));
  readonly #idKey: number;
  readonly #rising: boolean;

  constructor(options: StreamOptions) {
    this.#symbol = new Label('SYM', options.symbols);
    this.#party = new Label('P', Math.max(1, options.parties));
    this.#idKey = keysFor(options.seed, 'id').id;
    this.#rising = options.ids === 'rising';
  }

  writeSymbol(batch: TickBatch, row: number, symbol: number): void {
    batch.setBytes(batch.symbol, row, this.#symbol.spell(symbol), 0, this.#symbol.view.byteLength);
  }

  writeParty(batch: TickBatch, row: number, party: number): void {
    batch.setBytes(batch.party, row, this.#party.spell(party), 0, this.#party.view.byteLength);
  }

  writeId(batch: TickBatch, row: number, place: number): void {
    if (this.#rising) this.#spellRising(place);
    else this.#spellRandom(place);
    batch.setBytes(batch.eventId, row, this.#id, 0, this.#rising ? RISING_ID_BYTES : RANDOM_ID_BYTES);
  }

  #spellRising(place: number): void {
    this.#id.setInt32(0, FOUR_DIGITS.getInt32(4 * (1000 + ((place / 1e8) | 0))));
    this.#id.setInt32(4, FOUR_DIGITS.getInt32(4 * (((place / 1e4) | 0) % 10_000)));
    this.#id.setInt32(8, FOUR_DIGITS.getInt32(4 * (place % 10_000)));
  }

  /** The first word is a bijection of the place, so no two ids are equal. */
  #spellRandom(place: number): void {
    let word = place;
    for (let at = 0; at < RANDOM_ID_BYTES; at += 2) {
      if (at % 8 === 0) word = scramble(word ^ this.#idKey);
      this.#id.setInt16(at, TWO_HEX_DIGITS.getInt16(2 * ((word >>> (4 * (at % 8))) & 0xff)));
    }
  }
}
