import { SieveError } from '@ticksieve/engine';
import type { Zone } from 'luxon';
import { luxon } from '../libraries';

/** Clocks change on a quarter of an hour, so all local times within one have the same offsets. */
const SPAN_US = 15 * 60_000_000;
const MAX_CACHED_SPANS = 100_000;

/** Turns local times into instants. */
export class TimeZone {
  readonly #zone: Zone;
  readonly #offsetsMinutes = new Map<number, readonly number[]>();

  constructor(readonly name: string) {
    this.#zone = luxon().Info.normalizeZone(/^[+-]\d/.test(name) ? `UTC${name}` : name);
    // The machine's own zone would make results depend on where they are computed.
    if (!this.#zone.isValid || this.#zone.type === 'system') {
      const message = `input.timeZone ${JSON.stringify(name)} is not a time zone. Use a name like Asia/Shanghai, or UTC.`;
      throw new SieveError('usage', 'input_settings', message);
    }
  }

  /** Replaces a local time by its instant, and returns how many instants it may be. Only 1 replaces it. */
  resolve(timesUs: Float64Array, row: number): number {
    const span = Math.floor(timesUs[row] / SPAN_US) | 0;
    const offsets = this.#offsetsMinutes.get(span) ?? this.#lookUp(span);
    if (offsets.length === 1) timesUs[row] -= Math.round(offsets[0] * 60) * 1_000_000;
    return offsets.length;
  }

  #lookUp(span: number): readonly number[] {
    const { DateTime } = luxon();
    const local = DateTime.fromMillis((span * SPAN_US) / 1000, { zone: 'utc' });
    const zoned = local.setZone(this.#zone, { keepLocalTime: true });
    const exists = zoned.hour === local.hour && zoned.minute === local.minute && zoned.day === local.day;
    const offsets = exists ? zoned.getPossibleOffsets().map(({ offset }) => offset) : [];
    if (this.#offsetsMinutes.size >= MAX_CACHED_SPANS) this.#offsetsMinutes.clear();
    this.#offsetsMinutes.set(span, offsets);
    return offsets;
  }
}
