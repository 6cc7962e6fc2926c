import { stateTopicName } from '@ticksieve/runtime';
import { startCluster } from '@ticksieve/testkit';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, vi } from 'vitest';
import { foreignProducer } from '../harness/foreign-producer';
import { JSON_ONLY, produce, produceJson, START_US, statusOf, test } from '../test-support/fixtures';

const SETTINGS = {
  ...JSON_ONLY,
  features: [
    { name: 'close', fn: 'close', last: 1 },
    { name: 'count', fn: 'count', window: '1s' },
  ],
  alerts: [{ name: 'dear', feature: 'close', above: 100 }],
};

let ids = 0;
const trade = (symbol: string, price: number, fields = {}) => ({
  symbol,
  event_id: `t${ids}`,
  event_time_us: START_US + ids++,
  price,
  qty: 1,
  ...fields,
});
const many = <T>(count: number, make: (number: number) => T) =>
  Array.from({ length: count }, (_, number) => make(number));

const eventually = <T>(check: () => Promise<T>) => vi.waitFor(check, { timeout: 60_000, interval: 100 });
const statusBecomes = (url: string, expected: object) =>
  eventually(async () => {
    const status = await statusOf(url);
    expect(status).toMatchObject(expected);
    return status;
  });

async function ask(url: string, path: string): Promise<any> {
  const response = await fetch(url + path);
  return { status: response.status, ...((await response.json()) as object) };
}

async function metric(url: string, name: string) {
  const text = await (await fetch(`${url}/metrics`)).text();
  return [...text.matchAll(new RegExp(`^ticksieve_${name}\\b\\S* (.*)`, 'gm'))].map(([, value]) => +value);
}

test('alerts, gaps and totals outlast a restart, a move and a stop', async ({ newApp }) => {
  const app = newApp(SETTINGS);
  await app.createInput(2);
  await produceJson(app, [
    ...many(110, (number) => trade(`S${number}`, 200)),
    ...[1, 5].map((seq) => trade('GAPPY', 1, { source: 'X', seq })),
  ]);
  const found = {
    raised_alerts_total: 110,
    open_gaps: [{ symbol: 'GAPPY', source: 'X', from_seq: 2, to_seq: 4 }],
    open_gaps_total: 1,
    unlisted_partitions: [],
    totals: { accepted: 112, events: { alert_raised: 110, gap: 1 } },
  };
  const first = app.start(['run']);
  const { raised_alerts: listed } = await statusBecomes(await first.url(), found);
  expect(listed).toHaveLength(100);
  await first.end('SIGTERM');

  const [second, third] = ['b', 'c'].map((name) =>
    app.start(['run'], { state: { dir: `${app.dir}/${name}` } }),
  );
  const url = await second.url();
  await statusBecomes(url, { ...found, raised_alerts: listed, instances: [{}, {}] });
  await produceJson(
    app,
    listed.map(({ symbol }: any) => trade(symbol, 1)),
  );
  const left = {
    ...found,
    raised_alerts: many(10, (number) => ({ symbol: `S${9 - number}`, alert: 'dear', value: 200 })),
    raised_alerts_total: 10,
    totals: { accepted: 212 },
  };
  await statusBecomes(url, left);

  await third.end('SIGTERM');
  const accepted = new Set<number>();
  await eventually(async () => {
    const status = await statusOf(url);
    accepted.add(status.totals?.accepted);
    expect(status).toMatchObject({ ...left, instances: [{}] });
  });
  expect([...accepted]).toEqual([212]);
});

test('look-ups say what is so, also of a paused partition, whose lag climbs', async ({
  newApp,
  onTestFinished,
}) => {
  // It knows no subject, and fails when it is asked for a schema.
  const registry = createServer(({ url }, response) =>
    response
      .writeHead(url!.startsWith('/schemas') ? 503 : 404, { 'content-type': 'application/json' })
      .end('{"error_code":40401,"message":"Subject not found."}'),
  );
  await once(registry.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void registry.close());
  const registryUrl = `http://127.0.0.1:${(registry.address() as AddressInfo).port}`;
  const app = newApp({ ...SETTINGS, input: {} }, { registryUrl });
  await app.createInput(1);
  const sentAtMs = Date.now();
  const sourced = trade('IBM', 200, { source: 'XNYS', event_id: 'a' });
  await produceJson(app, [sourced, ...many(40, (number) => trade(`S${number}`, 1))]);
  const url = await app.start(['run']).url();
  await statusBecomes(url, { totals: { accepted: 41, refreshes: 41 } });

  for (const path of ['IBM/ids/a', 'IBM/ids/a?source='])
    expect(await ask(url, `/v1/symbols/${path}`)).toMatchObject({ status: 200, source: 'XNYS' });
  for (const [path, error, message] of [
    ['IBM/ids/a?source=ARCX', 'unknown_id', /for source "ARCX"\.$/],
    ['IBM/ids/a%20', 'unknown_id', /id as given starts or ends with a space/],
    ['IBN/ids/a', 'unknown_symbol', /"IBN" is not known/],
    ['IBM%20/ids/a', 'unknown_symbol', /symbol as given starts or ends with a space/],
  ] as const) {
    const expected = { status: 404, error, message: expect.stringMatching(message) };
    expect(await ask(url, `/v1/symbols/${path}`)).toMatchObject(expected);
  }
  expect((await ask(url, '/v1/features?search=s')).symbols).toHaveLength(40);

  const { as_of_us, close, count } = (await app.values('features')).findLast((it) => it.symbol === 'IBM')!;
  const quiet = await ask(url, '/v1/symbols/IBM/features');
  expect(quiet).toMatchObject({ as_of_us, features: { close, count }, last_tick_us: sourced.event_time_us });
  expect(count).toBe(0);
  expect(quiet.last_tick_at_ms).toBeGreaterThanOrEqual(sentAtMs);
  expect(quiet.last_tick_at_ms).toBeLessThan(Date.now() - 900);

  await produce(app, [{ key: 'IBM', value: Buffer.of(0, 0, 0, 0, 1, 0) }]);
  await statusBecomes(url, { partitions: [{ state: 'paused', lag: 1 }] });
  for (const lag of [101, 201]) {
    await produceJson(
      app,
      many(100, () => trade('IBM', 1)),
    );
    await statusBecomes(url, { partitions: [{ state: 'paused', lag }], raised_alerts: [{ symbol: 'IBM' }] });
  }
  expect(await metric(url, 'lag_records')).toEqual([201]);
  expect((await ask(url, '/v1/symbols/IBM/ids/a')).status).toBe(200);
});

test('while a partition restores, its lag climbs and its alerts are said to be unknown', async ({
  newApp,
  onTestFinished,
}) => {
  const app = newApp(SETTINGS);
  await app.createInput(1);
  await app.catchUp();
  // An open transaction keeps a reader of the state topic from the checkpoints that follow it.
  const producer = foreignProducer(app.addresses.brokers, { transactionalId: app.name });
  await producer.connect();
  onTestFinished(() => producer.disconnect());
  const blocking = await producer.transaction();
  await blocking.send({ topic: stateTopicName(app.name), messages: [{ key: 'aborted', value: '' }] });
  await produceJson(app, [trade('IBM', 200)]);
  await app.catchUp();
  await app.wipeState();

  const url = await app.start(['run']).url();
  for (const lag of [50, 100]) {
    await produceJson(
      app,
      many(50, () => trade('S', 1)),
    );
    const partitions = [{ state: 'restoring', lag }];
    await statusBecomes(url, { partitions, unlisted_partitions: [0], totals: { accepted: 1 } });
  }
  expect(await ask(url, '/readyz')).toMatchObject({
    status: 503,
    reason: expect.stringMatching(/restoring: 0/),
  });
  await blocking.abort();
  await statusBecomes(url, { partitions: [{ lag: 0 }], unlisted_partitions: [], raised_alerts_total: 1 });
});

test('an idle app says that Kafka is unreachable, until it is back', async ({ newApp, onTestFinished }) => {
  const cluster = await startCluster({ proxied: true });
  onTestFinished(() => cluster.stop());
  const app = newApp(SETTINGS, { brokers: cluster.brokers });
  await app.createInput(1);
  const url = await app.start(['run']).url();
  const healthy = { instances: [{ ready: true }], partitions: [{ lag: 0 }] };
  await statusBecomes(url, healthy);
  expect(await metric(url, 'lag_records')).toEqual([0]);

  cluster.saboteur = () => 'drop-request';
  const instances = [{ ready: false, kafka_silent_ms: expect.any(Number) }];
  await statusBecomes(url, { instances, partitions: [{ lag: null }] });
  expect(await ask(url, '/readyz')).toMatchObject({ status: 503, reason: expect.stringMatching(/^Kafka/) });
  expect([await metric(url, 'kafka_reachable'), await metric(url, 'lag_records')]).toEqual([[0], []]);

  cluster.saboteur = undefined;
  await statusBecomes(url, healthy);
  expect(await metric(url, 'kafka_reachable')).toEqual([1]);
});
