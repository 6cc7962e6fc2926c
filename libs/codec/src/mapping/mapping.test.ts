import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { TickBatch } from '@ticksieve/engine';
import { afterAll, describe, expect, test } from 'vitest';
import { checkInputSettings, createTickDecoder, csvLine, openTickFile, type InputSettings } from '../index';
import { MemoryRegistry, recordSchema } from '../test-support/memory-registry';
import { decodeAll, rowsOf } from '../test-support/records';

type Row = Record<string, string>;

const folder = mkdtempSync(join(tmpdir(), 'ticksieve-mapping-'));
afterAll(() => rmSync(folder, { recursive: true }));

async function fromFile(name: string, text: string, input: InputSettings) {
  writeFileSync(join(folder, name), text);
  const file = await openTickFile(join(folder, name), input);
  const batch = new TickBatch();
  await file.next(batch).finally(() => file.close());
  return rowsOf(batch);
}

const FORMATS: Record<string, (rows: Row[], input: InputSettings) => Promise<any[]>> = {
  csv: (rows, input) =>
    fromFile(
      'a.csv',
      csvLine(Object.keys(rows[0])) + rows.map((row) => `"${Object.values(row).join('","')}"\n`).join(''),
      input,
    ),
  jsonl: (rows, input) => fromFile('a.jsonl', rows.map((row) => JSON.stringify(row)).join('\n'), input),
  json: (rows, input) =>
    decodeAll(
      createTickDecoder({ format: 'json', topic: 't', input }),
      rows.map((row) => JSON.stringify(row)),
    ),
  avro(rows, input) {
    const registry = new MemoryRegistry();
    const write = registry.writer(
      recordSchema(Object.fromEntries(Object.keys(rows[0]).map((name) => [name, 'string']))),
    );
    return decodeAll(createTickDecoder({ format: 'avro', topic: 't', input, registry }), rows.map(write));
  },
};

const TRADE = { symbol: 'A', event_time: '2023-02-01T00:00:00Z', price: '1', qty: '2' };
const FEBRUARY_US = Date.UTC(2023, 1, 1) * 1000;
const MORNING_US = FEBRUARY_US + (9 * 60 + 25) * 60e6;

describe.each(Object.keys(FORMATS))('in %s', (format) => {
  const map = (rows: Row[], input: InputSettings = {}) =>
    FORMATS[format](
      rows.map((row) => ({ ...TRADE, ...row })),
      input,
    );

  test('columns are renamed, joined, respelled and filled in', async () => {
    const input = {
      fields: {
        event_time: ['Date', 'Time'],
        event_id: ['n', 'm'],
        side: 'flag',
        party: 'who',
        arrival_time_ms: 'got',
      },
      constants: { symbol: 'IBM', party: 'nobody' },
      values: { side: { 1: 'BUY', 2: 'sell' }, bid: { 'n/a': '' } },
      timeZone: 'Asia/Shanghai',
    };
    const row = {
      Date: '2023/2/1',
      Time: '17:25:00.000001',
      n: '007',
      m: 'x',
      flag: '2',
      who: '',
      got: '5',
      bid: 'n/a',
    };
    expect(await map([row], input)).toEqual([
      {
        symbol: 'IBM',
        event_time_us: MORNING_US + 1,
        event_id: '007 x',
        kind: 'TRADE',
        side: 'SELL',
        price: 1,
        qty: 2,
        party: 'nobody',
        arrival_time_us: 5000,
      },
    ]);
  });

  test('a skipped record keeps what can be read', async () => {
    const rows = await map(
      [
        { type: '4', seq: '9', price: 'abc' },
        { type: 'F', seq: '10', price: '1' },
      ],
      { skip: { type: [4] } },
    );
    expect(rows[0]).toMatchObject({ verdict: 'skipped', symbol: 'A', seq: 9, event_time_us: FEBRUARY_US });
    expect(rows[1].verdict).toBeUndefined();
  });

  test('parts of a key cannot run into each other, and tick fields count by value', async () => {
    const parts = [
      ['a|b', 'c', '10'],
      ['a', 'b|c', '10.0'],
      ['a\\', '', '1e1'],
    ];
    const rows = await map(
      parts.map(([x, y, price]) => ({ x, y, price })),
      { dedupKey: ['x', 'y', 'price'] },
    );
    expect(rows.map((row) => row.dedup_key)).toEqual(['a\\|b|c|10', 'a|b\\|c|10', 'a\\\\||10']);
    const sparse = await map(
      [
        { x: 'a|b', y: '' },
        { x: '', y: '' },
      ],
      { dedupKey: ['x', 'y'] },
    );
    expect(sparse.map((row) => row.dedup_key)).toEqual(['a\\|b|', undefined]);
  });

  test('written times keep their microseconds', async () => {
    const times = {
      '2023-02-01T09:25:00.123456789Z': 123456,
      '2023.02.01T04:25:00.320': 320000,
      '2023-02-01 14:55:00,5+05:30': 500000,
      '20230201-04:25:00': 0,
      '20230201T092500Z': 0,
      '2023-02-01 09:25:00 UTC': 0,
      '2023-02-01 01:25 -0800': 0,
      '2023/2/1 4:25 AM': 0,
      ' 2023-02-01 10:25:00+01 ': 0,
    };
    const rows = await map(
      Object.keys(times).map((event_time) => ({ event_time })),
      { timeZone: 'America/New_York' },
    );
    expect(rows.map((row) => row.event_time_us - MORNING_US)).toEqual(Object.values(times));
  });

  test.each([
    ['event_time', '01/02/2023 09:25:00', /which is the day/],
    ['event_time', '2023-02-30T00:00:00Z', /not a date/],
    ['event_time', '2023-02-01 09:25:00 EST', /not a date/],
    ['event_time', '2023-11-05 01:30:00', /occurs twice in America\/New_York/],
    ['event_time', '2023-03-12 02:30:00', /never occurs/],
    ['event_time', '1675243500', /input\.timeUnit/],
    ['price', '1,234.5', /^price is not a number: "1,234.5"/],
    ['side', 'N', /"N".*input\.values\.side/],
  ])('one %s of %s is rejected alone', async (field, value, detail) => {
    const rows = await map([{ side: ' b ', [field]: value }, { side: ' b ' }], {
      timeZone: 'America/New_York',
    });
    expect(rows).toMatchObject([
      { verdict: 'invalid', detail: expect.stringMatching(detail) },
      { side: 'BUY' },
    ]);
    expect(rows[1].verdict).toBeUndefined();
  });

  test.each<[Row, InputSettings, RegExp]>([
    [{ event_time: '2023-02-01 09:25:00' }, {}, /input\.timeZone/],
    [{ event_time: '1675243500000' }, {}, /input\.timeUnit/],
    [{ event_time: '1675243500000' }, { timeUnit: 's' }, /input\.timeUnit to ms/],
    [{ event_time: '1675243500' }, { timeUnit: 'ms' }, /input\.timeUnit to s/],
    [{ event_time_ms: '1675243500000000' }, {}, /input\.fields\.event_time_us/],
    [{}, { fields: { qty: 'amount' } }, /input\.fields\.qty/],
    [{}, { fields: { event_id: 'idd' } }, /input\.fields\.event_id/],
    [{}, { dedupKey: ['serial'] }, /dedup\.key/],
    [{ side: '1' }, {}, /input\.values\.side/],
  ])('a feed of %j under %j gives one usage error', async (row, input, message) => {
    const outcome = map(Array(20).fill(row), input);
    await expect(outcome).rejects.toMatchObject({ remedy: 'usage', message: expect.stringMatching(message) });
  });

  test('early and future times are no sign of a wrong unit', async () => {
    for (const time of [1000, 4102444800000]) {
      const rows = await map(Array(20).fill({ event_time: String(time) }), { timeUnit: 'ms' });
      expect(rows[19].event_time_us).toBe(time * 1000);
    }
  });
});

test.each<[InputSettings, RegExp]>([
  [{ timeZone: 'Mars/Olympus' }, /input\.timeZone/],
  [{ timeZone: 'local' }, /input\.timeZone/],
  [{ fields: { volume: 'v' } }, /input\.fields\.volume/],
  [{ fields: { event_time: 'a', event_time_ms: 'b' } }, /both/],
  [{ constants: { kind: 'BID' } }, /input\.constants\.kind/],
  [{ values: { side: { 1: 'BYU' } } }, /input\.values\.side\.1/],
])('%j is refused', (input, message) => expect(() => checkInputSettings(input)).toThrow(message));
