import type { Scope } from '../flow/scope';
import type { Log } from '../ports/log';
import type { TopicPartition } from '../ports/probe';
import { RecordColumns } from '../ports/records';
import { readRange, type Range } from '../read-range';
import { manifestAt, type Manifest } from './records';

/**
 * The search first reads this many offsets from the end. A manifest is normally followed only by its transaction's
 * marker, unless a later transaction was aborted.
 */
const FIRST_STRIDE = 2;

export interface LastCheckpoint {
  readonly manifest: Manifest;
  readonly writtenAtMs: number;
}

/** Finds the last committed checkpoint of a partition of the state topic. */
export async function committedCheckpoint(
  scope: Scope,
  log: Log,
  place: TopicPartition,
): Promise<LastCheckpoint | undefined> {
  const { start, stableEnd } = await log.bounds(place.topic, place.partition);
  return lastCheckpoint(scope, log, { ...place, from: start, to: stableEnd });
}

/** The last manifest in a range of the state topic. It reads backwards, so the size of the state does not matter. */
export async function lastCheckpoint(
  scope: Scope,
  log: Log,
  range: Range,
): Promise<LastCheckpoint | undefined> {
  const records = new RecordColumns();
  let last: LastCheckpoint | undefined;
  for (let to = range.to, stride = FIRST_STRIDE; !last && to > range.from; to -= stride, stride *= 8) {
    await readRange(scope, log, { ...range, from: Math.max(to - stride, range.from), to }, records, () => {
      for (let row = 0; row < records.count; row++) {
        const manifest = manifestAt(records, row);
        if (manifest) last = { manifest, writtenAtMs: records.timestampMs[row] };
      }
    });
  }
  return last;
}
