import { Entry, Key } from './dedup/entry';
import { IdCollector, type Retention } from './dedup/id-collector';
import { IdStore } from './dedup/id-store';
import { assert } from './errors';
import { Alerts } from './features/alerts';
import { checkSettings } from './features/check-settings';
import { Evaluator } from './features/evaluator';
import { Plan } from './features/plan';
import { describeId, describeSymbol, takeStats } from './inquiries';
import { DEFAULT_LIMITS, type Limits } from './limits';
import { Pager } from './pages/pager';
import type { Parts } from './parts';
import type { EngineStats, IdReport, SymbolReport } from './reports';
import type { Results } from './results';
import { loadRoot, saveRoot } from './root-page';
import type { EngineSettings, FilterKind, MemoryBudget } from './settings';
import { Sweeper } from './sweeper';
import { Directory, Fact, FACTS } from './symbols/directory';
import { Symbols } from './symbols/symbols';
import { BATCH_ROWS, Kind, type TickBatch } from './tick/batch';
import { Applier } from './ticks/applier';
import { Intake } from './ticks/intake';
import { validateTicks } from './tick/validate';
import type { Forest } from './windows/layout';
import { LeafPool } from './windows/leaf-pool';
import type { Checkpoint, Work } from './work';

export interface EngineOptions {
  readonly settings: EngineSettings;
  /** Seeds the hashes. No result depends on it. */
  readonly seed: number;
  readonly budget: MemoryBudget;
  readonly filter?: FilterKind;
  readonly limits?: Limits;
}

function retentionOf(directory: Directory): Retention {
  return {
    isLive(page: DataView, at: number): boolean {
      const kind = page.getUint8(at + Entry.Kind);
      const floor = kind === Kind.Trade || kind === Kind.Release ? Fact.TradeFloor : Fact.IdFloor;
      const symbol = page.getInt32(at + Entry.Key + Key.Symbol, true);
      return page.getFloat64(at + Entry.Time, true) >= directory.facts[symbol * FACTS + floor];
    },
  };
}

/**
 * Verdicts, features and events for a set of symbols. A symbol's results depend on its own ticks and their
 * order alone: not on batches, budgets, checkpoints, or which of its pages are in memory.
 */
export class Engine {
  readonly #parts: Parts;
  readonly #forest: Forest;
  readonly #intake: Intake;
  readonly #applier: Applier;
  readonly #sweeper: Sweeper;
  readonly #collector: IdCollector;

  private constructor(parts: Parts, forest: Forest) {
    this.#parts = parts;
    this.#forest = forest;
    this.#intake = new Intake(parts);
    this.#applier = new Applier(parts, this.#intake);
    this.#sweeper = new Sweeper(parts);
    this.#collector = new IdCollector(
      parts.ids,
      retentionOf(parts.symbols.directory),
      parts.pager.limits.collectPages,
    );
  }

  /** Carries on from the store's pages, under these settings. Symbols are read, and migrated, as they are needed. */
  static *open({ settings, seed, budget, filter, limits = DEFAULT_LIMITS }: EngineOptions): Work<Engine> {
    checkSettings(settings);
    const pager = new Pager(limits);
    const directory = new Directory(pager, seed);
    const totals = yield* loadRoot(pager, directory);
    const ids = yield* IdStore.open(pager, {
      stored: directory.count > 0,
      seed,
      filter,
      budgetBytes: budget.dedupBytes,
    });
    const plan = new Plan(settings);
    const alerts = new Alerts(settings, plan.alertsAt);
    const forest = { pager, pool: new LeafPool(limits.leafTrades), overheadBytes: 0, dirtyBytes: 0 };
    const symbols = new Symbols(directory, forest, plan, alerts, settings, budget.windowBytes);
    const evaluator = new Evaluator(settings.features, plan);
    return new Engine({ settings, plan, evaluator, alerts, pager, ids, symbols, totals }, forest);
  }

  /** Roughly the size of the next checkpoint. 0 when nothing has changed. */
  get dirtyBytes(): number {
    return this.#forest.dirtyBytes + this.#parts.ids.dirtyBytes + this.#parts.pager.deletions;
  }

  /** True when a checkpoint is needed to keep memory in bounds. */
  get wantsCheckpoint(): boolean {
    const { pager, ids, symbols } = this.#parts;
    const windowsNeedIt =
      symbols.bytes > symbols.budgetBytes && this.#forest.dirtyBytes > symbols.budgetBytes / 16;
    return (
      !pager.checkpointing &&
      (this.dirtyBytes >= pager.limits.checkpointBytes || ids.needsCheckpoint || windowsNeedIt)
    );
  }

  /** The wall time before which `sweep` has nothing to do. */
  get nextSweepUs(): number {
    return this.#sweeper.nextUs;
  }

  /**
   * Derives the index that the store lacks. While it returns true, store a checkpoint and call it again: those
   * hold derived pages only. Without this, the first batch derives all of it in memory.
   */
  warm(): Work<boolean> {
    return this.#parts.ids.warm(true);
  }

  /** Gives every pending row its verdict, and fills `results`. */
  process(batch: TickBatch, results: Results, nowUs: number): Work<void> {
    return this.#process(batch, results, nowUs, nowUs);
  }

  /** Processes input again after a crash. The wall clock rejected none of it the first time, and rejects none now. */
  rerun(batch: TickBatch, results: Results, nowUs: number): Work<void> {
    return this.#process(batch, results, nowUs, Infinity);
  }

  /**
   * Does what the wall clock asks for. Each idle refresh is an accepted row, and gaps are events. Call it only
   * when caught up with the input, and again at once while it returns true.
   */
  sweep(batch: TickBatch, results: Results, nowUs: number, everyUs: number): Work<boolean> {
    batch.clear();
    results.clear();
    return this.#sweeper.sweep(batch, results, nowUs, everyUs);
  }

  /** Reports the gaps that are open at the end of a file. Call it again while it returns true. */
  finish(results: Results): Work<boolean> {
    results.clear();
    return this.#sweeper.finish(results);
  }

  checkpoint(): Checkpoint {
    const { pager, ids, symbols, totals } = this.#parts;
    return pager.checkpoint((out) => {
      if (this.#forest.dirtyBytes > 0) {
        saveRoot(out, symbols.directory, totals);
        ids.log.establish();
      }
      symbols.save(out);
      ids.save(out);
    });
  }

  setBudget({ dedupBytes, windowBytes }: MemoryBudget): void {
    this.#parts.ids.index.budgetBytes = dedupBytes;
    this.#parts.symbols.budgetBytes = windowBytes;
  }

  describeSymbol(symbol: string): Work<SymbolReport | undefined> {
    return describeSymbol(this.#parts, symbol);
  }

  describeId(symbol: string, source: string, id: string): Work<IdReport> {
    return describeId(this.#parts, symbol, source, id);
  }

  stats(): EngineStats {
    return takeStats(this.#parts);
  }

  *#process(batch: TickBatch, results: Results, nowUs: number, latestArrivalUs: number): Work<void> {
    assert(batch.count <= BATCH_ROWS, 'a batch has at most BATCH_ROWS rows');
    const { ids, symbols, pager, settings } = this.#parts;
    const intake = this.#intake;
    results.clear();
    validateTicks(batch);
    intake.rejectFuture(batch, results, latestArrivalUs);
    symbols.relieve();
    intake.findSymbols(batch);
    yield* symbols.load();
    yield* ids.warm(false);
    intake.makeKeys(batch);
    for (let from = 0; from < batch.count;) {
      const most = Math.min(batch.count, from + ids.makeRoom());
      const to = yield* ids.lookup.prepare(from, most, intake.listDoubtful(from, most));
      while ((from = this.#applier.apply(batch, results, from, to, nowUs)) < to) yield* pager.load();
    }
    if (this.#applier.finish(batch, nowUs)) this.#sweeper.dueUs = Math.min(this.#sweeper.dueUs, nowUs);
    if (settings.horizonUs < Infinity && this.#collector.due) yield* this.#collector.collect();
  }
}
