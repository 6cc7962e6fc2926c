import {
  copyBytes,
  decodeText,
  hashBytes,
  MAX_SYMBOL_BYTES,
  sameBytes,
  viewOf,
  type TickBatch,
} from '@ticksieve/engine';
import { randomInt } from 'node:crypto';

/** Numbers the first `most` symbols as they appear. All later ones share the place `most`. */
export class SymbolPlaces {
  readonly names: string[] = [];
  readonly most: number;
  readonly #byName = new Map<string, number>();
  readonly #bytes: Uint8Array;
  readonly #view: DataView;
  readonly #lengths: Uint8Array;
  /** Open addressing, at most a quarter full. A slot holds a place plus one. */
  readonly #slots: Int32Array;
  readonly #seed = randomInt(2 ** 30);

  constructor(most: number) {
    this.most = most;
    this.#bytes = new Uint8Array(most * MAX_SYMBOL_BYTES);
    this.#view = viewOf(this.#bytes);
    this.#lengths = new Uint8Array(most);
    this.#slots = new Int32Array(2 ** Math.ceil(Math.log2(4 * most)));
  }

  /** A symbol that is too long counts as none. */
  ofRow({ symbol, textView }: TickBatch, row: number): number {
    const at = symbol.at[row];
    const length = symbol.length[row] > MAX_SYMBOL_BYTES ? 0 : symbol.length[row];
    const slots = this.#slots;
    const mask = slots.length - 1;
    let slot = hashBytes(this.#seed, textView, at, length) & mask;
    for (; slots[slot] !== 0; slot = (slot + 1) & mask) {
      const place = slots[slot] - 1;
      if (this.#lengths[place] !== length) continue;
      if (sameBytes(textView, at, length, this.#view, place * MAX_SYMBOL_BYTES)) return place;
    }
    return this.names.length === this.most ? this.most : this.#add(slot, textView, at, length);
  }

  /** For a symbol whose rows have been seen. */
  ofName(name: string): number {
    return this.#byName.get(name) ?? this.most;
  }

  #add(slot: number, text: DataView, at: number, length: number): number {
    const place = this.names.length;
    copyBytes(text, at, length, this.#view, place * MAX_SYMBOL_BYTES);
    this.#lengths[place] = length;
    this.#slots[slot] = this.names.push(decodeText(this.#bytes, place * MAX_SYMBOL_BYTES, length));
    this.#byName.set(this.names[place], place);
    return place;
  }
}
