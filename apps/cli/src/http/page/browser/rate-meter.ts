import type { Counts } from '@ticksieve/runtime';
import type { PartitionRow } from '../../answers';

/** Counts grow a commit at a time, so a rate over a single second would be ragged. */
const READINGS = 4;
/** A mean over a longer wait is not the present rate. */
const LONGEST_WAIT_MS = 6000;

interface Reading {
  readonly atMs: number;
  readonly owner?: string;
  readonly counts: Counts;
}

/**
 * Measures each partition by itself, and only while one owner keeps answering for it.
 * So the counts that appear or vanish in a hand-over, a restart or an outage never become a rate.
 */
export class RateMeter {
  #readings: (readonly Reading[])[] = [];

  add(atMs: number, partitions: readonly PartitionRow[]): void {
    this.#readings = partitions.map(({ owner, state, counts }, at) => {
      if (!counts || state === undefined || state === 'restoring') return [];
      const earlier = this.#readings[at] ?? [];
      const last = earlier.at(-1);
      const unbroken =
        last &&
        last.owner === owner &&
        last.counts.read <= counts.read &&
        atMs - last.atMs <= LONGEST_WAIT_MS;
      return [...(unbroken ? earlier : []), { atMs, owner, counts }].slice(-READINGS);
    });
  }

  /** Each partition's growth a second, or null where that is not known. */
  rates(of: (counts: Counts) => number): (number | null)[] {
    return this.#readings.map((readings) => {
      if (readings.length < 2) return null;
      const [first, last] = [readings[0], readings[readings.length - 1]];
      return (1000 * (of(last.counts) - of(first.counts))) / (last.atMs - first.atMs);
    });
  }
}
