import { setTimeout as sleep } from 'node:timers/promises';
import { createHook } from 'node:async_hooks';
import { randomBytes } from 'node:crypto';
import { encodeHeaders, type Log, RecordColumns, type RecordWriter } from '@ticksieve/runtime';
import { freePort, readAll, sharedServices, uniqueName, withAdmin } from '@ticksieve/testkit';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { COMPRESSIONS, openLog } from './index';
import {
  newTopic,
  numbered,
  outsider,
  put,
  readRows,
  rowsOf,
  unasked,
  valuesOf,
} from './test-support/records';

const { brokers } = sharedServices();
let log: Log;

beforeAll(async () => void (log = await openLog({ brokers })));
afterAll(() => log.close());

async function publish(topic: string, values: string[], partition = 0) {
  const publisher = await log.openPublisher();
  for (const value of values) put(publisher.writer(topic, partition), 'k', value);
  await publisher.flush();
}

test('a created topic can be used at once, and one created again has another id', async () => {
  const topic = uniqueName('adapter');
  expect(await log.describeTopic(topic)).toBeUndefined();
  await Promise.all([1, 2].map(() => log.createTopic(topic, 3, { 'cleanup.policy': 'compact' })));
  await log.createTopic(topic, 5, {});
  const first = await log.describeTopic(topic);
  expect(first?.partitions).toBe(3);
  expect(await log.topicConfigs(topic)).toMatchObject({
    'cleanup.policy': 'compact',
    'max.message.bytes': '1048588',
  });
  expect(await log.bounds(topic, 2)).toEqual({ start: 0, stableEnd: 0, end: 0 });

  const reader = log.read(topic, 0, 0);
  await reader.ready();
  await withAdmin(brokers, (admin) => admin.deleteTopics({ topics: [topic] }));
  await expect.poll(() => log.describeTopic(topic)).toBeUndefined();
  await log.createTopic(topic, 3, {});
  expect((await log.describeTopic(topic))?.id).not.toBe(first?.id);
  const pollForEver = async () => {
    for (;;) await reader.ready().then(() => reader.poll(new RecordColumns()));
  };
  await expect(pollForEver()).rejects.toMatchObject({ remedy: 'fatal', code: 'topic_recreated' });
});

test.each(COMPRESSIONS)(
  'what is published with %s is read by an independent client, and by the adapter',
  async (compression) => {
    const writing = await openLog({ brokers, compression });
    const topic = await newTopic(log, 1, { 'max.message.bytes': '5000000' });
    const values = [...numbered(5000, 100), 'large'.repeat(800_000), 'last'];
    const publisher = await writing.openPublisher();
    for (const value of values) put(publisher.writer(topic, 0), 'k', value);
    await publisher.flush();
    expect(publisher.pendingBytes).toBe(0);
    await writing.close();
    expect(valuesOf(await readAll(brokers, topic))).toEqual(values);
    expect(valuesOf(await readRows(log, topic, 0, 1234))).toEqual(values.slice(1234));
  },
);

test.each(['none', 'lz4', 'zstd'] as const)(
  'a batch that is too large for its topic is split, with %s, and every record stays as it was',
  async (compression) => {
    const writing = await openLog({ brokers, compression });
    const [roomy, tight] = await Promise.all([
      newTopic(log),
      newTopic(log, 1, { 'max.message.bytes': '5000' }),
    ]);
    const [publisher, producer] = await Promise.all([
      writing.openPublisher(),
      writing.openProducer(uniqueName('id'), 60_000),
    ]);
    const nowMs = Date.now();
    const values = numbered(3000).map((number) => number + randomBytes(40).toString('hex'));
    const fill = (writer: RecordWriter) => {
      for (const [index, value] of values.entries()) {
        writer.timestampMs = nowMs - (index % 700);
        const headers = index % 3 ? undefined : encodeHeaders({ index: String(index) });
        put(writer, index % 5 ? `k${index}` : null, index % 7 ? value : null, headers);
      }
    };
    for (const topic of [roomy, tight]) fill(publisher.writer(topic, 0));
    await publisher.flush();
    fill(producer.writer(tight, 0));
    await producer.commit([], unasked);
    expect([publisher.pendingBytes, producer.pendingBytes]).toEqual([0, 0]);
    const read = async (topic: string) => (await readRows(log, topic)).map((row) => ({ ...row, offset: 0 }));
    const expected = await read(roomy);
    expect(expected).toHaveLength(3000);
    expect(await read(tight)).toEqual([...expected, ...expected]);

    put(publisher.writer(tight, 0), 'k', randomBytes(6000));
    await expect(publisher.flush()).rejects.toMatchObject({ remedy: 'fatal', code: 'record_too_large' });
    await writing.close();
  },
);

test('a commit holds exactly what was written before it, with its offsets', async () => {
  const [topic, group] = [await newTopic(log, 2), uniqueName('group')];
  const producer = await log.openProducer(uniqueName('id'), 60_000);
  expect(await log.committedOffset(group, topic, 1)).toBeUndefined();
  await producer.commit([], unasked);
  for (const value of numbered(20)) {
    put(producer.writer(topic, 0), 'k', value);
    await producer.commit([], unasked);
  }
  put(producer.writer(topic, 1), 'k', 'before');
  const offset = { topic, partition: 1, offset: 2 ** 40, metadata: 'é' };
  const committed = producer.commit([offset], outsider(group));
  for (const value of numbered(5000, 100)) put(producer.writer(topic, 1), 'k', value);
  await committed;
  await producer.drain(0);
  expect(await log.bounds(topic, 1)).toSatisfy(({ stableEnd, end }) => stableEnd === 2 && end > 1000);
  await producer.close();

  await expect.poll(() => log.committedOffset(group, topic, 1)).toEqual(offset);
  expect(valuesOf(await readAll(brokers, topic))).toEqual([...numbered(20), 'before']);
  expect(valuesOf(await readRows(log, topic, 1))).toEqual(['before']);
});

test('interleaved aborted transactions are left out, from wherever reading starts', async () => {
  const topic = await newTopic(log);
  const open = () => log.openProducer(uniqueName('id'), 60_000);
  const producers = [await open(), await open(), await open()];
  for (let turn = 0; turn < 3; turn++) {
    for (const [index, producer] of producers.entries()) {
      // A record this large fills a batch, so the one before it is sent. The key is an abort marker's.
      for (const value of ['a', 'b'])
        put(producer.writer(topic, 0), new Uint8Array(4), `${index}${value}`.padEnd(300_000));
      await producer.drain(0);
    }
  }
  await producers[2].close();
  await producers[1].commit([], unasked);
  await producers[0].close();
  await expect.poll(async () => log.bounds(topic, 0).then(({ stableEnd, end }) => end - stableEnd)).toBe(0);

  const offsets = (await readAll(brokers, topic)).map(({ offset }) => offset);
  expect(offsets).toHaveLength(6);
  for (const from of [0, 1, 5, 8, 14]) {
    expect((await readRows(log, topic, 0, from)).map(({ offset }) => offset)).toEqual(
      offsets.filter((offset) => offset >= from),
    );
  }
});

test('a new producer fences the old one, whose open transaction is aborted', async () => {
  const [topic, id] = [await newTopic(log), uniqueName('id')];
  const zombie = await log.openProducer(id, 60_000);
  for (const value of numbered(1000, 100)) put(zombie.writer(topic, 0), 'k', value);
  await zombie.drain(0);
  const owner = await log.openProducer(id, 60_000);
  await expect(zombie.commit([], unasked)).rejects.toMatchObject({ remedy: 'fenced' });
  for (const value of numbered(10_000, 100)) put(zombie.writer(topic, 0), 'k', value);
  expect(zombie.pendingBytes).toBeLessThan(300_000);
  await zombie.close();
  put(owner.writer(topic, 0), 'k', 'owner');
  await owner.commit([], unasked);
  expect(valuesOf(await readRows(log, topic))).toEqual(['owner']);
});

test('an offset that retention removed is refused, not skipped', async () => {
  const topic = await newTopic(log);
  await publish(topic, numbered(10));
  await withAdmin(brokers, async (admin) => {
    await admin.fetchTopicMetadata({ topics: [topic] });
    await admin.deleteTopicRecords({ topic, partitions: [{ partition: 0, offset: '5' }] });
  });
  expect(await log.bounds(topic, 0)).toEqual({ start: 5, stableEnd: 10, end: 10 });
  await expect(readRows(log, topic, 0, 4)).rejects.toMatchObject({
    remedy: 'fatal',
    code: 'offset_out_of_range',
  });
});

test("a record over the topic's limit names the setting", async () => {
  await expect(publish(await newTopic(log), ['x'.repeat(1_100_000)])).rejects.toThrow(/max\.message\.bytes/);
});

test('a time leads to the first offset at or after it', async () => {
  const topic = await newTopic(log, 1, { 'retention.ms': '-1' });
  const publisher = await log.openPublisher();
  for (const timestampMs of [1000, 2000, Date.UTC(2020, 0)]) {
    publisher.writer(topic, 0).timestampMs = timestampMs;
    put(publisher.writer(topic, 0), null, null);
  }
  await publisher.flush();
  expect(await Promise.all([-5, 1001, 2001, Date.now()].map((time) => log.offsetAt(topic, 0, time)))).toEqual(
    [0, 1, 2, 3],
  );
});

test.for([
  [2, 2],
  [9, 1],
])(
  'of %d readers, one that is not polled stops at two fetches of %d MB, and holds up no other',
  async ([count, fetchMb]) => {
    const topic = await newTopic(log, count);
    await publish(topic, numbered(8000, 1000));
    const readers = Array.from({ length: count }, (_, partition) => log.read(topic, partition, 0));
    const [stalled, waiting] = readers;
    expect(await readRows(log, topic)).toHaveLength(8000);
    await publish(topic, ['news'], 1);
    const columns = new RecordColumns();
    while (!waiting.poll(columns)) await waiting.ready();
    expect(valuesOf(rowsOf(columns))).toEqual(['news']);
    while (stalled.poll(columns));
    expect(stalled.position).toSatisfy((position) => position > 0 && position < 2200 * fetchMb);
    for (const reader of readers) reader.close();
  },
);

test('idle readers share one long poll, and nothing spins', async () => {
  const topic = await newTopic(log, 3);
  const readers = [];
  for (const partition of [0, 1, 2]) {
    readers.push(log.read(topic, partition, 0));
    await readers[partition].ready();
  }
  await sleep(1100);
  let timers = 0;
  const hook = createHook({ init: (_, type) => void (type === 'Timeout' && timers++) }).enable();
  await sleep(600);
  hook.disable();
  expect(timers).toBeLessThan(10);
  for (const reader of readers) reader.close();
});

test('a dead seed is passed over, and with no living one the error names the setting', async () => {
  const dead = `127.0.0.1:${await freePort()}`;
  await (await openLog({ brokers: [dead, ...brokers] })).close();
  await expect(openLog({ brokers: [dead], retryForMs: 30 })).rejects.toThrow(/ECONNREFUSED.*kafka\.brokers/);
});
