import { MOST_HELD } from '../features/plan';
import type { EngineSettings } from '../settings';
import type { Arena } from '../state/arena';
import type { PageReader } from '../state/page-reader';
import type { PageWriter } from '../state/page-writer';
import { Section, type SymbolOperator } from '../state/symbol-record';
import type { Run } from './run';

/** The four highest accepted times, in falling order. The last of them is the settled time. */
const HIGHEST = Section.Clock;
const SETTLED = HIGHEST + MOST_HELD;
/** The times of the three ticks that were accepted last, newest first. Infinity stands for none. */
const RECENT = SETTLED + 1;
const CLOCK = RECENT + 3;
/** The lowest value that the clock has had. */
const FIRST = CLOCK + 1;
/** Ticks timed before this are too old. It never falls, even when the horizon is lengthened. */
const FLOOR = FIRST + 1;
/** How many of the highest times are held. */
const HELD = FLOOR + 1;
const CELLS = HELD + 1 - Section.Clock;

/** A tick is held when it is this far ahead of each of the four that were accepted last. */
const OUTLIER_US = 60_000_000;

/**
 * Each symbol's clock, which is the highest time among its accepted ticks that are not held. The held ticks are
 * always the highest, and at most three. So the clock never steps back past the fourth highest, the settled time.
 */
export class Clocks implements SymbolOperator {
  /** The highest clock of any symbol. After a step back, it is as high as the other symbols' next ticks make it. */
  readonly #newestUs: Float64Array;
  readonly #arena: Arena;
  readonly #horizonUs: number;
  readonly #holdsOutliers: boolean;

  constructor(arena: Arena, settings: EngineSettings, newestUs: number) {
    this.#arena = arena;
    this.#horizonUs = settings.horizonUs;
    this.#holdsOutliers = settings.holdsOutliers ?? true;
    this.#newestUs = Float64Array.of(newestUs);
  }

  get newestUs(): number {
    return this.#newestUs[0];
  }

  /** The symbol's clock, which is -Infinity until a tick is accepted. */
  clockUs(at: number): number {
    return this.#arena.cells[at + CLOCK];
  }

  highestUs(at: number): number {
    return this.#arena.cells[at + HIGHEST];
  }

  settledUs(at: number): number {
    return this.#arena.cells[at + SETTLED];
  }

  /** Ticks timed before this floor are too old. A shortened horizon raises it at once. */
  floorUs(at: number): number {
    const { cells } = this.#arena;
    return Math.max(cells[at + FLOOR], cells[at + SETTLED] - this.#horizonUs);
  }

  /** The floor as of the last accepted tick. Ids before it may be dropped. */
  lastingFloorUs(at: number): number {
    return this.#arena.cells[at + FLOOR];
  }

  /** The time from which an amendment timed at `timeUs` finds any trade. */
  amendableUs(at: number, timeUs: number): number {
    return Math.max(this.floorUs(at), this.#holdsOutliers ? -Infinity : timeUs - this.#horizonUs);
  }

  isTooOld(at: number, timesUs: Float64Array, row: number): boolean {
    const { cells } = this.#arena;
    return timesUs[row] < cells[at + FLOOR] || timesUs[row] < cells[at + SETTLED] - this.#horizonUs;
  }

  /** Takes in the time of the run's step, which is accepted. */
  advance(run: Run, step: number): void {
    const { cells } = this.#arena;
    const at = run.symbols[step];
    const timeUs = run.timeUs[step];
    const beforeUs = cells[at + CLOCK];
    if (timeUs >= cells[at + HIGHEST] && this.#holdsOutliers) {
      cells[at + SETTLED] = cells[at + HIGHEST + 2];
      cells[at + HIGHEST + 2] = cells[at + HIGHEST + 1];
      cells[at + HIGHEST + 1] = cells[at + HIGHEST];
      cells[at + HIGHEST] = cells[at + CLOCK] = timeUs;
      cells[at + HELD] = 0;
    } else this.#rank(run, step);
    cells[at + RECENT + 2] = cells[at + RECENT + 1];
    cells[at + RECENT + 1] = cells[at + RECENT];
    cells[at + RECENT] = timeUs;

    const clockUs = cells[at + CLOCK];
    const settledUs = cells[at + SETTLED];
    if (clockUs < cells[at + FIRST]) cells[at + FIRST] = clockUs;
    if (settledUs - this.#horizonUs > cells[at + FLOOR]) cells[at + FLOOR] = settledUs - this.#horizonUs;
    if (clockUs > this.#newestUs[0] || beforeUs === this.#newestUs[0]) this.#newestUs[0] = clockUs;
    run.clockUs[step] = clockUs;
    run.settledUs[step] = settledUs;
    run.floorUs[step] = cells[at + FLOOR];
    run.peakUs[step] = clockUs > beforeUs ? clockUs : beforeUs;
    run.ageUs[step] = clockUs - cells[at + FIRST];
  }

  /** Fills in a step that moves no clock. */
  show(run: Run, step: number): void {
    const { cells } = this.#arena;
    const at = run.symbols[step];
    run.clockUs[step] = run.peakUs[step] = cells[at + CLOCK];
    run.settledUs[step] = cells[at + SETTLED];
    run.floorUs[step] = cells[at + FLOOR];
    run.ageUs[step] = cells[at + CLOCK] - cells[at + FIRST];
  }

  start(at: number): void {
    const { cells } = this.#arena;
    cells.fill(-Infinity, at + HIGHEST, at + HELD);
    cells.fill(Infinity, at + RECENT, at + CLOCK);
    cells[at + FIRST] = Infinity;
  }

  /** Makes every tick up to this time too old for a new symbol. */
  startAfter(at: number, timeUs: number): void {
    this.#arena.cells[at + FLOOR] = timeUs + 1;
  }

  read(at: number, page: PageReader): void {
    const { cells } = this.#arena;
    page.doubles(cells, at + Section.Clock, CELLS);
    page.expect([0, 1, 2, MOST_HELD].includes(cells[at + HELD]), 'its clock makes no sense');
  }

  write(at: number, out: PageWriter): void {
    out.doubles(this.#arena.cells, at + Section.Clock, CELLS);
  }

  /**
   * Ranks a tick that is not the highest. It frees the held ticks that are not after it, and may cause others to be
   * held.
   */
  #rank(run: Run, step: number): void {
    const { cells } = this.#arena;
    const at = run.symbols[step];
    const highest = at + HIGHEST;
    const timeUs = run.timeUs[step];
    if (!this.#holdsOutliers) {
      cells.fill((cells[at + CLOCK] = Math.max(timeUs, cells[at + CLOCK])), highest, at + SETTLED + 1);
      return;
    }
    let place = MOST_HELD + 1;
    for (; place > 0 && cells[highest + place - 1] <= timeUs; place--) {
      if (place <= MOST_HELD) cells[highest + place] = cells[highest + place - 1];
    }
    if (place <= MOST_HELD) cells[highest + place] = timeUs;

    const recentUs = Math.max(timeUs, cells[at + RECENT], cells[at + RECENT + 1], cells[at + RECENT + 2]);
    const fewAreAhead = cells[at + SETTLED] <= recentUs + OUTLIER_US;
    const limitUs = Math.min(timeUs + this.#horizonUs, fewAreAhead ? recentUs + OUTLIER_US : Infinity);
    let held = Math.min(cells[at + HELD], place) | 0;
    while (held < MOST_HELD && cells[highest + held] > limitUs) held++;
    cells[at + HELD] = held;
    cells[at + CLOCK] = cells[highest + held];
  }
}
