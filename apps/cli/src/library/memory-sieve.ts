import {
  addTick,
  batchRowsFor,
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
  type Tick,
  type Work,
} from '@ticksieve/engine';
import { randomInt } from 'node:crypto';
import type { Config } from '../config';
import type { CarriedValues, Emitted, FeatureValues, Sieve, TickResult } from './api';
import { typeFault } from './type-fault';

/** An engine whose pages lie in a Map. */
export class MemorySieve implements Sieve {
  readonly #pages = new Map<string, Uint8Array>();
  readonly #batch: TickBatch;
  readonly #results: Results;
  readonly #names: readonly string[];
  readonly #carry: readonly CarriedField[];
  readonly #hasBars: boolean;
  readonly #needsKey: boolean;
  /** Copying this gives every record one shape, however many features it has. */
  readonly #nulls: FeatureValues;
  readonly #engine: Engine;
  #failure: unknown;

  constructor({ engine: settings, budget, filter, input, carry }: Config) {
    this.#carry = carry;
    this.#hasBars = settings.bars !== undefined;
    this.#names = settings.features.map(({ name }) => name);
    this.#nulls = Object.fromEntries(this.#names.map((name) => [name, null]));
    this.#needsKey = input.dedupKey !== undefined;
    this.#batch = new TickBatch(batchRowsFor(this.#names.length), settings.extra);
    this.#results = new Results(this.#names.length, this.#batch.capacity);
    this.#engine = this.#drive(Engine.open({ settings, budget, filter, seed: randomInt(2 ** 31) }));
  }

  push(tick: Tick): TickResult & Emitted {
    const { results, events, bars } = this.pushMany([tick]);
    return this.#withBars(Object.assign(results[0], { events }), bars);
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

  features(symbol: string): FeatureValues | undefined {
    return this.#drive(this.#engine.describeSymbol(symbol))?.features;
  }

  finish(): SieveEvent[] & Emitted {
    const { events, bars }: Emitted = { events: [], bars: [] };
    for (let more = true; more;) {
      this.#results.clear();
      more = this.#drive(this.#engine.finish(this.#results));
      this.#settle({ events, bars });
    }
    // To a program that prints or compares it, this stays a plain list of events.
    return Object.defineProperties(events, {
      events: { value: events },
      bars: { value: bars },
    }) as SieveEvent[] & Emitted;
  }

  /** A program that has no bars, and prints or compares what it gets, sees none. */
  #withBars<T extends object>(output: T, bars: Bar[]): T & { bars: Bar[] } {
    return Object.defineProperty(output as T & { bars: Bar[] }, 'bars', {
      value: bars,
      enumerable: this.#hasBars,
    });
  }

  #add(tick: Tick): void {
    const fault =
      typeFault(tick, this.#batch.extra) ??
      (this.#needsKey && !tick.dedup_key ? 'dedup_key is missing, though dedup.key is set' : undefined);
    if (fault === undefined) addTick(this.#batch, tick);
    else this.#batch.reject(this.#batch.addRow(), Verdict.Invalid, fault);
  }

  #flush(results: TickResult[], emitted: Emitted): void {
    this.#drive(this.#engine.process(this.#batch, this.#results, Date.now() * 1000));
    for (let row = 0; row < this.#batch.count; row++) results.push(this.#resultOf(row));
    this.#batch.clear();
    this.#settle(emitted);
  }

  #resultOf(row: number): TickResult {
    const batch = this.#batch;
    const verdict = VERDICT_NAMES[batch.verdict[row]];
    if (verdict === 'duplicate') return { verdict };
    if (verdict !== 'accepted') return { verdict, detail: batch.details.get(row) } as TickResult;

    const features = { ...this.#nulls };
    for (let at = 0, from = row * this.#names.length; at < this.#names.length; at++) {
      const value = this.#results.features[from + at];
      if (!Number.isNaN(value)) features[this.#names[at]] = value;
    }
    const record = {
      verdict,
      symbol: batch.getText(batch.symbol, row),
      event_id: batch.getText(batch.eventId, row) || null,
      event_time_us: batch.timeUs[row],
      as_of_us: this.#results.asOfUs[row],
      features,
    };
    return this.#carry.length === 0 ? record : Object.assign(record, { carried: this.#carriedOf(row) });
  }

  #carriedOf(row: number): CarriedValues {
    const [batch, results] = [this.#batch, this.#results];
    const carried: Record<string, string | number | null> = {};
    for (const field of this.#carry) {
      if (field.type === 'text')
        carried[field.name] = batch.getText(field.columnOf(batch, results), row) || null;
      else {
        const value = field.columnOf(batch, results)[row];
        carried[field.name] = field.type === 'word' ? field.words[value] : Number.isNaN(value) ? null : value;
      }
    }
    return carried;
  }

  /** Collects the events and bars, and lets the engine put pages away. */
  #settle({ events, bars }: Emitted): void {
    for (const bar of this.#results.bars) bars.push(bar);
    for (const event of this.#results.events) events.push(event);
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
      return driveSync(work, (key) => this.#pages.get(key));
    } catch (error) {
      this.#failure = error;
      throw error;
    }
  }
}
