import type { PageReader } from '../pages/page-reader';
import type { PageWriter } from '../pages/page-writer';
import type { Pager } from '../pages/pager';
import type { SymbolReport } from '../reports';
import type { EngineSettings } from '../settings';
import type { TickBatch } from '../tick/batch';
import { Gap, type GapPaging } from './gap-list';
import type { Moment } from './moment';
import { Tracker } from './tracker';

/** Sources with sequence numbers that one symbol may have. A tick from one more is rejected as invalid. */
export const MAX_SOURCES = 512;
const REPORTED_GAPS = 100;

/** One symbol's trackers, by source. */
export class Sequences implements GapPaging {
  nextRunId = 0;
  /** No open gap is due until the clock is past this. */
  dueUs = Infinity;
  readonly #trackers: Tracker[] = [];
  readonly #symbol: number;

  constructor(
    readonly pager: Pager,
    symbol: number,
  ) {
    this.#symbol = symbol;
  }

  get full(): boolean {
    return this.#trackers.length >= MAX_SOURCES;
  }

  get hasOpenGaps(): boolean {
    return this.#trackers.some(({ open }) => open.front !== undefined);
  }

  /** The wall time at which the oldest open gap was skipped, or Infinity. */
  get oldestWallUs(): number {
    return Math.min(...this.#trackers.map(({ open }) => open.front?.[Gap.Wall] ?? Infinity));
  }

  keyOf(runId: number): string {
    return `g${this.#symbol.toString(36)}.${runId.toString(36)}`;
  }

  hasRoomFor(source: string): boolean {
    return !this.full || this.#trackers.some((tracker) => tracker.source === source);
  }

  trackerOf(source: string): Tracker {
    for (const tracker of this.#trackers) if (tracker.source === source) return tracker;
    this.#trackers.push(new Tracker(source, this));
    return this.#trackers[this.#trackers.length - 1];
  }

  /** Takes an accepted tick's number if it is simply the next. Otherwise it is for `see`. */
  follows(tracker: Tracker, batch: TickBatch, row: number): boolean {
    const seq = batch.seq[row];
    if (seq !== tracker.highest + 1 || seq >= tracker.reportAtSeq || batch.timeUs[row] < tracker.resetUs)
      return false;
    tracker.highest = seq;
    tracker.highestUs = batch.timeUs[row];
    return true;
  }

  see(tracker: Tracker, batch: TickBatch, row: number, accepted: boolean, moment: Moment): void {
    tracker.see(batch.seq[row], batch.timeUs[row], accepted, moment);
    this.dueUs = Math.min(this.dueUs, tracker.schedule(moment.settings));
  }

  /** Reports the gaps that are due by the symbol's clock, or were skipped by the wall time `skippedByUs`. */
  report(moment: Moment, skippedByUs = -Infinity): void {
    for (const tracker of this.#trackers) tracker.report(moment, skippedByUs);
    this.schedule(moment.settings);
  }

  schedule(settings: EngineSettings): void {
    this.dueUs = Infinity;
    for (const tracker of this.#trackers) this.dueUs = Math.min(this.dueUs, tracker.schedule(settings));
  }

  startClock(moment: Moment): void {
    for (const { open } of this.#trackers) open.startClock(moment.clockUs);
    this.schedule(moment.settings);
  }

  describe(floorUs: number): SymbolReport['gaps'] {
    return this.#trackers
      .flatMap(({ source, reported, open }) =>
        [
          ...reported.newest(REPORTED_GAPS).filter((gap) => gap[Gap.Since] >= floorUs),
          ...open.newest(REPORTED_GAPS),
        ].map((gap) => ({ source, gap })),
      )
      .sort((one, other) => one.gap[Gap.Since] - other.gap[Gap.Since])
      .slice(-REPORTED_GAPS)
      .map(({ source, gap }) => ({ source, from_seq: gap[Gap.From], to_seq: gap[Gap.To] }));
  }

  write(out: PageWriter): void {
    out.int(this.nextRunId);
    out.int(this.#trackers.length);
    for (const tracker of this.#trackers) {
      out.text(tracker.source);
      tracker.write(out);
    }
  }

  savePages(out: PageWriter): void {
    for (const { open, reported } of this.#trackers) {
      open.savePages(out);
      reported.savePages(out);
    }
  }

  read(page: PageReader): void {
    this.nextRunId = page.int();
    for (let left = page.count(MAX_SOURCES); left > 0; left--) this.trackerOf(page.text()).read(page);
  }
}
