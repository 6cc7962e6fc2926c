import type { Alerts } from '../operators/alerts';
import type { Sequences } from '../operators/sequences';
import type { SymbolView } from '../operators/symbol-view';
import { LISTED_FINDINGS, type FindingsReport, type OpenGap, type RaisedAlert } from '../reports';
import type { EngineSettings } from '../settings';
import type { Arena } from '../state/arena';
import type { Directory } from '../state/directory';
import type { Snapshots } from '../state/snapshots';
import { symbolAt, type SymbolOperator } from '../state/symbol-record';
import type { Symbols } from '../state/symbols';
import type { Work } from '../work';
import { Row, ROW_CELLS, type FindingCounts } from './finding-counts';
import { Newest } from './newest';

/** They are all in memory together, whatever the budget. */
const SYMBOLS_AT_ONCE = 1024;
const NO_FINDINGS = new Float64Array(ROW_CELLS);

export interface FindingSources {
  readonly alerts: Alerts;
  readonly sequences: Sequences;
  readonly view: SymbolView;
}

/**
 * Totals and lists the raised alerts and open gaps of all symbols. A symbol is counted as each snapshot is taken, so
 * ticks cost nothing here. A query counts only the symbols that have changed since, and reads only those it lists.
 */
export class Findings implements SymbolOperator {
  readonly #row = new Float64Array(ROW_CELLS);
  readonly #arena: Arena;
  readonly #directory: Directory;
  readonly #snapshots: Snapshots;
  readonly #counts: FindingCounts;
  readonly #sources: FindingSources;
  /** The settings that decide what counts. */
  readonly #rules: string;

  constructor(
    arena: Arena,
    directory: Directory,
    snapshots: Snapshots,
    counts: FindingCounts,
    sources: FindingSources,
    { horizonUs, alerts }: EngineSettings,
  ) {
    this.#arena = arena;
    this.#directory = directory;
    this.#snapshots = snapshots;
    this.#counts = counts;
    this.#sources = sources;
    this.#rules = JSON.stringify([horizonUs, ...alerts.map(({ name }) => name).sort()]);
  }

  /** After a change of settings it counts the symbols that hold findings again, and after an upgrade all symbols. */
  *recount(symbols: Symbols): Work<void> {
    const counts = this.#counts;
    const { count, names } = this.#directory;
    if (counts.rules === this.#rules) return;
    const doubtful: number[] = [];
    if (counts.rules !== undefined) counts.forEachHeld((symbol) => doubtful.push(symbol));
    else for (let symbol = 0; symbol < count; symbol++) if (names.has(symbol)) doubtful.push(symbol);
    for (let from = 0; from < doubtful.length; from += SYMBOLS_AT_ONCE) {
      for (const at of yield* load(symbols, doubtful.slice(from, from + SYMBOLS_AT_ONCE))) this.write(at);
    }
    counts.rules = this.#rules;
  }

  *report(symbols: Symbols): Work<FindingsReport> {
    const [byAlert, byGap] = [new Newest<number>(LISTED_FINDINGS), new Newest<number>(LISTED_FINDINGS)];
    let [alertsTotal, gapsTotal] = [0, 0];
    const add = (symbol: number, cells: Float64Array, at: number): void => {
      alertsTotal += cells[at + Row.Alerts];
      gapsTotal += cells[at + Row.Gaps];
      if (cells[at + Row.Alerts] > 0) byAlert.add(cells[at + Row.AlertUs], symbol);
      if (cells[at + Row.Gaps] > 0) byGap.add(cells[at + Row.GapUs], symbol);
    };
    const { addresses } = this.#directory;
    this.#snapshots.forEachUnsaved((at) => add(symbolAt(this.#arena, at), this.#count(at), 0));
    this.#counts.forEachHeld((symbol, cells, at) => {
      if (addresses[symbol] === 0 || this.#snapshots.isSaved(addresses[symbol])) add(symbol, cells, at);
    });
    // Each of the newest findings belongs to one of the symbols whose newest finding is newest.
    const raisedAlerts = this.#alertsOf(yield* load(symbols, byAlert.items()));
    const openGaps = this.#gapsOf(yield* load(symbols, byGap.items()));
    return { raisedAlerts, alertsTotal, openGaps, gapsTotal };
  }

  /** It has no section in a symbol's page. */
  read(): void {
    return undefined;
  }

  write(at: number): void {
    this.#counts.set(symbolAt(this.#arena, at), this.#count(at));
  }

  release(at: number, discarded: boolean): void {
    if (discarded) this.#counts.set(symbolAt(this.#arena, at), NO_FINDINGS);
  }

  /** The row is valid until the next call. */
  #count(at: number): Float64Array {
    const { alerts, sequences, view } = this.#sources;
    if (!alerts.holdsAny(at) && !sequences.holdsReported(at)) return NO_FINDINGS;
    const row = this.#row.fill(0);
    const run = view.of(at);
    row[Row.Held] = 1;
    alerts.forEachRaised(run, (asOfUs) => {
      row[Row.Alerts]++;
      row[Row.AlertUs] = Math.max(row[Row.AlertUs], asOfUs);
    });
    sequences.forEachReported(run, (asOfUs) => {
      row[Row.Gaps]++;
      row[Row.GapUs] = Math.max(row[Row.GapUs], asOfUs);
    });
    return row;
  }

  #alertsOf(addresses: readonly number[]): RaisedAlert[] {
    const { alerts, view } = this.#sources;
    const newest = new Newest<RaisedAlert>(LISTED_FINDINGS);
    for (const at of addresses) {
      const symbol = this.#directory.nameOf(symbolAt(this.#arena, at));
      alerts.forEachRaised(view.of(at), (as_of_us, alert, value) =>
        newest.add(as_of_us, { symbol, as_of_us, alert, value: Number.isNaN(value) ? null : value }),
      );
    }
    return newest.items();
  }

  #gapsOf(addresses: readonly number[]): OpenGap[] {
    const { sequences, view } = this.#sources;
    const newest = new Newest<OpenGap>(LISTED_FINDINGS);
    for (const at of addresses) {
      const symbol = this.#directory.nameOf(symbolAt(this.#arena, at));
      sequences.forEachReported(view.of(at), (as_of_us, source, from_seq, to_seq) => {
        if (newest.admits(as_of_us)) newest.add(as_of_us, { symbol, as_of_us, source, from_seq, to_seq });
      });
    }
    return newest.items();
  }
}

/** Gives their addresses, which are valid until the next call. */
function* load(symbols: Symbols, numbers: readonly number[]): Work<number[]> {
  symbols.relieve();
  const addresses = numbers.map((symbol) => symbols.want(symbol));
  yield* symbols.load();
  return addresses;
}
