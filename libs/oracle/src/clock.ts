/** This many ticks must agree on a time. Fewer can all be misdated. */
const QUORUM = 4;
const MINUTE_US = 60_000_000;

interface Accepted {
  readonly timeUs: number;
  held: boolean;
}

/**
 * One symbol's event time: which ticks are too old, which are held, and where the clock stands.
 *
 * Only the four latest-timed ticks are listed. No rule counts beyond four, and a tick is held only while
 * at most three are timed at or after it, so the others cannot change an answer.
 */
export class Clock {
  /** The lowest value that the clock has had. */
  lowestUs = Infinity;
  /** Where the clock stood before the last accepted tick. */
  previousUs = -Infinity;
  horizonUs: number;
  /** The highest floor after any accepted tick. A longer horizon does not lower it. */
  lastingFloorUs = -Infinity;
  /** Latest first. */
  #latestTimed: Accepted[] = [];
  #lastAcceptedUs: number[] = [];

  constructor(horizonUs: number) {
    this.horizonUs = horizonUs;
  }

  /** The highest time among the accepted ticks that are not held. */
  get timeUs(): number {
    return this.#latestTimed.find(({ held }) => !held)?.timeUs ?? -Infinity;
  }

  get highestUs(): number {
    return this.#latestTimed.at(0)?.timeUs ?? -Infinity;
  }

  /** The time of the fourth latest-timed tick. The clock never steps back before it. */
  get settledUs(): number {
    return this.#latestTimed.at(QUORUM - 1)?.timeUs ?? -Infinity;
  }

  /** A tick timed before this has four accepted ticks more than a horizon after it. It never falls. */
  get floorUs(): number {
    return Math.max(this.lastingFloorUs, this.settledUs - this.horizonUs);
  }

  accept(timeUs: number): void {
    this.previousUs = this.timeUs;
    const ticks = [...this.#latestTimed, { timeUs, held: false }];
    for (const tick of ticks) {
      if (tick.timeUs <= timeUs) tick.held = false;
      if (tick.timeUs - timeUs > this.horizonUs) tick.held = true;
    }

    const lastUs = [...this.#lastAcceptedUs, timeUs].slice(-QUORUM);
    const ahead = ticks.filter((tick) => lastUs.every((otherUs) => tick.timeUs - otherUs > MINUTE_US));
    if (lastUs.length === QUORUM && ahead.length < QUORUM) for (const tick of ahead) tick.held = true;

    this.#lastAcceptedUs = lastUs;
    this.#latestTimed = ticks.sort((a, b) => b.timeUs - a.timeUs).slice(0, QUORUM);
    this.lowestUs = Math.min(this.lowestUs, this.timeUs);
    this.lastingFloorUs = this.floorUs;
  }

  /** Counts the four latest-timed and the four last-accepted ticks as all timed at the clock. */
  settle(): void {
    const { timeUs } = this;
    this.#lastAcceptedUs = Array.from({ length: QUORUM }, () => timeUs);
    this.#latestTimed = this.#lastAcceptedUs.map(() => ({ timeUs, held: false }));
  }
}
