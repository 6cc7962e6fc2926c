import type { Scope } from './flow/scope';
import type { Log } from './ports/log';
import type { TopicPartition } from './ports/probe';
import type { RecordColumns } from './ports/records';

/** The offsets of a partition from `from` up to, and without, `to`. */
export interface Range extends TopicPartition {
  readonly from: number;
  readonly to: number;
}

/** Reads a range's committed records into `records`, and calls `each` for every batch of them. */
export async function readRange(
  scope: Scope,
  log: Log,
  { topic, partition, from, to }: Range,
  records: RecordColumns,
  each: () => void | Promise<void>,
): Promise<void> {
  if (from >= to) return;
  const reader = log.read(topic, partition, from);
  try {
    while (reader.position < to) {
      scope.check();
      if (reader.poll(records)) {
        while (records.count > 0 && records.offset[records.count - 1] >= to) records.count--;
        await each();
      } else if (reader.position < to) await scope.race(reader.ready());
    }
  } finally {
    reader.close();
  }
}
