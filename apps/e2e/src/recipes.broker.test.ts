import { sharedServices } from '@ticksieve/testkit';
import { execFile, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { blocksOf, readPage, sectionsOf } from '../../cli/src/library/test-support/markdown';
import { App, type Settings } from './harness/app';
import { example, exampleSettings } from './harness/example-settings';
import { foreignProducer } from './harness/foreign-producer';

const shownUnder = (title: string) =>
  blocksOf(new Map(sectionsOf(readPage('recipes.md'))).get(title)!, 'text')[0];
const hasKcat = !spawnSync('kcat', ['-V']).error;
if (!hasKcat) console.warn('Skipping the sample consumer: kcat is not installed.');

function newApp(settings: Settings): App {
  const app = new App(sharedServices(), settings);
  onTestFinished(() => app.dispose());
  return app;
}

async function connect(options = {}) {
  const producer = foreignProducer(sharedServices().brokers, options);
  onTestFinished(() => producer.disconnect());
  await producer.connect();
  return producer;
}

/** As JSON, keyed by symbol. */
async function produceRows(app: App, file: string) {
  const [header, ...rows] = readFileSync(example(file), 'utf8')
    .trim()
    .split('\n')
    .map((line) => line.split(','));
  const ticks = rows.map((cells) =>
    Object.fromEntries(header.map((name, at) => [name, cells[at] || undefined])),
  );
  const messages = ticks.map((tick) => ({ key: tick.symbol, value: JSON.stringify(tick) }));
  await (await connect()).send({ topic: app.topics.input, messages });
}

test.skipIf(!hasKcat)(
  'the sample consumer acts on committed features only, and continues their trace',
  async () => {
    const app = newApp(exampleSettings('risk-limits.yaml'));
    const topic = app.topics.features;
    const consume = async (env = {}) => {
      const args = ['--brokers', app.addresses.brokers.join(), '--topic', topic, '--until-caught-up'];
      const options = { env: { ...process.env, ...env } };
      return (await promisify(execFile)(process.execPath, [example('risk-consumer.js'), ...args], options))
        .stdout;
    };
    await app.createInput(1);
    await app.command(['publish', example('ticks.csv')]);
    await app.catchUp();
    expect(await consume()).toBe(shownUnder('A consumer for a risk engine'));

    const producer = await connect({
      transactionalId: `${app.name}-other`,
      idempotent: true,
      maxInFlightRequests: 1,
    });
    const [traceId, spanId] = ['4bf92f3577b34da6a3ce929d0e0e4736', '00f067aa0ba902b7'];
    for (const ending of ['abort', 'commit'] as const) {
      const value = JSON.stringify({ symbol: ending, notional_1m: 1e6 });
      const transaction = await producer.transaction();
      await transaction.send({
        topic,
        messages: [{ value, headers: { traceparent: `00-${traceId}-${spanId}-01` } }],
      });
      await transaction[ending]();
    }
    const traced = () => consume({ OTEL_TRACES_EXPORTER: 'console' });
    await expect
      .poll(traced, { timeout: 30_000 })
      .toMatch(new RegExp(`parentSpanContext: {[^}]*${traceId}[^}]*${spanId}`));
    expect((await consume()).split('\n').slice(2)).toEqual(['block "commit": notional_1m is 1000000', '']);
  },
);

test('apps over the clean topic keep limits by account and for the firm', async () => {
  const first = newApp({ input: { format: 'json' }, features: [] });
  await first.createInput(3);
  await produceRows(first, 'ticks.csv');
  await first.catchUp();

  const accounts = newApp({ ...exampleSettings('accounts.yaml'), topics: { input: first.topics.clean } });
  const firm = newApp({ ...exampleSettings('firm.yaml'), topics: { input: first.topics.clean } });
  await Promise.all([accounts.catchUp(), firm.catchUp()]);
  expect(await firm.command(['tail', 'events'])).toBe(shownUnder('A firm-wide total'));
  expect(await firm.records('rejected')).toEqual([]);
  expect(await accounts.command(['tail', 'events'])).toBe(shownUnder('Limits by account'));
  expect(await accounts.records('rejected')).toEqual([]);
  const records = (await accounts.values('features')).filter(({ cause }) => cause === 'tick');
  expect(Object.fromEntries(records.map((record) => [record.symbol, record]))).toMatchObject({
    'A-17': { notional_1m: 10_050, trades_10m: 3, devices_1h: 2 },
    'B-02': { notional_1m: 30_100, trades_10m: 3, devices_1h: 1 },
  });
});

test("a channel's gaps are found although its symbols lie in several partitions", async () => {
  const gaps = newApp(exampleSettings('channel-gaps.yaml'));
  await gaps.createInput(4);
  await produceRows(gaps, 'channel.csv');
  expect((await gaps.offsets()).filter(({ end }) => end > 0).length).toBeGreaterThan(1);
  await gaps.catchUp();
  expect(await gaps.command(['tail', 'events'])).toBe(shownUnder('Gaps on a channel'));
  expect(await gaps.records('rejected')).toEqual([]);
});
