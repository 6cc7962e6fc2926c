import { SpanKind, SpanStatusCode } from '@opentelemetry/api';
import { tracing } from '@opentelemetry/sdk-node';
import { SieveError, Verdict } from '@ticksieve/engine';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Logger } from './logger';
import { TelemetryProbe } from './probe';
import { batchWith, headerIn, PLACE, recordsWith, traceparent } from './test-support/fixtures';
import { Timings } from './timings';

beforeEach(() => void vi.useFakeTimers({ toFake: ['performance'] }));
afterEach(() => void vi.useRealTimers());

function open(exporting = true) {
  const spans: tracing.ReadableSpan[] = [];
  const processor = Object.assign(new tracing.NoopSpanProcessor(), {
    onEnd: (span: any) => spans.push(span),
  });
  const tracer = new tracing.BasicTracerProvider({ spanProcessors: [processor] }).getTracer('test');
  const lines: any[] = [];
  const logger = new Logger('info', { write: (line) => lines.push(JSON.parse(line)) });
  const probe = new TelemetryProbe('desk', exporting ? tracer : undefined, new Timings([]), logger);
  const judge = (
    headers: Record<string, string>[],
    batch = batchWith(headers.map(() => Verdict.Accepted)),
  ) => {
    const span = probe.span('process', PLACE);
    const result = probe.judged(span, PLACE, recordsWith(headers), batch);
    span.end(headers.length);
    return result;
  };
  return { probe, spans, lines, judge };
}

test("a sampled tick gets a span under its producer's, which its features record continues", () => {
  const { spans, judge } = open();
  const headers = judge([{}, { other: 'x', traceparent: traceparent(7), tracestate: 'desk=a' }])!;
  const [tick, batch] = spans;
  expect(tick).toMatchObject({
    name: 'process ticks.raw',
    kind: SpanKind.CONSUMER,
    parentSpanContext: { spanId: '00000000000000aa' },
    links: [{ context: batch.spanContext() }],
    attributes: {
      'messaging.system': 'kafka',
      'messaging.consumer.group.name': 'desk',
      'messaging.destination.partition.id': '3',
      'messaging.kafka.offset': 101,
      'messaging.message.id': 't1',
      'ticksieve.verdict': 'accepted',
    },
  });
  expect(batch.attributes['messaging.batch.message_count']).toBe(2);
  expect([...headers.keys()]).toEqual([1]);
  expect(headerIn(headers.get(1)!, 'traceparent')).toBe(
    traceparent(7).replace('00000000000000aa', tick.spanContext().spanId),
  );
  expect(headerIn(headers.get(1)!, 'tracestate')).toBe('desk=a');
});

test('a dropped tick shows why', () => {
  const { spans, judge } = open();
  const batch = batchWith([Verdict.Duplicate, Verdict.Pending]);
  batch.reject(1, Verdict.TooOld, 'beyond dedup.horizon');
  expect(judge([{ traceparent: traceparent(1) }, { traceparent: traceparent(2) }], batch)).toBeUndefined();
  expect(spans[0].attributes['ticksieve.verdict']).toBe('duplicate');
  expect(spans[0].attributes['ticksieve.detail']).toMatch('accepted before');
  expect(spans[1].attributes).toMatchObject({
    'ticksieve.verdict': 'rejected',
    'ticksieve.reason': 'too_old',
  });
  expect(spans[1].status).toEqual({ code: SpanStatusCode.ERROR, message: 'beyond dedup.horizon' });
});

test.each([traceparent(1, '00'), traceparent(1, '02'), traceparent(0), '', '1'.repeat(55), '1'.repeat(9000)])(
  'an unsampled or malformed traceparent is ignored (%#)',
  (value) => {
    const { spans, judge } = open();
    expect(judge([{ traceparent: value }])).toBeUndefined();
    expect(spans.map((span) => span.attributes['ticksieve.verdict'])).toEqual([undefined]);
  },
);

test("with no exporter, the producer's context is passed on as it is", () => {
  const headers = open(false).judge([{ traceparent: traceparent(9) }])!;
  expect(headerIn(headers.get(0)!, 'traceparent')).toBe(traceparent(9));
});

test('a fully sampled producer is capped at 100 ticks a second', () => {
  const { probe, judge } = open();
  const sampled = Array.from({ length: 1000 }, (_, index) => ({ traceparent: traceparent(index + 1) }));
  expect(judge(sampled)?.size).toBe(100);
  expect(judge(sampled)).toBeUndefined();
  vi.advanceTimersByTime(500);
  expect(judge(sampled)?.size).toBe(50);
  expect(probe.ticks.cappedBatches).toBe(3);
});

test('batch spans are capped, but a failure still shows and its log line names it', () => {
  const { probe, spans, lines } = open();
  for (let index = 0; index < 500; index++) probe.span('commit').end(1);
  probe.span('poll', PLACE).end(0);
  expect(spans).toHaveLength(10);

  const failed = probe.span('commit');
  failed.end(1, new SieveError('fenced', 'producer_fenced', 'another owner took over'));
  probe.log('warn', 'commit failed', {}, failed);
  expect(spans).toHaveLength(11);
  expect(spans[10].attributes['error.type']).toBe('producer_fenced');
  expect(lines[0]).toMatchObject({
    trace_id: spans[10].spanContext().traceId,
    span_id: spans[10].spanContext().spanId,
  });
  expect(probe.failures.commit).toBe(1);
});
