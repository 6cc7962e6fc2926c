import { copyBytes, decodeText, viewOf } from './bytes';

export const Kind = { Trade: 0, Quote: 1, Cancel: 2, Correct: 3, Release: 4 } as const;
export const KIND_NAMES = ['TRADE', 'QUOTE', 'CANCEL', 'CORRECT', 'RELEASE'] as const;

export const Side = { Unknown: 0, Buy: 1, Sell: 2 } as const;
export const SIDE_NAMES = ['UNKNOWN', 'BUY', 'SELL'] as const;

/** Everything from `Invalid` on is a rejection, and its name is the reason. */
export const Verdict = {
  Pending: 0,
  Accepted: 1,
  Duplicate: 2,
  Skipped: 3,
  Invalid: 4,
  Misrouted: 5,
  Future: 6,
  TooOld: 7,
  Conflict: 8,
} as const;
export const VERDICT_NAMES = [
  'pending',
  'accepted',
  'duplicate',
  'skipped',
  'invalid',
  'misrouted',
  'future',
  'too_old',
  'conflict',
] as const;

export const BATCH_ROWS = 1024;

const encoder = new TextEncoder();

/** Where each row's value lies in the batch's `text`. A length of 0 means that there is none. */
export class TextColumn {
  readonly at: Int32Array;
  readonly length: Int32Array;

  constructor(capacity: number) {
    this.at = new Int32Array(capacity);
    this.length = new Int32Array(capacity);
  }
}

/**
 * Ticks as reused columns, one row an input record. NaN marks a number that is absent.
 *
 * A decoder adds rows and settles those that it skips or cannot read. The engine gives every row
 * that is still pending its verdict. Everything here is overwritten after `clear`.
 */
export class TickBatch {
  count = 0;
  /** UTF-8. Replaced when it grows, so take it after the last row is added. */
  text = new Uint8Array(65_536);
  textView = viewOf(this.text);
  #textUsed = 0;

  readonly symbol: TextColumn;
  readonly eventId: TextColumn;
  /** The joined `dedup.key` fields. Where present, it stands for `eventId` in the tick's identity. */
  readonly dedupKey: TextColumn;
  readonly source: TextColumn;
  readonly party: TextColumn;
  readonly timeUs: Float64Array;
  /** The earliest arrival that the record itself states, or Infinity. */
  readonly arrivalUs: Float64Array;
  readonly seq: Float64Array;
  readonly kind: Uint8Array;
  readonly side: Uint8Array;
  readonly price: Float64Array;
  readonly qty: Float64Array;
  readonly bid: Float64Array;
  readonly bidQty: Float64Array;
  readonly ask: Float64Array;
  readonly askQty: Float64Array;

  readonly verdict: Uint8Array;
  /** Why a row was rejected, by row. */
  readonly details = new Map<number, string>();

  constructor(readonly capacity: number = BATCH_ROWS) {
    const numbers = (): Float64Array => new Float64Array(capacity);
    this.symbol = new TextColumn(capacity);
    this.eventId = new TextColumn(capacity);
    this.dedupKey = new TextColumn(capacity);
    this.source = new TextColumn(capacity);
    this.party = new TextColumn(capacity);
    this.timeUs = numbers();
    this.arrivalUs = numbers();
    this.seq = numbers();
    this.kind = new Uint8Array(capacity);
    this.side = new Uint8Array(capacity);
    this.price = numbers();
    this.qty = numbers();
    this.bid = numbers();
    this.bidQty = numbers();
    this.ask = numbers();
    this.askQty = numbers();
    this.verdict = new Uint8Array(capacity);
    this.#blank(capacity);
  }

  clear(): void {
    this.#blank(this.count);
    this.count = 0;
    this.#textUsed = 0;
    if (this.details.size > 0) this.details.clear();
  }

  /** Adds a pending trade with every field absent, and returns its row. */
  addRow(): number {
    return this.count++;
  }

  /** Copies a field's bytes into the batch. */
  setBytes(column: TextColumn, row: number, from: DataView, at: number, length: number): void {
    if (this.#textUsed + length > this.text.length) this.#grow(length);
    copyBytes(from, at, length, this.textView, this.#textUsed);
    this.#claim(column, row, length);
  }

  setText(column: TextColumn, row: number, value: string): void {
    const mostBytes = 3 * value.length;
    if (this.#textUsed + mostBytes > this.text.length) this.#grow(mostBytes);
    const { text } = this;
    const at = this.#textUsed;
    let length = 0;
    for (; length < value.length && value.charCodeAt(length) < 0x80; length++) {
      text[at + length] = value.charCodeAt(length);
    }
    if (length < value.length) length = encoder.encodeInto(value, text.subarray(at)).written;
    this.#claim(column, row, length);
  }

  getText(column: TextColumn, row: number): string {
    return decodeText(this.text, column.at[row], column.length[row]);
  }

  reject(row: number, verdict: number, detail: string): void {
    this.verdict[row] = verdict;
    this.details.set(row, detail);
  }

  #claim(column: TextColumn, row: number, length: number): void {
    column.at[row] = this.#textUsed;
    column.length[row] = length;
    this.#textUsed += length;
  }

  #grow(extraBytes: number): void {
    const text = new Uint8Array(2 * (this.#textUsed + extraBytes));
    text.set(this.text.subarray(0, this.#textUsed));
    this.text = text;
    this.textView = viewOf(text);
  }

  #blank(rows: number): void {
    for (const column of [this.symbol, this.eventId, this.dedupKey, this.source, this.party]) {
      column.length.fill(0, 0, rows);
    }
    for (const column of [
      this.timeUs,
      this.seq,
      this.price,
      this.qty,
      this.bid,
      this.bidQty,
      this.ask,
      this.askQty,
    ]) {
      column.fill(NaN, 0, rows);
    }
    for (const column of [this.kind, this.side, this.verdict]) column.fill(0, 0, rows);
    this.arrivalUs.fill(Infinity, 0, rows);
  }
}
