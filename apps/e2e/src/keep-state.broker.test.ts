import { readAll, withAdmin } from '@ticksieve/testkit';
import { expect } from 'vitest';
import type { App } from './harness/app';
import {
  cleanIds,
  deleteTopic,
  expectFeaturesOf,
  follow,
  idsOf,
  JSON_ONLY,
  produceJson,
  refusal,
  START_US,
  test,
  trades,
} from './test-support/fixtures';

// A refresh would bring a checkpoint forward.
const SETTINGS = { ...JSON_ONLY, idle: { every: 'off' } };
const PARTITIONS = 2;

/** How many input records the last checkpoints cover. */
async function checkpointed(app: App) {
  const offsets = Array.from({ length: PARTITIONS }, async (_, partition) => {
    const records = await readAll(app.addresses.brokers, `${app.name}.state`, { partition });
    return Number(/"offset":(\d+)/.exec(String(records.at(-1)?.value))?.[1]);
  });
  return (await Promise.all(offsets)).reduce((sum, offset) => sum + offset);
}

/** Kills the app while it has committed ticks that no checkpoint holds. Returns how many ticks there are in all. */
async function killBetweenCheckpoints(app: App) {
  await app.createInput(PARTITIONS);
  await produceJson(app, trades(0, 300));
  await app.catchUp();
  for (let count = 600; count < 3000; count += 300) {
    await produceJson(app, trades(count - 300, count));
    const running = app.start(['run']);
    await running.until('the commits', () => app.isCaughtUp());
    await running.end('SIGKILL');
    if ((await checkpointed(app)) < count) return count;
  }
  throw new Error('a checkpoint always came before the kill');
}

async function recreateInput(app: App) {
  await withAdmin(app.addresses.brokers, (admin) => admin.deleteTopics({ topics: [app.topics.input] }));
  await app.createInput(PARTITIONS);
}

function removeRecords(app: App, topic: string) {
  return withAdmin(app.addresses.brokers, async (admin) => {
    const ends = await admin.fetchTopicOffsets(topic);
    await admin.deleteTopicRecords({ topic, partitions: ends });
  });
}

const followAdvice = async (app: App) => follow(app, await refusal(app));

async function expectEachOnce(app: App, count: number) {
  await produceJson(app, trades(0, count + 100));
  await app.catchUp();
  expect(await cleanIds(app)).toEqual(idsOf(trades(0, count + 100)));
  await expectFeaturesOf(app, trades(0, count + 100));
}

test('the advice for a re-created input keeps ticks that only the clean topic holds', async ({ newApp }) => {
  const app = newApp(SETTINGS);
  // Both input partitions write to its one.
  const clean = { topic: app.topics.clean, numPartitions: 1 };
  await withAdmin(app.addresses.brokers, (admin) =>
    admin.createTopics({ topics: [clean], waitForLeaders: false }),
  );
  const count = await killBetweenCheckpoints(app);
  await recreateInput(app);
  await followAdvice(app);
  await expectEachOnce(app, count);
});

test('bars go on from revisions that only the clean topic accounts for', async ({ newApp }) => {
  const app = newApp({ ...SETTINGS, bars: [{ name: 'm10', every: '10m' }] });
  await app.createInput(PARTITIONS);
  // With the clocks this far ahead, each later trade writes its bar again.
  const ahead = trades(-12, 0).map((trade, index) => ({
    ...trade,
    symbol: `S${index}`,
    event_time_us: START_US + 1200e6,
  }));
  await produceJson(
    app,
    [0, 1, 2, 3].flatMap((copy) => ahead.map((trade) => ({ ...trade, qty: 1, event_id: `a${copy}` }))),
  );
  const count = await killBetweenCheckpoints(app);
  await recreateInput(app);
  await followAdvice(app);
  await produceJson(app, trades(0, count + 120));
  await app.catchUp();
  const bars = (await app.values('bars')).filter(({ symbol }) => symbol === 'S0');
  expect(bars.map((bar) => [bar.revision, bar.count])).toEqual(
    Array.from({ length: (count + 120) / 12 }, (_, revision) => [revision, revision + 1]),
  );
});

test('the advice for input that retention removed keeps every tick', async ({ newApp }) => {
  const app = newApp(SETTINGS);
  const count = await killBetweenCheckpoints(app);
  await removeRecords(app, app.topics.input);
  await app.wipeState();
  await followAdvice(app);
  await expectEachOnce(app, count);
});

test('--keep-state runs committed input again, and then needs no clean record', async ({ newApp }) => {
  const app = newApp(SETTINGS);
  const count = await killBetweenCheckpoints(app);
  await removeRecords(app, app.topics.clean);
  await app.command(['reset', '--keep-state', '--yes']);
  await produceJson(app, trades(count, count + 100));
  await app.catchUp();
  expect(await cleanIds(app)).toEqual(idsOf(trades(count, count + 100)));
  await expectFeaturesOf(app, trades(0, count + 100));
});

test('--keep-state refuses when committed ticks are nowhere to be found', async ({ newApp }) => {
  const app = newApp(SETTINGS);
  await killBetweenCheckpoints(app);
  await removeRecords(app, app.topics.clean);
  await recreateInput(app);
  const reset = () => app.start(['reset', '--keep-state', '--yes']).ended;
  expect(await reset()).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/Nothing was reset.*neither the input nor/),
  });

  await deleteTopic(app, `${app.name}.state`);
  expect(await reset()).toMatchObject({ status: 1, stderr: expect.stringMatching(/checkpoint is not in/) });
});
