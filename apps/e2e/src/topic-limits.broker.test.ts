import { runKafkaTool, startCluster, withAdmin } from '@ticksieve/testkit';
import kafkajs from 'kafkajs';
import { randomBytes } from 'node:crypto';
import { expect } from 'vitest';
import type { App } from './harness/app';
import { until } from './harness/until';
import {
  catchUp,
  cleanIds,
  expectFeaturesOf,
  idsOf,
  JSON_ONLY,
  jsonLines,
  produceJson,
  refusal,
  test,
  trades,
} from './test-support/fixtures';

type Configs = Record<string, string | number>;

const { TOPIC } = kafkajs.ConfigResourceTypes;
const entriesOf = (configs: Configs) =>
  Object.entries(configs).map(([name, value]) => ({ name, value: String(value) }));

function create(app: App, topic: string, configs: Configs) {
  const topics = [{ topic, numPartitions: 1, configEntries: entriesOf(configs) }];
  return withAdmin(app.addresses.brokers, (admin) => admin.createTopics({ topics, waitForLeaders: false }));
}

async function configsOf(app: App, name: string) {
  const { resources } = await withAdmin(app.addresses.brokers, (admin) =>
    admin.describeConfigs({ resources: [{ type: TOPIC, name }], includeSynonyms: false }),
  );
  return Object.fromEntries(resources[0].configEntries.map((it) => [it.configName, it.configValue]));
}

/** Replaces all of the topic's own settings. */
async function alter(app: App, name: string, configs: Configs) {
  const resources = [{ type: TOPIC, name, configEntries: entriesOf(configs) }];
  await withAdmin(app.addresses.brokers, (admin) => admin.alterConfigs({ resources, validateOnly: false }));
  await until('the new settings', async () => {
    const now = await configsOf(app, name);
    return entriesOf(configs).every((entry) => now[entry.name] === entry.value);
  });
}

/** Changes the setting that the message names, as it says. */
async function expectAdviceToWork(app: App, message: string, others: Configs = {}) {
  const [, topic, name, value] = /The topic (\S+) .*Set its (\S+) to (?:at least )?(\w+)/.exec(message)!;
  await alter(app, topic, { ...others, [name]: value });
  await produceJson(app, trades(0, 200));
  await app.catchUp();
  expect(await cleanIds(app)).toEqual(idsOf(trades(0, 200)));
}

async function running(app: App) {
  await app.createInput(1);
  await produceJson(app, trades(0, 100));
  const instance = app.start(['run']);
  await instance.until('the first commit', () => app.isCaughtUp());
  return instance;
}

test('under a produce quota every tick comes out once, and the log names the quota', async ({ newApp }) => {
  const app = newApp(JSON_ONLY);
  const rows = trades(0, 10_000);
  const quota = (...change: string[]) =>
    runKafkaTool('kafka.admin.ConfigCommand', [
      ...['--bootstrap-server', app.addresses.brokers[0], '--alter', '--client', app.name],
      ...change,
    ]);
  await app.createInput(1);
  for (const half of [rows.slice(0, 5000), rows.slice(5000)]) await produceJson(app, half);
  await quota('--add-config', 'producer_byte_rate=131072');
  const instance = app.start(['run', '--until-caught-up']);
  const offsets = new Set([0]);
  await instance.until(
    'three throttled commits',
    async () => offsets.add((await app.offsets())[0].committed).size > 3 || offsets.has(rows.length),
  );
  await quota('--delete-config', 'producer_byte_rate');
  await instance.succeeded();
  expect(instance.stderr).toContain('produce quota is throttling');
  expect(instance.stderr).not.toContain('Another producer');
  expect(await cleanIds(app)).toEqual(idsOf(rows));
  await expectFeaturesOf(app, rows);
});

test('created topics are replicated and not compacted, whatever the brokers would choose', async ({
  newApp,
  onTestFinished,
}) => {
  const properties = {
    'default.replication.factor': 1,
    'min.insync.replicas': 1,
    'log.cleanup.policy': 'compact',
  };
  const cluster = await startCluster({ brokers: 3, properties });
  onTestFinished(() => cluster.stop());
  const app = newApp(JSON_ONLY, { brokers: cluster.brokers });
  await app.command(['publish', app.write('jsonl', jsonLines(trades(0, 10))), '--partitions', '1']);
  await app.catchUp();
  const names = [...Object.values(app.topics), `${app.name}.state`];
  const { topics } = await withAdmin(cluster.brokers, (admin) => admin.fetchTopicMetadata({ topics: names }));
  expect(topics.map(({ partitions }) => partitions[0].replicas.length)).toEqual([3, 3, 3, 3, 3, 3]);
  for (const name of names) {
    const policy = name.endsWith('.state') ? 'compact' : 'delete';
    expect(await configsOf(app, name)).toMatchObject({
      'min.insync.replicas': '2',
      'cleanup.policy': policy,
    });
  }
});

test.for([
  ['clean', { 'cleanup.policy': 'compact' }, /is compacted.*cleanup.policy to delete/],
  ['events', { 'cleanup.policy': 'compact,delete' }, /is compacted/],
  ['rejected', { 'cleanup.policy': 'compact' }, /is compacted/],
  ['features', { 'max.message.bytes': 300 }, /cannot take the largest features records.*at least \d+/],
] as const)('check and run refuse a %s topic with %j', async ([role, configs, message], { newApp }) => {
  const app = newApp(JSON_ONLY);
  await Promise.all([app.createInput(1), create(app, app.topics[role], configs)]);
  const { status, stdout } = await app.start(['check']).ended;
  expect(status).toBe(1);
  for (const text of [stdout, await refusal(app)]) {
    expect(text).toContain(app.topics[role]);
    expect(text).toMatch(message);
  }
  await expectAdviceToWork(app, stdout);
});

test.for([
  ['clean', { 'cleanup.policy': 'compact' }, /\.clean is compacted/],
  [
    'state',
    { 'cleanup.policy': 'compact', 'max.message.bytes': 65_536 },
    /\.state cannot take the largest pages/,
  ],
] as const)('it stops when the %s topic is changed to %j', async ([role, configs, message], { newApp }) => {
  const app = newApp(JSON_ONLY);
  const instance = await running(app);
  await alter(app, `${app.name}.${role}`, configs);
  await until('the stop', () => !instance.running, 30_000);
  expect(await instance.ended).toMatchObject({ status: 1, stderr: expect.stringMatching(message) });
  await expectAdviceToWork(app, instance.stderr, configs);
});

test('a deleted output topic stops it, and the next start goes on from the last commit', async ({
  newApp,
}) => {
  const app = newApp(JSON_ONLY);
  const instance = await running(app);
  await withAdmin(app.addresses.brokers, (admin) => admin.deleteTopics({ topics: [app.topics.features] }));
  await produceJson(app, trades(100, 200));
  await until('the stop', () => !instance.running, 30_000);
  expect(await instance.ended).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/\.features was deleted/),
  });
  await app.catchUp();
  expect(await cleanIds(app)).toEqual(idsOf(trades(0, 200)));
});

test.for(['none', 'lz4'])(
  'publish and run keep to a small max.message.bytes, with %s',
  async (compression, { newApp }) => {
    const app = newApp({ ...JSON_ONLY, output: { format: 'json', compression } });
    const rows = trades(0, 4000).map((row) => ({ ...row, event_id: randomBytes(24).toString('hex') }));
    const small = { 'max.message.bytes': 65_536 };
    await create(app, app.topics.input, small);
    await create(app, app.topics.rejected, small);
    await create(app, app.topics.features, { ...small, 'cleanup.policy': 'compact' });
    const invalid = { symbol: 'S0', note: randomBytes(80_000).toString('hex') };
    await app.command(['publish', app.write('jsonl', jsonLines([...rows, invalid]))]);
    expect(await catchUp(app)).toMatchObject({ accepted: 4000 });
    expect(await cleanIds(app)).toEqual(idsOf(rows));
    expect(await app.values('rejected')).toMatchObject([{ detail: expect.stringContaining('cut short') }]);
  },
);

test('limits that are lowered while it runs cost only the tick that no longer fits', async ({ newApp }) => {
  const app = newApp(JSON_ONLY);
  const instance = await running(app);
  for (const role of ['clean', 'features'] as const)
    await alter(app, app.topics[role], { 'max.message.bytes': 8192 });
  const large = { ...trades(2000, 2001)[0], note: 'x'.repeat(10_000) };
  await produceJson(app, [...trades(100, 2000), large]);
  await instance.until('the last commit', () => app.isCaughtUp());
  expect(await cleanIds(app)).toEqual(idsOf(trades(0, 2000)));
  expect(await app.values('rejected')).toMatchObject([
    { detail: expect.stringContaining('max.message.bytes') },
  ]);
  await expectFeaturesOf(app, trades(0, 2000));
  expect(await app.command(['check'])).toMatch(/^note .*\.clean has a lower max.message.bytes/m);
});
