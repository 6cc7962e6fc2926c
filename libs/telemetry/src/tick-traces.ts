import {
  defaultTextMapGetter,
  defaultTextMapSetter,
  ROOT_CONTEXT,
  SpanStatusCode,
  trace,
  type Context,
  type Tracer,
} from '@opentelemetry/api';
import { W3CTraceContextPropagator } from '@opentelemetry/core';
import { decodeText, KIND_NAMES, Verdict, VERDICT_NAMES, type TickBatch } from '@ticksieve/engine';
import {
  encodeHeaders,
  HeaderFinder,
  type TopicPartition,
  type RecordColumns,
  type RowHeaders,
} from '@ticksieve/runtime';
import { shapeOf } from './conventions';
import type { Operation } from './operation';
import { RateCap } from './rate-cap';

const TRACED_TICKS_PER_SECOND = 100;

// 00-<32 hex digits: trace>-<16: parent>-<2: flags>. The last digit is odd where the trace is sampled.
const TRACEPARENT_BYTES = 55;
const ODD_DIGITS = new Set(Array.from('13579bdf', (digit) => digit.charCodeAt(0)));
const MOST_HEADER_BYTES = 512;
const MOST_TEXT_CHARACTERS = 512;

const REASONS: Readonly<Record<number, string>> = {
  [Verdict.Duplicate]:
    'a tick with this identity and content was accepted before, or its id was released later',
  [Verdict.Skipped]: 'the record matches input.skip',
};

interface JudgedBatch {
  readonly operation: Operation;
  readonly place: TopicPartition;
  readonly records: RecordColumns;
  readonly batch: TickBatch;
}

/**
 * Carries a sampled tick's trace on to its features record, through a span for its verdict where
 * traces are exported. A tick that is not sampled allocates nothing.
 */
export class TickTraces {
  cappedBatches = 0;
  readonly #app: string;
  readonly #tracer?: Tracer;
  readonly #cap = new RateCap(TRACED_TICKS_PER_SECOND);
  readonly #propagator = new W3CTraceContextPropagator();
  readonly #traceparent = new HeaderFinder('traceparent');
  readonly #tracestate = new HeaderFinder('tracestate');

  constructor(app: string, tracer?: Tracer) {
    this.#app = app;
    this.#tracer = tracer;
  }

  follow(judged: JudgedBatch): RowHeaders | undefined {
    const { records, batch } = judged;
    let headers: Map<number, DataView> | undefined;
    for (let row = this.#nextSampled(records, 0); row >= 0; row = this.#nextSampled(records, row + 1)) {
      if (!this.#cap.take()) {
        this.cappedBatches++;
        break;
      }
      const parent = this.#parentOf(records, row);
      if (!trace.getSpanContext(parent)) continue;
      const context = this.#tracer ? this.#verdictSpan(this.#tracer, parent, judged, row) : parent;
      if (batch.verdict[row] !== Verdict.Accepted) continue;
      const carrier: Record<string, string> = {};
      this.#propagator.inject(context, carrier, defaultTextMapSetter);
      (headers ??= new Map()).set(row, encodeHeaders(carrier));
    }
    return headers;
  }

  #nextSampled(records: RecordColumns, from: number): number {
    const finder = this.#traceparent;
    for (let row = from; row < records.count; row++) {
      if (!finder.find(records, row) || finder.valueLength < TRACEPARENT_BYTES) continue;
      if (ODD_DIGITS.has(records.bytes[finder.valueAt + TRACEPARENT_BYTES - 1])) return row;
    }
    return -1;
  }

  #parentOf(records: RecordColumns, row: number): Context {
    const text = (finder: HeaderFinder): string | undefined =>
      finder.find(records, row) && finder.valueLength <= MOST_HEADER_BYTES
        ? decodeText(records.bytes, finder.valueAt, finder.valueLength)
        : undefined;
    const carrier = { traceparent: text(this.#traceparent), tracestate: text(this.#tracestate) };
    return this.#propagator.extract(ROOT_CONTEXT, carrier, defaultTextMapGetter);
  }

  #verdictSpan(tracer: Tracer, parent: Context, judged: JudgedBatch, row: number): Context {
    const { operation, place, records, batch } = judged;
    const verdict = batch.verdict[row];
    const rejected = verdict >= Verdict.Invalid;
    const detail = (batch.details.get(row) ?? REASONS[verdict])?.slice(0, MOST_TEXT_CHARACTERS);
    const { name, kind, attributes } = shapeOf('process', this.#app, place);
    Object.assign(attributes, {
      'messaging.kafka.offset': records.offset[row],
      'messaging.message.id': batch.getText(batch.eventId, row).slice(0, MOST_TEXT_CHARACTERS) || undefined,
      'ticksieve.symbol': batch.getText(batch.symbol, row).slice(0, MOST_TEXT_CHARACTERS),
      'ticksieve.kind': KIND_NAMES[batch.kind[row]],
      'ticksieve.verdict': rejected ? 'rejected' : VERDICT_NAMES[verdict],
      'ticksieve.reason': rejected ? VERDICT_NAMES[verdict] : undefined,
      'ticksieve.detail': detail,
    });
    const context = operation.trace();
    const links = context ? [{ context }] : [];
    const span = tracer.startSpan(name, { kind, attributes, links, startTime: operation.startMs }, parent);
    if (rejected) span.setStatus({ code: SpanStatusCode.ERROR, message: detail });
    span.end(performance.now());
    return trace.setSpan(parent, span);
  }
}
