import { sharedServices, uniqueName } from '@ticksieve/testkit';
import avsc from 'avsc';
import { expect, test } from 'vitest';
import { checkTopicSchema, createTickDecoder, featuresSchema, Registry } from '../index';
import { frame, recordSchema } from '../test-support/memory-registry';
import { decodeAll } from '../test-support/records';

const connect = () => new Registry({ url: sharedServices().registryUrl, timeoutMs: 60_000 });

async function call(method: string, path: string, body?: object): Promise<any> {
  const headers = { 'content-type': 'application/vnd.schemaregistry.v1+json' };
  return (
    await fetch(sharedServices().registryUrl + path, { method, headers, body: JSON.stringify(body) })
  ).json();
}

test("features can be added and removed, and the subject's compatibility stays as it was", async () => {
  const registry = connect();
  const subject = uniqueName('features');
  const first = await registry.register(subject, featuresSchema(['a', 'b']));
  await call('PUT', `/config/${subject}`, { compatibility: 'FULL' });
  expect(await registry.isCompatible(subject, featuresSchema(['c', 'b']))).toBe(true);
  expect(await registry.register(subject, featuresSchema(['c', 'b']))).not.toBe(first);
  expect(await registry.register(subject, featuresSchema(['a', 'b']))).toBe(first);

  const other = JSON.stringify(recordSchema({ x: 'int' }));
  expect(await registry.isCompatible(subject, other)).toBe(false);
  await expect(registry.register(subject, other)).rejects.toMatchObject({
    remedy: 'fatal',
    code: 'schema_refused',
  });
  expect(await call('GET', `/config/${subject}`)).toEqual({ compatibilityLevel: 'FULL' });
});

test('what the registry does not have is undefined', async () => {
  expect(await connect().schema(987_654)).toBeUndefined();
  expect(await connect().latest(uniqueName('none'))).toBeUndefined();
  expect(await connect().isCompatible(uniqueName('none'), featuresSchema([]))).toBe(true);
});

test("a producer's schema is read, checked, and registered for the clean topic", async () => {
  const registry = connect();
  const [topic, cleanTopic] = [uniqueName('raw'), uniqueName('clean')];
  const schema = recordSchema({ sym: 'string', event_time_ms: 'long', price: 'double', qty: 'int' });
  const id = await registry.register(`${topic}-value`, JSON.stringify(schema));
  const input = { fields: { symbol: 'sym' } };
  expect(await checkTopicSchema(registry, topic, {})).toMatch(/input\.fields\.symbol/);
  expect(await checkTopicSchema(registry, topic, input)).toBeUndefined();

  const value = avsc.Type.forSchema(schema as any).toBuffer({ sym: 'A', event_time_ms: 1, price: 2, qty: 3 });
  const decoder = createTickDecoder({ format: 'avro', input, topic, cleanTopic, registry });
  expect(await decodeAll(decoder, [frame(id, value)])).toMatchObject([
    { symbol: 'A', event_time_us: 1000, qty: 3 },
  ]);
  expect(JSON.parse((await registry.latest(`${cleanTopic}-value`))!.schema)).toEqual(schema);
});
