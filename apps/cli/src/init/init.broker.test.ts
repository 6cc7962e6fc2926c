import { writeKeyed } from '@ticksieve/runtime';
import { sharedServices, uniqueName } from '@ticksieve/testkit';
import { expect, it } from 'vitest';
import { parseConfig } from '../config';
import { workspace } from '../test-support/cli';
import { ensureTopic, withLog } from '../topics/connect';

function setUp() {
  const { brokers, registryUrl } = sharedServices();
  const topic = uniqueName('init');
  const config = JSON.stringify({
    kafka: { brokers },
    registry: { url: registryUrl },
    topics: { input: topic },
  });
  return { topic, config, ...workspace({ 'c.yaml': config }) };
}

it("proposes the key and Kafka's timestamp for records that lack a symbol and a time", async () => {
  const { topic, config, run } = setUp();
  await withLog((await parseConfig(config)).kafka, async (log) => {
    await ensureTopic(log, topic, 2);
    const publisher = await log.openPublisher();
    const out = publisher.writer(topic, 1);
    out.timestampMs = Date.now();
    writeKeyed(out, 'ABC', Buffer.from('{"trades":[{"px":1.5,"sz":2}]}'));
    await publisher.flush();
  });
  const { stdout } = await run(`init --topic ${topic} -c c.yaml`);
  expect(stdout).toMatch(/symbol: !TODO \$key .*\n.*event_time: !TODO \$timestamp/);
  expect((await parseConfig(stdout.replaceAll('!TODO ', ''))).input).toMatchObject({
    topic,
    fields: { price: ['trades.*.px'], qty: ['trades.*.sz'] },
  });
});

it('samples Avro', async () => {
  const { topic, run, write } = setUp();
  write('a.csv', 'symbol,event_id,event_time_ms,price,qty\nA,7,1700000000000,1.5,2\n');
  expect((await run('publish a.csv -c c.yaml')).status).toBe(0);
  const { stdout } = await run(`init --topic ${topic} -c c.yaml`);
  expect((await parseConfig(stdout)).input.fields).toMatchObject({
    event_id: ['event_id'],
    event_time_us: ['event_time_us'],
    price: ['price'],
  });
});
