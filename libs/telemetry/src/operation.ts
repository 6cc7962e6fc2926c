import { SpanStatusCode, type Span as TraceSpan, type SpanContext, type Tracer } from '@opentelemetry/api';
import { SieveError } from '@ticksieve/engine';
import type { TopicPartition, Span, SpanName } from '@ticksieve/runtime';
import { countAttribute, shapeOf } from './conventions';

export interface Observer {
  readonly app: string;
  readonly tracer?: Tracer;
  ended(operation: Operation): void;
}

/**
 * One timed operation. Most are never exported, so its trace span is made only once somebody wants it,
 * which may be after it has ended.
 */
export class Operation implements Span {
  readonly startMs = performance.now();
  endMs = NaN;
  records = 0;
  error: unknown;
  readonly #observer: Observer;
  readonly #place?: TopicPartition;
  #span?: TraceSpan;

  constructor(
    observer: Observer,
    readonly name: SpanName,
    place?: TopicPartition,
  ) {
    this.#observer = observer;
    this.#place = place;
  }

  end(records: number, error?: unknown): void {
    this.endMs = performance.now();
    this.records = records;
    this.error = error;
    if (this.#span) this.#finish(this.#span);
    this.#observer.ended(this);
  }

  /**
   * Marks the operation for export, and gives its span's context. Gives undefined if tracing is off or the sampler
   * leaves it out.
   */
  trace(): SpanContext | undefined {
    const { tracer, app } = this.#observer;
    if (!tracer) return undefined;
    if (!this.#span) {
      const { name, ...shape } = shapeOf(this.name, app, this.#place);
      this.#span = tracer.startSpan(name, { ...shape, startTime: this.startMs });
      if (!Number.isNaN(this.endMs)) this.#finish(this.#span);
    }
    const context = this.#span.spanContext();
    return context.traceFlags & 1 ? context : undefined;
  }

  #finish(span: TraceSpan): void {
    const { error } = this;
    span.setAttribute(countAttribute(this.name), this.records);
    if (error !== undefined) {
      span.setAttribute('error.type', error instanceof SieveError ? error.code : '_OTHER');
      span.setStatus({ code: SpanStatusCode.ERROR, message: String(error) });
    }
    span.end(this.endMs);
  }
}
