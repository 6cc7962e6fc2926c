import type { Origin } from './tick-source';

const MOST_REPEATED_CHARACTERS = 65_536;

/** Keeps a long record only with the first of its rejected ticks. A copy for each would grow with its square. */
export class KeptRecords {
  /** By file, the latest tick of a long record. */
  readonly #latest = new Map<string, Origin>();

  /**
   * Call it for the rejected rows in order. The origin that it returns has an empty record where that has been kept
   * already.
   */
  keep(origin: Origin): Origin {
    const { file, line, record, index } = origin;
    if (index === null || record.length <= MOST_REPEATED_CHARACTERS) return origin;
    const latest = this.#latest.get(file);
    this.#latest.set(file, origin);
    return latest?.line === line && Number(latest.index) < index ? { ...origin, record: '' } : origin;
  }
}
