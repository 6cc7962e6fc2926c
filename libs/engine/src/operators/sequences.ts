import { copyBytes, decodeText, sameBytes } from '../bytes';
import type { SymbolReport } from '../reports';
import type { EngineSettings } from '../settings';
import type { Arena } from '../state/arena';
import type { Directory } from '../state/directory';
import type { PageReader } from '../state/page-reader';
import type { PageWriter } from '../state/page-writer';
import type { Pager } from '../state/pager';
import { Section, symbolAt, type SymbolOperator } from '../state/symbol-record';
import type { TickBatch } from '../tick/batch';
import { MAX_LABEL_BYTES } from '../tick/fields';
import type { Work } from '../work';
import { Gap } from './gap-list';
import { Gaps, Moment } from './gaps';
import { RUN_STEPS, type Run } from './run';

/** Sources with sequence numbers that one symbol may have. A tick from one more is rejected as invalid. */
export const MAX_SOURCES = 512;
const LISTED_GAPS = 100;

/** In the symbol's section: no open gap is due until the clock is past this. */
const DUE_US = Section.Sequences;
const SectionWord = {
  FirstTracker: 2 * Section.Sequences + 2,
  Trackers: 2 * Section.Sequences + 3,
  NextRunId: 2 * Section.Sequences + 4,
} as const;

/** A tracker follows the numbers of one source. A symbol's trackers form a list, in the order of their first ticks. */
const Tracker = {
  /** NaN until a number is seen. */
  Highest: 0,
  /** NaN while only skipped records have been seen, which rules out a reset. */
  HighestUs: 1,
  ResetUs: 2,
  /** From this number on, an open gap has left the sequence window. */
  DueAtSeq: 3,
  Source: 5,
} as const;
const TrackerWord = { Next: 8, SourceBytes: 9 } as const;
const STORED_CELLS = 3;

/** Follows each symbol's sequence numbers, source by source, and reports gaps and resets. */
export class Sequences implements SymbolOperator {
  /** By tracker, for those that have ever missed a number. */
  readonly #gaps = new Map<number, Gaps>();
  readonly #moment = new Moment();
  #arrivals: number[] = [];
  readonly #arena: Arena;
  readonly #pager: Pager;
  readonly #directory: Directory;
  readonly #settings: EngineSettings;

  constructor(arena: Arena, pager: Pager, directory: Directory, settings: EngineSettings) {
    this.#arena = arena;
    this.#pager = pager;
    this.#directory = directory;
    this.#settings = settings;
  }

  /** True where one run could take the symbol past `MAX_SOURCES`. */
  isCrowded(at: number): boolean {
    return this.#arena.words[2 * at + SectionWord.Trackers] > MAX_SOURCES - RUN_STEPS;
  }

  hasRoomFor(at: number, { source, textView }: TickBatch, row: number): boolean {
    const full = this.#arena.words[2 * at + SectionWord.Trackers] >= MAX_SOURCES;
    return !full || this.#find(at, textView, source.at[row], source.length[row]) !== 0;
  }

  apply(batch: TickBatch, run: Run, wallUs: number): void {
    const arena = this.#arena;
    const { seq, source, textView } = batch;
    const { count, rows, symbols, accepted, timeUs, clockUs } = run;
    this.#moment.wallUs = wallUs;
    for (let step = 0; step < count; step++) {
      const row = rows[step];
      const at = symbols[step];
      const number = seq[row];
      if (number === number) {
        const tracker =
          this.#find(at, textView, source.at[row], source.length[row]) ||
          this.#add(at, textView, source.at[row], source.length[row]);
        const { cells } = arena;
        const isNext =
          number === cells[tracker + Tracker.Highest] + 1 && number < cells[tracker + Tracker.DueAtSeq];
        if (isNext && accepted[step] === 1 && timeUs[step] >= cells[tracker + Tracker.ResetUs]) {
          cells[tracker + Tracker.Highest] = number;
          cells[tracker + Tracker.HighestUs] = timeUs[step];
        } else this.#see(tracker, batch, run, step);
      }
      if (clockUs[step] > arena.cells[at + DUE_US] && accepted[step] === 1) this.report(run, step, -Infinity);
    }
  }

  /** Reports the gaps of a step's symbol that are overdue, or were skipped by the wall time `skippedByUs`. */
  report(run: Run, step: number, skippedByUs: number): void {
    const { cells, words } = this.#arena;
    const at = run.symbols[step];
    const moment = this.#momentOf(run, step);
    for (let tracker = words[2 * at + SectionWord.FirstTracker]; tracker !== 0;) {
      this.#gaps.get(tracker)?.report(moment, cells[tracker + Tracker.Highest], skippedByUs);
      tracker = words[2 * tracker + TrackerWord.Next];
    }
    run.claimEvents(step);
    this.#scheduleAll(at);
  }

  /** The wall time at which the symbol's oldest open gap was skipped, or Infinity. */
  oldestOpenWallUs(at: number): number {
    if (this.#arena.cells[at + DUE_US] === Infinity) return Infinity;
    return Math.min(...this.#gapsOf(at).map(({ open }) => open.front?.[Gap.Wall] ?? Infinity));
  }

  describe(run: Run, step: number): SymbolReport['gaps'] {
    const { forgottenUs } = this.#momentOf(run, step);
    return this.#gapsOf(run.symbols[step])
      .flatMap(({ source, reported, open }) =>
        [
          ...reported.newest(LISTED_GAPS).filter((gap) => gap[Gap.Since] >= forgottenUs),
          ...open.newest(LISTED_GAPS),
        ].map((gap) => ({ source, gap })),
      )
      .sort((one, other) => one.gap[Gap.Since] - other.gap[Gap.Since])
      .slice(-LISTED_GAPS)
      .map(({ source, gap }) => ({ source, from_seq: gap[Gap.From], to_seq: gap[Gap.To] }));
  }

  start(at: number): void {
    this.#arena.cells[at + DUE_US] = Infinity;
  }

  /*   | next run's id | trackers | for each: source, highest, its time, reset time, open gaps, reported gaps |   */
  read(at: number, page: PageReader): void {
    this.#arena.words[2 * at + SectionWord.NextRunId] = page.int();
    for (let left = page.count(MAX_SOURCES); left > 0; left--) {
      const length = page.count(MAX_LABEL_BYTES);
      const tracker = this.#add(at, page.view, page.skip(length), length);
      page.doubles(this.#arena.cells, tracker + Tracker.Highest, STORED_CELLS);
      const gaps = this.#gapsFor(at, tracker);
      gaps.open.read(page);
      gaps.reported.read(page);
      if (gaps.open.front === undefined && gaps.reported.front === undefined) this.#gaps.delete(tracker);
    }
    this.#arrivals.push(at);
  }

  *finishReading(): Work<void> {
    yield* this.#pager.load();
    for (const at of this.#arrivals) {
      for (const gaps of this.#gapsOf(at)) gaps.checkOrder();
      this.#scheduleAll(at);
    }
    this.#arrivals = [];
  }

  write(at: number, out: PageWriter): void {
    const { bytes, cells, words } = this.#arena;
    out.int(words[2 * at + SectionWord.NextRunId]);
    out.int(words[2 * at + SectionWord.Trackers]);
    for (const tracker of this.#trackersOf(at)) {
      const sourceAt = 8 * (tracker + Tracker.Source);
      const gaps = this.#gaps.get(tracker);
      out.int(words[2 * tracker + TrackerWord.SourceBytes]);
      out.bytes(bytes.subarray(sourceAt, sourceAt + words[2 * tracker + TrackerWord.SourceBytes]));
      out.doubles(cells, tracker + Tracker.Highest, STORED_CELLS);
      for (const list of [gaps?.open, gaps?.reported]) {
        if (list === undefined) out.int(0);
        else list.write(out);
      }
    }
  }

  release(at: number): void {
    for (const tracker of this.#trackersOf(at)) {
      this.#gaps.delete(tracker);
      this.#arena.release(tracker, trackerCells(this.#arena.words[2 * tracker + TrackerWord.SourceBytes]));
    }
  }

  /** For a number that is not simply the next. A skipped record can open or fill a gap, but not reset. */
  #see(tracker: number, batch: TickBatch, run: Run, step: number): void {
    const { cells } = this.#arena;
    const at = run.symbols[step];
    const seq = batch.seq[run.rows[step]];
    const timeUs = run.timeUs[step];
    const accepted = run.accepted[step] === 1;
    const highest = cells[tracker + Tracker.Highest];
    const resetUs = cells[tracker + Tracker.ResetUs];
    if (seq === highest || (timeUs < resetUs && resetUs <= run.clockUs[step])) return;

    const moment = this.#momentOf(run, step);
    if (!(seq < highest)) {
      if (seq > highest + 1) this.#gapsFor(at, tracker).skip(highest + 1, seq - 1, moment);
      cells[tracker + Tracker.Highest] = seq;
      if (accepted) cells[tracker + Tracker.HighestUs] = timeUs;
    } else if (!this.#gaps.get(tracker)?.fill(seq, moment)) {
      if (!accepted || !(timeUs >= cells[tracker + Tracker.HighestUs] + this.#settings.graceUs)) return;
      this.#gapsFor(at, tracker).reset(seq, moment);
      cells[tracker + Tracker.Highest] = seq;
      cells[tracker + Tracker.HighestUs] = cells[tracker + Tracker.ResetUs] = timeUs;
    }
    run.claimEvents(step);
    this.#schedule(at, tracker);
  }

  #momentOf(run: Run, step: number): Moment {
    const moment = this.#moment;
    moment.clockUs = run.clockUs[step];
    moment.floorUs = run.floorUs[step];
    moment.forgottenUs = Math.max(moment.floorUs, run.peakUs[step] - this.#settings.horizonUs);
    moment.events = run.events;
    return moment;
  }

  #schedule(at: number, tracker: number): void {
    const gaps = this.#gaps.get(tracker);
    if (gaps === undefined) return;
    const { cells } = this.#arena;
    const dueAtSeq = (cells[tracker + Tracker.DueAtSeq] = gaps.dueAtSeq);
    const dueUs = cells[tracker + Tracker.Highest] >= dueAtSeq ? -Infinity : gaps.dueUs;
    if (dueUs < cells[at + DUE_US]) cells[at + DUE_US] = dueUs;
  }

  #scheduleAll(at: number): void {
    const { cells, words } = this.#arena;
    cells[at + DUE_US] = Infinity;
    for (let tracker = words[2 * at + SectionWord.FirstTracker]; tracker !== 0;) {
      this.#schedule(at, tracker);
      tracker = words[2 * tracker + TrackerWord.Next];
    }
  }

  /** The tracker of this source, or 0. */
  #find(at: number, text: DataView, sourceAt: number, length: number): number {
    const { words, view } = this.#arena;
    let tracker = words[2 * at + SectionWord.FirstTracker];
    for (; tracker !== 0; tracker = words[2 * tracker + TrackerWord.Next]) {
      if (words[2 * tracker + TrackerWord.SourceBytes] !== length) continue;
      if (length === 0 || sameBytes(text, sourceAt, length, view, 8 * (tracker + Tracker.Source))) break;
    }
    return tracker;
  }

  #add(at: number, text: DataView, sourceAt: number, length: number): number {
    const last = this.#trackersOf(at).at(-1);
    const tracker = this.#arena.allocateZeroed(trackerCells(length));
    const { cells, words, view } = this.#arena;
    cells.set([NaN, NaN, -Infinity, Infinity], tracker + Tracker.Highest);
    words[2 * tracker + TrackerWord.SourceBytes] = length;
    copyBytes(text, sourceAt, length, view, 8 * (tracker + Tracker.Source));
    words[last === undefined ? 2 * at + SectionWord.FirstTracker : 2 * last + TrackerWord.Next] = tracker;
    words[2 * at + SectionWord.Trackers]++;
    return tracker;
  }

  #trackersOf(at: number): number[] {
    const { words } = this.#arena;
    const trackers: number[] = [];
    for (let tracker = words[2 * at + SectionWord.FirstTracker]; tracker !== 0;) {
      trackers.push(tracker);
      tracker = words[2 * tracker + TrackerWord.Next];
    }
    return trackers;
  }

  #gapsOf(at: number): Gaps[] {
    return this.#trackersOf(at).flatMap((tracker) => this.#gaps.get(tracker) ?? []);
  }

  #gapsFor(at: number, tracker: number): Gaps {
    return this.#gaps.get(tracker) ?? this.#startGaps(at, tracker);
  }

  #startGaps(at: number, tracker: number): Gaps {
    const arena = this.#arena;
    const symbol = symbolAt(arena, at);
    const length = arena.words[2 * tracker + TrackerWord.SourceBytes];
    const source = decodeText(arena.bytes, 8 * (tracker + Tracker.Source), length);
    const paging = {
      pager: this.#pager,
      symbol,
      newRunId: () => arena.words[2 * at + SectionWord.NextRunId]++,
    };
    const gaps = new Gaps(this.#directory.nameOf(symbol), source, paging, this.#settings);
    this.#gaps.set(tracker, gaps);
    return gaps;
  }
}

function trackerCells(sourceBytes: number): number {
  return Tracker.Source + Math.ceil(sourceBytes / 8);
}
