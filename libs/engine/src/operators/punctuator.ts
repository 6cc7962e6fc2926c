import { hashText } from '../hash';
import type { Results } from '../results';
import type { EngineSettings } from '../settings';
import type { Arena } from '../state/arena';
import { Fact, FACTS, type Directory } from '../state/directory';
import type { PageReader } from '../state/page-reader';
import type { PageWriter } from '../state/page-writer';
import type { Snapshots } from '../state/snapshots';
import { Section, symbolAt, type SymbolOperator } from '../state/symbol-record';
import type { Symbols } from '../state/symbols';
import { Verdict, type TickBatch } from '../tick/batch';
import type { Work } from '../work';
import type { Alerts } from './alerts';
import type { Bars } from './bars';
import type { Run } from './run';
import type { Sequences } from './sequences';
import type { SymbolView } from './symbol-view';

/** A sweep looks at every block of symbols, so sweeps keep this far apart. */
const LEAST_PAUSE_US = 50_000;
/** The most symbols that one sweep loads. They are all in memory together, whatever the budget. */
const SYMBOLS_AT_ONCE = 1024;
/** The cell of the symbol's section that holds the wall time of its last accepted tick. */
const HEARD_US = Section.Punctuator;

/** What the wall clock does to symbols that get no ticks: it refreshes their features and alerts, reports their open gaps and writes their bars. */
export class Punctuator implements SymbolOperator {
  /** A hash of the settings of the last sweep. A symbol that it left with nothing to do may have work under others. */
  sweptUnder: number | undefined;
  /** No symbol is due before this. */
  #dueUs: number;
  #restUntilUs = -Infinity;
  /** Where a sweep, or the end of a file, carries on. */
  #next = 0;
  readonly #shown: Float64Array;
  readonly #arena: Arena;
  readonly #directory: Directory;
  readonly #snapshots: Snapshots;
  readonly #sequences: Sequences;
  readonly #alerts: Alerts;
  readonly #bars: Bars;
  readonly #view: SymbolView;
  readonly #graceUs: number;
  readonly #hashWithRefreshes: number;
  readonly #hashWithoutRefreshes: number;

  constructor(
    arena: Arena,
    directory: Directory,
    snapshots: Snapshots,
    sequences: Sequences,
    alerts: Alerts,
    bars: Bars,
    view: SymbolView,
    settings: EngineSettings,
    sweptUnder: number | undefined,
  ) {
    this.#arena = arena;
    this.#directory = directory;
    this.#snapshots = snapshots;
    this.#sequences = sequences;
    this.#alerts = alerts;
    this.#bars = bars;
    this.#view = view;
    this.#graceUs = settings.graceUs;
    this.#shown = new Float64Array(settings.features.length);
    this.sweptUnder = sweptUnder;
    const refreshed = [settings.bars, settings.features, settings.alerts];
    [this.#hashWithRefreshes] = hashText([0], JSON.stringify(refreshed));
    [this.#hashWithoutRefreshes] = hashText([0], JSON.stringify([settings.bars]));
    // Only a sweep is told whether there are refreshes, so the first is due at once.
    this.#dueUs = directory.count > 0 ? 0 : Infinity;
  }

  get nextUs(): number {
    return Math.max(this.#dueUs, this.#restUntilUs);
  }

  /** The wall time of the symbol's last accepted tick, or NaN. */
  heardUs(at: number): number {
    return this.#arena.cells[at + HEARD_US];
  }

  /** The time as of which the symbol's features were last written. */
  shownUs(at: number): number {
    const [clockUs] = this.#view.of(at).clockUs;
    return Math.max(clockUs, this.#directory.facts[symbolAt(this.#arena, at) * FACTS + Fact.Shown]);
  }

  /** Writes the values of the symbol's last features record, from a tick or a refresh. */
  *showLast(at: number, out: Float64Array, outAt: number): Work<void> {
    const refreshed = this.#directory.facts[symbolAt(this.#arena, at) * FACTS + Fact.Shown] > -Infinity;
    if (refreshed) yield* this.#view.features(at, this.shownUs(at), out, outAt);
    else yield* this.#view.afterTick(at, out, outAt);
  }

  apply({ count, symbols, accepted }: Run, wallUs: number): void {
    const arena = this.#arena;
    const { cells } = arena;
    const directory = this.#directory;
    const { facts } = directory;
    for (let step = 0; step < count; step++) {
      const at = symbols[step];
      const own = symbolAt(arena, at) * FACTS;
      if (facts[own + Fact.Due] > wallUs) directory.setDue(symbolAt(arena, at), wallUs);
      if (accepted[step] === 0) continue;
      facts[own + Fact.Shown] = -Infinity;
      cells[at + HEARD_US] = wallUs;
    }
    if (count > 0) this.#dueUs = Math.min(this.#dueUs, wallUs);
  }

  /** Each refresh is a row of the batch. True where there is more to do at once. */
  *sweep(
    symbols: Symbols,
    batch: TickBatch,
    results: Results,
    nowUs: number,
    everyUs: number,
  ): Work<boolean> {
    const refreshing = everyUs < Infinity && this.#shown.length > 0;
    const hash = refreshing ? this.#hashWithRefreshes : this.#hashWithoutRefreshes;
    if (hash !== this.sweptUnder && (refreshing || this.#bars.any)) this.#directory.wakeAll();
    this.sweptUnder = hash;
    for (const at of yield* this.#take(symbols, Math.min(batch.capacity, SYMBOLS_AT_ONCE), (from) =>
      this.#directory.nextDue(from, nowUs),
    )) {
      this.#reportGaps(at, results, nowUs - this.#graceUs);
      const refreshUs = refreshing ? yield* this.#refresh(at, batch, results, nowUs, everyUs) : Infinity;
      const barsUs = this.#bars.any ? yield* this.#closeBars(at, results, nowUs) : Infinity;
      const dueUs = Math.min(refreshUs, barsUs, this.#sequences.oldestOpenWallUs(at) + this.#graceUs);
      const symbol = symbolAt(this.#arena, at);
      this.#directory.setDue(symbol, dueUs);
      if (dueUs === Infinity) this.#directory.factsChanged(symbol);
    }
    results.usedWallClock = results.events.length + results.bars.length > 0;
    if (this.#next > 0) return true;
    this.#restUntilUs = nowUs + LEAST_PAUSE_US;
    this.#dueUs = this.#directory.dueUs;
    return false;
  }

  /** Reports every open gap and writes every pending bar, as at the end of a file. True where there is more to do. */
  *finish(symbols: Symbols, results: Results): Work<boolean> {
    const directory = this.#directory;
    const isOpen = (symbol: number): boolean =>
      this.#bars.any ? directory.names.has(symbol) : directory.mayHaveOpenGaps(symbol);
    const nextOpen = (symbol: number): number => {
      while (symbol < directory.count && !isOpen(symbol)) symbol++;
      return symbol;
    };
    for (const at of yield* this.#take(symbols, SYMBOLS_AT_ONCE, nextOpen)) yield* this.closeAll(at, results);
    return this.#next > 0;
  }

  /** Reports every open gap and writes every pending bar of one symbol. */
  *closeAll(at: number, results: Results): Work<void> {
    this.#reportGaps(at, results, Number.MAX_VALUE);
    if (this.#bars.any) yield* this.#closeBars(at, results, Infinity);
  }

  start(at: number): void {
    this.#arena.cells[at + HEARD_US] = NaN;
  }

  read(at: number, page: PageReader): void {
    this.#arena.cells[at + HEARD_US] = page.double();
  }

  write(at: number, out: PageWriter): void {
    out.double(this.#arena.cells[at + HEARD_US]);
  }

  release(at: number): void {
    const open = this.#sequences.oldestOpenWallUs(at) < Infinity;
    this.#directory.noteOpenGaps(symbolAt(this.#arena, at), open);
  }

  /** Loads the next symbols that `find` gives. `#next` is 0 once it has been through them all. */
  *#take(symbols: Symbols, most: number, find: (from: number) => number): Work<number[]> {
    const { count } = this.#directory;
    const taken: number[] = [];
    symbols.relieve();
    while (taken.length < most && (this.#next = find(this.#next)) < count)
      taken.push(symbols.want(this.#next++));
    if (this.#next === count) this.#next = 0;
    yield* symbols.load();
    return taken;
  }

  #reportGaps(at: number, results: Results, skippedByUs: number): void {
    if (!(this.#sequences.oldestOpenWallUs(at) <= skippedByUs)) return;
    const run = this.#view.of(at);
    this.#sequences.report(run, 0, skippedByUs);
    run.finish(results.events);
    this.#snapshots.require(at);
  }

  /** Writes the symbol's bars that are due, and returns when to look again. */
  *#closeBars(at: number, results: Results, nowUs: number): Work<number> {
    if (this.#bars.patienceUs(at) === Infinity) return Infinity;
    const heardUs = this.#arena.cells[at + HEARD_US];
    if (yield* this.#bars.closeQuiet(at, nowUs - heardUs, results.bars)) this.#snapshots.require(at);
    return heardUs + this.#bars.patienceUs(at);
  }

  /** Adds a row if the symbol's features have changed since they were last written. Returns when to look again. */
  *#refresh(at: number, batch: TickBatch, results: Results, nowUs: number, everyUs: number): Work<number> {
    const symbol = symbolAt(this.#arena, at);
    const [clockUs] = this.#view.of(at).clockUs;
    if (clockUs === -Infinity) return Infinity;
    // A quiet symbol's time is its clock plus the wall time since its last tick.
    const heardUs = this.#arena.cells[at + HEARD_US];
    const shownUs = this.shownUs(at);
    const refreshableUs = heardUs + (shownUs - clockUs) + everyUs;
    if (nowUs < refreshableUs) return refreshableUs;
    const asOfUs = clockUs + Math.floor(nowUs - heardUs);

    const outAt = batch.count * results.featureCount;
    yield* this.#view.features(at, shownUs, this.#shown, 0);
    const changeUs = nowUs + (yield* this.#view.features(at, asOfUs, results.features, outAt)) - asOfUs;
    const run = this.#view.of(at);
    this.#alerts.judge(run, 0, results.features, outAt, asOfUs);
    const flipped = run.events.length > 0;
    run.finish(results.events);
    const same = this.#shown.every((value, index) => Object.is(value, results.features[outAt + index]));
    if (same && !flipped) return changeUs;

    const row = batch.addRow();
    this.#directory.writeName(symbol, batch, row);
    batch.timeUs[row] = clockUs;
    batch.verdict[row] = Verdict.Accepted;
    results.asOfUs[row] = this.#directory.facts[symbol * FACTS + Fact.Shown] = asOfUs;
    return Math.max(changeUs, nowUs + everyUs);
  }
}
