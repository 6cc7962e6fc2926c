import {
  MAX_SYMBOL_BYTES,
  Verdict,
  type EngineSettings,
  type Results,
  type SieveEvent,
  type TickBatch,
} from '@ticksieve/engine';
import type { FileBatch } from '../files/read-ticks';
import { barColumn, clearedColumn, Column, raisedColumn } from './contents';
import { bucketsFor, Envelopes } from './envelopes';
import { describeEvent, describeRow, Examples } from './examples';
import { KeptBars } from './kept-bars';
import { SymbolPlaces } from './symbol-places';

const LEAST_BUCKETS_A_SYMBOL = 8;
const MOST_COUNTS = 2 ** 19;

/** The upper ends of the lateness bands, inclusive. */
export const LATENESS_BANDS_US = [0, 1e3, 1e4, 1e5, 1e6, 1e7, 6e7, 6e8, 36e8, Infinity];

const SEQUENCE_COLUMNS = {
  gap: Column.Gap,
  gap_filled: Column.GapFilled,
  sequence_reset: Column.SequenceReset,
};

/** All that the report shows. Every row is counted, and yet its memory has a fixed bound. */
export class Findings {
  readonly settings: EngineSettings;
  readonly symbols: SymbolPlaces;
  readonly envelopes: Envelopes;
  readonly examples: Examples;
  /** Accepted ticks, by how far they were behind their symbol's clock. */
  readonly lateness = new Float64Array(LATENESS_BANDS_US.length);
  readonly eventCounts = new Map<SieveEvent['type'], number>();
  readonly #columns: number;
  /** By place and then by column. */
  readonly #counts: Float64Array;
  readonly #bars = new KeptBars();
  readonly #alertNumbers: ReadonlyMap<string, number>;
  readonly #barColumns: ReadonlyMap<string, number>;

  constructor(settings: EngineSettings) {
    const { features, alerts, bars = [] } = settings;
    this.settings = settings;
    this.#columns = barColumn(alerts.length, bars.length);
    const places = Math.floor(
      Math.min(bucketsFor(features.length) / LEAST_BUCKETS_A_SYMBOL, MOST_COUNTS / this.#columns),
    );
    this.symbols = new SymbolPlaces(places - 1);
    this.envelopes = new Envelopes(places, features.length);
    this.examples = new Examples(this.#columns);
    this.#counts = new Float64Array(places * this.#columns);
    this.#alertNumbers = new Map(alerts.map(({ name }, alert) => [name, alert]));
    this.#barColumns = new Map(bars.map(({ name }, bar) => [name, barColumn(alerts.length, bar)]));
  }

  addRows(input: FileBatch, results: Results): void {
    const { batch } = input;
    for (let row = 0; row < batch.count; row++) {
      const verdict = batch.verdict[row];
      const place = this.symbols.ofRow(batch, row);
      const nth = ++this.#counts[place * this.#columns + verdict];
      if (verdict === Verdict.Accepted) this.#addAccepted(place, batch, results, row);
      else if (verdict !== Verdict.Skipped && this.examples.wants(verdict, nth)) {
        const symbol = batch.symbol.length[row] > MAX_SYMBOL_BYTES ? '' : batch.getText(batch.symbol, row);
        this.examples.keep({ column: verdict, place, nth, symbol, text: describeRow(input, row) });
      }
    }
  }

  /** Call it after `addRows` for the same batch. */
  addEventsAndBars({ events, bars }: Results): void {
    for (const event of events) this.#addEvent(event);
    for (const bar of bars) {
      const place = this.symbols.ofName(bar.symbol);
      const series = place * this.#columns + (this.#barColumns.get(bar.bar) as number);
      if (bar.revision === 0) this.#counts[series]++;
      if (place < this.symbols.most) this.#bars.add(series, bar);
    }
  }

  countsOf(place: number): number[] {
    return Array.from(this.#counts.subarray(place * this.#columns, (place + 1) * this.#columns));
  }

  /** For each configured bar. */
  barsOf(place: number): Results['bars'][] {
    return [...this.#barColumns.values()].map((column) => this.#bars.of(place * this.#columns + column));
  }

  #addAccepted(place: number, batch: TickBatch, results: Results, row: number): void {
    const lateUs = results.asOfUs[row] - batch.timeUs[row];
    let band = 0;
    while (lateUs > LATENESS_BANDS_US[band]) band++;
    this.lateness[band]++;
    if (Number.isNaN(batch.seq[row])) {
      this.#counts[place * this.#columns + Column.Unsequenced]++;
      if (batch.eventId.length[row] + batch.dedupKey.length[row] === 0)
        this.#counts[place * this.#columns + Column.Unidentified]++;
    }
    if (place < this.symbols.most) this.envelopes.add(place, results, row);
    else this.envelopes.addUntimed(place, results, row);
  }

  #addEvent(event: SieveEvent): void {
    this.eventCounts.set(event.type, (this.eventCounts.get(event.type) ?? 0) + 1);
    const place = this.symbols.ofName(event.symbol);
    const column = this.#columnOf(event);
    const nth = ++this.#counts[place * this.#columns + column];
    if (event.type === 'gap')
      this.#counts[place * this.#columns + Column.MissingNumbers] += event.to_seq - event.from_seq + 1;
    if (event.type !== 'alert_cleared' && this.examples.wants(column, nth))
      this.examples.keep({ column, place, nth, symbol: event.symbol, text: describeEvent(event) });
  }

  #columnOf(event: SieveEvent): number {
    if (!('alert' in event)) return SEQUENCE_COLUMNS[event.type];
    const alert = this.#alertNumbers.get(event.alert) as number;
    return event.type === 'alert_raised' ? raisedColumn(alert) : clearedColumn(alert);
  }
}
