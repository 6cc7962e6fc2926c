import { Ledger, ONCE_IF_TRADED, UNWRITTEN, type PendingBar } from '../bars/ledger';
import { BarFigure, type BarPlan } from '../bars/plan';
import { Ranges } from '../bars/ranges';
import type { Bar } from '../results';
import type { Arena } from '../state/arena';
import type { Directory } from '../state/directory';
import type { PageReader } from '../state/page-reader';
import type { PageWriter } from '../state/page-writer';
import type { Pager } from '../state/pager';
import { symbolAt, type SymbolOperator } from '../state/symbol-record';
import { SeriesCell } from '../windows/layout';
import { WAITING, type Series } from '../windows/series';
import { Trade, type Effect } from '../windows/trade';
import type { Work } from '../work';
import type { Run } from './run';

/** The section's cell with the time after which some pending bar is due. */
const DUE_US = 0;
/**
 * The following cells hold, for each kind of bar, the start of a pending bar or NaN. Most trades fall into that bar.
 */
const OPEN_US = 1;
/** What a ledger takes of the heap, which counts against the arena's budget. */
const LEDGER_BYTES = 768;

/** One symbol's ledgers. */
interface Book {
  /** The ledgers in the order of the settings. */
  readonly ledgers: readonly Ledger[];
  /** The ledgers of kinds of bar that the settings have dropped. */
  readonly retired: readonly Ledger[];
  /** The section as it was stored, while the settings differ from those that wrote it and no bar has been written. */
  unmigrated?: Uint8Array;
}

/**
 * A bar is a stretch of its symbol's trade tree. A trade or an amendment that changes it makes it pending, and a
 * pending bar is written once its time has passed. So every bar with trades is pending, or was written as it stands.
 *
 * Its section ends the symbol's page: the ledgers one after another, so nothing at all for an app without bars.
 * A method that returns false has wanted a page, and can be called again once that has arrived.
 */
export class Bars implements SymbolOperator {
  readonly cells: number;
  readonly #books = new Map<number, Book>();
  #arrivals: { at: number; added: Ledger[] }[] = [];
  /** The trade that is being amended, as it was before: whether each kind of bar counted it, its price and its qty. */
  readonly #counted: Uint8Array;
  readonly #before = new Float64Array(2);
  readonly #figures = new Float64Array(Object.keys(BarFigure).length);
  readonly #plans: readonly BarPlan[];
  readonly #arena: Arena;
  readonly #pager: Pager;
  readonly #directory: Directory;
  readonly #trades: Series;
  readonly #ranges: Ranges;
  /** Where the trades' series and this section lie in a symbol's record. */
  readonly #seriesOffset: number;
  readonly #offset: number;

  constructor(
    arena: Arena,
    pager: Pager,
    directory: Directory,
    trades: Series,
    plans: readonly BarPlan[],
    offsets: { readonly series: number; readonly section: number },
  ) {
    this.cells = plans.length > 0 ? OPEN_US + plans.length : 0;
    this.#counted = new Uint8Array(plans.length);
    this.#plans = plans;
    this.#arena = arena;
    this.#pager = pager;
    this.#directory = directory;
    this.#trades = trades;
    this.#ranges = new Ranges(arena, trades);
    this.#seriesOffset = offsets.series;
    this.#offset = offsets.section;
  }

  /** Whether the settings have any bars. */
  get any(): boolean {
    return this.#plans.length > 0;
  }

  /**
   * Notes a step that has added a trade or amended one. `trade` is the address of a new trade, or 0 if that is not at
   * hand.
   */
  note(run: Run, step: number, trade: number): boolean {
    const effect = run.effects.size > 0 ? run.effects.get(step) : undefined;
    if (effect !== undefined) return this.#noteAmendment(run, step, effect);
    const { cells, words } = this.#arena;
    const at = run.symbols[step];
    const timeUs = run.timeUs[step];
    const plans = this.#plans;
    for (let index = 0; index < plans.length; index++) {
      const openUs = cells[at + this.#offset + OPEN_US + index];
      if (timeUs >= openUs && timeUs < openUs + plans[index].everyUs) continue;
      trade ||= this.#trades.find(at + this.#seriesOffset, timeUs, run.ordinal[step]);
      if (trade <= 0) return trade !== WAITING;
      if (plans[index].counts(cells, words, trade) && !this.#touch(at, index, timeUs, 1)) return false;
    }
    return true;
  }

  /** Call just before the step's effect is applied. */
  expectAmendment(run: Run, step: number, effect: Effect): boolean {
    const trade = this.#trades.find(run.symbols[step] + this.#seriesOffset, effect.timeUs, effect.ordinal);
    if (trade === WAITING) return false;
    const { cells } = this.#arena;
    const isKnown = trade > 0 && effect.ordinal !== run.ordinal[step];
    this.#plans.forEach(
      (plan, index) => (this.#counted[index] = Number(isKnown && this.#counts(plan, trade))),
    );
    if (isKnown) this.#before.set([cells[trade + Trade.Price], Math.abs(cells[trade + Trade.Qty])]);
    return true;
  }

  /** Writes the bars that the step's clock has passed. A replay has nowhere to write them. */
  close(run: Run, step: number, into: Bar[] | undefined): boolean {
    const at = run.symbols[step];
    if (!(run.clockUs[step] > this.#arena.cells[at + this.#offset + DUE_US])) return true;
    return this.#writeDue(at, into, (plan, _, bar) => run.clockUs[step] > dueUs(plan, bar));
  }

  /** How long the symbol has to be quiet before `closeQuiet` has a bar to write. */
  patienceUs(at: number): number {
    const patiencesUs = this.#plans.flatMap((plan, index) => {
      const ledger = this.#ledgerOf(at, index);
      return ledger.pending.map((bar) => this.#patienceUs(at, plan, ledger, bar));
    });
    return patiencesUs.reduce((leastUs, eachUs) => Math.min(leastUs, eachUs), Infinity);
  }

  /** Writes the bars of a symbol that has had no tick for this long. True if that has changed its state. */
  *closeQuiet(at: number, quietUs: number, into: Bar[]): Work<boolean> {
    if (quietUs < this.patienceUs(at)) return false;
    (this.#books.get(at) as Book).unmigrated = undefined;
    while (!this.#writeDue(at, into, (...bar) => quietUs >= this.#patienceUs(at, ...bar)))
      yield* this.#pager.load();
    return true;
  }

  /** The leaves that the symbol's pending bars will read. */
  neededLeaves(at: number): number[] {
    return this.#plans.flatMap(({ everyUs }, index) =>
      this.#ledgerOf(at, index)
        .pending.flatMap(({ startUs }) => [startUs, startUs + everyUs])
        .map((timeUs) => this.#ranges.leafBefore(at + this.#seriesOffset, timeUs)),
    );
  }

  start(at: number): void {
    if (!this.any) return;
    const symbol = symbolAt(this.#arena, at);
    const ledgers = this.#plans.map((plan, id) => new Ledger(this.#pager, symbol, id, plan));
    this.#keep(at, { ledgers, retired: [] });
    this.#review(at);
  }

  read(at: number, page: PageReader): void {
    if (!this.any && page.remaining === 0) return;
    const symbol = symbolAt(this.#arena, at);
    const section = page.source.subarray(page.source.length - page.remaining);
    const stored: Ledger[] = [];
    while (page.remaining > 0) stored.push(Ledger.read(this.#pager, symbol, page));
    let nextId = Math.max(-1, ...stored.map(({ id }) => id)) + 1;
    const added: Ledger[] = [];
    const ledgers = this.#plans.map((plan) => {
      const former = stored.find(({ kind }) => kind.name === plan.name);
      if (former?.isOf(plan)) return former;
      added.push(new Ledger(this.#pager, symbol, nextId++, plan, former));
      return added[added.length - 1];
    });
    const retired = stored.filter((ledger) => !ledgers.includes(ledger));
    const migrated = added.length + retired.length > 0;
    this.#keep(at, { ledgers, retired, unmigrated: migrated ? section.slice() : undefined });
    if (this.any) this.#arrivals.push({ at, added });
  }

  *finishReading(): Work<void> {
    for (const { at, added } of this.#arrivals.splice(0)) {
      for (const [index, plan] of this.#plans.entries()) {
        const ledger = this.#ledgerOf(at, index);
        if (added.includes(ledger)) yield* this.#takeUpOpenBars(at, plan, ledger);
      }
      this.#review(at);
    }
  }

  write(at: number, out: PageWriter, ticked: boolean): void {
    const book = this.#books.get(at);
    if (book === undefined) return;
    if (book.unmigrated !== undefined && !ticked) return out.bytes(book.unmigrated);
    book.unmigrated = undefined;
    for (const [index, ledger] of book.ledgers.entries())
      ledger.write(out, ticked ? this.#lostUs(at, this.#plans[index]) : -Infinity);
    for (const ledger of book.retired) {
      ledger.retire();
      const isSucceeded = this.#plans.some(({ name }) => name === ledger.kind.name);
      if (!isSucceeded && ledger.writtenUs > -Infinity) ledger.write(out, Infinity);
    }
  }

  release(at: number, discarded: boolean): void {
    const book = discarded ? this.#books.get(at) : undefined;
    if (book !== undefined) for (const ledger of [...book.ledgers, ...book.retired]) ledger.retire();
    if (this.#books.delete(at)) this.#arena.usedBytes -= LEDGER_BYTES * this.#plans.length;
  }

  #keep(at: number, book: Book): void {
    this.#books.set(at, book);
    this.#arena.usedBytes += LEDGER_BYTES * this.#plans.length;
  }

  #ledgerOf(at: number, index: number): Ledger {
    return (this.#books.get(at) as Book).ledgers[index];
  }

  /** A held trade has its qty negated, and is in its bar all the same. */
  #counts(plan: BarPlan, trade: number): boolean {
    const { cells, words } = this.#arena;
    const qty = cells[trade + Trade.Qty];
    cells[trade + Trade.Qty] = Math.abs(qty);
    const counts = qty !== 0 && plan.counts(cells, words, trade);
    cells[trade + Trade.Qty] = qty;
    return counts;
  }

  /** A bar that starts at or before this time may lack a trade, or what its filter reads of one. */
  #lostUs(at: number, { inputs }: BarPlan): number {
    const series = at + this.#seriesOffset;
    return Math.max(
      this.#arena.cells[series + SeriesCell.DroppedUs],
      this.#trades.inputsLostUs(series, inputs),
    );
  }

  #noteAmendment(run: Run, step: number, { timeUs, ordinal }: Effect): boolean {
    const at = run.symbols[step];
    const trade = this.#trades.find(at + this.#seriesOffset, timeUs, ordinal);
    if (trade <= 0) return trade !== WAITING;
    const { cells } = this.#arena;
    const [price, qty] = this.#before;
    const differs = cells[trade + Trade.Price] !== price || Math.abs(cells[trade + Trade.Qty]) !== qty;
    return this.#plans.every((plan, index) => {
      const change = Number(this.#counts(plan, trade)) - this.#counted[index];
      const changed = change !== 0 || (differs && this.#counted[index] === 1);
      return !changed || this.#touch(at, index, timeUs, change);
    });
  }

  /** Makes the bar at this time pending. Its count has just changed by `change`. */
  #touch(at: number, index: number, timeUs: number, change: number): boolean {
    const plan = this.#plans[index];
    const ledger = this.#ledgerOf(at, index);
    const startUs = timeUs - (timeUs % plan.everyUs);
    if (!ledger.isPending(startUs)) {
      if (startUs <= this.#lostUs(at, plan)) return true;
      let last = ledger.lastRevision(startUs);
      if (last === ONCE_IF_TRADED) {
        if (!this.#recompute(at, plan, startUs)) return false;
        last = this.#figures[BarFigure.Count] - change > 0 ? 0 : UNWRITTEN;
      }
      if (last === undefined) return false;
      ledger.addPending(startUs, last + 1);
    }
    const { cells } = this.#arena;
    const section = at + this.#offset;
    cells[section + OPEN_US + index] = startUs;
    cells[section + DUE_US] = Math.min(cells[section + DUE_US], dueUs(plan, ledger.pending[0]));
    return true;
  }

  /** A quiet symbol's time is its clock plus its silence. A bar whose time has passed before waits only for the grace. */
  #patienceUs(at: number, plan: BarPlan, ledger: Ledger, bar: PendingBar): number {
    const patienceUs = dueUs(plan, bar) + 1 - this.#clockUs(at);
    return ledger.wasWrittenEarly(bar) ? Math.min(patienceUs, plan.graceUs) : patienceUs;
  }

  #clockUs(at: number): number {
    return this.#arena.cells[at + this.#seriesOffset + SeriesCell.ClockUs];
  }

  #writeDue(
    at: number,
    into: Bar[] | undefined,
    isDue: (plan: BarPlan, ledger: Ledger, bar: PendingBar) => boolean,
  ): boolean {
    for (let index = 0; index < this.#plans.length; index++) {
      const plan = this.#plans[index];
      const ledger = this.#ledgerOf(at, index);
      const { pending } = ledger;
      while (pending.length > 0 && isDue(plan, ledger, pending[0])) {
        if (!this.#writeBar(at, plan, ledger, pending[0], into)) return false;
        pending.shift();
      }
    }
    this.#review(at);
    return true;
  }

  #writeBar(at: number, plan: BarPlan, ledger: Ledger, bar: PendingBar, into: Bar[] | undefined): boolean {
    const { startUs, revision } = bar;
    if (startUs <= this.#lostUs(at, plan)) return true;
    if (!this.#recompute(at, plan, startUs)) return false;
    const figures = this.#figures;
    if (figures[BarFigure.Count] === 0 && revision === 0) return true;
    if (!ledger.record(bar, this.#clockUs(at) <= dueUs(plan, bar))) return false;
    into?.push({
      symbol: this.#directory.nameOf(symbolAt(this.#arena, at)),
      bar: plan.name,
      start_us: startUs,
      end_us: startUs + plan.everyUs,
      open: orNull(figures[BarFigure.Open]),
      high: orNull(figures[BarFigure.High]),
      low: orNull(figures[BarFigure.Low]),
      close: orNull(figures[BarFigure.Close]),
      volume: figures[BarFigure.Volume],
      notional: figures[BarFigure.Notional],
      vwap: orNull(figures[BarFigure.Vwap]),
      count: figures[BarFigure.Count],
      revision,
    });
    return true;
  }

  /** Fills `#figures`. */
  #recompute(at: number, plan: BarPlan, startUs: number): boolean {
    const ranges = this.#ranges;
    if (!ranges.summarise(at + this.#seriesOffset, startUs, startUs + plan.everyUs, plan.tally)) return false;
    plan.evaluate(this.#arena.cells, ranges.summary, this.#figures);
    return true;
  }

  /** Works out the section's cells from the ledgers. */
  #review(at: number): void {
    const { cells } = this.#arena;
    const section = at + this.#offset;
    cells[section + DUE_US] = Infinity;
    this.#plans.forEach((plan, index) => {
      const { pending } = this.#ledgerOf(at, index);
      cells[section + OPEN_US + index] = pending.at(-1)?.startUs ?? NaN;
      if (pending.length > 0)
        cells[section + DUE_US] = Math.min(cells[section + DUE_US], dueUs(plan, pending[0]));
    });
  }

  /** For a kind of bar that is new to a running app. Bars that had closed by then are written only if they change. */
  *#takeUpOpenBars(at: number, { everyUs, graceUs }: BarPlan, ledger: Ledger): Work<void> {
    const series = at + this.#seriesOffset;
    const fromUs = Math.floor(Math.max(0, this.#clockUs(at) - graceUs - 1) / everyUs) * everyUs;
    const startsUs: number[] = [];
    for (let endUs = fromUs, timeUs; (timeUs = this.#ranges.firstTimeUs(series, endUs)) !== Infinity;) {
      if (timeUs === undefined) {
        yield* this.#pager.load();
        continue;
      }
      const startUs = timeUs - (timeUs % everyUs);
      startsUs.push(startUs);
      endUs = startUs + everyUs;
    }
    ledger.beginAt(fromUs, startsUs);
  }
}

/** The bar is written once the clock is past this. */
function dueUs({ everyUs, graceUs }: BarPlan, { startUs }: PendingBar): number {
  return startUs + everyUs + graceUs;
}

function orNull(value: number): number | null {
  return Number.isNaN(value) ? null : value;
}
