interface Columns {
  readonly type: Uint8Array;
  readonly at: Int32Array;
  readonly length: Int32Array;
  readonly number: Float64Array;
}

/** A cell's type, place, length and number, and a link. */
const WIDTH = 5;

/** Cells that are put aside while their slots are filled again. It grows, and is reused for each record. */
export class CellStack {
  count = 0;
  #values = new Float64Array(16 * WIDTH);

  /** Returns the index that the cell is kept at. */
  push(from: Columns, slot: number, link = -1): number {
    const at = this.count * WIDTH;
    if (at === this.#values.length) {
      const grown = new Float64Array(2 * at);
      grown.set(this.#values);
      this.#values = grown;
    }
    const values = this.#values;
    values[at] = from.type[slot];
    values[at + 1] = from.at[slot];
    values[at + 2] = from.length[slot];
    values[at + 3] = from.number[slot];
    values[at + 4] = link;
    return this.count++;
  }

  /** Returns the cell's link. */
  load(index: number, to: Columns, slot: number): number {
    const values = this.#values;
    const at = index * WIDTH;
    to.type[slot] = values[at];
    to.at[slot] = values[at + 1];
    to.length[slot] = values[at + 2];
    to.number[slot] = values[at + 3];
    return values[at + 4] | 0;
  }
}
