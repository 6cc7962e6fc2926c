import { Registry } from '@ticksieve/codec';
import { PYTHON_SCHEMAS, pythonRecord } from '@ticksieve/testkit';
import { expect } from 'vitest';
import type { App } from './harness/app';
import { countsIn } from './harness/cli-process';
import { catchUp, jsonLines, parseLines, produce, testInTurn } from './test-support/fixtures';

// The test registry fails when two tests register the same schema at once.
const test = testInTurn;

/** Registers a schema and its references as Python did. Gives a record of it with this registry's id. */
async function register(app: App, name: Parameters<typeof pythonRecord>[0]) {
  const registry = new Registry({ url: app.addresses.registryUrl, timeoutMs: 60_000 });
  const add = async (subject: string, own: string): Promise<number> => {
    const { schema, schemaType, references } = PYTHON_SCHEMAS.find((each) => each.subject === subject)!;
    const renamed = references.map((each) => ({ ...each, subject: `${app.name}.${each.subject}` }));
    for (const each of references) await add(each.subject, `${app.name}.${each.subject}`);
    return registry.register(own, schema, renamed, schemaType);
  };
  const { value } = pythonRecord(name);
  const { subject } = PYTHON_SCHEMAS.find(({ id }) => id === value.readInt32BE(1))!;
  value.writeInt32BE(await add(subject, `${app.topics.input}-value`), 1);
  return { registry, value };
}

test("Python's Protobuf is checked, read, rejected, redriven and printed", async ({ newApp }) => {
  const fields = { symbol: 'instrument.symbol', event_time: 'time', event_id: 'trade_id' };
  const app = newApp({ input: { fields, values: { side: { SIDE_SELL: 'SELL' } } } });
  await app.createInput(1);
  const { registry, value } = await register(app, 'trade');
  const noSide = Buffer.concat([value.subarray(0, 5), pythonRecord('oddLot').value.subarray(5)]);
  await produce(
    app,
    [value, value, noSide].map((each) => ({ key: 'IBM', value: each })),
  );
  expect(await app.command(['check'])).toMatch(/sampled 3 records of \S+, in Protobuf/);
  expect(await app.command(['init', '--topic', app.topics.input])).toMatch(
    /symbol: instrument\.symbol .*event_time: time .*SIDE_SELL: SELL/s,
  );
  expect(await catchUp(app)).toMatchObject({ accepted: 1, duplicate: 1, invalid: 1 });
  expect(await registry.latest(`${app.topics.clean}-value`)).toMatchObject({ schemaType: 'PROTOBUF' });

  expect(Object.values(countsIn(await app.command(['redrive'])))).toEqual([1, 0, 0]);
  const row = { instrument: { symbol: 'IBM' }, time: '2023-11-14T22:13:21Z', trade_id: 3, price: 1, qty: 1 };
  await app.command(['publish', app.write('jsonl', jsonLines([row]))]);
  const mended = { input: { values: { side: { SIDE_SELL: 'SELL', SIDE_UNSPECIFIED: '' } } } };
  expect(await catchUp(app, mended)).toMatchObject({ accepted: 2 });
  expect((await app.records('clean')).slice(0, 2).map((record) => record.value)).toEqual([value, noSide]);
  expect(parseLines(await app.command(['tail', 'clean']))).toMatchObject([
    { instrument: { venue: { mic: 'XNYS' } }, side: 'SIDE_SELL' },
    { trade_id: 2 },
    { event_id: '3' },
  ]);
});

test("Python's JSON Schema is read, and listed for the clean topic", async ({ newApp }) => {
  const fields = { symbol: 'instrument.symbol', event_time: 'time', event_id: 'id' };
  const app = newApp({ input: { format: 'json-schema', fields } });
  await app.createInput(1);
  const { registry, value } = await register(app, 'json');
  await produce(
    app,
    [value, value].map((each) => ({ key: 'IBM', value: each })),
  );
  expect(await catchUp(app)).toMatchObject({ accepted: 1, duplicate: 1 });
  expect((await app.records('clean')).map((record) => record.value)).toEqual([value]);
  expect(await registry.latest(`${app.topics.clean}-value`)).toMatchObject({ schemaType: 'JSON' });
});

test('a nested message gives a tick for each element of its list', async ({ newApp }) => {
  const fields = { event_id: 'fills.*.id', price: 'fills.*.price', qty: { expr: "col('fills.*.qty') ?? 1" } };
  const app = newApp({ input: { fields } });
  await app.createInput(1);
  await produce(app, [{ key: 'CL', value: (await register(app, 'batch')).value }]);
  expect(await catchUp(app)).toMatchObject({ accepted: 2 });
  expect(parseLines(await app.command(['tail', 'clean']))).toMatchObject([
    { symbol: 'CL', event_id: '9007199254740993', price: 10.05, qty: 1.5 },
    { symbol: 'CL', event_id: '2', price: -0.5, qty: 1 },
  ]);
});
