import {
  addTick,
  batchRowsFor,
  DEFAULT_LIMITS,
  driveSync,
  Engine,
  Results,
  SieveError,
  TickBatch,
  Verdict,
  VERDICT_NAMES,
  type Bar,
  type CarriedField,
  type SieveEvent,
  type TextColumn,
  type Tick,
  type Work,
} from '@ticksieve/engine';
import { randomInt } from 'node:crypto';
import type { Config } from '../config';
import type { CarriedValues, Emitted, FeatureValues, Sieve, TickResult } from './api';
import { ColumnInput } from './column-input';
import { ColumnOutput } from './column-output';
import type { ColumnResults, TickColumns } from './columns';
import { carriedValue, featureReader, type FeatureReader } from './records';
import { typeFault } from './type-fault';

/** Nothing is ever recovered, so this only bounds how long expired ids wait for their symbols' snapshots. */
const REPLAY_BYTES = 32 << 20;
const limits = { ...DEFAULT_LIMITS, replayBytes: REPLAY_BYTES, backlogReplayBytes: REPLAY_BYTES };

/** Asking the engine whether it wants a checkpoint costs a tenth of a `push`. */
const CHECKED_EVERY_ROWS = 64;

const KEY_MISSING = 'dedup_key is missing, though dedup.key is set';

/** An engine whose pages lie in a Map. */
export class MemorySieve implements Sieve {
  readonly #pages = new Map<string, Uint8Array>();
  readonly #batch: TickBatch;
  readonly #results: Results;
  readonly #names: readonly string[];
  readonly #carry: readonly CarriedField[];
  readonly #hasBars: boolean;
  readonly #needsKey: boolean;
  readonly #readFeatures: FeatureReader;
  /** By row, the caller's own strings, which its results share. */
  readonly #symbols: string[] = [];
  readonly #ids: string[] = [];
  readonly #readPage = (key: string): Uint8Array | undefined => this.#pages.get(key);
  readonly #engine: Engine;
  #failure: unknown;
  #uncheckedRows = 0;

  constructor({ engine: settings, budget, filter, input, carry }: Config) {
    this.#carry = carry;
    this.#hasBars = settings.bars !== undefined;
    this.#names = settings.features.map(({ name }) => name);
    this.#readFeatures = featureReader(this.#names);
    this.#needsKey = input.dedupKey !== undefined;
    this.#batch = new TickBatch(batchRowsFor(this.#names.length), settings.extra);
    this.#results = new Results(this.#names.length, this.#batch.capacity);
    this.#engine = this.#drive(Engine.open({ settings, budget, filter, limits, seed: randomInt(2 ** 31) }));
  }

  push(tick: Tick): TickResult & Emitted {
    this.#batch.clear();
    this.#add(tick);
    this.#process();
    const result = this.#resultOf(0) as TickResult & { events: SieveEvent[] };
    const bars: Bar[] = [];
    result.events = [];
    this.#settle(result.events, bars, 1);
    return this.#withBars(result, bars);
  }

  pushMany(ticks: Iterable<Tick>): { results: TickResult[] } & Emitted {
    const output = this.#withBars({ results: [], events: [] }, []);
    this.#batch.clear();
    for (const tick of ticks) {
      this.#add(tick);
      if (this.#batch.count === this.#batch.capacity) this.#flush(output.results, output);
    }
    if (this.#batch.count > 0) this.#flush(output.results, output);
    return output;
  }

  pushColumns(columns: TickColumns): ColumnResults {
    const batch = this.#batch;
    const input = new ColumnInput(columns, batch);
    const output = new ColumnOutput(input.rows, this.#names, this.#carry);
    for (let from = 0; from < input.rows; from += batch.count) {
      for (const [row, values] of input.fill(from)) {
        const fault = typeFault({ symbol: batch.getText(batch.symbol, row), ...values } as Tick, batch.extra);
        if (fault !== undefined) batch.reject(row, Verdict.Invalid, fault);
      }
      if (this.#needsKey) this.#rejectKeyless();
      this.#process();
      output.take(batch, this.#results, from);
      this.#settle(output.columns.events, output.columns.bars);
    }
    return output.columns;
  }

  features(symbol: string): FeatureValues | undefined {
    return this.#drive(this.#engine.describeSymbol(symbol))?.features;
  }

  finish(): SieveEvent[] & Emitted {
    const { events, bars }: Emitted = { events: [], bars: [] };
    for (let more = true; more;) {
      this.#results.clear();
      more = this.#drive(this.#engine.finish(this.#results));
      this.#settle(events, bars);
    }
    // A program that prints or compares the result still sees a plain list of events.
    return Object.defineProperties(events, {
      events: { value: events },
      bars: { value: bars },
    }) as SieveEvent[] & Emitted;
  }

  /** Adds the bars so that a program which has none, and prints or compares its results, does not see the property. */
  #withBars<T extends object>(output: T, bars: Bar[]): T & { bars: Bar[] } {
    const whole = output as T & { bars: Bar[] };
    if (!this.#hasBars) return Object.defineProperty(whole, 'bars', { value: bars });
    whole.bars = bars;
    return whole;
  }

  #add(tick: Tick): void {
    const batch = this.#batch;
    const fault =
      typeFault(tick, batch.extra) ?? (this.#needsKey && !tick.dedup_key ? KEY_MISSING : undefined);
    this.#symbols[batch.count] = tick?.symbol;
    this.#ids[batch.count] = tick?.event_id ?? '';
    if (fault === undefined) addTick(batch, tick);
    else batch.reject(batch.addRow(), Verdict.Invalid, fault);
  }

  #rejectKeyless(): void {
    const batch = this.#batch;
    for (let row = 0; row < batch.count; row++) {
      const isKeyless = batch.dedupKey.length[row] === 0 && batch.symbol.length[row] > 0;
      if (isKeyless && batch.verdict[row] === Verdict.Pending)
        batch.reject(row, Verdict.Invalid, KEY_MISSING);
    }
  }

  #process(): void {
    this.#drive(this.#engine.process(this.#batch, this.#results, Date.now() * 1000));
  }

  #flush(results: TickResult[], { events, bars }: Emitted): void {
    this.#process();
    for (let row = 0; row < this.#batch.count; row++) results.push(this.#resultOf(row));
    this.#batch.clear();
    this.#settle(events, bars);
  }

  #resultOf(row: number): TickResult {
    const batch = this.#batch;
    const verdict = VERDICT_NAMES[batch.verdict[row]];
    if (verdict === 'duplicate') return { verdict };
    if (verdict !== 'accepted') return { verdict, detail: batch.details.get(row) } as TickResult;

    const record = {
      verdict,
      symbol: this.#textOf(batch.symbol, row, this.#symbols[row]),
      event_id: this.#textOf(batch.eventId, row, this.#ids[row]) || null,
      event_time_us: batch.timeUs[row],
      as_of_us: this.#results.asOfUs[row],
      features: this.#readFeatures(this.#results.features, row * this.#names.length),
    };
    return this.#carry.length === 0 ? record : Object.assign(record, { carried: this.#carriedOf(row) });
  }

  /** The text as the engine has it. Only one that is not ASCII can differ from what was given. */
  #textOf(column: TextColumn, row: number, given: string): string {
    return given.length === column.length[row] ? given : this.#batch.getText(column, row);
  }

  #carriedOf(row: number): CarriedValues {
    const carried: Record<string, string | number | null> = {};
    for (const field of this.#carry)
      carried[field.name] = carriedValue(field, this.#batch, this.#results, row);
    return carried;
  }

  /** Collects the events and bars, and lets the engine put pages away. */
  #settle(events: SieveEvent[], bars: Bar[], rows = CHECKED_EVERY_ROWS): void {
    for (const bar of this.#results.bars) bars.push(bar);
    for (const event of this.#results.events) events.push(event);
    this.#uncheckedRows += rows;
    if (this.#uncheckedRows < CHECKED_EVERY_ROWS) return;
    this.#uncheckedRows = 0;
    if (!this.#engine.wantsCheckpoint) return;
    const checkpoint = this.#engine.checkpoint();
    for (const { key, bytes } of checkpoint.changes) {
      if (bytes) this.#pages.set(key, new Uint8Array(bytes));
      else this.#pages.delete(key);
    }
    checkpoint.stored();
  }

  /** Work that throws, as a user's aggregate may, leaves the engine half-way through a tick. */
  #drive<T>(work: Work<T>): T {
    if (this.#failure !== undefined) {
      const message = 'This sieve failed in the middle of a tick. Open a new one.';
      throw new SieveError('fatal', 'sieve_failed', message, { cause: this.#failure });
    }
    try {
      return driveSync(work, this.#readPage);
    } catch (error) {
      this.#failure = error;
      throw error;
    }
  }
}
