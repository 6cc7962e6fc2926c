import type { Scope } from './flow/scope';
import type { Log } from './ports/log';
import type { TopicPartition } from './ports/probe';
import type { RecordColumns } from './ports/records';
import { RangeReader } from './task/task-reader';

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
  const range = { topic, partition, offset: from, until: to };
  const reader = new RangeReader(range, log.read(topic, partition, from), (error) => Promise.reject(error));
  try {
    while (reader.offset < to) {
      scope.check();
      if (await reader.poll(records)) await each();
      else if (reader.offset < to) await scope.race(reader.ready());
    }
  } finally {
    reader.close();
  }
}
