import { DEFAULT_SETTINGS } from '@ticksieve/engine';
import { compareFeatures, Oracle } from '@ticksieve/oracle';
import { join } from 'node:path';
import { expect } from 'vitest';
import { Findings } from './audit/findings';
import { compareWithMergedReplay } from './audit/merged-replay';
import { ACCOUNTS, MERGE_PARTITIONS, sendBacklog, VENUES } from './chaos/merge-cases';
import type { App } from './harness/app';
import { PROGRAM } from './harness/cli-process';
import { foreignProducer } from './harness/foreign-producer';
import { releasedProgram } from './harness/released-program';
import {
  addPartitions,
  bySymbol,
  catchUp,
  cleanIds,
  expectFeaturesOf,
  idsOf,
  JSON_ONLY,
  jsonLines,
  produce,
  refusal,
  statusOf,
  test,
  tickFeatures,
  trades,
} from './test-support/fixtures';

const REPARTITION = { input: { repartition: true } };

const startTwo = (app: App, ...options: string[]) =>
  ['a', 'b'].map((name) =>
    app.start(['run', ...options], { workers: 2, state: { dir: join(app.dir, name) } }),
  );

async function expectMergedReplay(app: App, accepted: number) {
  const findings = new Findings();
  await compareWithMergedReplay(app, findings);
  expect(findings.examples).toEqual([]);
  expect(findings.checked.get('clean records against replay --merge')).toBe(accepted);
  expect(findings.checked.get('events records against replay --merge')).toBeGreaterThan(0);
}

/** Each symbol's clean and features records are in one partition. */
async function expectOneHomeEach(app: App, symbols: number) {
  const records = [...(await app.records('clean')), ...(await app.records('features'))];
  expect(new Set(records.map(({ key, partition }) => `${key} ${partition}`)).size).toBe(symbols);
}

test("one symbol's backlog, keyed by venue, gives replay --merge's results on four workers", async ({
  newApp,
}) => {
  const app = newApp(VENUES.settings);
  await app.createInput(MERGE_PARTITIONS);
  const instances = startTwo(app);
  const [first] = instances;
  const url = await first.url();
  await first.until('four owners', async () => {
    const { partitions = [] } = await statusOf(url);
    const running = partitions.filter((each: any) => each.state === 'running');
    return new Set(running.map((each: any) => each.owner)).size === 4;
  });
  await sendBacklog(app, VENUES);
  await first.until('the commits', () => app.isCaughtUp());
  await Promise.all(instances.map((each) => each.end('SIGTERM')));
  await expectMergedReplay(app, 90_000);
});

test('the accounts recipe raises every breach in a backlog, while four workers join', async ({ newApp }) => {
  const app = newApp(ACCOUNTS.settings);
  await app.createInput(MERGE_PARTITIONS);
  await sendBacklog(app, ACCOUNTS);
  await Promise.all(startTwo(app, '--until-caught-up').map((each) => each.succeeded()));
  await expectMergedReplay(app, 20_000);
  const raised = (await app.values('events')).filter(({ type }) => type === 'alert_raised');
  expect(raised.map(({ symbol, alert }) => `${symbol} ${alert}`).sort()).toEqual(
    ['A0', 'A1', 'A2', 'A3'].map((account) => `${account} turnover_limit`),
  );
});

test.for(['murmur2', 'crc32'])(
  'from 4 partitions to 8, the advice keeps all of a %s state',
  async (partitioner, { newApp }) => {
    const app = newApp({ ...JSON_ONLY, input: { format: 'json', partitioner } });
    const publish = (from: number, to: number) =>
      app.command(['publish', app.write('jsonl', jsonLines(trades(from, to, 30))), '--partitions', '4']);
    await publish(0, 600);
    const running = app.start(['run']);
    await running.until('the commits', () => app.isCaughtUp());
    await running.end('SIGKILL');
    await publish(600, 900);
    await addPartitions(app, app.topics.input, 8);
    await publish(300, 1200);
    expect((await app.offsets()).every(({ end }) => end > 0)).toBe(true);

    const advice = /from 4 to 8.*Set input\.repartition: true/s;
    expect(await refusal(app)).toMatch(advice);
    expect(await app.start(['reset', '--yes']).ended).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(advice),
    });
    expect(await catchUp(app, REPARTITION)).toMatchObject({ read: 1200, accepted: 600, duplicate: 600 });

    // The input may grow again, and the state topic alone is enough to go on from.
    await addPartitions(app, app.topics.input, 11);
    await publish(0, 1500);
    await app.wipeState();
    expect(await catchUp(app, REPARTITION)).toMatchObject({ read: 1500, accepted: 300, duplicate: 1200 });
    expect(await cleanIds(app)).toEqual(idsOf(trades(0, 1500)));
    await expectFeaturesOf(app, trades(0, 1500, 30));
    await expectOneHomeEach(app, 30);
  },
);

test.for(['murmur2', 'crc32'])(
  'what the released build forwarded and did not process is processed once, with input.partitioner: %s',
  async (partitioner, { newApp, onTestFinished }) => {
    const app = newApp({ ...JSON_ONLY, input: { format: 'json', repartition: true, partitioner } });
    const scatter = (from: number, to: number) =>
      produce(
        app,
        trades(from, to).map((row, index) => ({ partition: (from + index) % 3, value: JSON.stringify(row) })),
      );
    app.program = await releasedProgram();
    await app.createInput(3);
    await scatter(0, 600);
    const running = app.start(['run']);
    await running.until('the commits', () => app.isCaughtUp());

    // An open transaction hides all that is forwarded after it.
    const producer = foreignProducer(app.addresses.brokers, {
      transactionalId: `${app.name}-other`,
      maxInFlightRequests: 1,
    });
    onTestFinished(() => producer.disconnect());
    await producer.connect();
    const open = await producer.transaction();
    await open.send({
      topic: app.source,
      messages: [0, 1, 2].map((partition) => ({ partition, value: '' })),
    });
    await scatter(300, 900);
    await running.until('the forwarding', () => app.isCaughtUp(app.topics.input));
    await running.end('SIGKILL');
    await open.abort();
    expect(await app.records('clean')).toHaveLength(600);

    app.program = PROGRAM;
    await scatter(0, 1200);
    expect(await catchUp(app)).toMatchObject({ read: 1800, accepted: 600, duplicate: 1200 });
    expect(await cleanIds(app)).toEqual(idsOf(trades(0, 1200)));
    // The released build's values may differ from this one's in their last bits.
    const oracle = new Oracle(DEFAULT_SETTINGS);
    const records = await tickFeatures(app);
    expect(records).toHaveLength(1200);
    for (const [at, tick] of bySymbol(trades(0, 1200)).entries()) {
      oracle.push(tick);
      expect(records[at].event_id).toBe(tick.event_id);
      expect(compareFeatures(oracle.features(tick.symbol), (name) => records[at][name])).toBeUndefined();
    }
    await expectOneHomeEach(app, 12);
  },
);
