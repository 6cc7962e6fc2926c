import { assert, copyBytes, Verdict, type Results, type TickBatch } from '@ticksieve/engine';
import type { OutputEncoder } from '../ports/codec';
import type { RowHeaders } from '../ports/probe';
import { NO_HEADERS, writeKeyed, type RecordColumns, type RecordWriter } from '../ports/records';
import type { Intake } from './intake';
import { LatestFeatures, type Cause } from './latest-features';
import { writeRejections } from './rejections';
import type { TaskAttempt } from './task-attempt';

/** From this length on, a native copy is worth the subarray that it needs. */
const NATIVE_COPY_BYTES = 256;

/** Writes what the engine made of a batch into the open transaction, and counts it. */
export class Outputs {
  readonly #attempt: TaskAttempt;
  readonly #encoder: OutputEncoder;
  readonly #latest: LatestFeatures | undefined;

  constructor(attempt: TaskAttempt, encoder: OutputEncoder) {
    const { emit, engine } = attempt.context.settings;
    this.#attempt = attempt;
    this.#encoder = encoder;
    if (emit === 'latest' || attempt.context.topology.latest)
      this.#latest = new LatestFeatures(engine, encoder.carry);
  }

  ticks(records: RecordColumns, intake: Intake, results: Results, headers: RowHeaders | undefined): void {
    const { commit, context } = this.#attempt;
    const { batch } = intake;
    const pending = commit.enter();
    writeClean(commit.writer(context.topology.clean), records, batch, this.#encoder);
    this.#features(batch, results, 'tick', headers);
    this.#events(results);
    this.#bars(results);
    writeRejections(this.#attempt, this.#encoder, records, batch);
    pending.tally.addVerdicts(batch);
    pending.tally.unidentified += results.unidentified;
    if (batch.verdict[0] === Verdict.Accepted) pending.symbol ??= batch.getText(batch.symbol, 0);
  }

  sweep(batch: TickBatch, results: Results): void {
    this.#events(results);
    this.#bars(results);
    if (batch.count === 0) return;
    this.#features(batch, results, 'idle', undefined);
    this.#attempt.commit.enter().tally.refreshes += batch.count;
  }

  retirement(results: Results): void {
    const { commit, context } = this.#attempt;
    const { latest } = context.topology;
    this.#events(results);
    this.#bars(results);
    if (!latest || results.retired.length === 0) return;
    // A record that is held back must not follow its symbol's tombstone.
    this.flush();
    const out = commit.writer(latest);
    for (const symbol of results.retired) writeKeyed(out, symbol, undefined);
  }

  /** Writes what was held back for the commit. */
  flush(): void {
    const { commit, context } = this.#attempt;
    const { features, latest } = context.topology;
    if (this.#latest?.empty !== false) return;
    if (context.settings.emit === 'latest')
      this.#latest.write(commit.writer(features), this.#encoder.features);
    if (latest) {
      assert(this.#encoder.latest, 'a topic of latest values has an encoder');
      this.#latest.write(commit.writer(latest), this.#encoder.latest);
    }
    this.#latest.clear();
  }

  #features(batch: TickBatch, results: Results, cause: Cause, headers: RowHeaders | undefined): void {
    if (results.featureCount === 0) return;
    this.#latest?.keep(batch, results, cause, headers);
    if (this.#attempt.context.settings.emit === 'latest') return;
    const out = this.#attempt.commit.writer(this.#attempt.context.topology.features);
    const encoder = this.#encoder;
    for (let row = 0; row < batch.count; row++) {
      if (batch.verdict[row] !== Verdict.Accepted) continue;
      encoder.features(out, batch, results, row, cause, headers?.get(row) ?? NO_HEADERS);
    }
  }

  #bars({ bars }: Results): void {
    if (bars.length === 0) return;
    const { commit, context } = this.#attempt;
    assert(context.topology.bars && this.#encoder.bar, 'bars have a topic and an encoder');
    const out = commit.writer(context.topology.bars);
    for (const bar of bars) this.#encoder.bar(out, bar);
    commit.enter().tally.bars += bars.length;
  }

  #events({ events }: Results): void {
    if (events.length === 0) return;
    const { commit, context } = this.#attempt;
    const out = commit.writer(context.topology.events);
    const pending = commit.enter();
    for (const event of events) {
      this.#encoder.event(out, event);
      pending.tally.addEvents(event.type, 1);
      pending.events.push(event);
    }
  }
}

function writeClean(
  out: RecordWriter,
  records: RecordColumns,
  batch: TickBatch,
  { clean }: OutputEncoder,
): void {
  const { textView, symbol, verdict } = batch;
  for (let row = 0; row < batch.count; row++) {
    if (verdict[row] !== Verdict.Accepted) continue;
    if (clean) clean(out, batch, row);
    else passOn(out, textView, symbol.at[row], symbol.length[row], records, row);
  }
}

/** Writes a record's value and headers, byte for byte, under another key. */
export function passOn(
  out: RecordWriter,
  key: DataView,
  keyAt: number,
  keyLength: number,
  records: RecordColumns,
  row: number,
): void {
  const from = records.valueAt[row];
  const length = records.valueLength[row];
  const at = out.begin(key, keyAt, keyLength, Math.max(length, 0), records.headersLength[row]);
  if (length < NATIVE_COPY_BYTES) copyBytes(records.view, from, length, out.view, at);
  else out.bytes.set(records.bytes.subarray(from, from + length), at);
  out.end(length, records.view, records.headersAt[row]);
}
