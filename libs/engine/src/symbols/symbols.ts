import type { Alerts } from '../features/alerts';
import type { Plan } from '../features/plan';
import type { PageWriter } from '../pages/page-writer';
import type { EngineSettings } from '../settings';
import type { Forest } from '../windows/layout';
import { updateCoverage } from '../windows/log-pages';
import { spillLeaves } from '../windows/spill';
import { Trade } from '../windows/trade';
import type { Work } from '../work';
import { Cell } from './cells';
import { Fact, FACTS, type Directory } from './directory';
import { SymbolPages } from './symbol-pages';
import { SymbolState } from './symbol-state';

/** When memory is short, it is freed down to this share of the budget, so that it is not short again at once. */
const RELIEF_SHARE = 0.9;
const SYMBOL_PAGE_BYTES = 600;

/** Keeps symbols' states in memory within a budget, and the rest in the store. */
export class Symbols {
  /** By symbol. Undefined where it has left memory. */
  readonly states: (SymbolState | undefined)[] = [];
  #resident: SymbolState[] = [];
  #dirty: SymbolState[] = [];
  #arriving: SymbolState[] = [];
  /** After relief has failed, it waits for another stored checkpoint or for this much memory in use. */
  #retryEpoch = -1;
  #retryBytes = 0;
  readonly #pages: SymbolPages;
  readonly #forest: Forest;
  readonly #plan: Plan;
  readonly #settings: EngineSettings;

  constructor(
    readonly directory: Directory,
    forest: Forest,
    plan: Plan,
    alerts: Alerts,
    settings: EngineSettings,
    public budgetBytes: number,
  ) {
    this.#pages = new SymbolPages(plan, forest, alerts);
    this.#forest = forest;
    this.#plan = plan;
    this.#settings = settings;
    while (this.states.length < directory.count) this.states.push(undefined);
  }

  get residentCount(): number {
    return this.#resident.length;
  }

  get bytes(): number {
    return this.#forest.pool.usedBytes + this.#forest.overheadBytes;
  }

  create(text: DataView, at: number, length: number): number {
    const symbol = this.directory.add(text, at, length);
    this.changed(this.#admit(symbol));
    return symbol;
  }

  /** The symbol's state, which may be used once `load` has run and until the next `relieve`. */
  want(symbol: number): SymbolState {
    let state = this.states[symbol];
    if (state === undefined) this.#arriving.push((state = this.#admit(symbol)));
    state.used = true;
    return state;
  }

  *load(): Work<void> {
    if (this.#arriving.length === 0) return;
    const states = this.#arriving;
    this.#arriving = [];
    yield* this.#pages.load(states, (state) => {
      this.changed(state);
      this.checkCoverage(state);
    });
    for (const state of states) {
      state.sequences.schedule(this.#settings);
      // A shortened horizon lets ids be collected. That has to be stored, in case it is lengthened again.
      const floorAt = state.symbol * FACTS + Fact.IdFloor;
      const floorUs = state.cells[Cell.Clock] - this.#settings.horizonUs;
      if (!(floorUs > this.directory.facts[floorAt])) continue;
      this.directory.facts[floorAt] = floorUs;
      this.changed(state);
    }
  }

  changed(state: SymbolState): void {
    if (state.dirty) return;
    state.dirty = true;
    this.#dirty.push(state);
    this.#forest.dirtyBytes += SYMBOL_PAGE_BYTES;
  }

  /** Call once the symbol's windows have slid to its clock. */
  raiseFloors(state: SymbolState): void {
    const { facts } = this.directory;
    const at = state.symbol * FACTS;
    let floorUs = state.cells[Cell.Clock] - this.#settings.horizonUs;
    if (floorUs > facts[at + Fact.IdFloor]) facts[at + Fact.IdFloor] = floorUs;
    if (this.#plan.longestLast >= 0 && state.trades !== undefined) {
      const { leaf, offset, size } = state.trades.windows[this.#plan.longestLast];
      const oldestUs = size > 0 ? leaf.cells[leaf.start + offset + Trade.Time] : Infinity;
      if (oldestUs < floorUs) floorUs = oldestUs;
    }
    if (floorUs > facts[at + Fact.TradeFloor]) facts[at + Fact.TradeFloor] = floorUs;
  }

  checkCoverage(state: SymbolState): void {
    const amendableUs = this.directory.facts[state.symbol * FACTS + Fact.TradeFloor];
    state.covered = state.logs.map((log) => updateCoverage(log, amendableUs)).every(Boolean);
  }

  /** Frees stored state, from the least missed to the most: silent symbols, the depths of long windows, the rest. */
  relieve(): void {
    const { storedEpoch } = this.#forest.pager;
    if (this.bytes <= this.budgetBytes || (storedEpoch === this.#retryEpoch && this.bytes < this.#retryBytes))
      return;
    const tooFull = (): boolean => this.bytes > RELIEF_SHARE * this.budgetBytes;
    this.#evict((state) => !state.used && tooFull());
    for (const all of [false, true]) {
      for (const state of this.#resident)
        if (tooFull()) for (const log of state.logs) spillLeaves(log, all, tooFull);
    }
    this.#evict(tooFull);
    for (const state of this.#resident) state.used = false;
    this.#retryEpoch = storedEpoch;
    this.#retryBytes = this.bytes / RELIEF_SHARE;
  }

  save(out: PageWriter): void {
    for (const state of this.#dirty) {
      this.#pages.save(state, out);
      state.dirty = false;
      state.epoch = this.#forest.pager.epoch;
      this.directory.facts[state.symbol * FACTS + Fact.OpenGaps] = Number(state.sequences.hasOpenGaps);
      this.directory.changed(state.symbol);
    }
    this.#dirty = [];
    this.#forest.dirtyBytes = 0;
    this.directory.save(out);
  }

  #admit(symbol: number): SymbolState {
    const state = new SymbolState(symbol, this.directory.nameOf(symbol), this.#plan, this.#forest);
    this.#resident.push((this.states[symbol] = state));
    return state;
  }

  #evict(wanted: (state: SymbolState) => boolean): void {
    this.#resident = this.#resident.filter((state) => {
      if (state.dirty || state.epoch > this.#forest.pager.storedEpoch || !wanted(state)) return true;
      state.unload();
      this.states[state.symbol] = undefined;
      return false;
    });
  }
}
