import {
  encodeText,
  isSequenceNumber,
  MAX_SYMBOL_BYTES,
  Verdict,
  viewOf,
  type TickBatch,
} from '@ticksieve/engine';
import { HeaderFinder, type RecordColumns } from '@ticksieve/runtime';
import type { InputSettings } from '../input-settings';
import { DecimalReader } from '../mapping/decimal';
import { parseFieldName } from '../mapping/fields';
import { sameBytes } from '../mapping/text-table';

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

const COMMA = 0x2c;

/** True when `dedup.key` names a column of the input, so that a tick alone cannot give the key. */
export function keyNeedsColumns({ dedupKey = [] }: InputSettings): boolean {
  return dedupKey.some((name) => parseFieldName(name) === undefined);
}

/** True for a skipped row whose sequence number must still count as seen. */
export function carriesSequence(batch: TickBatch, row: number): boolean {
  const symbolBytes = batch.symbol.length[row];
  const skipped = batch.verdict[row] === Verdict.Skipped;
  return skipped && symbolBytes > 0 && symbolBytes <= MAX_SYMBOL_BYTES && isSequenceNumber(batch.seq[row]);
}

/** What follows the topic in a row's marker. It is empty for most. */
export function markerTail(batch: TickBatch, row: number, withKey: boolean): string {
  const skipped = batch.verdict[row] === Verdict.Skipped ? 'skipped' : '';
  const arrival = batch.arrivalUs[row] === Infinity ? '' : String(batch.arrivalUs[row]);
  const key = withKey && batch.dedupKey.length[row] > 0 ? batch.getText(batch.dedupKey, row) : '';
  return skipped === '' && arrival === '' && key === '' ? '' : `,${skipped},${arrival},${key}`;
}

export class MarkerReader {
  readonly #finder = new HeaderFinder(MARKER_HEADER);
  readonly #decimals = new DecimalReader();
  readonly #topic: DataView;
  readonly #topicBytes: number;
  readonly #withKey: boolean;

  constructor(topic: string, withKey: boolean) {
    this.#topic = viewOf(encodeText(topic));
    this.#topicBytes = this.#topic.byteLength;
    this.#withKey = withKey;
  }

  isMarked(records: RecordColumns, row: number): boolean {
    if (!this.#finder.find(records, row)) return false;
    const { valueAt, valueLength } = this.#finder;
    const length = this.#topicBytes;
    const endsThere =
      valueLength === length || (valueLength > length && records.bytes[valueAt + length] === COMMA);
    return endsThere && sameBytes(this.#topic, 0, records.view, valueAt, length);
  }

  /** Adds to the row what the latest marker carries. */
  apply({ bytes, view }: RecordColumns, batch: TickBatch, row: number): void {
    const end = this.#finder.valueAt + this.#finder.valueLength;
    const skippedAt = this.#finder.valueAt + this.#topicBytes + 1;
    if (skippedAt > end) return;
    const arrivalAt = afterComma(bytes, skippedAt, end);
    const keyAt = afterComma(bytes, arrivalAt, end);
    if (keyAt > end) return;
    if (keyAt > arrivalAt + 1) this.#decimals.read(view, arrivalAt, keyAt - 1, batch.arrivalUs, row);
    if (this.#withKey) batch.setBytes(batch.dedupKey, row, view, keyAt, end - keyAt);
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
