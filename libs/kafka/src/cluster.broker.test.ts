import { setTimeout as sleep } from 'node:timers/promises';
import { type Joined, type Log, RecordColumns } from '@ticksieve/runtime';
import { type Cluster, type Fault, readAll, startCluster, uniqueName, withAdmin } from '@ticksieve/testkit';
import kafkajs from 'kafkajs';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { type LogSettings, openLog, type SaslSettings } from './index';
import { API_KEYS } from './kafkajs';
import { newTopic, numbered, outsider, put, valuesOf } from './test-support/records';

let cluster: Cluster;
let log: Log;

async function connect(settings: Partial<LogSettings>) {
  const opened = await openLog({ brokers: cluster.brokers, replicationFactor: 2, ...settings });
  onTestFinished(() => opened.close());
  return opened;
}

beforeAll(async () => {
  const properties = {
    'listener.name.sasl.plain.connections.max.reauth.ms': 1000,
    'offsets.topic.replication.factor': 2,
    'transaction.state.log.replication.factor': 2,
    'replica.fetch.backoff.ms': 20,
  };
  cluster = await startCluster({ brokers: 2, proxied: true, secure: true, properties });
  log = await openLog({ brokers: cluster.brokers, replicationFactor: 2 });
});
afterEach(() => void (cluster.saboteur = undefined));
afterAll(() => Promise.all([log?.close(), cluster?.stop()]));

/** Harms the first request of that API. Returns the count of requests by API. */
function sabotage(api: string, fault: Fault) {
  const counts: Record<number, number> = {};
  cluster.saboteur = (key) =>
    (counts[key] = (counts[key] ?? 0) + 1) === 1 && key === API_KEYS[api] ? fault : undefined;
  return counts;
}

/** Commits to two partitions, and reads one as it goes, for as long as the trouble lasts. Then checks both ends. */
async function surviveTrouble(through: Log, trouble: (topic: string) => Promise<unknown>) {
  const [topic, group] = [await newTopic(log, 2), uniqueName('group')];
  const producer = await through.openProducer(uniqueName('id'), 60_000);
  const reader = through.read(topic, 0, 0);
  const columns = new RecordColumns();
  let [written, read, troubled] = [0, 0, true];
  const ended = trouble(topic).finally(() => (troubled = false));
  for (let commits = 0; troubled || commits < 3; commits++) {
    for (const end = written + 60; written < end; written++) {
      for (const partition of [0, 1])
        put(producer.writer(topic, partition), 'k', String(written).padEnd(2000, '.'));
    }
    await producer.commit([{ topic, partition: 0, offset: written, metadata: '' }], outsider(group));
    while (reader.poll(columns)) read += columns.count;
    await sleep(5);
  }
  await ended;
  for (; read < written; read += reader.poll(columns) ? columns.count : 0) await reader.ready();
  reader.close();
  cluster.saboteur = undefined;

  await expect
    .poll(() => through.committedOffset(group, topic, 0), { timeout: 20_000 })
    .toMatchObject({ offset: written });
  await expect
    .poll(() => log.bounds(topic, 1), { timeout: 20_000 })
    .toSatisfy(({ stableEnd, end }) => stableEnd === end);
  const numbers = valuesOf(await readAll(cluster.brokers, topic)).map((value) => String(parseInt(value!)));
  expect(numbers).toEqual([...numbered(written), ...numbered(written)]);
  expect(read).toBe(written);
}

describe('nothing is lost, doubled or reordered', () => {
  test('when leaders and coordinators move', () =>
    surviveTrouble(log, async (topic) => {
      await sleep(300);
      for (const moving of [topic, '__transaction_state', '__consumer_offsets', topic])
        await cluster.moveLeaders(moving);
    }));

  test('when every third request of each kind is lost, or its answer is lost or cut', async () => {
    const faults: Fault[] = ['cut-response', 'drop-response', 'drop-request'];
    const counts: Record<number, number> = {};
    cluster.saboteur = (key) => {
      const count = (counts[key] = (counts[key] ?? 0) + 1);
      const harmed = key !== API_KEYS.ApiVersions && count % 3 === 0 && count <= 18;
      return harmed ? faults[(count / 3) % 3] : undefined;
    };
    const apis = ['Produce', 'Fetch', 'AddPartitionsToTxn', 'AddOffsetsToTxn', 'TxnOffsetCommit', 'EndTxn'];
    await surviveTrouble(await connect({}), () =>
      expect
        .poll(() => apis.filter((api) => !(counts[API_KEYS[api]] > 18)), { timeout: 100_000 })
        .toEqual([]),
    );
  });

  test('when a broker takes a write and falls silent', async () => {
    sabotage('Produce', 'stall');
    await surviveTrouble(await connect({ requestTimeoutMs: 1000 }), async () => undefined);
  });
});

test('offsets of an unfinished transaction are unstable until its id is fenced', async () => {
  const [topic, group, id] = [await newTopic(log), uniqueName('group'), uniqueName('id')];
  const producer = await log.openProducer(id, 60_000);
  const ending = new Promise<void>(
    (resolve) =>
      (cluster.saboteur = (key) => (key === API_KEYS.EndTxn ? (resolve(), 'drop-request') : undefined)),
  );
  const commit = producer
    .commit([{ topic, partition: 0, offset: 1, metadata: '' }], outsider(group))
    .catch((error) => error);
  await ending;
  await producer.close();
  expect(await commit).toMatchObject({ code: 'kafka_closed' });
  await expect(log.committedOffset(group, topic, 0)).rejects.toMatchObject({
    remedy: 'retry',
    code: 'offsets_unstable',
  });
  await log.openProducer(id, 60_000);
  expect(await log.committedOffset(group, topic, 0)).toBeUndefined();
});

test('a member keeps its place when its coordinator moves', async () => {
  const topics = [await newTopic(log)];
  const group = log.openGroup({
    group: uniqueName('group'),
    instanceId: '',
    topics,
    sessionTimeoutMs: 30_000,
    rebalanceTimeoutMs: 30_000,
  });
  const joined = (await group.join(new Uint8Array(0))) as Joined;
  await group.sync(joined, new Map());
  await cluster.moveLeaders('__consumer_offsets');
  expect(await group.heartbeat(joined)).toBe('ok');
});

test('a broker that answers no fetch holds up only its own partitions, whose readers then give up', async () => {
  const topic = await newTopic(log, 2);
  const impatient = await connect({ retryForMs: 500 });
  for (const partition of [0, 1]) await impatient.bounds(topic, partition);
  cluster.saboteur = (key, _, broker) =>
    key === API_KEYS.Fetch && broker === 1 ? 'drop-request' : undefined;
  const outcomes = [0, 1].map(async (partition) => {
    const reader = impatient.read(topic, partition, 0);
    await reader.ready();
    reader.poll(new RecordColumns());
    return `at ${reader.stableEnd}`;
  });
  const settled = await Promise.all(outcomes.map((outcome) => outcome.catch((error) => error.code)));
  expect(settled.sort()).toEqual(['at 0', 'kafka_unavailable']);
});

test('first requests made together share one connection', async () => {
  const [topic, fresh] = [await newTopic(log), await connect({})];
  await log.bounds(topic, 0);
  const counts = sabotage('none', 'stall');
  await Promise.all([1, 2, 3, 4].map(() => fresh.bounds(topic, 0)));
  expect(counts[API_KEYS.ApiVersions]).toBe(1);
});

describe('secure connections', () => {
  const tokenOf = (claims: object) => async () =>
    `${[{ alg: 'none' }, claims].map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.')}.`;
  const withSasl = (sasl: SaslSettings) =>
    connect({ brokers: cluster.security.saslBrokers, ssl: { ca: cluster.security.ca }, sasl });
  const withPassword = (
    mechanism: 'plain' | 'scram-sha-256' | 'scram-sha-512',
    password = cluster.security.password,
  ) => withSasl({ mechanism, username: cluster.security.username, password });

  test('TLS with SCRAM carries transactions, given rights on the topics, the group and the id alone', async () => {
    const secure = await withPassword('scram-sha-512');
    await expect(secure.describeTopic('adapter-x')).rejects.toMatchObject({
      remedy: 'fatal',
      code: 'kafka_not_authorized',
    });
    const { AclResourceTypes: on, AclOperationTypes: may } = kafkajs;
    const rights = [
      [on.TOPIC, 'adapter-', may.READ],
      [on.TOPIC, 'adapter-', may.WRITE],
      [on.GROUP, 'group-', may.READ],
      [on.TRANSACTIONAL_ID, 'id-', may.WRITE],
    ] as const;
    const acl = rights.map(([resourceType, resourceName, operation]) => ({
      resourceType,
      resourceName,
      operation,
      resourcePatternType: kafkajs.ResourcePatternTypes.PREFIXED,
      principal: `User:${cluster.security.username}`,
      host: '*',
      permissionType: kafkajs.AclPermissionTypes.ALLOW,
    }));
    await withAdmin(cluster.brokers, (admin) => admin.createAcls({ acl }));
    await expect.poll(() => secure.describeTopic('adapter-x'), { timeout: 20_000 }).toBeUndefined();
    await surviveTrouble(secure, async () => undefined);
  });

  test('work goes on past the end of a SASL session, with no failed request', async () => {
    const { saslBrokers: brokers, ca, username, password } = cluster.security;
    const failures: string[] = [];
    const onRetry = (error: Error) => failures.push(error.message);
    const secure = await connect({
      brokers,
      ssl: { ca },
      sasl: { mechanism: 'plain', username, password },
      onRetry,
    });
    await sleep(1100);
    expect(await secure.describeTopic('adapter-x')).toBeUndefined();
    expect(failures).toEqual([]);
  });

  test('SCRAM-SHA-256, a bearer token and a client certificate each name the user', async () => {
    const { mutualTlsBrokers: brokers, ca, cert, key, username: sub } = cluster.security;
    const token = tokenOf({ sub, exp: Math.floor(Date.now() / 1000) + 600 });
    for (const secure of [
      await withPassword('scram-sha-256'),
      await withSasl({ mechanism: 'oauthbearer', token }),
      await connect({ brokers, ssl: { ca, cert, key } }),
    ]) {
      expect(await secure.describeTopic('adapter-x')).toBeUndefined();
    }
  });

  test.each([
    ['a wrong SCRAM password', 'sasl', () => withPassword('scram-sha-256', 'not-the-secret')],
    ['a wrong PLAIN password', 'sasl', () => withPassword('plain', 'not-the-secret')],
    [
      'an expired token',
      'sasl',
      () => withSasl({ mechanism: 'oauthbearer', token: tokenOf({ sub: 'x', exp: 1 }) }),
    ],
    ['an unknown authority', 'ssl', () => connect({ brokers: cluster.security.saslBrokers, ssl: true })],
    [
      'an unreadable key',
      'ssl',
      () => connect({ ssl: { cert: cluster.security.cert, key: 'not-the-secret' } }),
    ],
    [
      'a missing certificate',
      'ssl',
      () =>
        connect({
          brokers: cluster.security.mutualTlsBrokers,
          ssl: { ca: cluster.security.ca },
          retryForMs: 100,
        }),
    ],
    ['missing TLS', 'ssl', () => connect({ brokers: cluster.security.saslBrokers, retryForMs: 100 })],
  ])('%s names kafka.%s and no secret', async (_, setting, attempt) => {
    const { message } = await attempt().then(
      () => expect.unreachable(),
      (error) => error,
    );
    expect(message).toContain(`kafka.${setting}`);
    expect(message).not.toContain('not-the-secret');
  });
});
