import { freePort, withAdmin } from '@ticksieve/testkit';
import { expect } from 'vitest';
import type { App, Settings } from './harness/app';
import {
  addPartitions,
  catchUp,
  cleanIds,
  deleteTopic,
  expectFeaturesOf,
  follow,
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

/** All that `processed` sent comes again, with 50 new ticks. */
async function expectEachOnce(app: App, changes?: Settings) {
  await produceJson(app, trades(0, 150));
  await app.catchUp(changes);
  expect(await cleanIds(app)).toEqual(idsOf(trades(0, 150)));
  await expectFeaturesOf(app, trades(0, 150));
}

const REPARTITIONED = { ...JSON_ONLY, input: { format: 'json', repartition: true } };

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
  await app.createInput(1);
  await app.catchUp();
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

test('input with another key stops the run, and repartitioning it loses nothing', async ({ newApp }) => {
  const app = newApp({ ...JSON_ONLY, input: { format: 'json', partitioner: 'murmur2' } });
  await app.createInput(4);
  const rows = trades(0, 2000, 25);
  await produce(
    app,
    rows.map((row, index) => ({ partition: index % 4, value: JSON.stringify(row) })),
  );
  expect(await refusal(app)).toMatch(/input\.repartition: true/);
  expect(await catchUp(app, REPARTITIONED)).toMatchObject({ accepted: 2000, rejected: 0 });
  await expectFeaturesOf(app, rows);
});

test('a partition count that changes under a running app stops it, until it repartitions', async ({
  newApp,
}) => {
  const app = await processed(newApp(JSON_ONLY), 2);
  const running = app.start(['run']);
  await running.ready();
  expect(await app.start(['reset', '--yes']).ended).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/are running\. Stop them/),
  });
  await addPartitions(app, app.topics.input, 3);
  expect(await running.ended).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/from 2 to 3.*input\.repartition: true/),
  });
  await expectEachOnce(app, REPARTITIONED);
});

test('repartitioning cannot be turned off, and turning it on again loses nothing', async ({ newApp }) => {
  const app = await processed(newApp(REPARTITIONED), 2);
  expect(await refusal(app, { input: { repartition: false } })).toMatch(/input\.repartition: true again/);
  await expectEachOnce(app);
});

test('the advice for a repartition topic with more partitions emits nothing twice', async ({ newApp }) => {
  const app = await processed(newApp(REPARTITIONED), 2);
  await addPartitions(app, app.source, 3);
  const message = await refusal(app);
  expect(message).toMatch(/repartition has changed from 2 to 3.*Delete it/);
  await deleteTopic(app, app.source);
  expect(await refusal(app)).toMatch(/repartition was deleted.*--keep-state/);
  await follow(app, message);
  await expectEachOnce(app);
});

test('an output whose partitions do not fit is refused until it has the count named', async ({ newApp }) => {
  const app = newApp(JSON_ONLY);
  const topics = [{ topic: app.topics.clean, numPartitions: 2 }];
  await withAdmin(app.addresses.brokers, (admin) => admin.createTopics({ topics, waitForLeaders: false }));
  await app.createInput(3);
  const [, count] = /Give it (\d+)/.exec(await refusal(app))!;
  await addPartitions(app, app.topics.clean, Number(count));
  await expectEachOnce(app);
});

test('a state topic that is deleted under a running app leaves only a plain reset', async ({ newApp }) => {
  const app = await processed(newApp({ ...JSON_ONLY, idle: { every: 'off' } }));
  const running = app.start(['run']);
  await running.ready();
  await deleteTopic(app, `${app.name}.state`);
  const { stderr } = await running.ended;
  expect(stderr).toMatch(/state was deleted.*cannot help/);
  await app.wipeState();
  expect(await refusal(app)).toMatch(/cannot be restored.*cannot help/);
  await follow(app, stderr);
  expect(await catchUp(app)).toMatchObject({ accepted: 100 });
});

test.for([
  ['dedup.key', { dedup: { key: ['event_id', 'price'] } }],
  ['the source', { input: { constants: { source: 'X' } } }],
] as const)('a change of %s is refused until the state is given up', async ([name, changes], { newApp }) => {
  const app = await processed(newApp(JSON_ONLY));
  const { stderr } = await app.start(['run', '--until-caught-up'], changes).ended;
  expect(stderr).toContain(name);
  await follow(app, stderr, changes);
  expect(await catchUp(app, changes)).toMatchObject({ accepted: 100 });
});

test('of two processes with one instanceId the first stops, and runs again with its own', async ({
  newApp,
}) => {
  const app = await processed(newApp(JSON_ONLY), 2);
  const first = app.start(['run'], { instanceId: 'one' });
  await first.ready();
  const second = app.start(['run'], { instanceId: 'one', state: { dir: `${app.stateDir}-2` } });
  expect(await first.ended).toMatchObject({ status: 1, stderr: expect.stringMatching(/instanceId/) });
  await expectEachOnce(app, { instanceId: 'two' });
  expect(second.running).toBe(true);
});

test('the advice for deleted offsets emits nothing twice', async ({ newApp }) => {
  const app = await processed(newApp(JSON_ONLY), 2);
  await withAdmin(app.addresses.brokers, (admin) => admin.deleteGroups([app.name]));
  const message = await refusal(app);
  expect(message).toMatch(/deleted or has expired/);
  await follow(app, message);
  await expectEachOnce(app);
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

test.for([
  ['keyed', JSON_ONLY],
  ['repartitioned', REPARTITIONED],
] as const)(
  'the advice for %s offsets that were moved from outside emits nothing twice',
  async ([, settings], { newApp }) => {
    const app = await processed(newApp(settings));
    const move = { groupId: app.name, topic: app.topics.input, partitions: [{ partition: 0, offset: '10' }] };
    await withAdmin(app.addresses.brokers, (admin) => admin.setOffsets(move));
    const message = await refusal(app);
    expect(message).toMatch(/outside.*reset/s);
    await follow(app, message);
    await expectEachOnce(app);
  },
);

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
