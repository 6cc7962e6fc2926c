import { rejectedRecord, type RejectedRecord } from '@ticksieve/codec';
import type { Log } from '@ticksieve/runtime';
import { readUpTo } from '../topics/read-up-to';

/** The whole of a record that was cut short, if its topic still has it. */
export async function fetchWhole(log: Log, cut: RejectedRecord): Promise<RejectedRecord | undefined> {
  const { topic, partition, offset } = cut;
  if (partition >= ((await log.describeTopic(topic))?.partitions ?? 0)) return undefined;
  const { start, end } = await log.bounds(topic, partition);
  if (offset < start || offset >= end) return undefined;
  for await (const records of readUpTo(log.read(topic, partition, offset), offset + 1)) {
    // The reader's bytes are reused once it is closed.
    records.bytes = new Uint8Array(records.bytes);
    const whole = rejectedRecord(records, 0, cut);
    // A topic that was created again has another record at this offset.
    const head = cut.value ?? Buffer.alloc(0);
    const sameHead = head.equals(whole.value?.subarray(0, head.length) ?? Buffer.alloc(0));
    return sameHead && whole.timestamp_ms === cut.timestamp_ms ? whole : undefined;
  }
  return undefined;
}
