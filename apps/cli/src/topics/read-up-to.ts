import { RecordColumns, type Log, type PartitionReader } from '@ticksieve/runtime';

export interface OffsetRange {
  readonly first: number;
  readonly end: number;
}

/**
 * The end is the last offset written, not the last stable one: a commit's markers reach the partitions a
 * moment after it is acknowledged, and what `run` has just reported as committed must be read.
 */
export async function rangeOf(
  log: Log,
  topic: string,
  partition: number,
  start: 'earliest' | 'latest' | number,
): Promise<OffsetRange> {
  const bounds = await log.bounds(topic, partition);
  if (typeof start === 'number')
    return { first: await log.offsetAt(topic, partition, start), end: bounds.end };
  return { first: start === 'earliest' ? bounds.start : bounds.stableEnd, end: bounds.end };
}

/** Yields the records before `end`, in columns that are reused, and then closes the reader. */
export async function* readUpTo(reader: PartitionReader, end: number): AsyncGenerator<RecordColumns> {
  const records = new RecordColumns();
  try {
    while (reader.position < end) {
      if (reader.poll(records)) {
        while (records.count > 0 && records.offset[records.count - 1] >= end) records.count--;
        if (records.count > 0) yield records;
      } else if (reader.position < end) await reader.ready();
    }
  } finally {
    reader.close();
  }
}
