import { copyBytes, sameBytes, viewOf } from './bytes';
import { hashBytes } from './hash';
import type { TextColumn, TickBatch } from './tick/batch';

const SLOTS = 2048;
const SLOT_BYTES = 48;

/** Decodes values that repeat, such as sources and parties, without making a new string each time. */
export class TextCache {
  readonly #bytes = viewOf(new Uint8Array(SLOTS * SLOT_BYTES));
  readonly #lengths = new Uint8Array(SLOTS);
  readonly #texts = new Array<string>(SLOTS).fill('');

  get(batch: TickBatch, column: TextColumn, row: number): string {
    return column.length[row] === 0 ? '' : this.#lookUp(batch, column, row);
  }

  #lookUp(batch: TickBatch, column: TextColumn, row: number): string {
    const at = column.at[row];
    const length = column.length[row];
    if (length > SLOT_BYTES) return batch.getText(column, row);
    const slot = hashBytes(0, batch.textView, at, length) & (SLOTS - 1);
    if (
      this.#lengths[slot] !== length ||
      !sameBytes(batch.textView, at, length, this.#bytes, slot * SLOT_BYTES)
    ) {
      copyBytes(batch.textView, at, length, this.#bytes, slot * SLOT_BYTES);
      this.#lengths[slot] = length;
      this.#texts[slot] = batch.getText(column, row);
    }
    return this.#texts[slot];
  }
}
