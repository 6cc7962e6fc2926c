import { encodeText, viewOf } from './bytes';
import { assert } from './errors';
import { checkSettings } from './features/check-settings';
import { FindingCounts } from './findings/finding-counts';
import { IdCollector } from './ids/id-collector';
import { IdStore } from './ids/id-store';
import { journaledPlaces } from './journal/extra-fields';
import { JournalReplay } from './journal/replay';
import { DEFAULT_LIMITS, type Limits } from './limits';
import { listSymbols, type SymbolQuery } from './listing';
import { rejectFuture } from './operators/future';
import { Pipeline } from './operators/pipeline';
import { Retirement } from './operators/retirement';
import type { EngineStats, FindingsReport, IdReport, IdSearch, SymbolReport } from './reports';
import type { Results } from './results';
import type { EngineSettings, FilterKind, MemoryBudget } from './settings';
import { Arena } from './state/arena';
import { Directory } from './state/directory';
import { damaged } from './state/format';
import { Packer } from './state/packer';
import type { PageWriter } from './state/page-writer';
import { Pager } from './state/pager';
import { Retired } from './state/retired';
import { loadRoot, saveRoot, type Root } from './state/root';
import { Snapshots } from './state/snapshots';
import { Symbols } from './state/symbols';
import { BATCH_ROWS, TickBatch } from './tick/batch';
import { MAX_KEY_BYTES, MAX_LABEL_BYTES } from './tick/fields';
import { validateTicks } from './tick/validate';
import { upgradePage } from './upgrade/version-1';
import type { Checkpoint, Work } from './work';

/** A snapshot's size, as far as the choice of when to checkpoint is concerned. */
const SNAPSHOT_BYTES = 1024;
/**
 * The directory counts against the budget for windows. An arena cannot give back memory that it has touched, so it
 * leaves room for the directory to grow this many times over, up to a share of the budget.
 */
const DIRECTORY_GROWTH = 6;
const DIRECTORY_SHARE = 0.45;
const LEAST_ARENA_SHARE = 0.25;

export interface EngineOptions {
  readonly settings: EngineSettings;
  /** Seeds the hashes. No result depends on it. */
  readonly seed: number;
  readonly budget: MemoryBudget;
  /** How far `setBudget` is expected to raise `windowBytes`. Growing beyond this takes a copy, and so a pause. */
  readonly mostWindowBytes?: number;
  readonly filter?: FilterKind;
  readonly limits?: Limits;
}

/**
 * Verdicts, features and events for a set of symbols. A symbol's results depend on its own ticks and their
 * order alone: not on batches, budgets, checkpoints, queries, or which of its pages are in memory.
 */
export class Engine {
  /** The journal page from which `recover` has yet to replay, or Infinity. */
  #replayFromPage: number;
  #recovered = false;
  #windowBytes: number;
  readonly #settings: EngineSettings;
  readonly #pager: Pager;
  readonly #directory: Directory;
  readonly #ids: IdStore;
  readonly #arena: Arena;
  readonly #snapshots: Snapshots;
  readonly #pipeline: Pipeline;
  readonly #symbols: Symbols;
  readonly #collector: IdCollector;
  readonly #packer: Packer;
  readonly #findingCounts: FindingCounts;
  readonly #retired: Retired;
  readonly #retirement: Retirement;

  private constructor(
    { settings, budget, mostWindowBytes }: EngineOptions,
    pager: Pager,
    directory: Directory,
    ids: IdStore,
    packer: Packer,
    findingCounts: FindingCounts,
    root: Root,
  ) {
    const arena = new Arena(budget.windowBytes, mostWindowBytes);
    const snapshots = new Snapshots(arena, pager.limits);
    this.#settings = settings;
    this.#pager = pager;
    this.#directory = directory;
    this.#ids = ids;
    this.#arena = arena;
    this.#snapshots = snapshots;
    this.#replayFromPage = root.replayFromPage;
    this.#pipeline = new Pipeline(arena, pager, directory, snapshots, ids, findingCounts, settings, root);
    this.#symbols = new Symbols(arena, pager, directory, snapshots, packer, this.#pipeline.format);
    this.#collector = new IdCollector(ids, this.#pipeline.retention.isLive, pager.limits.collectPages);
    this.#packer = packer;
    this.#findingCounts = findingCounts;
    this.#retired = new Retired(pager, root.retiredSymbols);
    this.#retirement = new Retirement(
      arena,
      directory,
      this.#symbols,
      this.#pipeline,
      this.#retired,
      ids.journal,
      root.silenceFromUs,
    );
    this.#windowBytes = budget.windowBytes;
    this.#fitArena();
  }

  /**
   * Carries on from the store's pages. Symbols are read as they are needed. The settings may differ from the last
   * engine's only if that one was checkpointed until `needsReplay` was false.
   */
  static *open(options: EngineOptions): Work<Engine> {
    const { settings, seed, budget, filter, limits = DEFAULT_LIMITS } = options;
    checkSettings(settings);
    const pager: Pager = new Pager(limits, (key, type, page) => upgradePage(key, type, page, directory));
    const directory = new Directory(pager, seed);
    const root = yield* loadRoot(pager);
    yield* directory.open(root.symbols);
    if (directory.count !== root.symbols)
      throw damaged('root', 'the directory has another number of symbols');
    if (root.replayFromPage !== Infinity && root.horizonUs !== settings.horizonUs)
      throw damaged('root', 'its journal was written under another horizon');
    const stored = root.symbols > 0;
    const ids = yield* IdStore.open(pager, {
      stored,
      seed,
      filter,
      budgetBytes: budget.dedupBytes,
      extraPlaces: journaledPlaces(settings),
    });
    const packer = new Packer();
    yield* packer.open(pager, root.models);
    const findingCounts = new FindingCounts(pager);
    yield* findingCounts.open(root.symbols);
    return new Engine(options, pager, directory, ids, packer, findingCounts, root);
  }

  /** Roughly the size of the next checkpoint, or 0 when there is no reason for one. */
  get dirtyBytes(): number {
    const snapshots = this.#snapshots.requiredCount + Number(this.#snapshots.overdue);
    return this.#ids.dirtyBytes + this.#pager.deletions + snapshots * SNAPSHOT_BYTES;
  }

  /** True when a checkpoint is needed to keep memory in bounds. */
  get wantsCheckpoint(): boolean {
    const { checkpointing, limits } = this.#pager;
    return (
      !checkpointing &&
      (this.dirtyBytes >= limits.checkpointBytes || this.#ids.needsCheckpoint || this.#isCramped)
    );
  }

  /** True while some symbol's state is not all in its snapshot, so that the next engine would replay the journal. */
  get needsReplay(): boolean {
    return this.#replayFromPage !== Infinity || this.#snapshots.changedCount > 0;
  }

  /** The least `windowBytes` that would hold all the memory that windows have touched so far. */
  get neededWindowBytes(): number {
    return this.#windowBytes - this.#arena.budgetBytes + this.#arena.touchedBytes;
  }

  /** The wall time before which `sweep` has nothing to do. */
  get nextSweepUs(): number {
    return this.#replayFromPage === Infinity ? this.#pipeline.punctuator.nextUs : 0;
  }

  /** The wall time before which `retire` has nothing to do. */
  nextRetirementUs(afterUs: number): number {
    const silenceUs = Math.max(afterUs, this.#settings.horizonUs);
    return silenceUs === Infinity ? Infinity : this.#retirement.silentSinceUs + silenceUs;
  }

  /**
   * Rebuilds the part of the id index that the store lacks. While it returns true, store a checkpoint and call it
   * again. Those checkpoints hold only derived pages. Without this call, the first batch rebuilds the whole index in
   * memory.
   */
  warm(): Work<boolean> {
    return this.#ids.warm(true);
  }

  /** Brings every symbol up to the last checkpoint. Any other work does so first, if this has not been called. */
  *recover(): Work<void> {
    yield* this.#ids.warm(false);
    this.#recovered = true;
    if (this.#replayFromPage !== Infinity) yield* this.#replay();
    yield* this.#pipeline.findings.recount(this.#symbols);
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
   * Does what the wall clock asks for. Each idle refresh is an accepted row, gaps are events, and quiet symbols' bars close. Call it only
   * when caught up with the input, and again at once while it returns true.
   */
  *sweep(batch: TickBatch, results: Results, nowUs: number, everyUs: number): Work<boolean> {
    batch.clear();
    results.clear();
    yield* this.recover();
    return yield* this.#pipeline.punctuator.sweep(this.#symbols, batch, results, nowUs, everyUs);
  }

  /**
   * Retires the symbols that by `nowUs` had had no tick accepted for `afterUs`, or for the horizon if that is longer.
   * All input from before `nowUs` must have been processed. Call it again while it returns true.
   */
  *retire(results: Results, nowUs: number, afterUs: number): Work<boolean> {
    results.clear();
    yield* this.recover();
    const more = yield* this.#retirement.retire(results, nowUs, Math.max(afterUs, this.#settings.horizonUs));
    if (results.usedWallClock) this.#collector.wake();
    this.#fitArena();
    return more || (yield* this.#collector.catchUp(this.#snapshots.replayFromPage));
  }

  /** Reports the gaps and writes the bars that are open at the end of a file. Call it again while it returns true. */
  *finish(results: Results): Work<boolean> {
    results.clear();
    yield* this.recover();
    return yield* this.#pipeline.punctuator.finish(this.#symbols, results);
  }

  /**
   * A `thorough` checkpoint takes as many snapshots as one may. It needs `recover` to have run. Snapshots that
   * can wait stop at `mostSnapshotBytes`.
   */
  checkpoint(thorough = false, mostSnapshotBytes = Infinity): Checkpoint {
    assert(!thorough || this.#replayFromPage === Infinity, 'an engine recovers before a thorough checkpoint');
    return this.#pager.checkpoint((out) => {
      if (this.#replayFromPage === Infinity)
        this.#saveSymbols(out, thorough || this.#isCramped, mostSnapshotBytes);
      this.#ids.save(out);
    });
  }

  setBudget({ dedupBytes, windowBytes }: MemoryBudget): void {
    this.#ids.setBudget(dedupBytes);
    this.#windowBytes = windowBytes;
    this.#fitArena();
  }

  /** Describes a symbol. The values and alerts are those of its last features record, from a tick or a refresh. */
  *describeSymbol(symbol: string): Work<SymbolReport | undefined> {
    const found = yield* this.#lookUp(symbol);
    if (found === undefined) return undefined;
    const { punctuator, clocks, view, alerts, sequences } = this.#pipeline;
    const { features } = this.#settings;
    const asOfUs = punctuator.shownUs(found.at);
    const heardUs = punctuator.heardUs(found.at);
    const values = new Float64Array(features.length);
    yield* punctuator.showLast(found.at, values, 0);
    return {
      symbol,
      as_of_us: asOfUs,
      last_tick_us: clocks.clockUs(found.at),
      last_tick_at_ms: Number.isFinite(heardUs) ? Math.floor(heardUs / 1000) : null,
      features: Object.fromEntries(
        features.map(({ name }, at) => [name, Number.isNaN(values[at]) ? null : values[at]]),
      ),
      raised_alerts: alerts.raised(found.at),
      gaps: sequences.describe(view.of(found.at), 0),
    };
  }

  /**
   * Fills a row for each of the next symbols, with the values of `describeSymbol`. Returns the `from` of the next page,
   * if there is one.
   */
  *list(query: SymbolQuery, batch: TickBatch, results: Results): Work<number | undefined> {
    batch.clear();
    results.clear();
    yield* this.recover();
    return yield* listSymbols(this.#directory, this.#symbols, this.#pipeline, query, batch, results);
  }

  *findings(): Work<FindingsReport> {
    yield* this.recover();
    return yield* this.#pipeline.findings.report(this.#symbols);
  }

  /** With no source, it tries them all, the empty one first. Undefined for a symbol that has had no tick accepted. */
  *describeId(symbol: string, source: string | undefined, id: string): Work<IdSearch | undefined> {
    const known = yield* this.#lookUp(symbol);
    if (known === undefined) return undefined;
    const { sources } = this.#ids;
    const tried =
      source === undefined
        ? ['', ...this.#pipeline.sequences.sourcesOf(known.at), ...sources.all()]
        : [source];
    const batch = new TickBatch(1);
    const found = [];
    for (const each of new Set(tried)) {
      batch.clear();
      batch.setText(batch.source, batch.addRow(), each);
      batch.setText(batch.eventId, 0, id);
      const ticks = yield* this.#remembered(batch, known);
      if (ticks.length > 0) found.push({ source: each, ticks });
    }
    return { found, complete: source !== undefined || sources.complete };
  }

  stats(): EngineStats {
    return {
      symbols: this.#directory.names.count,
      retiredSymbols: this.#retired.count,
      residentSymbols: this.#symbols.residentCount,
      windowBytes: this.#arena.usedBytes + this.#directory.bytes + this.#findingCounts.bytes,
      newestEventUs: this.#pipeline.clocks.newestUs,
      ...this.#ids.stats(),
      pagesRead: this.#pager.pagesRead,
      unmatchedAmendments: this.#pipeline.deduplicator.unmatchedAmendments,
    };
  }

  /** True when symbols hold on to memory only because they have no snapshot. */
  get #isCramped(): boolean {
    const { usedBytes, budgetBytes } = this.#arena;
    return (
      usedBytes > budgetBytes && this.#symbols.changedBytes + this.#pipeline.changedBytes > budgetBytes / 16
    );
  }

  *#process(batch: TickBatch, results: Results, nowUs: number, latestArrivalUs: number): Work<void> {
    assert(batch.count <= BATCH_ROWS, 'a batch has at most BATCH_ROWS rows');
    const symbols = this.#symbols;
    if (!this.#recovered) yield* this.recover();
    this.#snapshots.batchCame(batch.count / batch.capacity);
    results.clear();
    validateTicks(batch);
    rejectFuture(batch, results, latestArrivalUs, this.#settings.maxFutureUs);
    symbols.relieve();
    this.#directory.wallUs = nowUs;
    this.#directory.firstJournalPage = this.#ids.journal.firstPage;
    symbols.findAll(batch);
    if (symbols.arriving) yield* symbols.load();
    if (symbols.created.length > 0) {
      this.#fitArena();
      if (this.#retired.count > 0) yield* this.#retirement.welcome(symbols.created);
    }
    this.#ids.keys.fill(batch, symbols.rowSymbols, symbols.rowAddresses);
    this.#ids.journal.wallUs = nowUs;
    yield* this.#pipeline.process(batch, symbols.rowAddresses, results, nowUs);
    if (this.#collector.due) yield* this.#collector.collect(this.#snapshots.replayFromPage);
  }

  *#replay(): Work<void> {
    const { journal } = this.#ids;
    const replay = new JournalReplay(this.#arena, journal, this.#directory, this.#settings.extra);
    yield* replay.run(this.#replayFromPage, this.#symbols, (page) => this.#pipeline.replay(page));
    this.#snapshots.journalAt(journal.headPage, journal.endBytes);
    this.#replayFromPage = Infinity;
  }

  #fitArena(): void {
    const allBytes = this.#windowBytes;
    const bytes = this.#directory.bytes + this.#findingCounts.bytes;
    const reservedBytes = Math.max(bytes, Math.min(DIRECTORY_GROWTH * bytes, DIRECTORY_SHARE * allBytes));
    this.#arena.budgetBytes = Math.max(allBytes - reservedBytes, LEAST_ARENA_SHARE * allBytes);
  }

  #saveSymbols(out: PageWriter, hurried: boolean, mostBytes: number): void {
    const journalBytes = this.#ids.journal.unsavedBytes;
    this.#snapshots.take(out, journalBytes, hurried, mostBytes, (at, ticked) =>
      this.#symbols.saveSnapshot(at, out, ticked),
    );
    this.#retired.save(out);
    if (this.#directory.count > 0) this.#findingCounts.save(out);
    if (journalBytes === 0 && out.bytesWritten === 0 && !this.#retirement.unsaved) return;
    this.#retirement.unsaved = false;
    this.#directory.save(out, hurried ? Infinity : 1);
    saveRoot(out, {
      symbols: this.#directory.count,
      newestEventUs: this.#pipeline.clocks.newestUs,
      unmatchedAmendments: this.#pipeline.deduplicator.unmatchedAmendments,
      replayFromPage: this.#snapshots.replayFromPage,
      horizonUs: this.#settings.horizonUs,
      models: this.#packer.models,
      retiredSymbols: this.#retired.count,
      silenceFromUs: this.#retirement.countsFromUs,
      sweptUnder: this.#pipeline.punctuator.sweptUnder,
    });
  }

  /** The ticks with the source and id of the batch's only row. */
  *#remembered(batch: TickBatch, { symbol, at }: { symbol: number; at: number }): Work<IdReport> {
    const [idBytes] = batch.eventId.length;
    if (idBytes === 0 || idBytes > MAX_KEY_BYTES || batch.source.length[0] > MAX_LABEL_BYTES) return [];
    const addresses = Int32Array.of(at);
    this.#ids.keys.fill(batch, Int32Array.of(symbol), addresses);
    return yield* this.#pipeline.deduplicator.describe(addresses);
  }

  /** Loads a symbol by its name. Returns undefined for one that has had no tick accepted. */
  *#lookUp(name: string): Work<{ symbol: number; at: number } | undefined> {
    yield* this.recover();
    const bytes = encodeText(name);
    const symbol = this.#directory.names.find(viewOf(bytes), 0, bytes.length);
    if (symbol < 0) return undefined;
    this.#symbols.relieve();
    const at = this.#symbols.want(symbol);
    yield* this.#symbols.load();
    return this.#pipeline.clocks.clockUs(at) === -Infinity ? undefined : { symbol, at };
  }
}
