import type { SymbolReport } from '../reports';
import type { EngineSettings } from '../settings';
import type { Arena } from '../state/arena';
import type { Directory } from '../state/directory';
import type { PageReader } from '../state/page-reader';
import type { PageWriter } from '../state/page-writer';
import type { Pager } from '../state/pager';
import { MAX_SOURCES, SourceLists } from '../state/source-lists';
import { Section, symbolAt, type SymbolOperator } from '../state/symbol-record';
import type { TickBatch } from '../tick/batch';
import type { Work } from '../work';
import { Gap } from './gap-list';
import { Gaps, Moment } from './gaps';
import { RUN_STEPS, type Run } from './run';

const LISTED_GAPS = 100;

/** The cell of the symbol's section with the time before which no open gap is due. */
const DUE_US = Section.Sequences;
const TRACKERS = Section.Sequences + 1;
const NEXT_RUN_ID_WORD = 2 * (Section.Sequences + 2);

/** A tracker follows the numbers of one source. */
const Tracker = {
  /** NaN until a number is seen. */
  Highest: 0,
  /** NaN while only skipped records have been seen, which rules out a reset. */
  HighestUs: 1,
  ResetUs: 2,
  /** The highest number of the series before the last reset, or NaN. */
  FormerHighest: 3,
  /** From this number on, an open gap has left the sequence window. */
  DueAtSeq: 4,
} as const;
const STORED_CELLS = 4;
/** The heap bytes that a tracker's two lists take before they hold a gap. */
const GAPS_BYTES = 768;

/** Follows each symbol's sequence numbers, source by source, and reports gaps and resets. */
export class Sequences implements SymbolOperator {
  /** The gaps by tracker, for the trackers that have ever missed a number. */
  readonly #gaps = new Map<number, Gaps>();
  readonly #moment = new Moment();
  #arrivals: number[] = [];
  readonly #trackers: SourceLists;
  readonly #arena: Arena;
  readonly #pager: Pager;
  readonly #directory: Directory;
  readonly #settings: EngineSettings;

  constructor(arena: Arena, pager: Pager, directory: Directory, settings: EngineSettings) {
    this.#trackers = new SourceLists(arena, TRACKERS, STORED_CELLS + 1);
    this.#arena = arena;
    this.#pager = pager;
    this.#directory = directory;
    this.#settings = settings;
  }

  /** True where one run could take the symbol past `MAX_SOURCES`. */
  isCrowded(at: number): boolean {
    return this.#trackers.count(at) > MAX_SOURCES - RUN_STEPS;
  }

  hasRoomFor(at: number, { source, textView }: TickBatch, row: number): boolean {
    const full = this.#trackers.count(at) >= MAX_SOURCES;
    return !full || this.#trackers.find(at, textView, source.at[row], source.length[row]) !== 0;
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
          this.#trackers.find(at, textView, source.at[row], source.length[row]) ||
          this.#add(at, textView, source.at[row], source.length[row]);
        const { cells } = arena;
        const isNext =
          number === cells[tracker + Tracker.Highest] + 1 && number < cells[tracker + Tracker.DueAtSeq];
        if (isNext && accepted[step] === 1 && timeUs[step] >= cells[tracker + Tracker.ResetUs]) {
          cells[tracker + Tracker.Highest] = number;
          cells[tracker + Tracker.HighestUs] = timeUs[step];
        } else this.#see(tracker, batch, run, step);
      }
      const dueUs = arena.cells[at + DUE_US];
      if (clockUs[step] > dueUs || dueUs === -Infinity) this.report(run, step, -Infinity);
    }
  }

  /** Reports the gaps of a step's symbol that are overdue, or were skipped by the wall time `skippedByUs`. */
  report(run: Run, step: number, skippedByUs: number): void {
    const { cells } = this.#arena;
    const at = run.symbols[step];
    const moment = this.#momentOf(run, step);
    for (let tracker = this.#trackers.first(at); tracker !== 0; tracker = this.#trackers.next(tracker)) {
      this.#gaps.get(tracker)?.report(moment, cells[tracker + Tracker.Highest], skippedByUs);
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

  /** The sources whose numbers it follows for this symbol. */
  sourcesOf(at: number): string[] {
    return this.#trackers.all(at).map((tracker) => this.#trackers.sourceOf(tracker));
  }

  holdsReported(at: number): boolean {
    if (this.#gaps.size === 0) return false;
    for (let tracker = this.#trackers.first(at); tracker !== 0; tracker = this.#trackers.next(tracker)) {
      if (this.#gaps.get(tracker)?.reported.front !== undefined) return true;
    }
    return false;
  }

  /** The reported gaps of the run's first symbol, except the forgotten ones. */
  forEachReported(run: Run, visit: (asOfUs: number, source: string, from: number, to: number) => void): void {
    const { forgottenUs } = this.#momentOf(run, 0);
    for (const { source, reported } of this.#gapsOf(run.symbols[0])) {
      reported.forEach((cells, at) => {
        if (cells[at + Gap.Since] < forgottenUs) return;
        const asOfUs = cells[at + Gap.Reported] || Math.max(0, cells[at + Gap.Since]);
        visit(asOfUs, source, cells[at + Gap.From], cells[at + Gap.To]);
      });
    }
  }

  start(at: number): void {
    this.#arena.cells[at + DUE_US] = Infinity;
  }

  /*   | next run's id | trackers, each with its stored cells, its open gaps and its reported gaps |   */
  read(at: number, page: PageReader): void {
    this.#arena.words[2 * at + NEXT_RUN_ID_WORD] = page.int();
    this.#trackers.read(at, page, (tracker) => {
      page.doubles(this.#arena.cells, tracker + Tracker.Highest, STORED_CELLS);
      this.#arena.cells[tracker + Tracker.DueAtSeq] = Infinity;
      const gaps = this.#gapsFor(at, tracker);
      gaps.open.read(page);
      gaps.reported.read(page);
      if (gaps.open.front === undefined && gaps.reported.front === undefined) this.#dropGaps(tracker);
    });
    this.#arrivals.push(at);
  }

  *finishReading(): Work<void> {
    yield* this.#pager.load();
    for (const at of this.#arrivals) {
      for (const gaps of this.#gapsOf(at)) gaps.review();
      this.#scheduleAll(at);
    }
    this.#arrivals = [];
  }

  write(at: number, out: PageWriter): void {
    out.int(this.#arena.words[2 * at + NEXT_RUN_ID_WORD]);
    this.#trackers.write(at, out, (tracker) => {
      const gaps = this.#gaps.get(tracker);
      out.doubles(this.#arena.cells, tracker + Tracker.Highest, STORED_CELLS);
      for (const list of [gaps?.open, gaps?.reported]) {
        if (list === undefined) out.int(0);
        else list.write(out);
      }
    });
  }

  release(at: number, discarded: boolean): void {
    if (discarded)
      for (const { open, reported } of this.#gapsOf(at)) for (const list of [open, reported]) list.clear();
    for (const tracker of this.#trackers.all(at)) this.#dropGaps(tracker);
    this.#trackers.release(at);
  }

  /** Handles a number that is not simply the next. A skipped record can do anything here but start a new series. */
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
    const { graceUs, sequenceWindow } = this.#settings;
    const former = cells[tracker + Tracker.FormerHighest];
    if (!(seq < highest)) {
      const resumes = seq - highest > sequenceWindow && seq > former && seq - former <= sequenceWindow;
      if (resumes) this.#reset(tracker, seq, NaN, run, step);
      const last = resumes ? former : highest;
      if (seq > last + 1) this.#gapsFor(at, tracker).skip(last + 1, seq - 1, moment);
      cells[tracker + Tracker.Highest] = seq;
      if (accepted) cells[tracker + Tracker.HighestUs] = timeUs;
    } else if (!this.#gaps.get(tracker)?.fill(seq, moment)) {
      if (!accepted || !(timeUs >= cells[tracker + Tracker.HighestUs] + graceUs)) return;
      // A second stray number must not make the tracker forget the series that the first one broke.
      this.#reset(tracker, seq, highest < sequenceWindow && former > highest ? former : highest, run, step);
      cells[tracker + Tracker.Highest] = seq;
      cells[tracker + Tracker.HighestUs] = timeUs;
    }
    run.claimEvents(step);
    this.#schedule(at, tracker);
  }

  #reset(tracker: number, seq: number, formerHighest: number, run: Run, step: number): void {
    const { cells } = this.#arena;
    this.#gapsFor(run.symbols[step], tracker).reset(seq, this.#moment);
    cells[tracker + Tracker.FormerHighest] = formerHighest;
    if (run.accepted[step] === 1) cells[tracker + Tracker.ResetUs] = run.timeUs[step];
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
    this.#arena.cells[at + DUE_US] = Infinity;
    for (let tracker = this.#trackers.first(at); tracker !== 0; tracker = this.#trackers.next(tracker)) {
      this.#schedule(at, tracker);
    }
  }

  #add(at: number, text: DataView, sourceAt: number, length: number): number {
    const tracker = this.#trackers.add(at, text, sourceAt, length);
    this.#arena.cells[tracker + Tracker.ResetUs] = -Infinity;
    this.#arena.cells[tracker + Tracker.DueAtSeq] = Infinity;
    return tracker;
  }

  #gapsOf(at: number): Gaps[] {
    return this.#trackers.all(at).flatMap((tracker) => this.#gaps.get(tracker) ?? []);
  }

  #gapsFor(at: number, tracker: number): Gaps {
    return this.#gaps.get(tracker) ?? this.#startGaps(at, tracker);
  }

  #dropGaps(tracker: number): void {
    const gaps = this.#gaps.get(tracker);
    if (gaps === undefined) return;
    gaps.open.release();
    gaps.reported.release();
    this.#gaps.delete(tracker);
    this.#arena.usedBytes -= GAPS_BYTES;
  }

  #startGaps(at: number, tracker: number): Gaps {
    const arena = this.#arena;
    const symbol = symbolAt(arena, at);
    const source = this.#trackers.sourceOf(tracker);
    const paging = {
      arena,
      pager: this.#pager,
      symbol,
      newRunId: () => arena.words[2 * at + NEXT_RUN_ID_WORD]++,
    };
    const gaps = new Gaps(this.#directory.nameOf(symbol), source, paging, this.#settings);
    this.#gaps.set(tracker, gaps);
    arena.usedBytes += GAPS_BYTES;
    return gaps;
  }
}
