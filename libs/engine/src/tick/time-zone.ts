import { DateTime, Info, type Zone } from 'luxon';
import { SieveError } from '../errors';

export const DAY_US = 86_400_000_000;
/** Clocks change on a quarter of an hour, so all local times within one have the same offsets. */
const SPAN_US = 15 * 60_000_000;
const MAX_CACHED_SPANS = 100_000;

/** Turns local times into instants. */
export class TimeZone {
  readonly #zone: Zone;
  readonly #offsetsUs = new Map<number, readonly number[]>();

  /** `setting` is where the name was given. */
  constructor(
    readonly name: string,
    setting: string,
  ) {
    this.#zone = Info.normalizeZone(/^[+-]\d/.test(name) ? `UTC${name}` : name);
    // The machine's own zone would make results depend on where they are computed.
    if (!this.#zone.isValid || this.#zone.type === 'system') {
      const message = `${setting} ${JSON.stringify(name)} is not a time zone. Use a name like Asia/Shanghai, or UTC.`;
      throw new SieveError('usage', 'input_settings', message);
    }
  }

  /** Returns how many instants a local time may stand for. If there is exactly one, it replaces the local time. */
  resolve(timesUs: Float64Array, row: number): number {
    const offsets = this.#offsetsIn(Math.floor(timesUs[row] / SPAN_US) | 0);
    if (offsets.length === 1) timesUs[row] -= offsets[0];
    return offsets.length;
  }

  /** Each instant at which the clocks show this local time. For one that they skip, it is the instant of the skip. */
  instantsOf(localUs: number): number[] {
    let span = Math.floor(localUs / SPAN_US);
    while (this.#offsetsIn(span).length === 0) localUs = ++span * SPAN_US;
    return this.#offsetsIn(span).map((offsetUs) => localUs - offsetUs);
  }

  #offsetsIn(span: number): readonly number[] {
    return this.#offsetsUs.get(span) ?? this.#lookUp(span);
  }

  #lookUp(span: number): readonly number[] {
    const local = DateTime.fromMillis((span * SPAN_US) / 1000, { zone: 'utc' });
    const zoned = local.setZone(this.#zone, { keepLocalTime: true });
    const exists = zoned.hour === local.hour && zoned.minute === local.minute && zoned.day === local.day;
    const offsets = exists
      ? zoned.getPossibleOffsets().map(({ offset }) => Math.round(offset * 60) * 1_000_000)
      : [];
    if (this.#offsetsUs.size >= MAX_CACHED_SPANS) this.#offsetsUs.clear();
    this.#offsetsUs.set(span, offsets);
    return offsets;
  }
}
