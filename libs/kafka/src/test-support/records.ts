import { viewOf } from '@ticksieve/engine';
import { type Log, NO_HEADERS, RecordColumns, type RecordWriter } from '@ticksieve/runtime';
import { uniqueName } from '@ticksieve/testkit';

type Bytes = Uint8Array | string | null;

export function put(writer: RecordWriter, key: Bytes, value: Bytes, headers = NO_HEADERS, slack = 0) {
  const [keyBytes, valueBytes] = [Buffer.from(key ?? ''), Buffer.from(value ?? '')];
  const keyLength = key === null ? -1 : keyBytes.length;
  const at = writer.begin(viewOf(keyBytes), 0, keyLength, valueBytes.length + slack, headers.byteLength);
  writer.bytes.set(valueBytes, at);
  writer.end(value === null ? -1 : valueBytes.length, headers, 0);
}

export function rowsOf(columns: RecordColumns) {
  const text = (at: number, length: number) =>
    length < 0 ? null : Buffer.from(columns.bytes.subarray(at, at + length)).toString('latin1');
  return Array.from({ length: columns.count }, (_, row) => ({
    offset: columns.offset[row],
    timestampMs: columns.timestampMs[row],
    key: text(columns.keyAt[row], columns.keyLength[row]),
    value: text(columns.valueAt[row], columns.valueLength[row]),
    headers: text(columns.headersAt[row], columns.headersLength[row]),
  }));
}

/** From the offset to the partition's present end, through the adapter. */
export async function readRows(log: Log, topic: string, partition = 0, offset = 0) {
  const { end } = await log.bounds(topic, partition);
  const reader = log.read(topic, partition, offset);
  const columns = new RecordColumns();
  const rows: ReturnType<typeof rowsOf> = [];
  try {
    for (;;) {
      while (reader.poll(columns)) rows.push(...rowsOf(columns));
      if (reader.position >= end) return rows;
      await reader.ready();
    }
  } finally {
    reader.close();
  }
}

export async function newTopic(log: Log, partitions = 1, configs = {}) {
  const topic = uniqueName('adapter');
  await log.createTopic(topic, partitions, configs);
  return topic;
}

export const valuesOf = (records: { value: Buffer | string | null }[]) =>
  records.map(({ value }) => value?.toString());

export const numbered = (count: number, padding = 0) =>
  Array.from({ length: count }, (_, index) => String(index).padEnd(padding, '.'));

export const unasked = () => Promise.reject(new Error('asked for a generation'));

/** Commits offsets from outside the group. */
export const outsider = (group: string) => async () => ({
  group,
  generation: -1,
  memberId: '',
  instanceId: '',
});
