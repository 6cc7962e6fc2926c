import type { LocalTime } from '../settings';
import { DAY_US, TimeZone } from '../tick/time-zone';

const MAX_CACHED_DAYS = 4096;

/** The instants at which a `since` window starts anew. The time zone is asked once for each day that is met. */
export class DayStarts {
  /** The day that was last found: its start, and the next day's. The window step reads them. */
  readonly boundsUs: Float64Array = Float64Array.of(NaN, NaN);
  /** By days since 1970 in UTC, the starts on that day and around it, rising. */
  readonly #startsUs = new Map<number, readonly number[]>();
  readonly #zone: TimeZone;
  readonly #timeOfDayUs: number;

  constructor({ timeOfDayUs, timeZone }: LocalTime) {
    this.#zone = new TimeZone(timeZone, 'timeZone');
    this.#timeOfDayUs = timeOfDayUs;
  }

  /** Sets `boundsUs` to the day of the time at this index. */
  find(timesUs: Float64Array, index: number): void {
    const timeUs = timesUs[index];
    const { boundsUs } = this;
    if (!Number.isFinite(timeUs)) return void boundsUs.fill(timeUs);
    const day = Math.floor(timeUs / DAY_US);
    const startsUs = this.#startsUs.get(day) ?? this.#lookUp(day);
    let next = 1;
    while (startsUs[next] <= timeUs) next++;
    boundsUs[0] = startsUs[next - 1];
    boundsUs[1] = startsUs[next];
  }

  /** The latest start at or before this time. */
  startUs(timeUs: number): number {
    return this.#around(timeUs)[0];
  }

  /** The first start after this time. */
  nextUs(timeUs: number): number {
    return this.#around(timeUs)[1];
  }

  #around(timeUs: number): Float64Array {
    const { boundsUs } = this;
    if (timeUs >= boundsUs[0] && timeUs < boundsUs[1]) return boundsUs;
    boundsUs[0] = timeUs;
    this.find(boundsUs, 0);
    return boundsUs;
  }

  /** No zone is a whole day from UTC, so two local days either way enclose the day. */
  #lookUp(day: number): readonly number[] {
    const startsUs = [-2, -1, 0, 1, 2]
      .flatMap((days) => this.#zone.instantsOf((day + days) * DAY_US + this.#timeOfDayUs))
      .sort((one, other) => one - other);
    if (this.#startsUs.size >= MAX_CACHED_DAYS) this.#startsUs.clear();
    this.#startsUs.set(day, startsUs);
    return startsUs;
  }
}

/** The part of a window's plan that says where it starts. */
interface Reach {
  readonly spanUs: number;
  readonly days: DayStarts | undefined;
}

/** The earliest time that a window of time holds at this clock. */
export function edgeUsOf({ spanUs, days }: Reach, clockUs: number): number {
  return days === undefined ? clockUs - spanUs : days.startUs(clockUs);
}

/** The first clock at which a window of time no longer holds this time. */
export function departureUsOf({ spanUs, days }: Reach, timeUs: number): number {
  return days === undefined ? timeUs + spanUs + 1 : days.nextUs(timeUs);
}
