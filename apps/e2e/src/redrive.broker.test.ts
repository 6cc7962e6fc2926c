import { readAll, withAdmin } from '@ticksieve/testkit';
import { expect } from 'vitest';
import type { App, Settings } from './harness/app';
import { countsIn } from './harness/cli-process';
import {
  catchUp,
  cleanIds,
  idsOf,
  JSON_ONLY,
  jsonLines,
  produce,
  produceJson,
  test,
  trades,
} from './test-support/fixtures';

/** How many were sent, had been sent before, and could not be sent. */
async function redrive(app: App, args: string[] = [], changes?: Settings) {
  return Object.values(countsIn(await app.command(['redrive', ...args], changes)));
}

const contentOf = ({ key, value, headers }: any) => ({ key, value, headers });

test('each rejection is sent once with its own bytes, whatever the filters', async ({ newApp }) => {
  const app = newApp({ input: { format: 'json' } });
  await app.createInput(1);
  const [good, renamed, late] = trades(0, 3, 1);
  const future = { ...late, arrival_time_us: late.event_time_us - 60e6 };
  const headers = { trace: Buffer.from([0xff, 1]), twice: ['a', 'b'] };
  await produce(app, [
    { key: 'S0', value: JSON.stringify(good) },
    { key: 'S0', value: JSON.stringify({ ...renamed, side: 'bought' }), headers },
    { key: 'S0', value: JSON.stringify(future), timestamp: String(future.arrival_time_us / 1000) },
    { key: Buffer.from([0xfe]), value: null },
  ]);
  expect(await catchUp(app)).toMatchObject({ accepted: 1, invalid: 2, future: 1 });
  const from = new Date().toISOString();
  await produce(app, [{ value: Buffer.from([0, 0xff]) }]);
  await catchUp(app);

  expect(await redrive(app, ['--from', from])).toEqual([1, 0, 0]);
  expect(await redrive(app, ['--reason', 'future'])).toEqual([1, 0, 0]);
  expect(await redrive(app)).toEqual([2, 2, 0]);
  const input = (await app.records('input')).map(contentOf);
  const marked = { ...input[2], headers: [{ key: 'ticksieve-redriven-v1', value: Buffer.from('future') }] };
  expect(input.slice(5)).toEqual([input[4], marked, input[1], input[3]]);
  const progress = await readAll(app.addresses.brokers, `${app.name}.redrive`);
  expect(`${progress[0].key} ${progress[0].value}`).toMatch(
    /^[^/]+\/0\/invalid\/(\d) \{"version":1,"end":\d\}$/,
  );

  const mended = { input: { values: { side: { bought: 'BUY' } } } };
  expect(await catchUp(app, mended)).toMatchObject({ accepted: 2, invalid: 2 });
  expect(await cleanIds(app)).toEqual(['t0', 't1', 't2']);
  // The two that are still no ticks have been rejected anew.
  expect(await redrive(app)).toEqual([2, 4, 0]);
});

test("a misrouted tick goes to its symbol's partition, and a file's rows are reported", async ({
  newApp,
}) => {
  const app = newApp({ ...JSON_ONLY, input: { ...JSON_ONLY.input, partitioner: 'murmur2' } });
  const [stray, early, ...rows] = trades(0, 40, 1);
  const published = [
    ...rows,
    { ...early, arrival_time_us: early.event_time_us - 60e6 },
    { ...stray, price: 'x' },
  ];
  const file = app.write('jsonl', jsonLines(published));
  await app.command(['publish', file, '--partitions', '2']);
  const [{ partition: home }] = await app.records('input');
  await produce(app, [{ key: 'other', value: JSON.stringify(stray), partition: 1 - home }]);
  expect(await catchUp(app)).toMatchObject({ accepted: 38, misrouted: 1, future: 1 });

  const report = await app.command(['redrive']);
  expect(Object.values(countsIn(report))).toEqual([2, 0, 1]);
  expect(report).toContain(`${file}:40`);
  expect(await catchUp(app)).toMatchObject({ accepted: 2 });
  expect(await cleanIds(app)).toEqual(idsOf(trades(0, 40)));
});

test('a record whose schema is still unknown holds nothing up', async ({ newApp }) => {
  const app = newApp({ output: { format: 'json' } });
  await app.createInput(1);
  await produce(app, [{ value: Buffer.from([0, 0, 1, 0, 0, 7]) }]);
  expect(await catchUp(app, { registry: { schemaWait: '0s' } })).toMatchObject({ invalid: 1 });
  expect(await redrive(app)).toEqual([1, 0, 0]);
});

test('a record that was cut short is fetched from the input, or reported', async ({ newApp }) => {
  const app = newApp(JSON_ONLY);
  await app.createInput(1);
  await produceJson(app, trades(0, 1));
  // JSON spells a tab in two bytes, so these outgrow the rejected topic.
  for (const key of ['gone', 'kept'])
    await produce(app, [{ key, value: '\t'.repeat(1_048_300), headers: { from: 'feed' } }]);
  const [, , kept] = await app.records('input');
  const topic = app.topics.rejected;
  const configEntries = [{ name: 'max.message.bytes', value: '1500000' }];
  await withAdmin(app.addresses.brokers, (admin) =>
    admin.createTopics({ topics: [{ topic, numPartitions: 1, configEntries }], waitForLeaders: false }),
  );
  await catchUp(app);
  expect((await app.values('rejected'))[1].detail).toContain('cut short');
  await withAdmin(app.addresses.brokers, async (admin) => {
    // kafkajs needs to have met the topic first.
    await admin.fetchTopicOffsets(app.topics.input);
    await admin.deleteTopicRecords({ topic: app.topics.input, partitions: [{ partition: 0, offset: '2' }] });
  });

  const report = await app.command(['redrive']);
  expect(Object.values(countsIn(report))).toEqual([1, 0, 1]);
  expect(report).toContain(`${app.topics.input} partition 0 offset 1`);
  const [, sent] = await app.records('input');
  expect(sent.value!.equals(kept.value!)).toBe(true);
  expect([sent.key, sent.headers]).toEqual([kept.key, kept.headers]);
});

test('a run that is killed or overtaken half way sends nothing twice', async ({ newApp }) => {
  const app = newApp(JSON_ONLY);
  await app.createInput(1);
  const count = 6000;
  const rows = trades(1, count + 1).map((row) => ({ ...row, side: 'bought', note: 'x'.repeat(1500) }));
  await produceJson(app, trades(0, 1));
  for (let at = 0; at < count; at += 500) await produceJson(app, rows.slice(at, at + 500));
  await catchUp(app);

  const end = async () => (await app.offsets())[0].end;
  for (const signal of ['SIGKILL', 'SIGSTOP'] as const) {
    const [before, run] = [await end(), app.start(['redrive'])];
    await run.until('some to be sent', async () => (await end()) > before + 300);
    run.signal(signal);
    if (signal === 'SIGKILL') continue;
    const [sent, sentBefore] = await redrive(app);
    expect([sent > 0, sentBefore > 0, sent + sentBefore]).toEqual([true, true, count]);
    expect((await run.end('SIGCONT')).status).toBe(1);
  }
  const resent = (await app.records('input')).slice(count + 1).map(({ value }) => JSON.parse(`${value}`));
  expect(idsOf(resent)).toEqual(idsOf(rows));
});
