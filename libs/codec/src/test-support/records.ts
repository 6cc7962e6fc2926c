import { readTick, TickBatch, VERDICT_NAMES, viewOf } from '@ticksieve/engine';
import { RecordColumns, ticksOf, type RecordWriter, type TickDecoder } from '@ticksieve/runtime';

export interface TestRecord {
  key?: Buffer | null;
  value: Buffer | null;
  headers?: Buffer;
  timestampMs?: number;
}

/** Each part has stray bytes around it, so that reading out of bounds shows. */
export function recordsOf(values: (TestRecord | Buffer | string)[]): RecordColumns {
  const records = new RecordColumns();
  const parts: Buffer[] = [];
  let used = 0;
  const place = (bytes: Buffer | null | undefined) => {
    parts.push(Buffer.from('1"}'), bytes ?? Buffer.alloc(0));
    used += 3 + (bytes?.length ?? 0);
    return [used - (bytes?.length ?? 0), bytes?.length ?? -1];
  };
  values.forEach((given, row) => {
    const record =
      typeof given === 'string' || Buffer.isBuffer(given) ? { value: Buffer.from(given) } : given;
    [records.keyAt[row], records.keyLength[row]] = place(record.key);
    [records.valueAt[row], records.valueLength[row]] = place(record.value);
    [records.headersAt[row], records.headersLength[row]] = place(record.headers ?? Buffer.alloc(1));
    records.offset[row] = row;
    records.timestampMs[row] = record.timestampMs ?? -1;
  });
  records.count = values.length;
  records.bytes = Buffer.concat(parts);
  records.view = viewOf(records.bytes);
  return records;
}

/** Gives each record exactly the room that it asked for. */
export class RecordList implements RecordWriter {
  readonly records: (TestRecord & { value: Buffer })[] = [];
  bytes = new Uint8Array(0);
  view = viewOf(this.bytes);
  timestampMs = -1;
  #key: Buffer | null = null;
  #headersLength = 0;

  begin(key: DataView, keyAt: number, keyLength: number, maxValueBytes: number, headersLength: number) {
    this.#key = keyLength < 0 ? null : copy(key, keyAt, keyLength);
    this.#headersLength = headersLength;
    this.bytes = new Uint8Array(7 + maxValueBytes);
    this.view = viewOf(this.bytes);
    return 7;
  }

  end(valueLength: number, headers: DataView, headersAt: number) {
    const value = copy(this.view, 7, valueLength);
    this.records.push({ key: this.#key, value, headers: copy(headers, headersAt, this.#headersLength) });
  }
}

function copy(view: DataView, at: number, length: number) {
  return Buffer.from(new Uint8Array(view.buffer, view.byteOffset + at, length));
}

/** Rows as objects without their absent fields. A row that is settled has a `verdict` and maybe a `detail`. */
export function rowsOf(batch: TickBatch): any[] {
  return Array.from({ length: batch.count }, (_, row) => {
    const verdict = batch.verdict[row] === 0 ? undefined : VERDICT_NAMES[batch.verdict[row]];
    const fields = Object.entries({ ...readTick(batch, row), verdict, detail: batch.details.get(row) });
    return Object.fromEntries(fields.filter(([, value]) => value !== undefined && !Number.isNaN(value)));
  });
}

export async function decodeAll(decoder: TickDecoder, values: Parameters<typeof recordsOf>[0]) {
  const batch = new TickBatch();
  await decoder.decode(recordsOf(values), batch);
  return rowsOf(batch);
}

/** As `decodeAll`, with a row for each element of a record's list. */
export async function decodeTicks(decoder: TickDecoder, values: Parameters<typeof recordsOf>[0]) {
  const batch = new TickBatch();
  const rows = [];
  for await (const ticks of ticksOf(decoder, recordsOf(values))) {
    await decoder.decode(ticks, batch);
    rows.push(...rowsOf(batch));
  }
  return rows;
}
