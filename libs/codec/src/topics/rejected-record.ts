import { isUtf8 } from 'node:buffer';
import type { RecordColumns, Rejection } from '@ticksieve/runtime';
import { AvroInput, DAMAGED } from '../formats/avro/avro-input';

interface Pair {
  readonly key: Buffer | null;
  readonly value: Buffer | null;
}

/** The fields of schemas/rejected.avsc. */
export interface RejectedRecord extends Rejection, Pair {
  readonly offset: number;
  readonly timestamp_ms: number;
  readonly headers: readonly Pair[];
}

/** Its buffers are views of the records' bytes. */
export function rejectedRecord(records: RecordColumns, row: number, rejection: Rejection): RejectedRecord {
  const { reason, detail, topic, partition, index = null } = rejection;
  return {
    reason,
    detail,
    topic,
    partition,
    offset: records.offset[row],
    timestamp_ms: withinRange(records.timestampMs[row]),
    key: slice(records.bytes, records.keyAt[row], records.keyLength[row]),
    value: slice(records.bytes, records.valueAt[row], records.valueLength[row]),
    headers: headersOf(records, row),
    index,
  };
}

/** A producer can stamp a record with any long, and a double rounds the highest of them out of range. */
function withinRange(timestampMs: number): number {
  return Math.max(-1, Math.min(timestampMs, Number.MAX_SAFE_INTEGER));
}

function slice(bytes: Uint8Array, at: number, length: number): Buffer | null {
  return length < 0 ? null : Buffer.from(bytes.buffer, bytes.byteOffset + at, length);
}

/** Kafka writes the lengths in headers as Avro writes longs. Damaged headers are kept as far as they go. */
function headersOf({ bytes, view, headersAt, headersLength }: RecordColumns, row: number): Pair[] {
  const input = new AvroInput();
  input.use(bytes, view);
  input.end = headersAt[row] + headersLength[row];
  let at = headersAt[row];
  const next = (): Buffer | null => {
    const start = input.number(at);
    at = start + Math.max(input.value[0], 0);
    if (at > input.end) throw DAMAGED;
    return slice(bytes, start, input.value[0]);
  };
  const headers: Pair[] = [];
  try {
    for (at = input.size(at); at < input.end;)
      headers.push({ key: next() ?? Buffer.alloc(0), value: next() });
  } catch (error) {
    if (error !== DAMAGED) throw error;
  }
  return headers;
}

/** Text stays readable under `key` and `value`. Other bytes go under `key_base64` and `value_base64`. */
export function rejectedJson({ key, value, headers, index, ...origin }: RejectedRecord): string {
  const pair = (bytes: Pair): object => ({ ...spell('key', bytes.key), ...spell('value', bytes.value) });
  return JSON.stringify({ ...origin, ...pair({ key, value }), headers: headers.map(pair), index });
}

function spell(name: string, bytes: Buffer | null): Record<string, string | null> {
  if (bytes === null) return { [name]: null };
  const isText =
    isUtf8(bytes) && bytes.every((byte) => byte >= 0x20 || byte === 0x09 || byte === 0x0a || byte === 0x0d);
  return isText ? { [name]: bytes.toString() } : { [`${name}_base64`]: bytes.toString('base64') };
}

/** The reverse of `rejectedJson`. Undefined for JSON that is not a rejection. */
export function parseRejectedJson(text: string): RejectedRecord | undefined {
  type Spelt = Partial<Record<string, string | null>>;
  const bytes = (from: Spelt, name: string): Buffer | null =>
    from[name] === null
      ? null
      : Buffer.from((from[name] ?? from[`${name}_base64`]) as string, name in from ? 'utf8' : 'base64');
  const pair = (from: Spelt): Pair => ({ key: bytes(from, 'key'), value: bytes(from, 'value') });
  try {
    const json = JSON.parse(text) as RejectedRecord & Spelt & { headers: Spelt[] };
    const { reason, detail, topic, partition, offset, timestamp_ms, index = null } = json;
    if (![reason, detail, topic].every((field) => typeof field === 'string')) return undefined;
    if (![partition, offset, index ?? 0].every(Number.isInteger)) return undefined;
    const headers = (json.headers as Spelt[]).map(pair);
    return { reason, detail, topic, partition, offset, timestamp_ms, ...pair(json), headers, index };
  } catch {
    return undefined;
  }
}
