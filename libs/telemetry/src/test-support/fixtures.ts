import { addTick, decodeText, TickBatch, viewOf } from '@ticksieve/engine';
import { encodeHeaders, HeaderFinder, RecordColumns } from '@ticksieve/runtime';

export const PLACE = { topic: 'ticks.raw', partition: 3 };

export const traceparent = (trace: number, flags = '01') =>
  `00-${trace.toString(16).padStart(32, '0')}-00000000000000aa-${flags}`;

export function recordsWith(headers: Record<string, string>[]) {
  const records = new RecordColumns();
  const encoded = headers.map((it) => new Uint8Array(encodeHeaders(it).buffer));
  records.bytes = Buffer.concat(encoded);
  records.view = viewOf(records.bytes);
  let at = 0;
  for (const { length } of encoded) {
    records.offset[records.count] = 100 + records.count;
    records.headersAt[records.count] = at;
    records.headersLength[records.count++] = length;
    at += length;
  }
  return records;
}

export function batchWith(verdicts: number[]) {
  const batch = new TickBatch();
  for (const verdict of verdicts) {
    batch.verdict[addTick(batch, { symbol: 'IBM', event_id: `t${batch.count}`, event_time_us: 1 })] = verdict;
  }
  return batch;
}

export function headerIn(view: DataView, name: string) {
  const records = new RecordColumns(1);
  records.bytes = new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
  records.view = view;
  records.headersLength[0] = view.byteLength;
  const finder = new HeaderFinder(name);
  return finder.find(records, 0) ? decodeText(records.bytes, finder.valueAt, finder.valueLength) : undefined;
}
