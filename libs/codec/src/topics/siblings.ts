import { WHOLE, type RecordColumns } from '@ticksieve/runtime';

/** In place of a row. */
export const NO_SIBLING = -1;

/** Links the rows of a batch that are elements of one record, so that its value is read once, at the first of them. */
export class Siblings {
  #next = new Int32Array(0);
  #follows = new Uint8Array(0);
  #split = false;

  link({ split, count, capacity, element, valueAt }: RecordColumns): void {
    this.#split = split;
    if (!split) return;
    if (count > this.#next.length) {
      this.#next = new Int32Array(capacity);
      this.#follows = new Uint8Array(capacity);
    }
    this.#next.fill(NO_SIBLING, 0, count);
    this.#follows.fill(0, 0, count);
    const latest = new Map<number, number>();
    for (let row = 0; row < count; row++) {
      if (element[row] === WHOLE) continue;
      const before = latest.get(valueAt[row]);
      latest.set(valueAt[row], row);
      if (before === undefined) continue;
      this.#next[before] = row;
      this.#follows[row] = 1;
    }
  }

  /** True where an earlier row has the same record. */
  follows(row: number): boolean {
    return this.#split && this.#follows[row] === 1;
  }

  after(row: number): number {
    return this.#split ? this.#next[row] : NO_SIBLING;
  }
}
