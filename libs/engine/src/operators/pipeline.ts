import type { FindingCounts } from '../findings/finding-counts';
import { Findings } from '../findings/findings';
import type { IdStore } from '../ids/id-store';
import type { ReplayedPage } from '../journal/replay';
import type { Results } from '../results';
import type { EngineSettings } from '../settings';
import type { Arena } from '../state/arena';
import type { Directory } from '../state/directory';
import type { Pager } from '../state/pager';
import type { Root } from '../state/root';
import type { Snapshots } from '../state/snapshots';
import { Section } from '../state/symbol-record';
import type { RecordFormat } from '../state/symbols';
import { Verdict, type TickBatch } from '../tick/batch';
import type { Work } from '../work';
import { Alerts } from './alerts';
import { carryQuotes } from './carried-quote';
import { Clocks } from './clocks';
import { Deduplicator } from './deduplicator';
import { Punctuator } from './punctuator';
import { Quotes } from './quotes';
import { Retention } from './retention';
import { Run, RUN_STEPS } from './run';
import { Sequences } from './sequences';
import { SymbolView } from './symbol-view';
import { TickValues } from './tick-values';
import { Totals } from './totals';
import { Windows } from './windows';

/** Makes the operators, and takes runs through them in order: the same for live ticks and for a replay. */
export class Pipeline {
  readonly clocks: Clocks;
  readonly deduplicator: Deduplicator;
  readonly sequences: Sequences;
  readonly windows: Windows;
  readonly alerts: Alerts;
  readonly findings: Findings;
  readonly punctuator: Punctuator;
  readonly retention: Retention;
  readonly view: SymbolView;
  readonly format: RecordFormat;
  readonly #quotes: Quotes;
  readonly #totals: Totals;
  readonly #tickValues: TickValues;
  readonly #carriesQuote: boolean;
  readonly #run = new Run();
  readonly #pager: Pager;
  readonly #ids: IdStore;
  readonly #snapshots: Snapshots;

  constructor(
    arena: Arena,
    pager: Pager,
    directory: Directory,
    snapshots: Snapshots,
    ids: IdStore,
    counts: FindingCounts,
    settings: EngineSettings,
    root: Root,
  ) {
    const rules = { horizonUs: settings.horizonUs, amendmentsPerId: pager.limits.amendmentsPerId };
    const clocks = new Clocks(arena, settings, root.newestEventUs);
    const sequences = new Sequences(arena, pager, directory, settings);
    const quotes = new Quotes(arena, pager, snapshots, settings);
    const totals = new Totals(arena);
    const alerts = new Alerts(arena, directory, snapshots, settings);
    const tickValues = new TickValues(arena, settings, Section.Planned + alerts.cells);
    const windowsAt = Section.Planned + alerts.cells + tickValues.cells;
    const windows = new Windows(arena, pager, directory, snapshots, clocks, settings, windowsAt);
    const { sections, bars } = windows;
    const sources = { clocks, sequences, totals, windows };
    this.deduplicator = new Deduplicator(arena, ids, snapshots, sources, rules, root.unmatchedAmendments);
    this.view = new SymbolView(clocks, quotes, windows, tickValues);
    this.punctuator = new Punctuator(
      arena,
      directory,
      snapshots,
      sequences,
      alerts,
      bars,
      this.view,
      settings,
      root.sweptUnder,
    );
    const watched = { alerts, sequences, view: this.view };
    this.findings = new Findings(arena, directory, snapshots, counts, watched, settings);
    this.retention = new Retention(arena, directory, clocks, sections);
    this.format = {
      cells: windowsAt + sections.cells + bars.cells,
      operators: [
        clocks,
        this.deduplicator,
        this.punctuator,
        quotes,
        totals,
        alerts,
        sequences,
        sections,
        tickValues,
        bars,
        this.retention,
        this.findings,
      ],
      shed: (at, tooFull) => sections.shed(at, tooFull),
      spill: (at, all, tooFull) => {
        quotes.spill(at, tooFull);
        sections.spill(at, all, tooFull, bars.neededLeaves(at));
      },
      collapse: (at, tooFull) => sections.collapse(at, tooFull),
    };
    this.clocks = clocks;
    this.sequences = sequences;
    this.windows = windows;
    this.alerts = alerts;
    this.#quotes = quotes;
    this.#totals = totals;
    this.#tickValues = tickValues;
    this.#carriesQuote = settings.carriesQuote === true;
    this.#pager = pager;
    this.#ids = ids;
    this.#snapshots = snapshots;
  }

  /** Roughly the memory of the trades and quotes that cannot leave it before their symbols' next snapshots. */
  get changedBytes(): number {
    return this.windows.changedBytes + this.#quotes.changedBytes;
  }

  /** Judges and applies a batch whose symbols are in memory and whose keys are made. */
  *process(batch: TickBatch, addresses: Int32Array, results: Results, wallUs: number): Work<void> {
    const run = this.#run;
    for (let from = 0; from < batch.count;) {
      const to = yield* this.deduplicator.prepare(addresses, from, batch.count);
      while (from < to) {
        from = this.deduplicator.judge(batch, addresses, from, to, run, results);
        if (this.#pager.waiting) yield* this.#pager.load();
        const rest = this.#apply(batch, results, wallUs);
        if (rest !== undefined) yield* rest;
      }
    }
  }

  /** Applies rows that have had their verdicts, and whose results have been written. */
  *replay({ batch, symbols, addresses, effects, number, bytesBehind, wallUs }: ReplayedPage): Work<void> {
    const run = this.#run;
    this.#ids.keys.fill(batch, symbols, addresses);
    this.deduplicator.rememberRanks(addresses, batch.count);
    this.#snapshots.journalAt(number, this.#ids.journal.endBytes - bytesBehind);
    for (let row = 0; row < batch.count; row++) {
      const accepted = batch.verdict[row] === Verdict.Pending;
      const step = run.add(row, addresses[row], this.#snapshots.countEntry(addresses[row]), accepted);
      run.timeUs[step] = batch.timeUs[row];
      if (accepted) this.clocks.advance(run, step);
      else this.clocks.show(run, step);
      const effect = effects.size > 0 ? effects.get(row) : undefined;
      if (effect !== undefined) run.effects.set(step, effect);
      if (run.count === RUN_STEPS || row === batch.count - 1)
        yield* this.#apply(batch, undefined, wallUs) ?? [];
    }
  }

  /** Returns what is left to do, if the run needs pages. Most do not, and a generator costs as much as a tick's step. */
  #apply(batch: TickBatch, results: Results | undefined, wallUs: number): Work<void> | undefined {
    const run = this.#run;
    const evaluated = results ?? this.#tickValues.resultsForReplay(batch.count);
    run.batch = batch;
    this.sequences.apply(batch, run, wallUs);
    this.#ids.sources.apply(batch, run);
    this.#totals.apply(batch, run);
    const quoted = this.#quotes.apply(batch, run, 0);
    const windowed = quoted < run.count ? undefined : this.windows.apply(batch, run, evaluated);
    if (windowed === run.count) return void this.#conclude(batch, results, evaluated, wallUs);
    return this.#resume(batch, results, evaluated, wallUs, quoted, windowed);
  }

  /** `quoted` and `windowed` are the steps at which those operators stopped. The windows may not have begun. */
  *#resume(
    batch: TickBatch,
    results: Results | undefined,
    evaluated: Results | undefined,
    wallUs: number,
    quoted: number,
    windowed: number | undefined,
  ): Work<void> {
    const run = this.#run;
    for (let step = quoted; step < run.count; step = this.#quotes.apply(batch, run, step))
      yield* this.#pager.load();
    yield* this.windows.resume(batch, run, windowed ?? this.windows.apply(batch, run, evaluated), evaluated);
    this.#conclude(batch, results, evaluated, wallUs);
  }

  #conclude(
    batch: TickBatch,
    results: Results | undefined,
    evaluated: Results | undefined,
    wallUs: number,
  ): void {
    const run = this.#run;
    if (evaluated !== undefined) this.#tickValues.apply(run, evaluated);
    if (results !== undefined && this.#carriesQuote) carryQuotes(batch, run, results);
    if (results !== undefined) this.alerts.apply(run, results);
    this.punctuator.apply(run, wallUs);
    run.finish(results?.events);
  }
}
