import { featureRows, TextBuffer, type FeatureRows } from '@ticksieve/codec';
import {
  readTick,
  SieveError,
  Verdict,
  VERDICT_NAMES,
  type Bar,
  type Results,
  type SieveEvent,
  type TickBatch,
} from '@ticksieve/engine';
import { compareEvents, compareFeatures, Oracle, type OracleEvent } from '@ticksieve/oracle';
import type { Config } from '../config';
import type { FileBatch } from '../files/read-ticks';
import { formatCount } from '../printable';

/** Holds the engine to the brute-force oracle, and keeps the first difference. */
export class Verifier {
  readonly #oracle: Oracle;
  readonly #every: number;
  readonly #hasBars: boolean;
  readonly #carriedNames: readonly string[];
  /** Fields are carried by the writer, so they are read back from what it writes. */
  readonly #carriedRows: FeatureRows;
  readonly #buffer = new TextBuffer();
  readonly #lastEvents: SieveEvent[] = [];
  readonly #lastBars: Bar[] = [];
  #difference: string | undefined;
  #accepted = 0;
  #recomputed = 0;

  /** Features are recomputed for one accepted tick in `every`. Verdicts, events and bars always are. */
  constructor({ engine: settings, carry }: Pick<Config, 'engine' | 'carry'>, every: number) {
    this.#oracle = new Oracle(settings);
    this.#every = every;
    this.#carriedNames = carry.map(({ name }) => name);
    this.#carriedRows = featureRows('jsonl', [], carry);
    this.#hasBars = settings.bars !== undefined;
  }

  batch({ batch, origin }: FileBatch, results: Results, nowUs: number): void {
    if (this.#difference !== undefined) return;
    const events: OracleEvent[] = [];
    const where = (row: number): string => `${origin(row).file}:${origin(row).line}`;
    for (let row = 0; row < batch.count; row++) {
      const difference = this.#compareRow(batch, results, row, nowUs, events);
      if (difference === undefined) continue;
      this.#difference = `at ${where(row)}: ${difference}`;
      return;
    }
    const difference = compareEvents(events, results.events) ?? this.#oracle.compareBars(results.bars);
    if (difference !== undefined)
      this.#difference = `between ${where(0)} and ${where(batch.count - 1)}: ${difference}`;
  }

  ending(results: Results): void {
    for (const event of results.events) this.#lastEvents.push(event);
    for (const bar of results.bars) this.#lastBars.push(bar);
  }

  /** Says what was checked, or throws the first difference. */
  conclude(): string {
    const atEnd =
      compareEvents(this.#oracle.finish(), this.#lastEvents) ??
      this.#oracle.compareBars(this.#lastBars, 'end');
    const difference = this.#difference ?? (atEnd && `at the end of the input: ${atEnd}`);
    if (difference)
      throw new SieveError('fatal', 'verify_failed', `--verify found a difference ${difference}`);
    return `Verified: no difference in the verdicts, the events${this.#hasBars ? ', the bars' : ''} or ${formatCount(this.#recomputed)} recomputed features records.`;
  }

  #compareRow(
    batch: TickBatch,
    results: Results,
    row: number,
    nowUs: number,
    events: OracleEvent[],
  ): string | undefined {
    // What could not be read is no tick, so there is nothing to recompute.
    if (batch.verdict[row] === Verdict.Invalid) return undefined;
    const tick = readTick(batch, row);
    const verdict = VERDICT_NAMES[batch.verdict[row]];
    const observed = (_name: string, index: number): number =>
      results.features[row * results.featureCount + index];
    const expected =
      verdict === 'skipped' ? this.#oracle.skip(tick) : this.#oracle.push(tick, nowUs, observed);
    for (const event of expected.events) events.push(event);
    if (verdict !== expected.verdict)
      return `the verdict is ${verdict}, but recomputing gives ${expected.verdict}`;
    if (verdict !== 'accepted') return undefined;
    if (results.asOfUs[row] !== expected.asOfUs) {
      return `as_of_us is ${results.asOfUs[row]}, but recomputing gives ${expected.asOfUs}`;
    }
    if (expected.derivedQty !== undefined && tick.qty !== expected.derivedQty)
      return `qty is ${tick.qty}, but recomputing gives ${expected.derivedQty}`;
    if (results.featureCount === 0 || this.#accepted++ % this.#every !== 0) return undefined;
    this.#recomputed++;
    const difference = compareFeatures(this.#oracle.features(tick.symbol), observed);
    if (difference !== undefined || this.#carriedNames.length === 0) return difference;
    this.#carriedRows.write(this.#buffer, batch, results, row);
    const record = JSON.parse(new TextDecoder().decode(this.#buffer.take())) as Record<string, unknown>;
    return this.#oracle.compareCarried(tick, this.#carriedNames, record);
  }
}
