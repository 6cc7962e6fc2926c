import { copyBytes, decodeText, viewOf } from '../bytes';
import { compile } from './compile';
import {
  NUMBER_FIELDS,
  TEXT_FIELDS,
  WORD_FIELDS,
  type ExtraField,
  type NumberField,
  type TextField,
  type WordField,
} from './fields';

export { KIND_NAMES, SIDE_NAMES } from './fields';

export const Kind = { Trade: 0, Quote: 1, Cancel: 2, Correct: 3, Release: 4 } as const;

export const Side = { Unknown: 0, Buy: 1, Sell: 2 } as const;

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

export const BATCH_ROWS = 4096;

/** This many feature values take about 1 MB. */
const MOST_FEATURE_VALUES = 1 << 17;

/** How many rows a batch should have where each gets this many features. */
export function batchRowsFor(featureCount: number): number {
  return Math.min(BATCH_ROWS, Math.ceil(MOST_FEATURE_VALUES / featureCount));
}

/** Spare bytes at the end of a batch's text, so that its values can be read a whole word at a time. */
const TEXT_PADDING_BYTES = 4;

/** Up to this many rows are blanked one by one, since each column's `fill` has a fixed cost. */
const FEW_ROWS = 32;

const blankRow: (batch: TickBatch, row: number) => void = compile(
  {},
  `return function blankRow(batch, row) {
    ${TEXT_FIELDS.map(({ column }) => `batch.${column}.length[row] = 0;`).join('\n')}
    ${NUMBER_FIELDS.map(({ column, absent = NaN }) => `batch.${column}[row] = ${absent};`).join('\n')}
    ${WORD_FIELDS.map(({ column }) => `batch.${column}[row] = 0;`).join('\n')}
    batch.verdict[row] = 0;
  };`,
);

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

type NamedColumns = Readonly<
  Record<TextField['column'], TextColumn> &
    Record<NumberField['column'], Float64Array> &
    Record<WordField['column'], Uint8Array>
>;

/** One column for each field, by its name and in the lists of its type. The extra fields come last in those. */
class Columns {
  readonly textColumns: readonly TextColumn[];
  readonly numberColumns: readonly Float64Array[];
  readonly wordColumns: readonly Uint8Array[];
  /** In the order of the extra fields. */
  readonly extraColumns: readonly (TextColumn | Float64Array)[];

  constructor(capacity: number, extra: readonly ExtraField[]) {
    // An assignment by a computed name would turn the object into a slow dictionary.
    const define = <Column>(name: string, value: Column): Column => {
      Object.defineProperty(this, name, { value, enumerable: true });
      return value;
    };
    this.extraColumns = extra.map(({ type }) => new (type === 'text' ? TextColumn : Float64Array)(capacity));
    this.textColumns = [
      ...TEXT_FIELDS.map(({ column }) => define(column, new TextColumn(capacity))),
      ...this.extraColumns.filter((column) => column instanceof TextColumn),
    ];
    this.numberColumns = [
      ...NUMBER_FIELDS.map(({ column }) => define(column, new Float64Array(capacity))),
      ...this.extraColumns.filter((column) => column instanceof Float64Array),
    ];
    this.wordColumns = WORD_FIELDS.map(({ column }) => define(column, new Uint8Array(capacity)));
  }
}

/**
 * Ticks as reused columns, one row an input record. NaN marks a number that is absent.
 *
 * A decoder adds rows and settles those that it skips or cannot read. The engine gives every row
 * that is still pending its verdict. Everything here is overwritten after `clear`.
 */
export class TickBatch extends (Columns as new (
  capacity: number,
  extra: readonly ExtraField[],
) => Columns & NamedColumns) {
  count = 0;
  /**
   * The UTF-8 of all text values. It is replaced when it grows, so take it after the last row is added. A read of four
   * bytes that starts inside a value never passes its end.
   */
  text = new Uint8Array(65_536);
  textView = viewOf(this.text);
  #textUsed = 0;

  readonly verdict: Uint8Array;
  /** Why a row was rejected, by row. */
  readonly details = new Map<number, string>();

  constructor(
    readonly capacity: number = BATCH_ROWS,
    readonly extra: readonly ExtraField[] = [],
  ) {
    super(capacity, extra);
    this.verdict = new Uint8Array(capacity);
    this.#blank(capacity);
  }

  /** How much of `text` is in use. */
  get textBytes(): number {
    return this.#textUsed;
  }

  clear(): void {
    if (this.count > FEW_ROWS || this.extra.length > 0) this.#blank(this.count);
    else for (let row = 0; row < this.count; row++) blankRow(this, row);
    this.count = 0;
    this.#textUsed = 0;
    if (this.details.size > 0) this.details.clear();
  }

  /** Undefined where the batch was made without this field. */
  extraColumn({ name, type }: ExtraField): TextColumn | Float64Array | undefined {
    return this.extraColumns[this.extra.findIndex((field) => field.name === name && field.type === type)];
  }

  /** True where the row's running total stands for its `qty`. A correction states the trade's own `qty`. */
  hasTotal(row: number): boolean {
    return this.totalQty[row] === this.totalQty[row] && this.kind[row] !== Kind.Correct;
  }

  /** The column that holds the row's id. A row with an empty text there has none. */
  idColumn(row: number): TextColumn {
    return this.dedupKey.length[row] > 0 ? this.dedupKey : this.eventId;
  }

  /** Adds a pending trade with every field absent, and returns its row. */
  addRow(): number {
    return this.count++;
  }

  /** Copies a field's bytes into the batch. */
  setBytes(column: TextColumn, row: number, from: DataView, at: number, length: number): void {
    this.#reserve(length);
    copyBytes(from, at, length, this.textView, this.#textUsed);
    this.#claim(column, row, length);
  }

  /**
   * Copies a whole run of bytes into the text at once, and returns where it starts there. The caller then
   * points the columns at the values in it, which is cheaper than a copy of each.
   */
  addText(bytes: Uint8Array): number {
    this.#reserve(bytes.length);
    const at = this.#textUsed;
    this.text.set(bytes, at);
    this.#textUsed += bytes.length;
    return at;
  }

  setText(column: TextColumn, row: number, value: string): void {
    this.#reserve(3 * value.length);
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

  #reserve(bytes: number): void {
    if (this.#textUsed + bytes + TEXT_PADDING_BYTES > this.text.length) this.#grow(bytes);
  }

  #grow(extraBytes: number): void {
    const text = new Uint8Array(2 * (this.#textUsed + extraBytes) + TEXT_PADDING_BYTES);
    text.set(this.text.subarray(0, this.#textUsed));
    this.text = text;
    this.textView = viewOf(text);
  }

  #blank(rows: number): void {
    for (const { length } of this.textColumns) length.fill(0, 0, rows);
    this.numberColumns.forEach((column, index) =>
      column.fill(NUMBER_FIELDS.at(index)?.absent ?? NaN, 0, rows),
    );
    for (const column of this.wordColumns) column.fill(0, 0, rows);
    this.verdict.fill(0, 0, rows);
  }
}
