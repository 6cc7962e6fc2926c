import type { Journal } from '../journal/journal';
import type { Results } from '../results';
import type { Arena } from '../state/arena';
import { Fact, FACTS, type Directory } from '../state/directory';
import type { Retired } from '../state/retired';
import { symbolAt } from '../state/symbol-record';
import type { Symbols } from '../state/symbols';
import type { Work } from '../work';
import type { Pipeline } from './pipeline';

/**
 * The most symbols that retire in one step, which costs a commit. They are all in memory together, whatever the budget.
 */
const SYMBOLS_AT_ONCE = 4096;

/**
 * Ends the symbols that have had no tick accepted for long. What they had open is closed, their state is deleted, and
 * their highest accepted time goes to `Retired`. A symbol that returns is a new one, which starts after that time.
 */
export class Retirement {
  /** True when the next checkpoint has to carry the root. */
  unsaved = false;
  /** Where a pass carries on. */
  #next = 0;
  readonly #arena: Arena;
  readonly #directory: Directory;
  readonly #symbols: Symbols;
  readonly #pipeline: Pipeline;
  readonly #retired: Retired;
  readonly #journal: Journal;

  /** No silence counts from before `countsFromUs`, which is NaN after an upgrade until the first pass. */
  constructor(
    arena: Arena,
    directory: Directory,
    symbols: Symbols,
    pipeline: Pipeline,
    retired: Retired,
    journal: Journal,
    public countsFromUs: number,
  ) {
    this.#arena = arena;
    this.#directory = directory;
    this.#symbols = symbols;
    this.#pipeline = pipeline;
    this.#retired = retired;
    this.#journal = journal;
  }

  /** No symbol has been silent since before this. */
  get silentSinceUs(): number {
    return Number.isNaN(this.countsFromUs)
      ? -Infinity
      : Math.max(this.countsFromUs, this.#directory.leastHeardUs);
  }

  /** Retires some of the symbols that have been silent for `silenceUs`. True where there is more to do at once. */
  *retire(results: Results, nowUs: number, silenceUs: number): Work<boolean> {
    if (Number.isNaN(this.countsFromUs)) {
      this.countsFromUs = nowUs;
      this.unsaved = results.usedWallClock = true;
    }
    if (this.#next === 0 && this.silentSinceUs > nowUs - silenceUs) return false;
    const silent = yield* this.#takeSilent(nowUs - silenceUs);
    if (silent.length > 0) {
      for (const at of silent) yield* this.#close(at, results, nowUs);
      yield* this.#remember(silent);
      yield* this.#symbols.discard(silent, this.#journal.nextEmptyPage);
      this.unsaved = results.usedWallClock = true;
    }
    if (this.#next > 0) return true;
    const { facts, count } = this.#directory;
    let leastUs = Infinity;
    for (let at = Fact.Heard; at < count * FACTS; at += FACTS) if (facts[at] < leastUs) leastUs = facts[at];
    this.#directory.leastHeardUs = leastUs;
    return false;
  }

  /** Makes each newly created symbol that had retired start after the highest time that it had then. */
  *welcome(created: readonly number[]): Work<void> {
    const { clocks, windows } = this.#pipeline;
    const timesUs = yield* this.#retired.highestUs(created.map((at) => this.#nameOf(at)));
    created.forEach((at, index) => {
      if (timesUs[index] === -Infinity) return;
      clocks.startAfter(at, timesUs[index]);
      windows.sections.noteDropped(at, timesUs[index]);
    });
  }

  /** Loads the next symbols that have had no tick since this time. `#next` is 0 once it has been through them all. */
  *#takeSilent(sinceUs: number): Work<number[]> {
    const { facts, count } = this.#directory;
    const taken: number[] = [];
    this.#symbols.relieve();
    for (; this.#next < count && taken.length < SYMBOLS_AT_ONCE; this.#next++) {
      if (facts[this.#next * FACTS + Fact.Heard] <= sinceUs) taken.push(this.#symbols.want(this.#next));
    }
    if (this.#next === count) this.#next = 0;
    yield* this.#symbols.load();
    return taken.filter((at) => {
      const heardUs = this.#pipeline.punctuator.heardUs(at);
      if (!(heardUs > sinceUs)) return true;
      facts[symbolAt(this.#arena, at) * FACTS + Fact.Heard] = heardUs;
      this.#directory.factsChanged(symbolAt(this.#arena, at));
      return false;
    });
  }

  *#close(at: number, results: Results, nowUs: number): Work<void> {
    const { punctuator, alerts, clocks } = this.#pipeline;
    yield* punctuator.closeAll(at, results);
    if (clocks.clockUs(at) === -Infinity) return;
    alerts.clearAll(at, clocks.clockUs(at) + Math.floor(nowUs - punctuator.heardUs(at)), results.events);
    results.retired.push(this.#nameOf(at));
  }

  /**
   * Remembers each symbol's highest time. A held tick counts, or a copy of it would be accepted again. A symbol with no
   * accepted tick keeps its earlier time.
   */
  *#remember(silent: readonly number[]): Work<void> {
    const { clocks } = this.#pipeline;
    const ticked = silent.filter((at) => clocks.highestUs(at) > -Infinity);
    yield* this.#retired.add(
      ticked.map((at) => this.#nameOf(at)),
      ticked.map((at) => clocks.highestUs(at)),
    );
  }

  #nameOf(at: number): string {
    return this.#directory.nameOf(symbolAt(this.#arena, at));
  }
}
