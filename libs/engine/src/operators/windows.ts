import { Bounding } from '../features/bounds';
import { DerivedFeatures } from '../features/derived-code';
import { compileFormulas, type Evaluate } from '../features/formula-code';
import { Plan } from '../features/plan';
import type { Results } from '../results';
import type { EngineSettings } from '../settings';
import type { Arena } from '../state/arena';
import type { Directory } from '../state/directory';
import type { Pager } from '../state/pager';
import type { Snapshots } from '../state/snapshots';
import { TextCache } from '../text-cache';
import { Kind, type TickBatch } from '../tick/batch';
import { departureUsOf } from '../windows/day-starts';
import { SeriesCell, SeriesWord, SpareCell, TreeWord, WindowWord } from '../windows/layout';
import { NodeWord } from '../windows/nodes';
import { Parties } from '../windows/parties';
import { Series, WAITING } from '../windows/series';
import { BASE_TRADE_CELLS, PARTY_SHIFT, Trade, TradeWord } from '../windows/trade';
import { WindowSections } from '../windows/window-sections';
import type { Work } from '../work';
import { Bars } from './bars';
import type { Clocks } from './clocks';
import { RUN_STEPS, type Run } from './run';

/** The tasks that remain for a step. Each is struck off when done, so a step can be taken up again after a read. */
const Todo = { AddTrade: 1, AddQuote: 2, Amend: 4, NoteNegative: 8, NoteBars: 16 } as const;

/**
 * From this size on, a symbol's windows are prefetched. A large plan's code goes over them in strides that the
 * processor does not foresee.
 */
const FEWEST_PREFETCHED_CELLS = 512;

/** Shared by all engines of a thread. */
const texts = new TextCache();

/** Keeps each symbol's windows up to its clock, and turns them into features. */
export class Windows {
  readonly sections: WindowSections;
  /** Bars read the trades as of each step, so they advance together with the windows. */
  readonly bars: Bars;
  readonly #arena: Arena;
  readonly #pager: Pager;
  readonly #snapshots: Snapshots;
  readonly #parties: Parties;
  readonly #trades: Series;
  readonly #quotes: Series;
  /** The series of trades and of quotes, as far as they have windows. */
  readonly #series: readonly Series[];
  /** The series of trades, if there are bars. */
  readonly #barred: Series | undefined;
  readonly #direct: Evaluate;
  readonly #derived: DerivedFeatures | undefined;
  readonly #bounding: Bounding | undefined;
  /** Where the section lies in a symbol's record. */
  readonly #offset: number;
  /** A scratch section, on which a projection works. */
  readonly #draft: number;
  readonly #todo = new Uint8Array(RUN_STEPS);

  constructor(
    arena: Arena,
    pager: Pager,
    directory: Directory,
    snapshots: Snapshots,
    clocks: Clocks,
    settings: EngineSettings,
    offset: number,
  ) {
    const plan = new Plan(settings, arena);
    this.#arena = arena;
    this.#pager = pager;
    this.#snapshots = snapshots;
    this.#parties = new Parties(arena);
    this.#trades = new Series(arena, pager, this.#parties, plan.trades);
    this.#quotes = new Series(arena, pager, this.#parties, plan.quotes);
    this.#series = [this.#trades, this.#quotes].filter((series) => series.plan.windows.length > 0);
    this.#direct = compileFormulas(settings.features, plan);
    this.#derived = DerivedFeatures.of(settings);
    const watched = settings.alerts.map(({ feature }) => feature);
    this.#bounding = watched.length > 0 ? new Bounding(settings.features, watched) : undefined;
    this.#offset = offset;
    this.#draft = arena.allocate(plan.cells);
    this.sections = new WindowSections(arena, pager, clocks, plan, [this.#trades, this.#quotes], offset);
    const offsets = { series: offset + plan.trades.at, section: offset + plan.cells };
    this.bars = new Bars(arena, pager, directory, this.#trades, plan.bars, offsets);
    this.#barred = this.bars.any ? this.#trades : undefined;
  }

  /** Roughly the memory of the leaves that cannot leave it before their symbols' next snapshots. */
  get changedBytes(): number {
    const leaves = this.#trades.trees.dirtyLeaves + this.#quotes.trees.dirtyLeaves;
    return leaves * this.#pager.limits.leafTrades * 8 * this.#trades.plan.inputs.tradeCells;
  }

  /**
   * Applies a run, and writes its features into `results` if that is given. Returns the run's count, or the step at
   * which it has requested pages. `resume` goes on from that step.
   */
  apply(batch: TickBatch, run: Run, results: Results | undefined): number {
    this.#listWork(batch, run);
    return this.#applyFrom(batch, run, 0, results);
  }

  *resume(batch: TickBatch, run: Run, from: number, results: Results | undefined): Work<void> {
    for (let step = from; step < run.count; step = this.#applyFrom(batch, run, step, results)) {
      for (let later = step; later < run.count; later++) {
        for (const series of this.#series)
          series.cursors.readAhead(this.#recordOf(series, run.symbols[later]));
      }
      yield* this.#pager.load();
    }
  }

  /**
   * Whether the symbol's longest last-N window holds this trade. Undefined means that a page has to be loaded first.
   */
  isAmongLast(at: number, timeUs: number, ordinal: number): boolean | undefined {
    return this.#trades.isAmongLast(this.#recordOf(this.#trades, at), timeUs, ordinal);
  }

  /**
   * Writes the features of a step's symbol as of `asOfUs`, which is at or after its clock, and changes no state.
   * Returns the next time at which a value may change, or Infinity.
   */
  *project(run: Run, step: number, asOfUs: number, out: Float64Array, outAt: number): Work<number> {
    yield* this.#draftAt(run.symbols[step], asOfUs);
    const firstUs = run.clockUs[step] - run.ageUs[step];
    const { ageUs } = run;
    const ownAgeUs = ageUs[step];
    ageUs[step] = asOfUs - firstUs;
    run.bounds.delete(step);
    this.#evaluate(this.#draft, run, step, out, outAt);
    ageUs[step] = ownAgeUs;
    const changesUs = [
      ...(this.#derived?.warmUpsUs ?? []).map((warmUpUs) => firstUs + warmUpUs),
      ...this.#series.flatMap((series) => this.#departuresUs(series, run.clockUs[step])),
    ];
    return Math.min(...changesUs.filter((changeUs) => changeUs > asOfUs));
  }

  #recordOf({ plan }: Series, at: number): number {
    return at + this.#offset + plan.at;
  }

  #listWork({ kind, price, qty }: TickBatch, { count, rows, accepted, spread, effects }: Run): void {
    const todo = this.#todo;
    for (let step = 0; step < count; step++) {
      const row = rows[step];
      const isTrade = kind[row] === Kind.Trade && qty[row] > 0;
      todo[step] =
        (isTrade ? Todo.AddTrade | Todo.NoteBars : 0) | (spread[step] === spread[step] ? Todo.AddQuote : 0);
      if (price[row] < 0 && accepted[step] === 1) todo[step] |= Todo.NoteNegative;
    }
    if (effects.size > 0) for (const step of effects.keys()) todo[step] |= Todo.Amend | Todo.NoteBars;
  }

  /** Returns the step at which it has to wait for a leaf, or the run's count. */
  #applyFrom(batch: TickBatch, run: Run, from: number, results: Results | undefined): number {
    const { count, rows, symbols, accepted } = run;
    const trades = this.#trades;
    const quotes = this.#quotes;
    const hasTrades = trades.plan.windows.length > 0;
    const hasQuotes = quotes.plan.windows.length > 0;
    const windowCells = hasTrades ? trades.plan.windows[0].spareAt : 0;
    const prefetchedCells = windowCells >= FEWEST_PREFETCHED_CELLS ? windowCells : 0;
    for (let step = from; step < count; step++) {
      if (accepted[step] === 0) continue;
      if (prefetchedCells > 0) {
        const series = this.#recordOf(trades, symbols[step]);
        this.#arena.prefetch(series, series + prefetchedCells);
        trades.cursors.prefetch(series);
      }
      if (hasTrades && !this.#advance(trades, Todo.AddTrade | Todo.Amend, batch, run, step, results))
        return step;
      if (hasQuotes && !this.#advance(quotes, Todo.AddQuote, batch, run, step, results)) return step;
      if ((this.#todo[step] & Todo.NoteNegative) !== 0) this.sections.noteNegativePrice(symbols[step]);
      if (results === undefined) continue;
      results.asOfUs[rows[step]] = run.clockUs[step];
      this.#evaluate(
        symbols[step] + this.#offset,
        run,
        step,
        results.features,
        rows[step] * results.featureCount,
      );
    }
    return count;
  }

  /** Brings one series up to the step, doing those of its tasks that are among `concerns`. */
  #advance(
    owner: Series,
    concerns: number,
    batch: TickBatch,
    run: Run,
    step: number,
    results: Results | undefined,
  ): boolean {
    const series = run.symbols[step] + this.#offset + owner.plan.at;
    const clockUs = run.clockUs[step];
    const todo = this.#todo[step] & concerns;
    let { cells, words } = this.#arena;
    if (clockUs < cells[series + SeriesCell.ClockUs] || clockUs >= cells[series + SeriesCell.HeldUs]) {
      if (!owner.realign(series, clockUs)) return false;
    }
    cells[series + SeriesCell.ClockUs] = clockUs;

    let trade = 0;
    if ((todo & ~Todo.Amend) !== 0) {
      const { tradeCells } = owner.plan.inputs;
      const tail = words[2 * series + TreeWord.Tail];
      const timeUs = run.timeUs[step];
      trade = words[2 * tail + NodeWord.End];
      let isLast =
        trade < words[2 * tail + NodeWord.Fill] && timeUs >= cells[trade - tradeCells + Trade.Time];
      if (isLast) {
        cells[(words[2 * tail + NodeWord.End] = trade + tradeCells)] = NaN;
        words[2 * series + TreeWord.Trades]++;
      } else {
        if ((trade = this.#place(owner, series, run, step)) === WAITING) return false;
        ({ cells, words } = this.#arena);
        isLast = trade + tradeCells === words[2 * words[2 * series + TreeWord.Tail] + NodeWord.End];
      }
      if (trade > 0) {
        const row = run.rows[step];
        const isQuote = todo === Todo.AddQuote;
        const party = isQuote || batch.party.length[row] === 0 ? 0 : this.#partyOf(batch, row);
        cells[trade + Trade.Time] = timeUs;
        cells[trade + Trade.Price] = isQuote ? run.spread[step] : batch.price[row];
        cells[trade + Trade.Qty] = isQuote ? 1 : batch.qty[row];
        words[2 * trade + TradeWord.Ordinal] = run.ordinal[step];
        words[2 * trade + TradeWord.Tag] = isQuote ? 0 : batch.side[row] | (party << PARTY_SHIFT);
        if (tradeCells > BASE_TRADE_CELLS) {
          owner.trees.nodes.inputs.fill(batch, run, step, trade);
          ({ cells, words } = this.#arena);
        }
        owner.step.enter(cells, words, series, trade, isLast);
      }
      this.#todo[step] &= ~(todo & ~Todo.Amend);
    }
    if ((todo & Todo.Amend) !== 0 && !this.#amend(series, run, step)) return false;
    if (owner === this.#barred && !this.#advanceBars(run, step, trade, results)) return false;

    if (!owner.step.slide(cells, words, series, owner.cursors)) return false;
    const trimmable = words[2 * series + TreeWord.Trades] >= words[2 * series + SeriesWord.TrimTrades];
    if (trimmable && run.settledUs[step] > cells[series + SeriesCell.TrimUs]) {
      if (!owner.trim(series, run.settledUs[step])) return false;
    }
    if (words[2 * series + SeriesWord.Partial] === 1) owner.confirmCoverage(series, run.settledUs[step]);
    return true;
  }

  /** `trade` is the address of the step's own trade, or 0 where that is not at hand. */
  #advanceBars(run: Run, step: number, trade: number, results: Results | undefined): boolean {
    if ((this.#todo[step] & Todo.NoteBars) !== 0 && !this.bars.note(run, step, trade)) return false;
    this.#todo[step] &= ~Todo.NoteBars;
    return this.bars.close(run, step, results?.bars);
  }

  #place(owner: Series, series: number, run: Run, step: number): number {
    const trade = owner.place(series, run, step);
    if (this.#arena.words[2 * series + TreeWord.DirtyLeaves] >= this.#pager.limits.unsavedLeaves)
      this.#snapshots.require(run.symbols[step]);
    return trade;
  }

  #partyOf(batch: TickBatch, row: number): number {
    return this.#parties.acquire(texts.get(batch, batch.party, row));
  }

  #amend(series: number, run: Run, step: number): boolean {
    const effect = run.effects.get(step);
    if (effect !== undefined && this.bars.any && !this.bars.expectAmendment(run, step, effect)) return false;
    if (effect !== undefined && !this.#trades.amend(series, effect)) return false;
    this.#todo[step] &= ~Todo.Amend;
    return true;
  }

  #evaluate(section: number, run: Run, step: number, out: Float64Array, outAt: number): void {
    const { cells, words } = this.#arena;
    this.#direct(cells, section, run, step, out, outAt);
    const partial =
      words[2 * (section + this.#trades.plan.at) + SeriesWord.Partial] |
      words[2 * (section + this.#quotes.plan.at) + SeriesWord.Partial];
    if (partial !== 0) this.#hideUncovered(section, run, step, out, outAt);
    else this.#derived?.evaluate(run, step, out, outAt);
  }

  /** A window that reaches back past what was kept has null for its features, and for those made of them. */
  #hideUncovered(section: number, run: Run, step: number, out: Float64Array, outAt: number): void {
    const kept = (this.#bounding ?? this.#derived) && new Map<number, number>();
    const hide = (features: Iterable<number>, isBound: boolean): void => {
      for (const feature of features) {
        kept?.set(feature, isBound ? (kept.get(feature) ?? out[outAt + feature]) : NaN);
        out[outAt + feature] = NaN;
      }
    };
    for (const owner of this.#series) {
      const series = section + owner.plan.at;
      for (const window of owner.plan.windows) {
        if (!owner.isCovered(series, window))
          hide(window.formulas.keys(), owner.startsAfterLoss(series, window));
        for (const { features, inputs, required } of window.needs) {
          if (owner.isCovered(series, window, owner.inputsLostUs(series, inputs))) continue;
          // A trade that lacks an input must not have been counted, since with it it might not have been.
          const isHarmless = (input: number): boolean =>
            required.includes(input) || owner.isCovered(series, window, owner.inputsLostUs(series, [input]));
          hide(features, kept !== undefined && inputs.every(isHarmless));
        }
      }
    }
    if (kept === undefined) return;
    this.#derived?.evaluate(run, step, out, outAt);
    this.#derived?.hide(kept.keys(), out, outAt);
    if (this.#bounding === undefined) return;
    run.bounds.set(step, this.#bounding.boundsOf(kept, this.sections.hasNegativePrices(run.symbols[step])));
  }

  /** Slides a copy of the symbol's windows to a later time. */
  *#draftAt(at: number, asOfUs: number): Work<void> {
    const arena = this.#arena;
    arena.cells.copyWithin(this.#draft, at + this.#offset, at + this.#offset + this.sections.cells);
    for (const { plan, step, cursors } of this.#series) {
      const series = this.#draft + plan.at;
      arena.cells[series + SeriesCell.ClockUs] = asOfUs;
      while (!step.slide(arena.cells, arena.words, series, cursors)) yield* this.#pager.load();
      for (const window of plan.windows) cursors.stopCounting(series, window);
    }
  }

  /** When each of the draft's time windows next loses a trade, and when it comes to be covered. */
  #departuresUs(owner: Series, clockUs: number): number[] {
    const { plan } = owner;
    const { cells, words } = this.#arena;
    const series = this.#draft + plan.at;
    return plan.windows.flatMap((window) => {
      const { at, spareAt, needs } = window;
      const oldestUs = cells[words[2 * (series + at) + WindowWord.Cursor] + Trade.Time];
      const lostUs = cells[series + spareAt + SpareCell.LostUs];
      const inputsLostUs = needs.map(({ inputs }) => owner.inputsLostUs(series, inputs));
      return [oldestUs <= clockUs ? oldestUs : NaN, lostUs, ...inputsLostUs].map((timeUs) =>
        departureUsOf(window, timeUs),
      );
    });
  }
}
