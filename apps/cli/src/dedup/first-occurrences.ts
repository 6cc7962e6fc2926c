import type { KeyedFile, TextBuffer } from '@ticksieve/codec';
import {
  BATCH_ROWS,
  MAX_KEY_BYTES,
  SieveError,
  Verdict,
  type IdSet,
  type TickBatch,
  type Work,
} from '@ticksieve/engine';
import { formatCount, printable } from '../printable';

/** Picks the rows to keep. A row with no readable key is kept, because nothing shows that it is a copy. */
export class FirstOccurrences {
  read = 0;
  readonly #file: KeyedFile;
  readonly #ids: IdSet;
  readonly #kept = new Uint8Array(BATCH_ROWS);
  #dropped = 0;
  #empty = 0;
  #malformed = 0;
  #firstFault = '';

  constructor(file: KeyedFile, ids: IdSet) {
    this.#file = file;
    this.#ids = ids;
  }

  *copy(batch: TickBatch, out: TextBuffer): Work<void> {
    this.#keepKeyless(batch);
    yield* this.#ids.add(batch);
    this.#copyKept(batch, out);
    this.read += batch.count;
  }

  describe(): string {
    const lines = [
      `Read ${formatCount(this.read)} rows, kept ${formatCount(this.read - this.#dropped)} and dropped ${formatCount(this.#dropped)}.`,
      this.#empty > 0 && `Kept unchecked, because the key is empty: ${formatCount(this.#empty)}.`,
      this.#malformed > 0 &&
        `Kept unchecked, because the row is malformed: ${formatCount(this.#malformed)}. The first is ${printable(this.#firstFault)}`,
    ];
    return `${lines.filter(Boolean).join('\n')}\n`;
  }

  get everyRowMalformed(): boolean {
    return this.read > 0 && this.#malformed === this.read;
  }

  #keepKeyless(batch: TickBatch): void {
    const lengths = batch.dedupKey.length;
    for (let row = 0; row < batch.count; row++) {
      if (lengths[row] > MAX_KEY_BYTES) {
        const message = `${this.#where(row)}: the key is longer than ${MAX_KEY_BYTES} bytes. Choose shorter columns for --key.`;
        throw new SieveError('fatal', 'key_too_long', message);
      }
      if (batch.verdict[row] === Verdict.Invalid) {
        if (this.#malformed++ === 0) this.#firstFault = `${this.#where(row)}: ${batch.details.get(row)}`;
        lengths[row] = 0;
      } else if (lengths[row] === 0) this.#empty++;
      this.#kept[row] = lengths[row] === 0 ? 1 : 0;
    }
  }

  #copyKept(batch: TickBatch, out: TextBuffer): void {
    const kept = this.#kept.subarray(0, batch.count);
    for (let row = 0; row < batch.count; row++) {
      if (batch.verdict[row] === Verdict.Accepted) kept[row] = 1;
      this.#dropped += 1 - kept[row];
    }
    this.#file.copyKept(kept, out);
  }

  #where(row: number): string {
    return `${this.#file.name}:${this.#file.line(row)}`;
  }
}
