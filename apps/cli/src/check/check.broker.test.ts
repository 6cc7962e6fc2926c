import { Registry } from '@ticksieve/codec';
import { freePort, sharedServices, uniqueName, withAdmin } from '@ticksieve/testkit';
import { Kafka, logLevel } from 'kafkajs';
import { expect, it } from 'vitest';
import { workspace } from '../test-support/cli';

const record = (name: string, fields: Record<string, string>) =>
  JSON.stringify({
    type: 'record',
    name,
    fields: Object.entries(fields).map(([name, type]) => ({ name, type })),
  });

async function setUp(partitions: Record<string, number>) {
  const { brokers, registryUrl } = sharedServices();
  const app = uniqueName('check');
  const topics = Object.fromEntries(
    ['input', 'clean', 'features', 'events', 'rejected'].map((role) => [role, `${app}.${role}`]),
  );
  const wanted = Object.entries(partitions).map(([role, numPartitions]) => ({
    topic: topics[role],
    numPartitions,
  }));
  if (wanted.length > 0)
    await withAdmin(brokers, (admin) => admin.createTopics({ topics: wanted, waitForLeaders: false }));
  const check = (more = {}) => {
    const config = { app, topics, kafka: { brokers }, registry: { url: registryUrl }, ...more };
    return workspace({ 'c.yaml': JSON.stringify(config) }).run('check c.yaml');
  };
  return { app, brokers, check, registry: new Registry({ url: registryUrl }) };
}

it('holds the mapping to the input schema, and creates nothing', async () => {
  const { app, brokers, check, registry } = await setUp({ input: 3 });
  await registry.register(
    `${app}.input-value`,
    record('Trade', { symbol: 'string', event_time_ms: 'long', price: 'double', size: 'double' }),
  );
  expect(await check()).toMatchObject({ status: 1, stdout: expect.stringMatching(/^problem .*qty/m) });
  expect(await check({ input: { fields: { qty: 'size' } } })).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(`topic ${app}.clean will be created (partitions: 3)`),
  });
  const names = await withAdmin(brokers, (admin) => admin.listTopics());
  expect(names.filter((name) => name.startsWith(app))).toEqual([`${app}.input`]);
  expect(await registry.latest(`${app}.features-value`)).toBeUndefined();
});

it('samples a JSON topic with the mapping, and names a mistyped when in its entry', async () => {
  const { app, brokers, check } = await setUp({ input: 1 });
  const tick = { symbol: 'A', event_time_s: 1_700_000_000, price: 1, qty: 1, type: 'test' };
  const producer = new Kafka({ brokers, logLevel: logLevel.NOTHING }).producer();
  await producer.connect();
  await producer.send({ topic: `${app}.input`, messages: Array(20).fill({ value: JSON.stringify(tick) }) });
  await producer.disconnect();
  const { stdout } = await check({ inputs: [{ when: "typ != 'test'" }] });
  expect(stdout).toMatch(/^ok +sampled 20 records .* in JSON/m);
  expect(stdout).toMatch(/^note +inputs\[0\].when names "typ".* Did you mean "type"/m);
  expect(stdout).not.toContain('not checked');
});

it.each([
  [{}, /^problem .*\.input/m],
  [{ input: 3, clean: 2 }, /^problem .*\.clean.* has 2 partitions/m],
])('refuses the topics %j as run would', async (partitions, message) => {
  expect(await (await setUp(partitions)).check()).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(message),
  });
});

it('needs a broker only with --online', async () => {
  const { run } = workspace({ 'c.yaml': `kafka: { brokers: [127.0.0.1:${await freePort()}] }` });
  const [optional, required] = await Promise.all([run('check -c c.yaml'), run('check -c c.yaml --online')]);
  expect(optional).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^note +topics and schemas were not checked/m),
  });
  expect(required).toMatchObject({ status: 1, stdout: expect.stringMatching(/^problem/m) });
});
