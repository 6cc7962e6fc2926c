import { diag, metrics, propagation, trace } from '@opentelemetry/api';
import { sampleStatus } from '@ticksieve/testkit';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { startExporters } from './exporters';
import { renderMetrics, startTelemetry } from './index';
import { PLACE } from './test-support/fixtures';

afterEach(() => {
  vi.unstubAllEnvs();
  for (const api of [trace, metrics, propagation, diag]) api.disable();
});

async function open(status = () => sampleStatus([0, 1])) {
  const telemetry = await startTelemetry({ app: 'desk', level: 'silent' });
  telemetry.observe(status);
  return { telemetry, scrape: async () => renderMetrics([await telemetry.collect()], false) };
}

async function collector(answers = true) {
  const received: Record<string, any> = {};
  const server = createServer(async (request, response) => {
    received[request.url!] = await json(request);
    if (answers) response.end('{}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  vi.stubEnv('OTEL_EXPORTER_OTLP_PROTOCOL', 'http/json');
  vi.stubEnv('OTEL_METRICS_EXPORTER', '');
  return { received, url: `http://127.0.0.1:${(server.address() as any).port}` };
}

test("the metrics carry the runtime's figures", async () => {
  const { telemetry, scrape } = await open();
  telemetry.probe.committed({ durationMs: 5, latencyMs: 20, counts: sampleStatus([]).counts });
  expect((await scrape()).split('\n')).toEqual(
    expect.arrayContaining([
      'ticksieve_ticks_total{verdict="duplicate"} 3',
      'ticksieve_ticks_total{verdict="rejected",reason="conflict"} 2',
      'ticksieve_ticks_total{verdict="rejected",reason="future"} 0',
      'ticksieve_events_total{type="gap"} 6',
      'ticksieve_lag_records{partition="1"} 41',
      'ticksieve_state_memory_bytes{tier="filter",partition="0"} 3000',
      'ticksieve_filter_over_budget{partition="0"} 1',
      `ticksieve_partition_skew_ratio ${200 / 150}`,
      'ticksieve_latency_seconds_bucket{le="0.01"} 0',
      'ticksieve_latency_seconds_bucket{le="0.025"} 1',
    ]),
  );
});

test('a partition that has moved away leaves no gauge behind', async () => {
  let owned = [0, 1];
  const { scrape } = await open(() => sampleStatus(owned));
  expect(await scrape()).toContain('partition="1"');
  owned = [0];
  const text = await scrape();
  expect(text.match(/^ticksieve_lag_records.*/gm)).toEqual(['ticksieve_lag_records{partition="0"} 40']);
  expect(text).toContain('ticksieve_pages_read_total{partition="0"} 11');
});

test('workers share one exposition', async () => {
  const collected = await Promise.all(
    [0, 1].map(async () => structuredClone(await (await open()).telemetry.collect())),
  );
  expect((await renderMetrics(collected, true)).match(/.*ticksieve_ready[ {].*/g)?.slice(1)).toEqual([
    '# TYPE ticksieve_ready gauge',
    'ticksieve_ready{worker="0"} 1',
    'ticksieve_ready{worker="1"} 1',
  ]);
});

test('reads from disk are timed', async () => {
  const { telemetry, scrape } = await open();
  const store = { read: async (keys: string[]) => keys, wipe: async () => 'wiped' };
  const disk = telemetry.timeLookups({ id: 'd', open: async () => store } as any);
  const timed = await disk.open('0');
  expect([disk.id, await timed.read(['a']), await timed.wipe()]).toEqual(['d', ['a'], 'wiped']);
  expect(await scrape()).toContain('ticksieve_lookup_seconds_count 1');
});

test.each([
  [{}],
  [{ OTEL_SERVICE_NAME: 'named', OTEL_METRICS_EXPORTER: 'prometheus' }],
  [{ OTEL_TRACES_EXPORTER: 'console', OTEL_SDK_DISABLED: 'true' }],
])('nothing is exported under %j', async (environment) => {
  for (const [name, value] of Object.entries(environment)) vi.stubEnv(name, value);
  expect(Object.keys(await startExporters('desk', () => undefined))).toEqual(['close']);
});

test('an endpoint receives traces and metrics under the standard variables', async () => {
  const { received, url } = await collector();
  vi.stubEnv('OTEL_EXPORTER_OTLP_ENDPOINT', url);
  vi.stubEnv('OTEL_SERVICE_NAME', 'renamed');
  const { telemetry, scrape } = await open();
  telemetry.probe.span('restore', PLACE).end(4);
  expect(await scrape()).toContain('ticksieve_restore_seconds_count 1');
  await telemetry.close();
  await vi.waitFor(() => expect(Object.keys(received).sort()).toEqual(['/v1/metrics', '/v1/traces']), 20_000);
  const [{ resource, scopeSpans }] = received['/v1/traces'].resourceSpans;
  expect(resource.attributes).toContainEqual({ key: 'service.name', value: { stringValue: 'renamed' } });
  const [span] = scopeSpans[0].spans;
  expect(span.name).toBe('restore ticks.raw');
  expect(Math.abs(span.startTimeUnixNano / 1e6 - Date.now())).toBeLessThan(600_000);
  const names = received['/v1/metrics'].resourceMetrics[0].scopeMetrics[0].metrics.map((it: any) => it.name);
  expect(names).toEqual(expect.arrayContaining(['ticksieve_ticks_total', 'ticksieve_restore_seconds']));
});

test('an endpoint for one signal starts only that one, and its silence does not hold up a stop', async () => {
  const { received, url } = await collector(false);
  vi.stubEnv('OTEL_EXPORTER_OTLP_TRACES_ENDPOINT', `${url}/spans`);
  vi.stubEnv('OTEL_EXPORTER_OTLP_TIMEOUT', '600000');
  vi.stubEnv('OTEL_BSP_EXPORT_TIMEOUT', '600000');
  const exporters = await startExporters('desk', () => undefined);
  expect(exporters.meter).toBeUndefined();
  exporters.tracer!.startSpan('commit').end();
  await exporters.close();
  await vi.waitFor(() => expect(Object.keys(received)).toEqual(['/spans']), 20_000);
});
