import { expect } from 'vitest';
import { countsIn } from './harness/cli-process';
import { foreignProducer } from './harness/foreign-producer';
import {
  catchUp,
  JSON_ONLY,
  jsonLines,
  parseLines,
  produceJson,
  replay,
  test,
  tickFeatures,
  trades,
} from './test-support/fixtures';

test("emit: latest ends on each symbol's newest record, and writes few others", async ({ newApp }) => {
  const app = newApp({ input: { format: 'json' }, output: { compression: 'lz4' }, emit: 'latest' });
  await app.createInput(2);
  const rows = trades(0, 3000);
  await produceJson(app, rows);
  const [{ features: all }] = await Promise.all([
    replay(app, [app.write('jsonl', jsonLines(rows))]),
    app.catchUp(),
  ]);

  const written = await tickFeatures(app);
  const newest = (records: any[]) => new Map(records.map((record) => [record.symbol, record]));
  expect(newest(written)).toEqual(newest(all));
  expect(written.length).toBeLessThan(300);
  expect(await app.records('clean')).toHaveLength(3000);
});

test("a stopped symbol's volume falls to 0, and its gap is reported, as tail follows", async ({ newApp }) => {
  const app = newApp({
    ...JSON_ONLY,
    idle: { every: '100ms' },
    features: [{ name: 'volume', fn: 'volume', window: '1s' }],
  });
  await app.createInput(1);
  const running = app.start(['run']);
  await running.ready();
  const tail = app.start(['tail', 'features', '--follow', '--symbol', 'A']);
  const publisher = app.start(['publish', '-', '--input-format', 'jsonl']);
  const trade = (symbol: string, seq: number) => ({
    symbol,
    seq,
    event_time_us: Date.now() * 1000,
    price: 1,
    qty: 2,
  });
  // The pipe stays open: what it has carried must not wait for more.
  publisher.stdin.write(jsonLines([trade('A', 1), trade('B', 1), trade('A', 4)]));

  await tail.until('a refresh to 0', () => /"volume":0\b.*\n/.test(tail.stdout));
  const printed = parseLines(tail.stdout);
  expect(printed.slice(0, 2)).toMatchObject([
    { cause: 'tick', volume: 2 },
    { cause: 'tick', volume: 4 },
  ]);
  expect(printed.at(-1)).toMatchObject({ cause: 'idle', volume: 0 });
  expect(printed.filter(({ symbol }) => symbol !== 'A')).toEqual([]);
  await running.until('the gap', async () => (await app.records('events')).length > 0);
  expect(await app.values('events')).toMatchObject([{ type: 'gap', symbol: 'A', from_seq: 2, to_seq: 3 }]);
});

test('generate prints the counts that run finds', async ({ newApp }) => {
  const app = newApp();
  const stream = ['--ticks', '5000', '--duplicates', '0.3', '--gaps', '0', '--partitions', '2'];
  const { records, distinct, duplicate } = countsIn(await app.command(['generate', '--topic', ...stream]));
  expect(duplicate).toBeGreaterThan(1000);
  expect(await catchUp(app)).toMatchObject({ read: records, accepted: distinct, duplicate, rejected: 0 });
  expect(await catchUp(app)).toMatchObject({ read: 0 });
});

test('tail prints committed records only', async ({ newApp }) => {
  const app = newApp(JSON_ONLY);
  await app.createInput(1);
  const producer = foreignProducer(app.addresses.brokers, {
    transactionalId: app.name,
    maxInFlightRequests: 1,
  });
  await producer.connect();
  for (const outcome of ['commit', 'abort', 'commit', 'abort'] as const) {
    const transaction = await producer.transaction();
    await transaction.send({ topic: app.topics.input, messages: [{ value: JSON.stringify({ outcome }) }] });
    await transaction[outcome]();
  }
  await producer.disconnect();
  const printed = await app.command(['tail', 'clean'], {
    topics: { input: 'unused', clean: app.topics.input },
  });
  expect(parseLines(printed)).toEqual([{ outcome: 'commit' }, { outcome: 'commit' }]);
});
