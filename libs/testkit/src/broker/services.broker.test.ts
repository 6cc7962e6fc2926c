import kafkajs from 'kafkajs';
import { expect, test } from 'vitest';
import { hasOpenTransactions, withAdmin } from './admin';
import { sharedServices, startServices, uniqueName } from './services';

test('the registry speaks the Confluent API at its root', async () => {
  const { registryUrl } = sharedServices();
  const schema = JSON.stringify({ type: 'record', name: 'Probe', doc: uniqueName('doc'), fields: [] });
  const registered = await fetch(`${registryUrl}/subjects/${uniqueName('subject')}/versions`, {
    method: 'POST',
    headers: { 'content-type': 'application/vnd.schemaregistry.v1+json' },
    body: JSON.stringify({ schema }),
  });
  const { id } = (await registered.json()) as { id: number };
  expect(await (await fetch(`${registryUrl}/schemas/ids/${id}`)).json()).toMatchObject({ schema });
});

test('an open transaction is seen until it ends', async () => {
  const services = await startServices();
  const { brokers } = services.cluster;
  const kafka = new kafkajs.Kafka({ brokers: [...brokers], logLevel: kafkajs.logLevel.NOTHING });
  const producer = kafka.producer({ transactionalId: 'probe', createPartitioner: () => () => 0 });
  try {
    await withAdmin(brokers, (admin) => admin.createTopics({ topics: [{ topic: 'probe' }] }));
    await producer.connect();
    const transaction = await producer.transaction();
    await transaction.send({ topic: 'probe', messages: [{ value: 'held' }] });
    expect(await hasOpenTransactions(brokers)).toBe(true);
    await transaction.abort();
    await expect.poll(() => hasOpenTransactions(brokers), { timeout: 20_000 }).toBe(false);
  } finally {
    await producer.disconnect();
    await services.stop();
  }
});
