import { TickBatch } from '@ticksieve/engine';
import { encodeHeaders, ticksOf } from '@ticksieve/runtime';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openTickFile } from '../files/tick-file';
import { passesOnWhole } from '../mapping/metadata';
import { MemoryRegistry } from '../test-support/memory-registry';
import { decodeAll, recordsOf, rowsOf } from '../test-support/records';
import { createTickDecoder } from './tick-decoder';

const fields = { symbol: '$key', event_time: '$timestamp', price: 'data.*.0', qty: 'data.*.1' };
const decoderFor = (input) => createTickDecoder({ format: 'json', topic: 'raw', input });
const record = (data, headers = {}) => ({
  key: Buffer.from('K'),
  value: Buffer.from(JSON.stringify({ data })),
  timestampMs: 1_700_000_000_000,
  headers: Buffer.from(encodeHeaders(headers).buffer),
});
const TWO = [
  [10, 1],
  [11, 2],
];

async function ticksIn(values, input = { fields }, decoder = decoderFor(input)) {
  const batch = new TickBatch();
  const rows = [];
  for await (const ticks of ticksOf(decoder, recordsOf(values))) {
    await decoder.decode(ticks, batch);
    rows.push(...rowsOf(batch).map((row, at) => ({ ...row, element: ticks.elementAt(at) })));
  }
  return rows;
}

test('each element is a row, and any other record is one', async () => {
  const shared = { symbol: 'K', event_time_us: 1_700_000_000_000_000 };
  expect(
    await ticksIn([record([...TWO, ['x', 3]]), record([]), '{"data":[[1,', { value: null }]),
  ).toMatchObject([
    { ...shared, price: 10, qty: 1, element: 0 },
    { ...shared, price: 11, qty: 2, element: 1 },
    { verdict: 'invalid', element: 2 },
    { verdict: 'skipped', element: -1 },
    { verdict: 'invalid', element: -1 },
    { verdict: 'invalid', element: -1 },
  ]);
});

test('the first entry whose when fits reads each record', async () => {
  const shared = { symbol: '$key', event_time: '$timestamp' };
  const otherwise = [
    { when: "type == 'quote'", fields: { ...shared, bid: 'b' }, constants: { kind: 'QUOTE' } },
  ];
  const typed = (value) => ({ ...record([]), value: Buffer.from(JSON.stringify(value)) });
  const values = [
    { type: 'quote', b: 9 },
    { type: 'trades', data: TWO },
    { type: 'ping', data: TWO },
  ].map(typed);
  expect(await ticksIn(values, { when: "type == 'trades' && $key == 'K'", fields, otherwise })).toMatchObject(
    [
      { kind: 'QUOTE', bid: 9, element: -1 },
      { price: 10, element: 0 },
      { price: 11, element: 1 },
      { verdict: 'skipped', element: -1 },
    ],
  );
});

test("an Avro record's list is read with its key and timestamp", async () => {
  const registry = new MemoryRegistry();
  const data = { type: 'array', items: { type: 'array', items: 'double' } };
  const write = registry.writer({ type: 'record', name: 'Trades', fields: [{ name: 'data', type: data }] });
  const decoder = createTickDecoder({ format: 'auto', topic: 'raw', input: { fields }, registry });
  const ticks = await ticksIn(
    [{ ...record([]), value: write({ data: TWO }) }, record(TWO)],
    undefined,
    decoder,
  );
  expect(ticks.map(({ symbol, price, event_time_us }) => [symbol, price, event_time_us])).toEqual(
    [10, 11, 10, 11].map((price) => ['K', price, 1_700_000_000_000_000]),
  );
});

test('a price at one position of an Avro list stops at another that lies far behind it', async () => {
  const registry = new MemoryRegistry();
  const data = { type: 'array', items: { type: 'array', items: 'double' } };
  const write = registry.writer({ type: 'record', name: 'Trades', fields: [{ name: 'data', type: data }] });
  const input = { fields: { ...fields, price: 'data.0.0', qty: 'data.0.1' } };
  const decoder = createTickDecoder({ format: 'auto', topic: 'raw', input, registry });
  const empty = Array(9).fill([]);
  const records = [
    [TWO[0], ...empty],
    [TWO[0], ...empty, TWO[1]],
  ].map((data) => ({ ...record([]), value: write({ data }) }));
  expect(await decodeAll(decoder, records)).toMatchObject([
    { price: 10 },
    { verdict: 'invalid', detail: expect.stringContaining('data.*.0') },
  ]);
});

test('a redriven record gives the element and the timestamp that its headers name', async () => {
  const again = (index) =>
    record(TWO, { 'ticksieve-element-v1': index, 'ticksieve-timestamp-v1': '1600000000000' });
  expect(await ticksIn([again('1'), again('2')])).toMatchObject([
    { price: 11, element: 1, event_time_us: 1_600_000_000_000_000 },
    { verdict: 'invalid', detail: expect.stringContaining('no element 2') },
  ]);
});

test('a list that was forwarded whole under a former mapping is rejected, and not cut to one tick', async () => {
  expect(await decodeAll(decoderFor({ fields }), [record(TWO)])).toMatchObject([
    { verdict: 'invalid', detail: expect.stringContaining('Redrive') },
  ]);
});

test('a record is passed on only where the clean topic would give its tick again', () => {
  const mappings = [
    {},
    { symbol: '$key' },
    { source: '$key' },
    { event_time: '$timestamp' },
    { price: '*.p' },
  ];
  expect(mappings.map((each) => passesOnWhole({ fields: each }))).toEqual([true, true, false, false, false]);
  expect(passesOnWhole({ fields: { symbol: ['$key'] } })).toBe(true);
  expect(passesOnWhole({ fields: { symbol: ['$key', 'venue'] } })).toBe(false);
});

test('a file has no key', async () => {
  const dir = mkdtempSync(join(tmpdir(), 'ticksieve-key-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  writeFileSync(join(dir, 'a.jsonl'), '{"data":[[1,2]]}\n');
  await expect(openTickFile(join(dir, 'a.jsonl'), { fields })).rejects.toThrow(
    /\$key is the key of a Kafka record, and .*a\.jsonl is a file/,
  );
});
