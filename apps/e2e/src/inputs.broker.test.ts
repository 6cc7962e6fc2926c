import { startRegistry } from '@ticksieve/testkit';
import { expect } from 'vitest';
import { wholeRecord } from './audit/same-outputs';
import { countsIn } from './harness/cli-process';
import { avroEncoder } from './harness/value-decoder';
import {
  catchUp,
  cleanIds,
  expectFeaturesOf,
  idsOf,
  JSON_ONLY,
  jsonLines,
  parseLines,
  produce,
  produceJson,
  START_US,
  test,
  trades,
} from './test-support/fixtures';

function fillSchema(...extraFields: object[]) {
  const instrument = { type: 'record', name: 'Instrument', fields: [{ name: 'code', type: 'string' }] };
  const fields = [
    { name: 'instrument', type: instrument },
    { name: 'id', type: 'long' },
    { name: 'at', type: { type: 'long', logicalType: 'timestamp-millis' } },
    { name: 'cents', type: { type: 'bytes', logicalType: 'decimal', precision: 9, scale: 2 } },
    { name: 'size', type: ['null', 'int'] },
    ...extraFields,
  ];
  return { type: 'record', name: 'Fill', fields };
}

const FILL_MAPPING = {
  fields: { symbol: 'instrument.code', event_id: 'id', event_time: 'at', price: 'cents', qty: 'size' },
};
const fill = (id: number) => ({
  instrument: { code: 'IBM' },
  id,
  at: START_US / 1000 + id,
  cents: Buffer.of(0x30, 0x39),
  size: id,
});
const tickOfFill = (id: number) => ({
  symbol: 'IBM',
  event_id: `${id}`,
  event_time_us: START_US + id * 1000,
  price: 123.45,
  qty: id,
});

test('JSON is kept byte for byte, and bad records are set aside without stopping the partition', async ({
  newApp,
}) => {
  const app = newApp(JSON_ONLY);
  await app.createInput(1);
  const [first, second] = trades(0, 2, 1);
  const good = [
    {
      key: 'S0',
      value: ` ${JSON.stringify({ ...first, note: 'ü' }, null, 2)}`,
      headers: { trace: 'a', empty: '' },
    },
    { key: 'S0', value: JSON.stringify(second).replace('"t1"', '123456789012345678901234567') },
  ];
  const bad = ['{"symbol":', null, Buffer.of(0xff, 0xfe), JSON.stringify({ ...second, qty: -1 })];
  const conflicting = JSON.stringify({ ...first, price: 1 });
  await produce(app, [good[0], ...[...bad, conflicting].map((value) => ({ key: 'S0', value })), ...good]);

  expect(await catchUp(app)).toMatchObject({ read: 8, accepted: 2, duplicate: 1, invalid: 4, conflict: 1 });
  const input = await app.records('input');
  expect((await app.records('clean')).map(wholeRecord)).toEqual([input[0], input[7]].map(wholeRecord));
  expect((await app.values('features'))[1]).toMatchObject({
    event_id: '123456789012345678901234567',
    count_1s: 2,
  });
  const origin = { topic: app.topics.input, partition: 0 };
  expect(await app.values('rejected')).toMatchObject([
    ...[1, 2, 3].map((offset) => ({ ...origin, offset, reason: 'invalid' })),
    { ...origin, offset: 4, reason: 'invalid', detail: expect.stringMatching(/qty.*-1/) },
    { ...origin, offset: 5, reason: 'conflict' },
  ]);
});

test("a foreign producer's Avro is read in two versions, and its clean records can be decoded", async ({
  newApp,
}) => {
  const app = newApp({ input: FILL_MAPPING });
  await app.createInput(2);
  const older = await avroEncoder(app.addresses.registryUrl, app.topics.input, fillSchema());
  const newer = await avroEncoder(
    app.addresses.registryUrl,
    app.topics.input,
    fillSchema({ name: 'desk', type: 'string', default: '' }),
  );
  const unknownSchema = Buffer.of(0, 0x7f, 0, 0, 0, 1);
  const values = [
    older(fill(1)),
    newer(fill(1)),
    older(fill(2)).subarray(0, 9),
    unknownSchema,
    newer({ ...fill(3), desk: 'x' }),
  ];
  await produce(
    app,
    values.map((value) => ({ key: 'IBM', value })),
  );

  expect(await catchUp(app)).toMatchObject({ accepted: 2, duplicate: 1, invalid: 2 });
  expect((await app.records('clean')).map(({ value }) => value)).toEqual([values[0], values[4]]);
  await expectFeaturesOf(app, [1, 3].map(tickOfFill));
  expect(parseLines(await app.command(['tail', 'clean']))).toMatchObject([{ id: 1 }, { id: 3, desk: 'x' }]);
  expect(
    (await fetch(`${app.addresses.registryUrl}/subjects/${app.topics.clean}-value/versions/latest`)).status,
  ).toBe(200);
});

test('a registry outage pauses good ticks and rejects none', async ({ newApp, onTestFinished }) => {
  const registry = await startRegistry();
  onTestFinished(() => registry.stop());
  const app = newApp({ input: FILL_MAPPING }, { registryUrl: registry.url });
  await app.createInput(1);
  const encode = await avroEncoder(registry.url, app.topics.input, fillSchema());
  const running = app.start(['run']);
  await running.ready();

  registry.down = true;
  await produce(
    app,
    [1, 2].map((id) => ({ key: 'IBM', value: encode(fill(id)) })),
  );
  await running.until('a word about the registry', () => /"warn".*registry/.test(running.stderr));
  expect(await app.offsets()).toEqual([{ committed: 0, end: 2 }]);
  registry.down = false;
  await running.until('the commit', () => app.isCaughtUp());
  expect(await app.records('clean')).toHaveLength(2);
  expect(await app.records('rejected')).toEqual([]);
});

test('unkeyed input is repartitioned, exactly once across a SIGKILL', async ({ newApp }) => {
  const app = newApp({ ...JSON_ONLY, input: { format: 'json', repartition: true } });
  await app.createInput(3);
  // With no ids, nothing but the transactions keeps these from being doubled.
  const anonymous = trades(0, 3000).map(({ event_id, ...row }) => ({ ...row, party: event_id }));
  const scatter = (rows: object[]) =>
    produce(
      app,
      rows.map((row, index) => ({ partition: index % 3, value: JSON.stringify(row) })),
    );
  await scatter([...anonymous.slice(0, 1500), ...trades(0, 100)]);
  const running = app.start(['run']);
  await running.until('a commit', async () => (await app.offsets()).some(({ committed }) => committed > 0));
  await scatter([...anonymous.slice(1500), ...trades(0, 100).reverse()]);
  await running.end('SIGKILL');
  await app.catchUp();

  const clean = await app.values('clean');
  expect(clean.map((tick) => tick.party ?? `id ${tick.event_id}`).sort()).toEqual(
    [...anonymous.map(({ party }) => party), ...idsOf(trades(0, 100)).map((id) => `id ${id}`)].sort(),
  );
  expect(new Set((await app.records('clean')).map(({ key, partition }) => `${key} ${partition}`)).size).toBe(
    12,
  );
});

test('preloaded ids are duplicates, on any disk, and are never emitted', async ({ newApp }) => {
  const app = newApp({ ...JSON_ONLY, dedup: { horizon: 'forever' }, features: [] });
  await app.createInput(3);
  const history = app.write('jsonl', jsonLines(trades(0, 3000)));
  expect(countsIn(await app.command(['preload', history]))).toMatchObject({ read: 3000, accepted: 3000 });
  await app.wipeState();
  await produceJson(app, trades(2000, 3050));

  expect(await catchUp(app)).toMatchObject({ accepted: 50, duplicate: 1000 });
  expect(await cleanIds(app)).toEqual(idsOf(trades(3000, 3050)));
});
