import { openLog } from '@ticksieve/kafka';
import { type Cluster, startCluster, uniqueName, withAdmin } from '@ticksieve/testkit';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect } from 'vitest';
import { until } from './harness/until';
import {
  catchUp,
  cleanIds,
  idsOf,
  JSON_ONLY,
  produceJson,
  refusal,
  testInTurn as test,
  trades,
} from './test-support/fixtures';

let cluster: Cluster;

beforeAll(async () => {
  cluster = await startCluster({
    zooKeeper: true,
    brokers: 2,
    plugins: [join(import.meta.dirname, 'test-support/ManagedPolicy.java')],
    properties: { 'create.topic.policy.class.name': 'ManagedPolicy' },
  });
});
afterAll(() => cluster?.stop());

async function roles() {
  const { controller } = await withAdmin(cluster.brokers, (admin) => admin.describeCluster());
  return { controller: controller!, other: 1 - controller! };
}

async function withLog(
  broker: number,
  onTestFinished: (close: () => Promise<void>) => void,
  onRetry?: () => void,
) {
  const log = await openLog({ brokers: [cluster.brokers[broker]], onRetry });
  onTestFinished(() => log.close());
  return log;
}

describe('Kafka 3.9 with ZooKeeper, under a policy for new topics', () => {
  test('a refused cleanup.policy is not left out', async ({ newApp, onTestFinished }) => {
    const name = uniqueName('uncompacted');
    const app = newApp({ ...JSON_ONLY, app: name }, { brokers: cluster.brokers });
    await app.createInput(1);
    expect(await refusal(app)).toContain('compaction is not offered');
    expect(await (await withLog(0, onTestFinished)).describeTopic(`${name}.state`)).toBeUndefined();
  });

  test('topics are made through a seed that is not the controller, without the refused setting', async ({
    newApp,
    onTestFinished,
  }) => {
    const { other } = await roles();
    const app = newApp(JSON_ONLY, { brokers: [cluster.brokers[other]] });
    await app.createInput(2);
    await produceJson(app, [...trades(0, 200), ...trades(0, 50)]);
    expect(await catchUp(app)).toMatchObject({ accepted: 200, duplicate: 50 });
    expect(await (await withLog(other, onTestFinished)).topicConfigs(`${app.name}.state`)).toMatchObject({
      'cleanup.policy': 'compact',
      'max.message.bytes': String(8 << 20),
      'segment.ms': '3600000',
      'segment.bytes': String(1 << 30),
    });
  });

  test('a restarted cluster is not taken for a deleted topic', async ({ newApp, onTestFinished }) => {
    const { controller, other } = await roles();
    const app = newApp(JSON_ONLY, { brokers: [cluster.brokers[other]] });
    await app.createInput(2);
    await produceJson(app, trades(0, 200));
    const running = app.start(['run']);
    await running.until('the commits', () => app.isCaughtUp());
    let retries = 0;
    const log = await withLog(other, onTestFinished, () => retries++);
    const before = await log.describeTopic(app.topics.input);

    // While the controller is frozen, nobody tells the restarted broker of any topic.
    await cluster.kill(other, 'SIGTERM');
    process.kill(cluster.pid(controller), 'SIGSTOP');
    const restarted = cluster.restart(other);
    const fresh = await until('the empty broker', () =>
      withLog(other, onTestFinished).catch(() => undefined),
    );
    const answers = Promise.all([log, fresh].map((each) => each.describeTopic(app.topics.input)));
    await Promise.race([answers, until('a retry', () => retries > 0)]);
    process.kill(cluster.pid(controller), 'SIGCONT');
    await restarted;
    expect(await answers).toEqual([before, before]);

    await Promise.all([0, 1].map((broker) => cluster.kill(broker, 'SIGTERM')));
    await Promise.all([0, 1].map((broker) => cluster.restart(broker)));
    await produceJson(app, trades(100, 300));
    await running.until('the commits', () => app.isCaughtUp());
    expect(await cleanIds(app)).toEqual(idsOf(trades(0, 300)));
  });
});
