import {
  Results,
  sameBytes,
  TickBatch,
  Verdict,
  type CarriedField,
  type EngineSettings,
  type TextColumn,
} from '@ticksieve/engine';
import { murmur2 } from '../partitioners';
import type { OutputEncoder } from '../ports/codec';
import type { RowHeaders } from '../ports/probe';
import { NO_HEADERS, type RecordWriter } from '../ports/records';

export type Cause = 'tick' | 'idle';

const FIRST_CAPACITY = 64;

/** Holds each symbol's newest features record until the commit. */
export class LatestFeatures {
  readonly #carry: readonly CarriedField[];
  #batch: TickBatch;
  #results: Results;
  /** Open addressing by symbol: a held row plus one, or 0. Twice the batch's capacity. */
  #table = new Int32Array(2 * FIRST_CAPACITY);
  /** By held row: the call of `keep` that last set it. */
  readonly #round: number[] = [];
  readonly #cause: Cause[] = [];
  readonly #headers: DataView[] = [];
  #rounds = 0;

  constructor({ features, extra }: EngineSettings, carry: readonly CarriedField[] = []) {
    this.#carry = carry;
    this.#batch = new TickBatch(FIRST_CAPACITY, extra);
    this.#results = new Results(features.length, FIRST_CAPACITY);
  }

  keep(batch: TickBatch, results: Results, cause: Cause, headers: RowHeaders | undefined): void {
    const round = ++this.#rounds;
    for (let row = batch.count - 1; row >= 0; row--) {
      if (batch.verdict[row] !== Verdict.Accepted) continue;
      const held = this.#rowFor(batch, row);
      if (this.#round[held] === round) continue;
      this.#copy(batch, results, row, held);
      if (cause === 'tick') this.#copyCarried(batch, results, row, held);
      this.#round[held] = round;
      this.#cause[held] = cause;
      this.#headers[held] = headers?.get(row) ?? NO_HEADERS;
    }
  }

  get empty(): boolean {
    return this.#batch.count === 0;
  }

  write(out: RecordWriter, encode: OutputEncoder['features']): void {
    for (let row = 0; row < this.#batch.count; row++) {
      encode(out, this.#batch, this.#results, row, this.#cause[row], this.#headers[row]);
    }
  }

  clear(): void {
    this.#batch.clear();
    this.#table.fill(0);
    this.#round.length = 0;
  }

  #rowFor(batch: TickBatch, row: number): number {
    if (this.#batch.count === this.#batch.capacity) this.#grow();
    const held = this.#batch;
    const mask = this.#table.length - 1;
    let slot = murmur2(batch.text, batch.symbol.at[row], batch.symbol.length[row]) >>> 8;
    for (; this.#table[(slot &= mask)] !== 0; slot++) {
      if (sameSymbol(batch, row, held, this.#table[slot] - 1)) return this.#table[slot] - 1;
    }
    const added = held.addRow();
    this.#table[slot] = added + 1;
    copyText(batch, batch.symbol, row, held, held.symbol, added);
    return added;
  }

  #copy(batch: TickBatch, results: Results, row: number, to: number): void {
    const { features, featureCount } = results;
    copyText(batch, batch.eventId, row, this.#batch, this.#batch.eventId, to);
    this.#batch.timeUs[to] = batch.timeUs[row];
    this.#results.asOfUs[to] = results.asOfUs[row];
    for (let index = 0; index < featureCount; index++) {
      this.#results.features[to * featureCount + index] = features[row * featureCount + index];
    }
  }

  #copyCarried(batch: TickBatch, results: Results, row: number, to: number): void {
    const held = this.#batch;
    for (const field of this.#carry) {
      if (field.type === 'text')
        copyText(batch, field.columnOf(batch, results), row, held, field.columnOf(held, this.#results), to);
      else field.columnOf(held, this.#results)[to] = field.columnOf(batch, results)[row];
    }
  }

  #grow(): void {
    const [batch, results] = [this.#batch, this.#results];
    this.#batch = new TickBatch(2 * batch.capacity, batch.extra);
    this.#results = new Results(results.featureCount, 2 * batch.capacity);
    this.#table = new Int32Array(4 * batch.capacity);
    for (let row = 0; row < batch.count; row++) {
      this.#copy(batch, results, row, this.#rowFor(batch, row));
      this.#copyCarried(batch, results, row, row);
    }
  }
}

function copyText(
  from: TickBatch,
  source: TextColumn,
  row: number,
  to: TickBatch,
  target: TextColumn,
  at: number,
): void {
  to.setBytes(target, at, from.textView, source.at[row], source.length[row]);
}

function sameSymbol(a: TickBatch, aRow: number, b: TickBatch, bRow: number): boolean {
  const length = a.symbol.length[aRow];
  return (
    length === b.symbol.length[bRow] &&
    sameBytes(a.textView, a.symbol.at[aRow], length, b.textView, b.symbol.at[bRow])
  );
}
