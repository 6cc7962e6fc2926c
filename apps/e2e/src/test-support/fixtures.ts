import { sharedServices, withAdmin } from '@ticksieve/testkit';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test as base, expect } from 'vitest';
import { App, type Addresses, type Settings } from '../harness/app';
import { countsIn } from '../harness/cli-process';
import { foreignProducer } from '../harness/foreign-producer';
import { until } from '../harness/until';

/** Each `newApp` is cleaned up after its test. */
export const testInTurn = base.extend<{
  newApp: (settings?: Settings, addresses?: Partial<Addresses>) => App;
}>({
  // eslint-disable-next-line no-empty-pattern
  newApp: async ({}, use) => {
    const apps: App[] = [];
    await use((settings, addresses) => {
      apps.push(new App({ ...sharedServices(), ...addresses }, settings));
      return apps.at(-1)!;
    });
    await Promise.all(apps.map((app) => app.dispose()));
  },
});

/** Its tests run side by side. */
export const test = testInTurn.concurrent;

export const JSON_ONLY = { input: { format: 'json' }, output: { format: 'json' } };
export const START_US = 1_700_000_000_000_000;

/** Trades numbered `from` up to `to`, a millisecond apart, over some symbols. */
export function trades(from: number, to: number, symbols = 12) {
  return Array.from({ length: to - from }, (_, index) => {
    const number = from + index;
    return {
      symbol: `S${number % symbols}`,
      event_id: `t${number}`,
      event_time_us: START_US + number * 1000,
      side: number % 5 < 3 ? 'BUY' : 'SELL',
      price: 100 + (number % 17) / 10,
      qty: 1 + (number % 7),
    };
  });
}

export const jsonLines = (rows: object[]) => rows.map((row) => `${JSON.stringify(row)}\n`).join('');
export const parseLines = (text: string): any[] =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

export async function produce(app: App, messages: any[]) {
  const producer = foreignProducer(app.addresses.brokers);
  await producer.connect();
  await producer.send({ topic: app.topics.input, messages }).finally(() => producer.disconnect());
}

export function produceJson(app: App, rows: Record<string, unknown>[]) {
  return produce(
    app,
    rows.map((row) => ({ key: row.symbol, value: JSON.stringify(row) })),
  );
}

export async function addPartitions(app: App, topic: string, count: number) {
  await withAdmin(app.addresses.brokers, (admin) =>
    admin.createPartitions({ topicPartitions: [{ topic, count }] }),
  );
  await until('the new partitions', async () => (await app.offsets(topic)).length === count);
}

export function deleteTopic(app: App, topic: string) {
  return withAdmin(app.addresses.brokers, async (admin) => {
    await admin.deleteTopics({ topics: [topic] });
    await until('the deletion', async () => !(await admin.listTopics()).includes(topic));
  });
}

export const catchUp = async (app: App, changes?: Settings) => countsIn(await app.catchUp(changes));

/** Runs to the end of the input, which must fail with status 1, and returns the last words. */
export async function refusal(app: App, changes?: Settings) {
  const { status, stderr } = await app.start(['run', '--until-caught-up'], changes).ended;
  expect(status, stderr).toBe(1);
  return stderr.slice(stderr.lastIndexOf('ticksieve: '));
}

/** Runs the first command that a stop message names. */
export async function follow(app: App, message: string, changes?: Settings) {
  const [, command] = /`ticksieve ([^`]+)`/.exec(message)!;
  await app.command([...command.split(' '), '--yes'], changes);
}

/** Order is only promised within a symbol. */
export const bySymbol = (records: any[]) =>
  records.toSorted((a, b) => (a.symbol < b.symbol ? -1 : Number(a.symbol > b.symbol)));

export const tickFeatures = async (app: App) =>
  bySymbol((await app.values('features')).filter(({ cause }) => cause === 'tick'));

export async function replay(app: App, files: string[], changes?: Settings) {
  const out = join(app.dir, 'replay');
  await app.command(['replay', ...files, '--out', out], changes);
  const read = (name: string) => bySymbol(parseLines(readFileSync(join(out, `${name}.jsonl`), 'utf8')));
  return {
    clean: read('clean'),
    features: read('features'),
    events: read('events'),
    rejected: read('rejected'),
  };
}

/** The committed features are, bit for bit, those of one undisturbed pass over these rows. */
export async function expectFeaturesOf(app: App, rows: object[]) {
  const [expected, actual] = await Promise.all([
    replay(app, [app.write('jsonl', jsonLines(rows))], { input: { fields: {} } }),
    tickFeatures(app),
  ]);
  expect(expected.features.length).toBeGreaterThan(0);
  expect(actual).toEqual(expected.features);
}

export async function cleanIds(app: App) {
  return (await app.values('clean')).map(({ event_id }) => event_id as string).sort();
}

export const idsOf = (rows: { event_id: string }[]) => rows.map(({ event_id }) => event_id).sort();

export const statusOf = async (url: string): Promise<any> => (await fetch(`${url}/v1/status`)).json();
