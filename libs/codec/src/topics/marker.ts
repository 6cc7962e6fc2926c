import {
  DecimalReader,
  decodeText,
  encodeText,
  isSequenceNumber,
  MAX_SYMBOL_BYTES,
  sameBytes,
  Verdict,
  viewOf,
  type TickBatch,
} from '@ticksieve/engine';
import { HeaderFinder, type RecordColumns } from '@ticksieve/runtime';
import type { InputSettings } from '../input-settings';
import { keyFieldOf } from '../mapping/fields';

/**
 * Marks a record as a tick that is mapped already. Its value is one of
 *
 *     topic
 *     topic,[skipped],[arrival in microseconds],[dedup key]
 *
 * and so carries what a tick has no field for. It counts only on the topic that it names: a clean
 * record keeps its headers, and an app that reads the clean topic has a mapping of its own.
 */
export const MARKER_HEADER = 'ticksieve-tick-v1';

/** What the marker of a standard tick on the clean topic names. No topic has such a name, so no app takes it for its input's. */
export function cleanMarker(cleanTopic: string): string {
  return `:${cleanTopic}`;
}

/**
 * Beside a marker, the tick's `total_qty` as decimal text. Its value then has the derived `qty`, or none yet, and its
 * marker has any dedup key, since the total may be a part of that.
 */
export const TOTAL_HEADER = 'ticksieve-total-v1';

/** Marks a `future` tick that was sent again. The arrival time in its value or marker no longer counts. */
export const REDRIVEN_HEADER = 'ticksieve-redriven-v1';

/** On a record that was sent again for one of its ticks: that tick's place in the list, in digits. */
export const ELEMENT_HEADER = 'ticksieve-element-v1';

/** On a record that was sent again: the timestamp that it first had, in digits. */
export const TIMESTAMP_HEADER = 'ticksieve-timestamp-v1';

const ELEMENT = new HeaderFinder(ELEMENT_HEADER);
const TIMESTAMP = new HeaderFinder(TIMESTAMP_HEADER);

/** Undefined where all the record's elements are to be judged. */
export function onlyElement(records: RecordColumns, row: number): number | undefined {
  return ELEMENT.find(records, row) ? numberIn(ELEMENT, records, /^\d{1,9}$/) : undefined;
}

export function firstTimestampMs(records: RecordColumns, row: number): number {
  const first = TIMESTAMP.find(records, row) ? numberIn(TIMESTAMP, records, /^-?\d{1,16}$/) : undefined;
  return first ?? records.timestampMs[row];
}

function numberIn(
  { valueAt, valueLength }: HeaderFinder,
  { bytes }: RecordColumns,
  form: RegExp,
): number | undefined {
  const text = decodeText(bytes, valueAt, valueLength);
  return form.test(text) ? Number(text) : undefined;
}

const COMMA = 0x2c;
/** The first byte of a record's headers, where there is just one. */
const ONE_HEADER = 2;

/** True when `dedup.key` names a column of the input, so that a tick alone cannot give the key. */
export function keyNeedsColumns(input: InputSettings): boolean {
  return (input.dedupKey ?? []).some((name) => keyFieldOf(name, input) === undefined || name === 'total_qty');
}

/** True for a skipped row whose sequence number must still count as seen. */
export function carriesSequence(batch: TickBatch, row: number): boolean {
  const symbolBytes = batch.symbol.length[row];
  const skipped = batch.verdict[row] === Verdict.Skipped;
  return skipped && symbolBytes > 0 && symbolBytes <= MAX_SYMBOL_BYTES && isSequenceNumber(batch.seq[row]);
}

/** What follows the topic in a row's marker. It is empty for most. */
export function markerTail(batch: TickBatch, row: number, withKey: boolean, withArrival: boolean): string {
  const skipped = batch.verdict[row] === Verdict.Skipped ? 'skipped' : '';
  const arrival = !withArrival || batch.arrivalUs[row] === Infinity ? '' : String(batch.arrivalUs[row]);
  const key = withKey && batch.dedupKey.length[row] > 0 ? batch.getText(batch.dedupKey, row) : '';
  return skipped === '' && arrival === '' && key === '' ? '' : `,${skipped},${arrival},${key}`;
}

export class MarkerReader {
  readonly #finder = new HeaderFinder(MARKER_HEADER);
  readonly #totals = new HeaderFinder(TOTAL_HEADER);
  readonly #decimals = new DecimalReader();
  readonly #topic: DataView;
  readonly #topicBytes: number;
  readonly #withKey: boolean;
  /** By row, where the marker goes on after its topic, or -1 for a record with no marker. */
  #tailAt = new Int32Array(0);
  #tailEnd = new Int32Array(0);

  constructor(topic: string, withKey: boolean) {
    this.#topic = viewOf(encodeText(topic));
    this.#topicBytes = this.#topic.byteLength;
    this.#withKey = withKey;
  }

  /** Looks for each record's marker. `isMarked` and `apply` answer for these records until the next call. */
  scan(records: RecordColumns, from: number, to: number): void {
    const { count, headersLength } = records;
    if (count > this.#tailAt.length) {
      this.#tailAt = new Int32Array(records.capacity);
      this.#tailEnd = new Int32Array(records.capacity);
    }
    const tailAt = this.#tailAt;
    for (let row = from; row < to; row++)
      tailAt[row] = headersLength[row] > 1 ? this.#findTail(records, row) : -1;
  }

  /** Whether the record has a marker. It works without a `scan`. */
  isOn(records: RecordColumns, row: number): boolean {
    return this.#finder.find(records, row) && this.#namesTopic(records);
  }

  isMarked(row: number): boolean {
    return this.#tailAt[row] >= 0;
  }

  #findTail(records: RecordColumns, row: number): number {
    if (!this.isOn(records, row)) return -1;
    const { valueAt, valueLength } = this.#finder;
    this.#tailEnd[row] = valueAt + valueLength;
    return valueAt + this.#topicBytes;
  }

  #namesTopic({ bytes, view }: RecordColumns): boolean {
    const { valueAt, valueLength } = this.#finder;
    const length = this.#topicBytes;
    const endsThere = valueLength === length || (valueLength > length && bytes[valueAt + length] === COMMA);
    return endsThere && sameBytes(view, valueAt, length, this.#topic, 0);
  }

  /** Adds to a marked row what its marker carries. */
  apply(records: RecordColumns, batch: TickBatch, row: number): void {
    const { bytes, view } = records;
    const totals = this.#totals;
    const hasTotal = bytes[records.headersAt[row]] !== ONE_HEADER && totals.find(records, row);
    if (hasTotal)
      this.#decimals.read(view, totals.valueAt, totals.valueAt + totals.valueLength, batch.totalQty, row);
    const end = this.#tailEnd[row];
    const skippedAt = this.#tailAt[row] + 1;
    if (skippedAt > end) return;
    const arrivalAt = afterComma(bytes, skippedAt, end);
    const keyAt = afterComma(bytes, arrivalAt, end);
    if (keyAt > end) return;
    if (keyAt > arrivalAt + 1) this.#decimals.read(view, arrivalAt, keyAt - 1, batch.arrivalUs, row);
    if (this.#withKey || hasTotal) batch.setBytes(batch.dedupKey, row, view, keyAt, end - keyAt);
    if (arrivalAt === skippedAt + 1) return;
    batch.verdict[row] = Verdict.Skipped;
    if (batch.timeUs[row] < 0) batch.timeUs[row] = NaN;
  }
}

/** Beyond `end` where there is no comma. */
function afterComma(bytes: Uint8Array, start: number, end: number): number {
  let at = start;
  while (at < end && bytes[at] !== COMMA) at++;
  return at + 1;
}
