import type { Lists, TickDecoder } from '../ports/codec';
import { RecordColumns, WHOLE } from '../ports/records';
import { handOut, type TickCursor } from './tick-cursor';

/** Walks the elements of input records, as a decoder has counted them. */
export class ListCursor implements TickCursor {
  row = 0;
  element = WHOLE;
  readonly #lists: Lists;
  #count = 0;

  constructor(readonly records: RecordColumns) {
    this.#lists = { first: new Int32Array(records.capacity), count: new Int32Array(records.capacity) };
  }

  get done(): boolean {
    return this.row >= this.#count;
  }

  get offset(): number {
    return this.records.offset[this.row];
  }

  get part(): number {
    return this.element;
  }

  /**
   * Starts on the records that `records` now holds. Gives false if an element count depends on a registry answer that
   * may change.
   */
  async start(decoder: Pick<TickDecoder, 'split'>): Promise<boolean> {
    const { first, count } = this.#lists;
    first.fill(WHOLE, 0, this.records.count);
    count.fill(1, 0, this.records.count);
    const settled = (await decoder.split?.(this.records, this.#lists)) ?? true;
    this.#count = this.records.count;
    this.row = 0;
    this.element = first[0];
    return settled;
  }

  advance(): void {
    const { first, count } = this.#lists;
    if (++this.element >= first[this.row] + count[this.row] && ++this.row < this.#count)
      this.element = first[this.row];
  }
}

/**
 * Yields the records with one row for each tick, as `decoder` expects them. No batch exceeds the capacity of
 * `records`, and each is overwritten by the next.
 */
export async function* ticksOf(
  decoder: Pick<TickDecoder, 'split'>,
  records: RecordColumns,
): AsyncGenerator<RecordColumns> {
  if (!decoder.split) return yield records;
  const cursor = new ListCursor(records);
  const ticks = new RecordColumns(records.capacity);
  ticks.origins = records.origins && { ...records.origins, index: new Int32Array(records.capacity) };
  await cursor.start(decoder);
  while (!cursor.done) {
    handOut(cursor, ticks);
    yield ticks;
  }
}
