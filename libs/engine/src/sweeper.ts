import type { Parts } from './parts';
import type { Results } from './results';
import { Moment } from './sequence/moment';
import { Projector } from './projector';
import { Cell } from './symbols/cells';
import { Fact, FACTS } from './symbols/directory';
import type { SymbolState } from './symbols/symbol-state';
import { BATCH_ROWS, Verdict, type TickBatch } from './tick/batch';
import type { Work } from './work';

/** A sweep looks at every symbol's due time, so sweeps keep this far apart. */
const LEAST_PAUSE_US = 50_000;

/** What happens to symbols that get no ticks: their features are refreshed, and their open gaps reported. */
export class Sweeper {
  /** No symbol is due before this. */
  dueUs = Infinity;
  #restUntilUs = -Infinity;
  /** Where a sweep, or the end of a file, carries on. */
  #next = 0;
  readonly #parts: Parts;
  readonly #projector: Projector;
  readonly #moment: Moment;
  readonly #shown: Float64Array;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#projector = new Projector(parts);
    this.#moment = new Moment(parts.settings);
    this.#shown = new Float64Array(parts.settings.features.length);
    this.#findDue();
  }

  get nextUs(): number {
    return Math.max(this.dueUs, this.#restUntilUs);
  }

  *sweep(batch: TickBatch, results: Results, nowUs: number, everyUs: number): Work<boolean> {
    const { symbols, settings, pager } = this.#parts;
    const { facts } = symbols.directory;
    const states = yield* this.#take(batch.capacity, (symbol) => facts[symbol * FACTS + Fact.Due] <= nowUs);
    const refreshing = everyUs < Infinity && settings.features.length > 0;
    for (const state of refreshing ? states : []) {
      if (nowUs < refreshableUs(state, everyUs)) continue;
      this.#projector.want(state, state.cells[Cell.Shown]);
      this.#projector.want(state, quietTimeUs(state, nowUs));
    }
    yield* pager.load();
    for (const state of states) {
      if (state.sequences.oldestWallUs <= nowUs - settings.graceUs)
        this.#report(state, results, nowUs - settings.graceUs);
      const refreshUs = refreshing ? this.#refresh(state, batch, results, nowUs, everyUs) : Infinity;
      facts[state.symbol * FACTS + Fact.Due] = Math.min(
        refreshUs,
        state.sequences.oldestWallUs + settings.graceUs,
      );
    }
    results.usedWallClock = results.events.length > 0;
    if (this.#next > 0) return true;
    this.#restUntilUs = nowUs + LEAST_PAUSE_US;
    this.#findDue();
    return false;
  }

  *finish(results: Results): Work<boolean> {
    const { states, directory } = this.#parts.symbols;
    const hasGaps = (symbol: number): boolean =>
      states[symbol]?.sequences.hasOpenGaps ?? directory.facts[symbol * FACTS + Fact.OpenGaps] === 1;
    for (const state of yield* this.#take(BATCH_ROWS, hasGaps)) this.#report(state, results, Infinity);
    return this.#next > 0;
  }

  /** Loads the next symbols that are wanted. `#next` is 0 once it has been through them all. */
  *#take(most: number, wanted: (symbol: number) => boolean): Work<SymbolState[]> {
    const { symbols } = this.#parts;
    const states: SymbolState[] = [];
    symbols.relieve();
    for (; this.#next < symbols.directory.count && states.length < most; this.#next++) {
      if (wanted(this.#next)) states.push(symbols.want(this.#next));
    }
    if (this.#next === symbols.directory.count) this.#next = 0;
    yield* symbols.load();
    return states;
  }

  #report(state: SymbolState, results: Results, skippedByUs: number): void {
    this.#moment.events = results.events;
    this.#parts.symbols.changed(state);
    state.sequences.report(this.#moment.of(state, this.#parts.symbols.directory), skippedByUs);
  }

  /** Adds a row if the symbol's features have changed since they were last written. Returns when to look again. */
  #refresh(state: SymbolState, batch: TickBatch, results: Results, nowUs: number, everyUs: number): number {
    const { cells } = state;
    if (nowUs < refreshableUs(state, everyUs)) return refreshableUs(state, everyUs);
    const asOfUs = quietTimeUs(state, nowUs);
    const at = batch.count * results.featureCount;
    this.#projector.evaluate(state, cells[Cell.Shown], this.#shown, 0);
    const changeUs = nowUs + this.#projector.evaluate(state, asOfUs, results.features, at) - asOfUs;
    if (this.#shown.every((value, index) => Object.is(value, results.features[at + index]))) return changeUs;

    const { symbols } = this.#parts;
    const { namesView, starts } = symbols.directory;
    const row = batch.addRow();
    batch.setBytes(
      batch.symbol,
      row,
      namesView,
      starts[state.symbol],
      symbols.directory.lengthOf(state.symbol),
    );
    batch.timeUs[row] = cells[Cell.Clock];
    batch.verdict[row] = Verdict.Accepted;
    results.asOfUs[row] = cells[Cell.Shown] = asOfUs;
    symbols.changed(state);
    return Math.max(changeUs, nowUs + everyUs);
  }

  #findDue(): void {
    const { facts, count } = this.#parts.symbols.directory;
    let dueUs = Infinity;
    for (let at = Fact.Due; at < count * FACTS; at += FACTS) if (facts[at] < dueUs) dueUs = facts[at];
    this.dueUs = dueUs;
  }
}

/** A quiet symbol's time is its clock plus the wall time since its last tick. */
function quietTimeUs({ cells }: SymbolState, nowUs: number): number {
  return cells[Cell.Clock] + Math.floor(nowUs - cells[Cell.Heard]);
}

/** The wall time at which the last features record is `everyUs` old. Infinity before the first tick. */
function refreshableUs({ cells }: SymbolState, everyUs: number): number {
  return cells[Cell.Clock] === -Infinity
    ? Infinity
    : cells[Cell.Heard] + (cells[Cell.Shown] - cells[Cell.Clock]) + everyUs;
}
