import { startRegistry } from '@ticksieve/testkit';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import type { CliProcess } from '../harness/cli-process';
import { avroEncoder } from '../harness/value-decoder';
import {
  deleteTopic,
  JSON_ONLY,
  parseLines,
  produce,
  produceJson,
  test,
  trades,
} from '../test-support/fixtures';
import { runWith, withCollectorThatHangs } from './test-support/services';

const linesOf = ({ stderr }: CliProcess) => parseLines(stderr.slice(0, stderr.lastIndexOf('\n') + 1));
const linesWith = (run: CliProcess, words: string) => linesOf(run).filter(({ msg }) => msg.includes(words));
const warningsOf = (run: CliProcess) => linesOf(run).filter(({ level }) => level !== 'info');
const total = (lines: any[]) => lines.reduce((sum, { count }) => sum + count, 0);

test('a first start, a second instance, a stop and a restart log no warning', async ({ newApp }) => {
  const app = newApp();
  await app.createInput(4);
  await produceJson(app, trades(0, 200));
  const first = app.start(['run']);
  await first.until('the commits', () => app.isCaughtUp());
  const second = app.start(['run'], { state: { dir: `${app.stateDir}-2` } });
  await second.until('a share of the partitions', () => linesWith(second, 'Restored').length === 2);
  await produceJson(app, trades(100, 400));
  await second.end('SIGTERM');
  await produceJson(app, trades(400, 500));
  await first.until('the commits', () => app.isCaughtUp());
  await first.end('SIGTERM');
  const again = app.start(['run', '--until-caught-up'], { workers: 2 });
  await again.succeeded();
  expect([first, second, again].flatMap(warningsOf)).toEqual([]);
});

test('an app that repartitions and has nothing to do is not stalled', async ({ newApp }) => {
  const app = newApp({ input: { repartition: true } });
  await app.createInput(2);
  const run = app.start(['run']);
  await run.ready();
  await produceJson(app, trades(0, 1));
  await sleep(14_000);
  expect(warningsOf(run)).toEqual([]);
});

test('alerts, rejections and changed settings get a few lines that count them all', async ({ newApp }) => {
  const features = [{ name: 'top', fn: 'high', window: '1m' }];
  const app = newApp({ ...JSON_ONLY, features, http: { port: 0, token: 'the-first-secret-token' } });
  await app.createInput(2);
  await produceJson(app, trades(0, 12));
  await app.catchUp();

  const run = app.start(['run'], {
    alerts: [{ name: 'dear', feature: 'top', above: 500 }],
    dedup: { horizon: '2h' },
    input: { when: "symbol != 'a-private-value'" },
    http: { token: 'the-second-secret-token' },
  });
  await run.ready();
  const dear = trades(12, 24).map((tick) => ({ ...tick, price: 1000 }));
  await produceJson(app, dear);
  for (let burst = 1; burst <= 3; burst++) {
    const timestamp = Date.now() + 10_000;
    const ticks = trades(100 * burst, 100 * burst + 50).map((tick) => ({
      ...tick,
      event_time_us: timestamp * 1000,
    }));
    await produce(
      app,
      ticks.map((tick) => ({ key: tick.symbol, value: JSON.stringify(tick), timestamp })),
    );
    await run.until('the commits', () => app.isCaughtUp());
  }
  await run.end('SIGTERM');

  const rejections = linesWith(run, 'rejected');
  expect(rejections).toHaveLength(2);
  expect(rejections[0]).toMatchObject({ level: 'warn', reason: 'future', topic: app.topics.input });
  expect(rejections[0].detail).toContain('time.maxFuture');
  expect(total(rejections)).toBe(150);

  const alerts = linesWith(run, 'alert was raised');
  expect(alerts.length).toBeLessThanOrEqual(2);
  expect(alerts[0]).toMatchObject({
    alert: 'dear',
    feature: 'top',
    value: 1000,
    direction: 'above',
    threshold: 500,
  });
  expect(total(alerts)).toBe(12);

  const changes = linesWith(run, 'configuration has changed');
  expect(changes[0].settings).toBe('dedup.horizon (changed), input.when (added), alerts.dear (added)');
  expect(total(changes)).toBe(2);
  expect(run.stderr).not.toMatch(/secret-token|private-value/);
});

test('a stalled partition is logged with its cause, and then its recovery', async ({
  newApp,
  onTestFinished,
}) => {
  const registry = await startRegistry();
  onTestFinished(() => registry.stop());
  const app = newApp({}, { registryUrl: registry.url });
  await app.createInput(2);
  const [tick] = trades(0, 1);
  const fields = Object.entries(tick).map(([name, value]) => ({
    name,
    type: typeof value === 'string' ? 'string' : name === 'event_time_us' ? 'long' : 'double',
  }));
  const encode = await avroEncoder(registry.url, app.topics.input, { type: 'record', name: 'Trade', fields });
  const run = app.start(['run']);
  await run.ready();

  registry.down = true;
  await produce(app, [{ key: tick.symbol, value: encode(tick) }]);
  await run.until('the stall', () => linesWith(run, 'are stalled').length > 0);
  const partitions = `${app.topics.input}-${(await app.offsets()).findIndex(({ end }) => end > 0)}`;
  registry.down = false;
  await run.until('the recovery', () => linesWith(run, 'moving again').length > 0);
  expect(linesWith(run, 'are stalled')).toMatchObject([
    { level: 'warn', partitions, cause: expect.stringContaining('registry') },
  ]);
  expect(linesWith(run, 'moving again')).toMatchObject([{ partitions }]);
});

test('the fatal reason is the last line, with two workers and a collector that hangs', ({ newApp }) =>
  withCollectorThatHangs(async (url) => {
    const app = newApp({ ...JSON_ONLY, workers: 2 });
    await app.createInput(2);
    const run = runWith(app, { OTEL_EXPORTER_OTLP_ENDPOINT: url, OTEL_EXPORTER_OTLP_TIMEOUT: '1000' });
    await run.ready();
    await produce(
      app,
      [0, 1].map((partition) => ({ partition, value: 'not a tick' })),
    );
    await run.until('the commits', () => app.isCaughtUp());
    await deleteTopic(app, `${app.name}.state`);
    const { status, stderr } = await run.ended;
    const lines = stderr.trimEnd().split('\n');
    expect(status).toBe(1);
    expect(lines.pop()).toMatch(/^ticksieve: .*state/);
    expect(total(parseLines(lines.join('\n')).filter(({ reason }) => reason === 'invalid'))).toBe(2);
  }));
