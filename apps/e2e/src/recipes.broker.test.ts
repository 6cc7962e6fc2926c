import { sharedServices } from '@ticksieve/testkit';
import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { blocksOf, readPage, sectionsOf } from '../../cli/src/library/test-support/markdown';
import { App, type Settings } from './harness/app';
import { example, exampleSettings } from './harness/example-settings';
import { foreignProducer } from './harness/foreign-producer';

const shownUnder = (title: string) =>
  blocksOf(new Map(sectionsOf(readPage('recipes.md'))).get(title)!, 'text')[0];

function newApp(settings: Settings): App {
  const app = new App(sharedServices(), settings);
  onTestFinished(() => app.dispose());
  return app;
}

async function connect() {
  const producer = foreignProducer(sharedServices().brokers);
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
