import type { Log } from '@ticksieve/runtime';
import { type Cluster, type Fault, readAll, startCluster, uniqueName } from '@ticksieve/testkit';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { openLog } from './index';
import { API_KEYS } from './kafkajs';
import { newTopic, numbered, outsider, put, readRows, valuesOf } from './test-support/records';

const STEPS = ['AddPartitionsToTxn', 'AddOffsetsToTxn', 'Produce', 'TxnOffsetCommit', 'EndTxn'];

describe.each([
  { kafka: '4', zooKeeper: false, requests: ['EndTxn 5', 'Produce 12', 'TxnOffsetCommit 5'] },
  {
    kafka: '3.9',
    zooKeeper: true,
    requests: ['AddOffsetsToTxn 1', 'AddPartitionsToTxn 1', 'EndTxn 1', 'Produce 7', 'TxnOffsetCommit 3'],
  },
])('on Kafka $kafka', ({ zooKeeper, requests }) => {
  let cluster: Cluster;
  let log: Log;
  const retries: string[] = [];

  beforeAll(async () => {
    cluster = await startCluster({ zooKeeper, proxied: true });
    log = await openLog({ brokers: cluster.brokers, onRetry: ({ message }) => void retries.push(message) });
  });
  afterEach(() => void (cluster.saboteur = undefined));
  afterAll(() => Promise.all([log?.close(), cluster?.stop()]));

  /** A producer that has committed '0', and so knows the leader and the coordinators. */
  async function start() {
    const [topic, group, id] = [await newTopic(log), uniqueName('group'), uniqueName('id')];
    const producer = await log.openProducer(id, 60_000);
    const commit = (offset: number) => {
      put(producer.writer(topic, 0), 'k', String(offset));
      return producer.commit([{ topic, partition: 0, offset, metadata: '' }], outsider(group));
    };
    const expectCommitted = async (values: string[]) => {
      await expect.poll(() => log.bounds(topic, 0)).toSatisfy(({ stableEnd, end }) => stableEnd === end);
      await expect
        .poll(() => log.committedOffset(group, topic, 0))
        .toMatchObject({ offset: Number(values.at(-1)) });
      expect(valuesOf(await readAll(cluster.brokers, topic)).map((value) => value?.trim())).toEqual(values);
    };
    await commit(0);
    return { topic, producer, commit, expectCommitted, fence: () => log.openProducer(id, 60_000) };
  }

  /** Gathers the tail of each EndTxn, which holds the producer's id and epoch. */
  function watchEnds(firstFault?: Fault) {
    const ends: string[] = [];
    cluster.saboteur = (key, request) =>
      key === API_KEYS.EndTxn && ends.push(request.subarray(-12).toString('hex')) === 1
        ? firstFault
        : undefined;
    return ends;
  }

  test('commits in a row make only the requests that are needed, and none backs off', async () => {
    const { commit, expectCommitted } = await start();
    const seen = new Set<string>();
    cluster.saboteur = (key, request) => {
      const api = STEPS.find((name) => API_KEYS[name] === key);
      if (api) seen.add(`${api} ${request.readInt16BE(2)}`);
      return undefined;
    };
    retries.length = 0;
    for (let offset = 1; offset < 60; offset++) await commit(offset);
    expect(retries).toEqual([]);
    expect([...seen].sort()).toEqual(requests);
    await expectCommitted(numbered(60));
  });

  test('transactions that send before their commit alternate with those that do not', async () => {
    const { topic, producer, commit, expectCommitted } = await start();
    const ends = watchEnds();
    for (const offset of [1, 3]) {
      for (const value of ['a', 'b']) put(producer.writer(topic, 0), 'k', value.padEnd(300_000));
      await producer.drain(0);
      await commit(offset);
      await commit(offset + 1);
    }
    expect(new Set(ends).size).toBe(zooKeeper ? 1 : 4);
    await expectCommitted([...'0ab12ab34']);
  });

  test('no request reaches the size that a default broker allocates apart, unless one record does', async () => {
    const { producer, commit } = await start();
    const topic = await newTopic(log, 3);
    const sizes: number[] = [];
    cluster.saboteur = (key, request) => void (key === API_KEYS.Produce && sizes.push(request.length));
    const values = numbered(1200, 1000).with(600, 'large'.padEnd(600_000));
    for (const partition of [0, 1, 2])
      for (const value of values) put(producer.writer(topic, partition, 1 << 20), 'k', value);
    await commit(1);
    expect(sizes.filter((bytes) => bytes >= 512 << 10)).toHaveLength(3);
    await expect.poll(async () => valuesOf(await readRows(log, topic, 2))).toEqual(values);
  });

  test('after a commit that had to be repeated, the epoch changes before the next transaction', async () => {
    const { commit, expectCommitted } = await start();
    const ends = watchEnds('drop-response');
    for (const offset of [1, 2]) await commit(offset);
    expect(ends.map((end) => end === ends[0])).toEqual([true, true, false]);
    await expectCommitted(numbered(3));
  });

  test('a lost answer to any step doubles nothing', async () => {
    const { commit, expectCommitted } = await start();
    for (const [index, api] of STEPS.entries()) {
      let harmed = 0;
      cluster.saboteur = (key) => (key === API_KEYS[api] && harmed++ === 0 ? 'drop-response' : undefined);
      await commit(index + 1);
    }
    await commit(6);
    await expectCommitted(numbered(7));
  });

  test('a producer that is fenced between transactions commits nothing more', async () => {
    const { commit, expectCommitted, fence } = await start();
    await fence();
    await expect(commit(1)).rejects.toMatchObject({ remedy: 'fenced' });
    await expectCommitted(['0']);
  });

  test.each([
    ['Produce', 'drop-request', ['0']],
    ['TxnOffsetCommit', 'drop-response', ['0']],
    ['EndTxn', 'drop-request', ['0']],
    ['EndTxn', 'drop-response', ['0', '1']],
  ] as const)('fenced at %s with %s, records and offsets share one outcome', async (api, fault, values) => {
    const { commit, expectCommitted, fence } = await start();
    let harmed = 0;
    cluster.saboteur = (key) => (key === API_KEYS[api] ? (harmed++, fault) : undefined);
    const outcome = commit(1).catch((error: unknown) => error);
    await expect.poll(() => harmed).toBeGreaterThan(1);
    await fence();
    cluster.saboteur = undefined;
    expect(await outcome).toMatchObject({ remedy: 'fenced' });
    await expectCommitted([...values]);
  });
});
