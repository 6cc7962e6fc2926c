import {
  copyBytes,
  MAX_SYMBOL_BYTES,
  Verdict,
  VERDICT_NAMES,
  viewOf,
  type TickBatch,
} from '@ticksieve/engine';
import type { OutputEncoder, Rejection } from '../ports/codec';
import { RecordColumns, WHOLE, type RecordWriter } from '../ports/records';
import { RECENT_ITEMS } from '../queries/recent';
import type { TaskAttempt } from './task-attempt';

/** No encoding makes more than this of one byte: JSON's `\u0000`. */
const WORST_EXPANSION = 6;
const ENVELOPE_ALLOWANCE_BYTES = 1024;
const MAX_DETAIL_CHARACTERS = 2_000;
/** Each rejected element repeats its record. Past this many bytes of them in one batch, they are cut to `SHORT_BYTES`. */
const MOST_LIST_BYTES = 64 << 20;
const SHORT_BYTES = 16 << 10;
/** Ends the detail of a record that is not whole. `redrive` goes by these words, so they must stay as they are. */
export const CUT_SHORT = '(too large to keep whole: its headers are left out and its value is cut short)';

/** Counts a record's bytes and keeps none. */
class Scale implements RecordWriter {
  bytes = new Uint8Array(0);
  view = viewOf(this.bytes);
  timestampMs = 0;
  weight = 0;

  begin(
    _key: DataView,
    _keyAt: number,
    keyLength: number,
    maxValueBytes: number,
    headersLength: number,
  ): number {
    if (maxValueBytes > this.bytes.length) this.view = viewOf((this.bytes = new Uint8Array(maxValueBytes)));
    this.weight = keyLength + headersLength;
    return 0;
  }

  end(valueLength: number): void {
    this.weight += valueLength;
  }
}

export function writeRejections(
  { context, commit, place }: TaskAttempt,
  encoder: OutputEncoder,
  records: RecordColumns,
  batch: TickBatch,
): void {
  if (batch.details.size === 0) return;
  const { rejected } = context.topology;
  const out = commit.writer(rejected);
  const { rejections: recent, firstRejections } = commit.enter();
  let listBytes = 0;
  for (let row = 0; row < batch.count; row++) {
    if (batch.verdict[row] < Verdict.Invalid) continue;
    const element = records.elementAt(row);
    if (element !== WHOLE) listBytes += records.valueLength[row];
    const short = element !== WHOLE && listBytes > MOST_LIST_BYTES;
    const rejection = {
      reason: VERDICT_NAMES[batch.verdict[row]],
      detail: (batch.details.get(row) ?? '').slice(0, MAX_DETAIL_CHARACTERS),
      ...(records.origins?.places[records.origins.index[row]] ?? place),
      index: element === WHOLE ? null : element,
    };
    const limitBytes = Math.min(rejected.recordBytes, short ? SHORT_BYTES : Infinity);
    writeWithin(out, encoder, records, row, rejection, limitBytes);
    const first = !firstRejections.has(batch.verdict[row]);
    if (!first && recent.length >= RECENT_ITEMS) continue;
    const symbol = batch.getText(batch.symbol, row).slice(0, MAX_SYMBOL_BYTES);
    const example = { ...rejection, offset: records.offset[row], symbol };
    if (first) firstRejections.set(batch.verdict[row], example);
    if (recent.length < RECENT_ITEMS) recent.push({ ...example, atMs: out.timestampMs });
  }
}

/** A record that would outgrow the rejected topic is cut short, and says so. Its origin leads to the whole. */
export function writeWithin(
  out: RecordWriter,
  encoder: Pick<OutputEncoder, 'rejected'>,
  records: RecordColumns,
  row: number,
  rejection: Rejection,
  limitBytes: number,
): void {
  // The key is in the record twice: as its own key, and inside its value.
  const bytes = 2 * records.keyLength[row] + records.valueLength[row] + records.headersLength[row];
  const room =
    Math.floor((limitBytes - ENVELOPE_ALLOWANCE_BYTES) / WORST_EXPANSION) - rejection.detail.length;
  if (bytes > room) {
    const scale = new Scale();
    if (records.valueLength[row] > limitBytes) scale.weight = Infinity;
    else encoder.rejected(scale, records, row, rejection);
    if (scale.weight > limitBytes) {
      const kept = rejection.detail.slice(0, Math.max(rejection.detail.length + Math.min(room, 0), 0));
      const detail = `${kept} ${CUT_SHORT}`;
      encoder.rejected(out, headOf(records, row, Math.max(room, 0)), 0, { ...rejection, detail });
      return;
    }
  }
  encoder.rejected(out, records, row, rejection);
}

function headOf(records: RecordColumns, row: number, bytes: number): RecordColumns {
  const keyLength = Math.min(records.keyLength[row], MAX_SYMBOL_BYTES);
  const valueLength = Math.min(records.valueLength[row], bytes);
  const head = new RecordColumns(1);
  head.count = 1;
  // The first byte stays 0, which encodes no headers.
  head.bytes = new Uint8Array(1 + MAX_SYMBOL_BYTES + bytes);
  head.view = viewOf(head.bytes);
  head.offset[0] = records.offset[row];
  head.timestampMs[0] = records.timestampMs[row];
  head.headersLength[0] = 1;
  head.keyAt[0] = 1;
  head.keyLength[0] = keyLength;
  head.valueAt[0] = 1 + MAX_SYMBOL_BYTES;
  head.valueLength[0] = valueLength;
  copyBytes(records.view, records.keyAt[row], keyLength, head.view, head.keyAt[0]);
  copyBytes(records.view, records.valueAt[row], valueLength, head.view, head.valueAt[0]);
  return head;
}
