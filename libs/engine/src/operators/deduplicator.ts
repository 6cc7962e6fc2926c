import type { IdStore } from '../ids/id-store';
import { EntryFlag, EntryKind } from '../journal/entry';
import type { IdReport } from '../reports';
import type { Results } from '../results';
import type { Arena } from '../state/arena';
import type { PageReader } from '../state/page-reader';
import type { PageWriter } from '../state/page-writer';
import type { Snapshots } from '../state/snapshots';
import { MAX_SOURCES } from '../state/source-lists';
import { Section, type SymbolOperator } from '../state/symbol-record';
import { Kind, KIND_NAMES, Verdict, type TickBatch } from '../tick/batch';
import type { Work } from '../work';
import { Amendments, NO_TRADE, UNDECIDED } from './amendments';
import type { Clocks } from './clocks';
import { conflictDetail } from './conflict-detail';
import { tooOldDetail } from './details';
import { IdHistory } from './id-history';
import { RUN_STEPS, type Run } from './run';
import type { Sequences } from './sequences';
import type { Totals } from './totals';
import type { Windows } from './windows';

/** The cell of the symbol's section that holds the highest rank of any of its keys. */
const TOP_RANK = Section.Dedup;

/** What a verdict depends on besides the ids. The deduplicator moves the clocks, and only asks the others. */
export interface VerdictSources {
  readonly clocks: Clocks;
  readonly sequences: Pick<Sequences, 'isCrowded' | 'hasRoomFor'>;
  readonly totals: Pick<Totals, 'isCrowded' | 'hasRoomFor'>;
  readonly windows: Pick<Windows, 'isAmongLast' | 'sections'>;
}

export interface DedupRules {
  readonly horizonUs: number;
  readonly amendmentsPerId: number;
}

/**
 * Gives each row its verdict, in order, and writes those that change state to the journal and to a run. A row that
 * needs a page, or needs the other operators to have caught up, ends the run and is judged again afterwards.
 */
export class Deduplicator implements SymbolOperator {
  readonly #arena: Arena;
  readonly #ids: IdStore;
  readonly #snapshots: Snapshots;
  readonly #clocks: Clocks;
  readonly #sequences: VerdictSources['sequences'];
  readonly #totals: VerdictSources['totals'];
  readonly #windows: VerdictSources['windows'];
  readonly #rules: DedupRules;
  readonly #history: IdHistory;
  readonly #amendments: Amendments;

  constructor(
    arena: Arena,
    ids: IdStore,
    snapshots: Snapshots,
    { clocks, sequences, totals, windows }: VerdictSources,
    rules: DedupRules,
    unmatchedAmendments: number,
  ) {
    this.#arena = arena;
    this.#ids = ids;
    this.#snapshots = snapshots;
    this.#clocks = clocks;
    this.#sequences = sequences;
    this.#totals = totals;
    this.#windows = windows;
    this.#rules = rules;
    this.#history = new IdHistory(ids.lookup, rules.horizonUs);
    this.#amendments = new Amendments(ids, this.#history, unmatchedAmendments);
  }

  get unmatchedAmendments(): number {
    return this.#amendments.unmatched;
  }

  /** Asks the filters about rows from `from` on, whose keys are made. Returns the row up to which they can be judged. */
  *prepare(addresses: Int32Array, from: number, count: number): Work<number> {
    const ids = this.#ids;
    if (!ids.hasRoomFor(count - from)) yield* ids.makeRoom();
    const to = Math.min(count, from + ids.index.active.rowsAtOnce);
    return yield* ids.lookup.prepare(from, to, this.#listDoubtful(addresses, from, to));
  }

  /** Fills a run from the rows from `from` on. Returns the row at which it ended. */
  judge(
    batch: TickBatch,
    addresses: Int32Array,
    from: number,
    to: number,
    run: Run,
    results: Results,
  ): number {
    const { lookup, keys, journal } = this.#ids;
    const { verdict, kind, timeUs } = batch;
    const { identified } = keys;
    const clocks = this.#clocks;
    const sequences = this.#sequences;
    const totals = this.#totals;
    const end = Math.min(to, from + RUN_STEPS);
    lookup.prefetch(from, end);
    this.#snapshots.journalAt(journal.headPage, journal.endBytes);
    for (let row = from; row < end; row++) {
      const at = addresses[row];
      if (at === 0) continue;
      const usual =
        verdict[row] === Verdict.Pending &&
        kind[row] < Kind.Cancel &&
        !clocks.isTooOld(at, timeUs, row) &&
        !sequences.isCrowded(at) &&
        !totals.isCrowded(at, batch, row) &&
        (identified[row] === 0 || lookup.isAbsent(row));
      if (usual) {
        results.unidentified += 1 - identified[row];
        this.#accept(batch, row, at, this.#snapshots.countEntry(at), 0, run);
      } else if (!this.#judgeClosely(batch, row, at, to, run, results)) return row;
    }
    return end;
  }

  /** Notes the ranks of rows that a replay has accepted, whose keys are made. */
  rememberRanks(addresses: Int32Array, count: number): void {
    for (let row = 0; row < count; row++) {
      if (this.#ids.keys.identified[row] === 1) this.#raiseRank(addresses[row], row);
    }
  }

  /** The remembered ticks with the id of the only row, whose key is made. */
  *describe(addresses: Int32Array): Work<IdReport> {
    const history = this.#history;
    const [at] = addresses;
    yield* this.prepare(addresses, 0, 1);
    yield* this.#ids.findLoading(0);
    history.tradeFloorUs = this.#windows.sections.storedTradeFloorUs(at);
    history.findRelease();
    const entries = Array.from({ length: history.count }, (_, entry) => ({
      kind: history.kind(entry),
      timeUs: history.timeUs(entry),
    }));
    return entries
      .filter(({ kind, timeUs }) => kind !== EntryKind.Settled && timeUs >= this.#clocks.floorUs(at))
      .filter(
        ({ kind, timeUs }) => (kind !== Kind.Trade && kind !== Kind.Cancel) || timeUs > history.releasedUs,
      )
      .sort((one, other) => one.timeUs - other.timeUs || one.kind - other.kind)
      .map(({ kind, timeUs }) => ({ kind: KIND_NAMES[kind], event_time_us: timeUs }));
  }

  start(at: number): void {
    this.#arena.cells[at + TOP_RANK] = -Infinity;
  }

  read(at: number, page: PageReader): void {
    this.#arena.cells[at + TOP_RANK] = page.double();
  }

  write(at: number, out: PageWriter): void {
    out.double(this.#arena.cells[at + TOP_RANK]);
  }

  /** Lists the rows whose keys an older generation might hold, and returns how many there are. */
  #listDoubtful(addresses: Int32Array, from: number, to: number): number {
    const { cells } = this.#arena;
    const { identified, rank } = this.#ids.keys;
    const { doubtful } = this.#ids.lookup;
    let doubts = 0;
    for (let row = from; row < to; row++) {
      if (identified[row] === 1 && rank[row] <= cells[addresses[row] + TOP_RANK]) doubtful[doubts++] = row;
    }
    return doubts;
  }

  #accept(batch: TickBatch, row: number, at: number, ordinal: number, flags: number, run: Run): void {
    const identified = this.#ids.keys.identified[row] === 1;
    this.#ids.append(
      row,
      batch,
      row,
      batch.kind[row] | flags | (identified ? EntryFlag.Indexed : 0),
      ordinal,
    );
    if (identified) this.#raiseRank(at, row);
    batch.verdict[row] = Verdict.Accepted;
    const step = run.add(row, at, ordinal, true);
    run.timeUs[step] = batch.timeUs[row];
    this.#clocks.advance(run, step);
  }

  #raiseRank(at: number, row: number): void {
    const { cells } = this.#arena;
    const { rank } = this.#ids.keys;
    if (rank[row] > cells[at + TOP_RANK]) cells[at + TOP_RANK] = rank[row];
  }

  /**
   * Judges a row of any kind. False means that nothing has changed, and the row has to be judged again once the run is
   * applied.
   */
  #judgeClosely(batch: TickBatch, row: number, at: number, to: number, run: Run, results: Results): boolean {
    const { lookup, keys } = this.#ids;
    const crowded = this.#sequences.isCrowded(at) && !Number.isNaN(batch.seq[row]);
    const crowdedTotals = this.#totals.isCrowded(at, batch, row);
    if ((crowded || crowdedTotals) && run.count > 0) return false;
    const hasRoom = !crowded || this.#sequences.hasRoomFor(at, batch, row);
    if (batch.verdict[row] === Verdict.Skipped) {
      if (hasRoom) this.#seeSkipped(batch, row, at, run);
      return true;
    }
    if (this.#clocks.isTooOld(at, batch.timeUs, row)) {
      const { horizonUs } = this.#rules;
      const detail = tooOldDetail(
        batch.timeUs[row],
        this.#clocks.floorUs(at),
        this.#clocks.settledUs(at),
        horizonUs,
      );
      batch.reject(row, Verdict.TooOld, detail);
      return true;
    }

    lookup.count = 0;
    if (keys.identified[row] === 1 && !lookup.find(row, to)) return false;
    if (!this.#isNew(batch, row, at)) return true;
    if (!hasRoom || (crowdedTotals && !this.#totals.hasRoomFor(at, batch, row))) {
      const source = JSON.stringify(batch.getText(batch.source, row));
      const deed = hasRoom ? "give one symbol's total_qty" : "number one symbol's ticks";
      const detail = `source ${source} is one more than the ${MAX_SOURCES} that may ${deed}`;
      batch.reject(row, Verdict.Invalid, detail);
      return true;
    }
    if (!this.#acceptWithHistory(batch, row, at, run)) return false;
    results.unidentified += 1 - keys.identified[row];
    return true;
  }

  #seeSkipped(batch: TickBatch, row: number, at: number, run: Run): void {
    const ordinal = this.#snapshots.countEntry(at);
    this.#ids.appendNote(row, ordinal, EntryKind.Skipped, batch.timeUs[row], batch.seq[row]);
    const step = run.add(row, at, ordinal, false);
    run.timeUs[step] = batch.timeUs[row];
    this.#clocks.show(run, step);
  }

  /** Judges the row by the entries that were found for it. If it is not new, its verdict is set. */
  #isNew(batch: TickBatch, row: number, at: number): boolean {
    const history = this.#history;
    const { horizonUs, amendmentsPerId } = this.#rules;
    history.rememberedUs = Math.max(this.#clocks.floorUs(at), batch.timeUs[row] - horizonUs);
    history.tradeFloorUs = this.#windows.sections.storedTradeFloorUs(at);
    history.findRelease();
    const verdict = history.judge(batch, row);
    if (verdict === Verdict.Duplicate) {
      batch.verdict[row] = verdict;
    } else if (verdict === Verdict.Conflict) {
      batch.reject(row, verdict, conflictDetail(batch, row, history.rivalContent()));
    } else if (batch.kind[row] >= Kind.Cancel && history.countAmendments() >= amendmentsPerId) {
      const detail = `event_id has ${amendmentsPerId} cancels, corrections and releases within dedup.horizon, which is the limit`;
      batch.reject(row, Verdict.Invalid, detail);
    }
    return batch.verdict[row] === Verdict.Pending;
  }

  #acceptWithHistory(batch: TickBatch, row: number, at: number, run: Run): boolean {
    const amendments = this.#amendments;
    const kind = batch.kind[row];
    const timeUs = batch.timeUs[row];
    const amends = (kind === Kind.Cancel || kind === Kind.Correct) && timeUs > this.#history.releasedUs;
    const trade = amends
      ? amendments.findTrade(this.#clocks.amendableUs(at, timeUs), (tradeUs, ordinal) =>
          run.count > 0 ? undefined : this.#windows.isAmongLast(at, tradeUs, ordinal),
        )
      : NO_TRADE;
    if (trade === UNDECIDED) return false;

    const ordinal = this.#snapshots.countEntry(at);
    const waits = amends && trade === NO_TRADE;
    if (waits) amendments.unmatched++;
    if (kind === Kind.Release) amendments.release(batch, row);
    const settled = kind === Kind.Trade ? amendments.settle(batch, row, ordinal) : undefined;
    const effect = trade === NO_TRADE ? settled : amendments.amend(batch, row, ordinal, trade);
    if (effect !== undefined) run.effects.set(run.count, effect);
    this.#accept(batch, row, at, ordinal, waits ? EntryFlag.Waiting : 0, run);
    return true;
  }
}
