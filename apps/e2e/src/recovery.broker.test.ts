import { expect } from 'vitest';
import { killWhileDraining } from './chaos/killed-backlog';
import { countsIn } from './harness/cli-process';
import {
  catchUp,
  expectFeaturesOf,
  JSON_ONLY,
  produceJson,
  statusOf,
  test,
  tickFeatures,
  trades,
} from './test-support/fixtures';

test('SIGKILLs change no committed clean or features record', async ({ newApp }) => {
  const { findings, distinct } = await killWhileDraining(newApp(), 60_000, 2, 1);
  expect(findings.examples).toEqual([]);
  expect([...findings.checked.values()]).toEqual([distinct, distinct]);
});

test('a wiped store is rebuilt from Kafka', async ({ newApp }) => {
  const app = newApp(JSON_ONLY);
  await app.createInput(3);
  await produceJson(app, trades(0, 1000));
  await app.catchUp();
  await app.wipeState();
  await produceJson(app, trades(500, 1500));

  expect(await catchUp(app)).toMatchObject({ accepted: 500, duplicate: 500 });
  await expectFeaturesOf(app, trades(0, 1500));
});

test('two instances share the partitions, and SIGTERM hands them over', async ({ newApp }) => {
  // With so long a session, only a clean leave can pass the partitions on before the test gives up.
  const app = newApp({ ...JSON_ONLY, kafka: { sessionTimeout: '5m' } });
  await app.createInput(4);
  const [first, second] = [app.start(['run']), app.start(['run'])];
  const url = await first.url();
  await first.until('two partitions each', async () => {
    const { partitions = [] } = await statusOf(url);
    return (
      partitions.filter((each: any) => each.state === 'running').length === 4 &&
      new Set(partitions.map((each: any) => each.owner)).size === 2
    );
  });
  await produceJson(app, trades(0, 1000));
  await first.until('the commits', () => app.isCaughtUp());

  first.signal('SIGTERM');
  await produceJson(app, trades(500, 1500));
  const { accepted: firstShare } = countsIn(await first.succeeded());
  await second.until('the hand-over', () => app.isCaughtUp());
  second.signal('SIGINT');
  const { accepted: secondShare } = countsIn(await second.succeeded());

  expect(Math.min(firstShare, secondShare)).toBeGreaterThan(0);
  expect(firstShare + secondShare).toBe(1500);
  await expectFeaturesOf(app, trades(0, 1500));
});

test('workers share the partitions, and one thread carries on from them', async ({ newApp }) => {
  const app = newApp(JSON_ONLY);
  await app.createInput(4);
  const running = app.start(['run'], { workers: 2, standbys: 1 });
  const url = await running.url();
  await running.until('two owners', async () => {
    const { partitions = [] } = await statusOf(url);
    return (
      partitions.every((each: any) => each.state === 'running') &&
      new Set(partitions.map((each: any) => each.owner)).size === 2
    );
  });
  // A copy on the other worker would fail together with its owner.
  expect((await statusOf(url)).partitions.map((each: any) => each.standbys)).toEqual([[], [], [], []]);
  await produceJson(app, trades(0, 1200));
  await running.until('the commits', () => app.isCaughtUp());
  for (let symbol = 0; symbol < 12; symbol++) {
    const answer = await fetch(`${url}/v1/symbols/S${symbol}/features`);
    expect(await answer.json()).toMatchObject({ features: { count_1m: 100 } });
  }
  running.signal('SIGTERM');
  expect(countsIn(await running.succeeded())).toMatchObject({ accepted: 1200 });

  await produceJson(app, trades(1000, 1500));
  expect(await catchUp(app)).toMatchObject({ accepted: 300, duplicate: 200 });
  await expectFeaturesOf(app, trades(0, 1500));
});

test('a changed configuration keeps the state, and a changed identity is refused', async ({ newApp }) => {
  const count = { name: 'count_1m', fn: 'count', window: '1m' };
  const features = [count, { name: 'volume_1m', fn: 'volume', window: '1m' }];
  const app = newApp({ input: { format: 'json' }, features });
  await app.createInput(1);
  await produceJson(app, trades(0, 100, 1));
  await app.catchUp({ features: [count] });
  await produceJson(app, trades(50, 101, 1));

  expect(await catchUp(app)).toMatchObject({ accepted: 1, duplicate: 50 });
  const volume = trades(0, 101, 1).reduce((sum, { qty }) => sum + qty, 0);
  expect((await tickFeatures(app)).at(-1)).toMatchObject({ count_1m: 101, volume_1m: volume });

  const { status, stderr } = await app.start(['run', '--until-caught-up'], { dedup: { key: ['price'] } })
    .ended;
  expect(stderr).toMatch(/^ticksieve: .*dedup\.key/m);
  expect(status).not.toBe(0);
});
