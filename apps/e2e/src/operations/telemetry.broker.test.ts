import { ROOT_CONTEXT, SpanKind, trace, type Span } from '@opentelemetry/api';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { resources, tracing } from '@opentelemetry/sdk-node';
import { findProgram, freePort } from '@ticksieve/testkit';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join, resolve } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect } from 'vitest';
import type { App } from '../harness/app';
import { until } from '../harness/until';
import { JSON_ONLY, parseLines, produce, produceJson, test, trades } from '../test-support/fixtures';
import { getJson, runWith, withServer } from './test-support/services';

const prometheus = findProgram('prometheus');
/** Jaeger takes minutes to build, so its test runs only where JAEGER names the program. */
const jaeger = process.env.JAEGER;

function tracerOf(service: string, endpoint: string) {
  const provider = new tracing.BasicTracerProvider({
    resource: resources.resourceFromAttributes({ 'service.name': service }),
    spanProcessors: [
      new tracing.SimpleSpanProcessor(new OTLPTraceExporter({ url: `${endpoint}/v1/traces` })),
    ],
  });
  return { provider, tracer: provider.getTracer(service) };
}

/** A producer sends a tick twice in one trace, and a consumer continues it from the features record. */
async function traceOneTick(app: App, endpoint: string, protocol: string) {
  await app.createInput(1);
  const [feed, risk] = [tracerOf('feed', endpoint), tracerOf('risk', endpoint)];
  const send: Span = feed.tracer.startSpan('send', { kind: SpanKind.PRODUCER });
  const { traceId, spanId } = send.spanContext();
  const [traced, plain] = trades(0, 2).map((tick) => ({ key: tick.symbol, value: JSON.stringify(tick) }));
  const headers = { traceparent: `00-${traceId}-${spanId}-01` };
  await produce(app, [{ ...traced, headers }, plain, { ...traced, headers }]);
  send.end();

  const environment = { OTEL_EXPORTER_OTLP_ENDPOINT: endpoint, OTEL_EXPORTER_OTLP_PROTOCOL: protocol };
  const run = runWith(app, { ...environment, OTEL_SERVICE_NAME: 'ticksieve' }, ['--until-caught-up'], {
    idle: { every: 'off' },
  });
  await run.succeeded();

  const carried = (await app.records('features')).map((record) =>
    record.headers.find(({ key }) => key === 'traceparent'),
  );
  expect(carried.map(Boolean)).toEqual([true, false]);
  const [, carriedTrace, parent] = String(carried[0]!.value).split('-');
  const context = trace.setSpanContext(ROOT_CONTEXT, {
    traceId: carriedTrace,
    spanId: parent,
    traceFlags: 1,
  });
  risk.tracer.startSpan('check limits', { kind: SpanKind.CONSUMER }, context).end();
  await Promise.all([feed.provider.shutdown(), risk.provider.shutdown()]);
  return { traceId, logs: parseLines(run.stderr) };
}

/** Each span as "parent's service > service: verdict". */
function outline(spans: { id: string; parent?: string; service: string; verdict?: string }[]) {
  const name = (span?: (typeof spans)[number]) => [span?.service, span?.verdict].filter(Boolean).join(' ');
  return spans.map((span) => `${name(spans.find(({ id }) => id === span.parent))} > ${name(span)}`).sort();
}

const ONE_TRACE = [
  ' > feed',
  'feed > ticksieve accepted',
  'feed > ticksieve duplicate',
  'ticksieve accepted > risk',
];

test('a collector gets one trace from producer to consumer, a span for each step, and metrics', async ({
  newApp,
  onTestFinished,
}) => {
  const bodies: any[] = [];
  const collector = createServer(async (request, response) => {
    bodies.push(await json(request));
    response.end('{}');
  });
  await once(collector.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void collector.close().closeAllConnections());
  const endpoint = `http://127.0.0.1:${(collector.address() as any).port}`;
  const { traceId, logs } = await traceOneTick(newApp(JSON_ONLY), endpoint, 'http/json');

  const text = (owner: any, name: string) =>
    owner.attributes.find(({ key }: any) => key === name)?.value.stringValue;
  const spans = bodies
    .flatMap((body) => body.resourceSpans ?? [])
    .flatMap(({ resource, scopeSpans }) =>
      scopeSpans[0].spans.map((span: any) => ({
        ...span,
        id: span.spanId,
        parent: span.parentSpanId,
        service: text(resource, 'service.name'),
        verdict: text(span, 'ticksieve.verdict'),
      })),
    );
  expect(outline(spans.filter((span) => span.traceId === traceId))).toEqual(ONE_TRACE);
  const steps = new Set(spans.map((span) => text(span, 'messaging.operation.name')).filter(Boolean));
  expect(steps).toEqual(new Set(['poll', 'process', 'commit', 'checkpoint', 'restore', 'rebalance']));
  expect(spans.map((span) => span.traceId)).toContain(logs.find((line) => line.trace_id)?.trace_id);

  const { metrics } = bodies.findLast((body) => body.resourceMetrics).resourceMetrics[0].scopeMetrics[0];
  const { dataPoints } = metrics.find(({ name }: any) => name === 'ticksieve_ticks_total').sum;
  expect(dataPoints.find((point: any) => text(point, 'verdict') === 'accepted').asDouble).toBe(2);
});

test.skipIf(!jaeger)('a real Jaeger shows that trace', async ({ newApp }) => {
  const app = newApp(JSON_ONLY);
  const [otlp, query, grpc] = (await Promise.all([freePort(), freePort(), freePort()])).map(
    (port) => `127.0.0.1:${port}`,
  );
  const config = {
    receivers: { otlp: { protocols: { http: { endpoint: otlp } } } },
    exporters: { jaeger_storage_exporter: { trace_storage: 'memory' } },
    extensions: {
      jaeger_storage: { backends: { memory: { memory: { max_traces: 1000 } } } },
      jaeger_query: { storage: { traces: 'memory' }, http: { endpoint: query }, grpc: { endpoint: grpc } },
    },
    service: {
      extensions: ['jaeger_storage', 'jaeger_query'],
      pipelines: { traces: { receivers: ['otlp'], exporters: ['jaeger_storage_exporter'] } },
      telemetry: { metrics: { level: 'none' } },
    },
  };
  await withServer(jaeger!, ['--config', app.write('yaml', JSON.stringify(config))], async () => {
    await until('Jaeger', () => getJson(`http://${query}/api/services`));
    const { traceId } = await traceOneTick(app, `http://${otlp}`, 'http/protobuf');
    const [{ spans, processes }] = (await getJson(`http://${query}/api/traces/${traceId}`)).data;
    const shown = spans.map((span: any) => ({
      id: span.spanID,
      parent: span.references.find((it: any) => it.traceID === traceId)?.spanID,
      service: processes[span.processID].serviceName,
      verdict: span.tags.find(({ key }: any) => key === 'ticksieve.verdict')?.value,
    }));
    expect(outline(shown)).toEqual(ONE_TRACE);
  });
});

test('a dead collector stops nothing, and is reported once', async ({ newApp }) => {
  const app = newApp(JSON_ONLY);
  await app.createInput(2);
  const run = runWith(app, {
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${await freePort()}`,
    OTEL_EXPORTER_OTLP_TIMEOUT: '50',
    OTEL_METRIC_EXPORT_INTERVAL: '100',
    OTEL_BSP_SCHEDULE_DELAY: '100',
  });
  await run.until('a failed export', () => run.stderr.includes('could not be exported'));
  await produceJson(app, trades(0, 1000));
  await run.until('the commit', () => app.isCaughtUp());
  expect((await run.end('SIGTERM')).status).toBe(0);
  expect(await app.records('clean')).toHaveLength(1000);
  const reports = parseLines(run.stderr).filter(({ msg, repeats }) => msg.includes('exported') && !repeats);
  expect(reports).toHaveLength(new Set(reports.map(({ error }) => error)).size);
});

test.skipIf(!prometheus)(
  'a real Prometheus scrapes it, and a shipped rule fires on a bad feed',
  async ({ newApp }) => {
    const app = newApp(JSON_ONLY);
    await app.createInput(2);
    await produceJson(app, trades(0, 100));
    const { host } = new URL(await app.start(['run']).url());
    const config = {
      global: { scrape_interval: '500ms', evaluation_interval: '500ms' },
      rule_files: [resolve('deploy/prometheus/alerts.yml')],
      scrape_configs: [{ job_name: 'ticksieve', static_configs: [{ targets: [host] }] }],
    };
    const address = `127.0.0.1:${await freePort()}`;
    const args = [
      `--config.file=${app.write('yml', JSON.stringify(config))}`,
      `--storage.tsdb.path=${join(app.dir, 'prometheus')}`,
      `--web.listen-address=${address}`,
    ];
    const api = async (path: string) => (await getJson(`http://${address}/api/v1/${path}`))?.data;
    const firing = async () => (await api('alerts')).alerts.filter((alert: any) => alert.state === 'firing');
    await withServer(prometheus!, args, async () => {
      await until(
        'a scrape',
        async () => (await api('query?query=sum(ticksieve_ticks_total)'))?.result[0]?.value[1] === '100',
      );
      expect(await firing()).toEqual([]);
      await produceJson(
        app,
        trades(100, 200).map((tick) => ({ ...tick, event_time_us: (Date.now() + 3_600_000) * 1000 })),
      );
      const alert = await until('the alert', async () => (await firing())[0]);
      expect(alert.labels).toMatchObject({ alertname: 'TicksieveRejections', reason: 'future' });
    });
  },
);
