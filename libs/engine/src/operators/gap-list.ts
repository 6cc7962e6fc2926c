import type { Arena } from '../state/arena';
import { PageType } from '../state/format';
import type { PageReader } from '../state/page-reader';
import type { PageWriter } from '../state/page-writer';
import type { Pager } from '../state/pager';

/**
 * A gap is four numbers: its first and last, and the symbol's clock and the wall clock when it was skipped. Once it is
 * reported, the time of that report takes the wall clock's place. Format version 1 has 0 there.
 */
export const Gap = { From: 0, To: 1, Since: 2, Wall: 3, Reported: 3 } as const;
const GAP_CELLS = 4;
/** The size of a gap, with its array's spare room. It lies on the heap, and counts against the arena's budget. */
const GAP_BYTES = 48;

interface Run {
  readonly id: number;
  readonly gaps: number[];
  dirty: boolean;
  paged: boolean;
}

/** How one symbol's runs of gaps are stored. */
export interface GapPaging {
  readonly arena: Arena;
  readonly pager: Pager;
  readonly symbol: number;
  newRunId(): number;
}

/**
 * Missing ranges in rising order. They lie in short runs, so a change costs little however many there are.
 * The first run is stored in the symbol's page, and the others are pages of their own.
 */
export class GapList {
  #runs: Run[] = [];
  #count = 0;
  readonly #paging: GapPaging;

  constructor(paging: GapPaging) {
    this.#paging = paging;
  }

  /** The array that starts with the cells of the oldest gap, or undefined when there are no gaps. */
  get front(): number[] | undefined {
    return this.#runs.length > 0 ? this.#runs[0].gaps : undefined;
  }

  /** The time at which the highest gap was skipped, or -Infinity. */
  get lastSinceUs(): number {
    if (this.#runs.length === 0) return -Infinity;
    const { gaps } = this.#runs[this.#runs.length - 1];
    return gaps[gaps.length - GAP_CELLS + Gap.Since];
  }

  add(from: number, to: number, sinceUs: number, wallUs: number): void {
    let run = this.#runs.at(-1);
    this.#counted(1);
    if (run !== undefined && from < run.gaps[run.gaps.length - GAP_CELLS + Gap.From])
      return this.#insert([from, to, sinceUs, wallUs]);
    if (run === undefined || run.gaps.length >= this.#paging.pager.limits.gapsPerPage * GAP_CELLS) {
      this.#runs.push((run = this.#newRun([])));
    }
    run.gaps.push(from, to, sinceUs, wallUs);
    run.dirty = true;
  }

  shift(): void {
    this.#cut(0, 0);
  }

  /** Takes out the gap that starts with this number. */
  remove(from: number): void {
    const index = Math.max(0, this.#runBefore(from));
    this.#cut(index, Math.max(0, placeOf(this.#runs[index].gaps, from)));
  }

  clear(): void {
    for (const run of this.#runs.splice(0)) this.#deletePage(run);
    this.release();
  }

  /** Gives the list's memory back to the budget. Its pages stay in the store. */
  release(): void {
    this.#counted(-this.#count);
  }

  /** Takes one number out. False if it was not missing, or was skipped before `fromUs`. */
  take(seq: number, fromUs: number): boolean {
    const index = this.#runBefore(seq);
    if (index < 0) return false;
    const run = this.#runs[index];
    const { gaps } = run;
    const at = placeOf(gaps, seq);
    const to = gaps[at + Gap.To];
    if (seq > to || gaps[at + Gap.Since] < fromUs) return false;

    run.dirty = true;
    if (seq === gaps[at + Gap.From]) {
      if (seq === to) this.#cut(index, at);
      else gaps[at + Gap.From]++;
      return true;
    }
    gaps[at + Gap.To] = seq - 1;
    if (seq === to) return true;
    gaps.splice(at + GAP_CELLS, 0, seq + 1, to, gaps[at + Gap.Since], gaps[at + Gap.Wall]);
    this.#counted(1);
    this.#splitIfLong(index, gaps);
    return true;
  }

  /** Gives a clock to gaps that were skipped before their symbol had one. */
  startClock(clockUs: number): void {
    for (const run of this.#runs) {
      for (let at = Gap.Since; at < run.gaps.length; at += GAP_CELLS)
        if (run.gaps[at] === -Infinity) run.gaps[at] = clockUs;
      run.dirty = true;
    }
  }

  /** At least the newest `count` gaps, or all of them. */
  newest(count: number): number[][] {
    const cells = this.#runs.slice(-count).flatMap(({ gaps }) => gaps);
    return Array.from({ length: cells.length / GAP_CELLS }, (_, gap) =>
      cells.slice(gap * GAP_CELLS, (gap + 1) * GAP_CELLS),
    );
  }

  /** From the highest gap down. A gap's cells start at `at`. */
  forEach(visit: (cells: readonly number[], at: number) => void): void {
    for (const { gaps } of this.#runs.toReversed()) {
      for (let at = gaps.length - GAP_CELLS; at >= 0; at -= GAP_CELLS) visit(gaps, at);
    }
  }

  write(out: PageWriter): void {
    out.int(this.#runs.length);
    for (const { id } of this.#runs) out.int(id);
    if (this.#runs.length === 0) return;
    this.#deletePage(this.#runs[0]);
    writeRun(this.#runs[0], out);
    if (this.#runs.length > 1) out.afterPage(() => this.#savePages(out));
  }

  #savePages(out: PageWriter): void {
    for (let index = 1; index < this.#runs.length; index++) {
      const run = this.#runs[index];
      if (!run.dirty) continue;
      out.begin(PageType.Gaps);
      writeRun(run, out);
      out.end(this.#keyOf(run));
      run.paged = true;
    }
  }

  read(page: PageReader): void {
    this.#runs = Array.from({ length: page.count() }, (_, index) => ({
      id: page.int(),
      gaps: [],
      dirty: false,
      paged: index > 0,
    }));
    for (const run of this.#runs) {
      if (run.paged)
        this.#paging.pager.want(this.#keyOf(run), PageType.Gaps, (own) => this.#counted(readRun(run, own)));
      else this.#counted(readRun(run, page));
    }
  }

  #counted(gaps: number): void {
    this.#count += gaps;
    this.#paging.arena.usedBytes += GAP_BYTES * gaps;
  }

  #keyOf({ id }: Run): string {
    return `g${this.#paging.symbol.toString(36)}.${id.toString(36)}`;
  }

  #insert(gap: readonly number[]): void {
    const index = Math.max(0, this.#runBefore(gap[Gap.From]));
    const run = this.#runs[index];
    run.gaps.splice(placeOf(run.gaps, gap[Gap.From]) + GAP_CELLS, 0, ...gap);
    run.dirty = true;
    this.#splitIfLong(index, run.gaps);
  }

  #splitIfLong(index: number, gaps: number[]): void {
    const full = this.#paging.pager.limits.gapsPerPage * GAP_CELLS;
    if (gaps.length > 2 * full) this.#runs.splice(index + 1, 0, this.#newRun(gaps.splice(full)));
  }

  #newRun(gaps: number[]): Run {
    return { id: this.#paging.newRunId(), gaps, dirty: true, paged: false };
  }

  /** The last run that starts at or before the number, or -1. */
  #runBefore(seq: number): number {
    let low = -1;
    for (let high = this.#runs.length; high - low > 1;) {
      const middle = (low + high) >> 1;
      if (this.#runs[middle].gaps[Gap.From] <= seq) low = middle;
      else high = middle;
    }
    return low;
  }

  #cut(index: number, at: number): void {
    const run = this.#runs[index];
    const { gaps } = run;
    run.dirty = true;
    for (let cell = at + GAP_CELLS; cell < gaps.length; cell++) gaps[cell - GAP_CELLS] = gaps[cell];
    for (let cell = 0; cell < GAP_CELLS; cell++) gaps.pop();
    this.#counted(-1);
    if (gaps.length > 0) return;
    this.#runs.splice(index, 1);
    this.#deletePage(run);
  }

  #deletePage(run: Run): void {
    if (run.paged) this.#paging.pager.deleteWithSnapshot(this.#paging.symbol, this.#keyOf(run));
    run.paged = false;
  }
}

/** Where the last gap lies that starts at or before the number. Below 0 if there is none. */
function placeOf(gaps: readonly number[], seq: number): number {
  let at = gaps.length - GAP_CELLS;
  while (at >= 0 && gaps[at + Gap.From] > seq) at -= GAP_CELLS;
  return at;
}

function writeRun(run: Run, out: PageWriter): void {
  out.int(run.gaps.length / GAP_CELLS);
  for (let cell = 0; cell < run.gaps.length; cell++) out.double(run.gaps[cell]);
  run.dirty = false;
}

/** Reads a run from a page, and returns how many gaps it has. */
function readRun(run: Run, page: PageReader): number {
  const gaps = page.count();
  page.expect(gaps > 0, 'a run of gaps is empty');
  for (let cell = 0; cell < gaps * GAP_CELLS; cell++) run.gaps.push(page.double());
  return gaps;
}
