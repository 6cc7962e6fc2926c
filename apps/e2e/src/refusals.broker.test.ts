import { freePort, withAdmin } from '@ticksieve/testkit';
import { expect } from 'vitest';
import type { App } from './harness/app';
import { until } from './harness/until';
import {
  catchUp,
  cleanIds,
  idsOf,
  JSON_ONLY,
  produce,
  produceJson,
  refusal,
  test,
  trades,
} from './test-support/fixtures';

async function processed(app: App, partitions = 1) {
  await app.createInput(partitions);
  await produceJson(app, trades(0, 100));
  await app.catchUp();
  return app;
}

test('a missing broker, registry or input topic is named', async ({ newApp }) => {
  const app = newApp();
  const nobody = `127.0.0.1:${await freePort()}`;
  const [broker, registry, topic] = await Promise.all([
    refusal(app, { kafka: { brokers: [nobody] } }),
    refusal(app, { registry: { url: `http://${nobody}` } }),
    refusal(app, { workers: 2 }),
  ]);
  expect(broker).toMatch(new RegExp(`${nobody}.*kafka\\.brokers`));
  expect(registry).toMatch(new RegExp(`${nobody}.*registry\\.url`));
  expect(topic).toContain(app.topics.input);
});

test('another partitioner stops the run without a commit, and the named fix loses nothing', async ({
  newApp,
}) => {
  const app = newApp(JSON_ONLY);
  await app.createInput(4);
  await produceJson(app, trades(0, 2000, 50));
  expect(await refusal(app, { input: { partitioner: 'crc32' } })).toMatch(/input\.partitioner/);
  expect(await catchUp(app)).toMatchObject({ accepted: 2000, rejected: 0 });
  expect(await app.records('rejected')).toEqual([]);
});

test('a changed partition count is refused', async ({ newApp }) => {
  const app = await processed(newApp(JSON_ONLY), 2);
  await withAdmin(app.addresses.brokers, (admin) =>
    admin.createPartitions({ topicPartitions: [{ topic: app.topics.input, count: 3 }] }),
  );
  await until('the new partition', async () => (await app.offsets()).length === 3);
  expect(await refusal(app)).toMatch(/partition count.*from 2 to 3/s);
});

test('a re-created input topic is refused until a reset', async ({ newApp }) => {
  const app = await processed(newApp(JSON_ONLY));
  await withAdmin(app.addresses.brokers, (admin) => admin.deleteTopics({ topics: [app.topics.input] }));
  await app.createInput(1);
  await produceJson(app, trades(50, 300));
  expect(await refusal(app)).toMatch(/re-created.*reset/s);

  await app.command(['reset', '--keep-state', '--yes']);
  await app.catchUp();
  expect(await cleanIds(app)).toEqual(idsOf(trades(0, 300)));
});

test('input that was removed before it was read is refused', async ({ newApp }) => {
  const app = await processed(newApp(JSON_ONLY));
  await produceJson(app, trades(100, 200));
  const removal = { topic: app.topics.input, partitions: [{ partition: 0, offset: '150' }] };
  await withAdmin(app.addresses.brokers, async (admin) => {
    await admin.fetchTopicOffsets(removal.topic); // kafkajs deletes only from a topic whose metadata it has loaded.
    await admin.deleteTopicRecords(removal);
  });
  expect(await refusal(app)).toMatch(/Retention.*reset/s);
  expect(await app.records('clean')).toHaveLength(100);
});

test('offsets that were moved from outside are refused', async ({ newApp }) => {
  const app = await processed(newApp(JSON_ONLY));
  const move = { groupId: app.name, topic: app.topics.input, partitions: [{ partition: 0, offset: '10' }] };
  await withAdmin(app.addresses.brokers, (admin) => admin.setOffsets(move));
  expect(await refusal(app)).toMatch(/outside.*reset/s);
  expect(await app.records('clean')).toHaveLength(100);
});

test('reset says what it means, needs a yes, and starts again from a time', async ({ newApp }) => {
  const app = newApp(JSON_ONLY);
  await app.createInput(1);
  const noonMs = Date.now() - 60_000;
  await produce(
    app,
    trades(0, 100).map((row, index) => ({
      key: row.symbol,
      value: JSON.stringify(row),
      timestamp: `${noonMs + index}`,
    })),
  );
  await app.catchUp();

  const unconfirmed = await app.start(['reset']).ended;
  expect(unconfirmed).toMatchObject({
    status: 2,
    stdout: expect.stringMatching(/a second time/),
    stderr: expect.stringMatching(/--yes/),
  });
  expect(await app.isCaughtUp()).toBe(true);

  expect(await app.command(['reset', '--yes', '--to', new Date(noonMs + 70).toISOString()])).toMatch(
    /partition 0: offset 70/,
  );
  expect(await catchUp(app)).toMatchObject({ read: 30, accepted: 30 });
  expect(await cleanIds(app)).toEqual(idsOf([...trades(0, 100), ...trades(70, 100)]));
});
