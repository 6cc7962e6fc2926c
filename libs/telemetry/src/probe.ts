import type { Tracer } from '@opentelemetry/api';
import type { TickBatch } from '@ticksieve/engine';
import type {
  CommitReport,
  Fields,
  LogLevel,
  TopicPartition,
  Probe,
  RecordColumns,
  RowHeaders,
  Span,
  SpanName,
} from '@ticksieve/runtime';
import type { Logger } from './logger';
import { Operation, type Observer } from './operation';
import { RateCap } from './rate-cap';
import { TickTraces } from './tick-traces';
import type { Timings } from './timings';

/** A quiet feed makes hundreds of batches and commits a second. All are timed; these many are exported. */
const SPANS_PER_SECOND: Readonly<Record<SpanName | 'failed', number>> = {
  poll: 10,
  process: 10,
  commit: 10,
  checkpoint: 20,
  restore: 200,
  rebalance: 20,
  failed: 20,
};

export class TelemetryProbe implements Probe, Observer {
  readonly failures: Record<SpanName, number> = {
    poll: 0,
    process: 0,
    commit: 0,
    checkpoint: 0,
    restore: 0,
    rebalance: 0,
  };
  readonly ticks: TickTraces;
  readonly #timings: Timings;
  readonly #logger: Logger;
  readonly #caps = new Map(Object.entries(SPANS_PER_SECOND).map(([name, rate]) => [name, new RateCap(rate)]));

  constructor(
    readonly app: string,
    readonly tracer: Tracer | undefined,
    timings: Timings,
    logger: Logger,
  ) {
    this.ticks = new TickTraces(app, tracer);
    this.#timings = timings;
    this.#logger = logger;
  }

  span(name: SpanName, place?: TopicPartition): Span {
    return new Operation(this, name, place);
  }

  ended(operation: Operation): void {
    const { name } = operation;
    const failed = operation.error !== undefined;
    if (failed) this.failures[name]++;
    else if (name === 'poll' && operation.records === 0) return;
    else this.#timings.record(name, operation.endMs - operation.startMs);
    if (this.tracer && this.#caps.get(failed ? 'failed' : name)?.take()) operation.trace();
  }

  judged(
    span: Span,
    place: TopicPartition,
    records: RecordColumns,
    batch: TickBatch,
  ): RowHeaders | undefined {
    if (records.count > 0 && records.timestampMs[0] >= 0) {
      this.#timings.record('wait', Date.now() - records.timestampMs[0]);
    }
    return this.ticks.follow({ operation: span as Operation, place, records, batch });
  }

  committed({ latencyMs, counts }: CommitReport): void {
    if (counts.read > 0) this.#timings.record('latency', latencyMs);
  }

  readonly log = (level: LogLevel, message: string, fields?: Fields, span?: Span): void => {
    this.#logger.write(level, message, fields, (): Fields => {
      const context = span instanceof Operation ? span.trace() : undefined;
      return context ? { trace_id: context.traceId, span_id: context.spanId } : {};
    });
  };
}
