import { writeKeyed } from '@ticksieve/runtime';
import { sharedServices, uniqueName } from '@ticksieve/testkit';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, it, onTestFinished } from 'vitest';
import { parseConfig } from '../config';
import { ensureTopic, withLog } from './connect';
import { needsRegistry, outputFormat, publishFormat } from './formats';

it('writes JSON where no registry is named or found, and keeps the format that it began with', async () => {
  const server = createServer((_, response) => response.writeHead(404).end('Not a registry'));
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close());
  const { brokers, registryUrl } = sharedServices();
  const roles = ['input', 'clean', 'features', 'events', 'rejected'];
  const topics = Object.fromEntries(roles.map((role) => [role, uniqueName(role)]));
  const parsed = await parseConfig(JSON.stringify({ kafka: { brokers }, topics }));
  // These stand in for the default address.
  const [up, down] = [registryUrl, `http://127.0.0.1:${(server.address() as AddressInfo).port}`].map(
    (url) => ({ ...parsed, registry: { ...parsed.registry, url } }),
  );
  expect(needsRegistry(parsed)).toBe(false);

  await withLog(parsed.kafka, async (log) => {
    const formats = () =>
      Promise.all([outputFormat(log, up), outputFormat(log, down), publishFormat(log, down, down.input)]);
    const write = async (topic: string, value: Buffer) => {
      await ensureTopic(log, topic, 1);
      const publisher = await log.openPublisher();
      const out = publisher.writer(topic, 0);
      out.timestampMs = Date.now();
      writeKeyed(out, 'A', value);
      await publisher.flush();
    };
    expect(await formats()).toEqual(['avro', 'json', 'json']);
    await write(topics.input, Buffer.of(0, 0, 0, 0, 1, 2));
    expect(await formats()).toEqual(['avro', 'avro', 'avro']);
    await write(topics.features, Buffer.from('{}'));
    expect(await formats()).toEqual(['json', 'json', 'avro']);
  });
});
