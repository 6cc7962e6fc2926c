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

  test('numbers are read as people type them', async () => {
    const rows = await map(
      ['−1.5', '(1.5)', '1.5-', '－１．５', ' -1.5 ', '(-1.5)', '1²'].map((price) => ({ price })),
    );
    expect(rows.map((row) => row.verdict ?? row.price)).toEqual([
      ...Array(5).fill(-1.5),
      'invalid',
      'invalid',
    ]);
  });

  test('a word may have full-width letters or a full stop', async () => {
    const rows = await map([{ side: 'ＳＥＬＬ' }, { side: 'Sell.' }]);
    expect(rows.map((row) => row.side)).toEqual(['SELL', 'SELL']);
  });

  test('grouping and currency signs are read where they leave no doubt', async () => {
    const sure = ['1,234.5', '1 234.5', "1'234.5", '1.234,5', '1\u202f234,5 €', '$1,234.50', '£ 1234.5'];
    const others = ['1,234,567', '1.234.567', '12,34,567', '($12)', '-$12', '$-12', '12 €'];
    const doubtful = ['1,234', '1.234 €', '12,34.5', '1,234 567', '1 23', '50¢', '$', '$1€', '1$2'];
    const rows = await map([...sure, ...others, ...doubtful].map((price) => ({ price })));
    expect(rows.map((row) => row.verdict ?? row.price)).toEqual([
      ...sure.map(() => 1234.5),
      ...[1234567, 1234567, 1234567, -12, -12, -12, 12],
      ...doubtful.map(() => 'invalid'),
    ]);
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
    ['event_time', '2023-02-30T00:00:00Z', /not a date/],
    ['event_time', '2023-02-01 09:25:00 EST', /not a date/],
    ['event_time', '2023-11-05 01:30:00', /occurs twice in America\/New_York/],
    ['event_time', '2023-03-12 02:30:00', /never occurs/],
    ['event_time', '1675243500', /input\.timeUnit/],
    ['price', '1,234', /^price is not a number: "1,234".*may group thousands/],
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
    [{ event_time: '20231114093000120' }, { timeUnit: 'ns' }, /input\.timeFormat to yyyyMMddHHmmssSSS,/],
    [{ event_time: '20231114093000' }, { timeUnit: 'ms' }, /input\.timeFormat to yyyyMMddHHmmss,/],
    [{ event_time: '09:30:00' }, { timeZone: 'UTC' }, /input\.date/],
    [{ event_time: '09:30:00' }, { date: '2023-11-14' }, /input\.timeZone/],
    [{ event_time: '09:30:00' }, { date: 'file', timeZone: 'UTC' }, /input\.date is file/],
    [
      { event_time: '93000120' },
      { date: '2023-11-14', timeUnit: 'ms' },
      /not within a day.*input\.timeFormat/,
    ],
    [{ event_time: '2023-11-14' }, { timeFormat: 'yyyyMMdd' }, /does not fit "yyyyMMdd"/],
    [{}, { fields: { qty: 'amount' } }, /input\.fields\.qty/],
    [{}, { fields: { event_id: 'idd' } }, /input\.fields\.event_id/],
    [{}, { dedupKey: ['serial'] }, /dedup\.key/],
    [{ side: '1' }, {}, /input\.values\.side/],
  ])('a feed of %j under %j gives one usage error', async (row, input, message) => {
    const outcome = map(Array(20).fill(row), input);
    await expect(outcome).rejects.toMatchObject({ remedy: 'usage', message: expect.stringMatching(message) });
  });

  test.each<[InputSettings, Record<string, string>]>([
    [
      {},
      {
        '14.11.2023 09:30:00.120': '2023-11-14T14:30:00.120000',
        '1.2.2023 9:30': '2023-02-01T14:30:00.000000',
        '11/14/2023 9:30:00 PM': '2023-11-15T02:30:00.000000',
        '14/11/2023, 12:30am': '2023-11-14T05:30:00.000000',
        '11/14/23 09:30': '2023-11-14T14:30:00.000000',
        '02/02/2023 09:30': '2023-02-02T14:30:00.000000',
        '14-11-2023 09:30Z': '2023-11-14T09:30:00.000000',
        '14-Nov-23 09:30:00.000001': '2023-11-14T14:30:00.000001',
        '14NOV2023:09:30:00': '2023-11-14T14:30:00.000000',
        '2023-Nov-14 09:30': '2023-11-14T14:30:00.000000',
        'Sept. 3rd, 2023 at 9:30\u202fAM': '2023-09-03T13:30:00.000000',
        'Tue, 14 Nov 2023 09:30:00 GMT': '2023-11-14T09:30:00.000000',
        'Sat Nov  4 09:30:00 UTC 2023': '2023-11-04T09:30:00.000000',
        'Tue Nov 14 2023 09:30:00 GMT+0800 (China Standard Time)': '2023-11-14T01:30:00.000000',
        '14 Nov 20': '2020-11-14T05:00:00.000000',
        '14 Nov 2023': '2023-11-14T05:00:00.000000',
        '31 Nov 2023 09:30': 'invalid',
        '14 Nox 2023 09:30': 'invalid',
        '11.14.2023 09:30': 'invalid',
        '13/14/2023 09:30': 'invalid',
      },
    ],
    [
      { date: '2023-03-12', timeUnit: 's' },
      {
        '34200.004241176': '2023-03-12T13:30:00.004241',
        '3600': '2023-03-12T06:00:00.000000',
        '9:30 PM': '2023-03-13T01:30:00.000000',
        '09:30:00Z': '2023-03-12T09:30:00.000000',
        '2023-11-14 09:30': '2023-11-14T14:30:00.000000',
        '9000': 'invalid',
        '86400': 'invalid',
        '-1': 'invalid',
      },
    ],
    [
      { date: '2023-11-14', timeFormat: 'HHmmssSSSSSSSSS' },
      {
        '093000123456789': '2023-11-14T14:30:00.123456',
        '93000123456789': '2023-11-14T14:30:00.123456',
        '1999': '2023-11-14T05:00:00.000001',
        '0': '2023-11-14T05:00:00.000000',
        '0930': 'invalid',
        '096000123456789': 'invalid',
      },
    ],
    [
      { timeFormat: 'yyyyMMdd HHmmss.SSS' },
      {
        '20231114 93000.12': '2023-11-14T14:30:00.120000',
        '20231114 5': '2023-11-14T05:00:05.000000',
        '231114 093000.120': 'invalid',
        '20231105 13000': 'invalid',
      },
    ],
    [{ timeFormat: 'yyyyMMdd HH:mm:ss SSS' }, { '20231114 09:30:00 5': '2023-11-14T14:30:00.005000' }],
    [
      { timeFormat: 'yyyy年M月d日 H:mm:ss.u' },
      { '2023年2月1日 9:30:01.0012349': '2023-02-01T14:30:01.001234' },
    ],
  ])('times under %j', async (input, times) => {
    const values = Object.keys(times).map((event_time) => ({ event_time }));
    const rows = await map(values, { ...input, timeZone: 'America/New_York' });
    const written = (us: number) =>
      new Date(Math.floor(us / 1000)).toISOString().slice(0, -1) + String(us % 1000).padStart(3, '0');
    expect(rows.map((row) => row.verdict ?? written(row.event_time_us))).toEqual(Object.values(times));
  });

  test.each(['01/02/2023 09:25', '1-2-2023', '14.11.23 09:25'])('%s can be read two ways', async (time) => {
    const rows = [{ event_time: time }, { event_time: '2023-02-01T00:00:00Z' }];
    await expect(map(rows)).rejects.toThrow(/input\.timeFormat/);
    const afterSound = map(rows.toReversed());
    if (format === 'csv' || format === 'jsonl') await expect(afterSound).rejects.toThrow(/input\.timeFormat/);
    else expect((await afterSound).map(({ verdict }) => verdict)).toEqual([undefined, 'invalid']);
  });

  test('an arrival time need not be written like the event time', async () => {
    const input = { date: '2023-02-01', timeFormat: 'HHmmss', timeZone: 'UTC', timeUnit: 'us' } as const;
    const arrivals = ['92500', String(MORNING_US), '2023-02-01T09:25:00Z'];
    const rows = await map(
      arrivals.map((arrival_time) => ({ event_time: '92500', arrival_time })),
      input,
    );
    expect(rows.map((row) => row.arrival_time_us)).toEqual(Array(3).fill(MORNING_US));
  });

  test('early and future times are no sign of a wrong unit', async () => {
    for (const time of [1000, 4102444800000]) {
      const rows = await map(Array(20).fill({ event_time: String(time) }), { timeUnit: 'ms' });
      expect(rows[19].event_time_us).toBe(time * 1000);
    }
  });
});

test('numbers in Avro follow the format and the date, unless their type says what they are', async () => {
  const read = async (type: unknown, event_time: number, input: InputSettings) => {
    const registry = new MemoryRegistry();
    const write = registry.writer(
      recordSchema({ symbol: 'string', event_time: type, price: 'int', qty: 'int' }),
    );
    const decoder = createTickDecoder({
      format: 'avro',
      topic: 't',
      input: { ...input, timeZone: 'UTC' },
      registry,
    });
    const rows = await decodeAll(decoder, [write({ symbol: 'A', event_time, price: 1, qty: 1 })]);
    return rows[0].event_time_us - MORNING_US;
  };
  const date = '2023-02-01';
  expect(await read('int', 92500120, { date, timeFormat: 'HHmmssSSS', timeUnit: 'ms' })).toBe(120_000);
  expect(await read('long', 20230201092500, { timeFormat: 'yyyyMMddHHmmss', timeUnit: 'ms' })).toBe(0);
  expect(await read('long', 33_900_001, { date, timeUnit: 'ms' })).toBe(1000);
  expect(await read('double', 33_900.004241176, { date, timeUnit: 's' })).toBe(4241);
  expect(await read({ type: 'int', logicalType: 'time-millis' }, 33_900_001, { date })).toBe(1000);
  const timestamp = { type: 'long', logicalType: 'timestamp-micros' };
  expect(await read(timestamp, MORNING_US, { date, timeFormat: 'HHmmss' })).toBe(0);
});

test.each([
  'AAPL_2023-02-01_34200000_message.csv',
  '600000_20230201.csv',
  '99999999-2023.02.01-20240101.csv',
])('the date of %s is in its name', async (name) => {
  const text = 'symbol,event_time,price,qty\nA,09:25,1,1';
  const rows = await fromFile(name, text, { date: 'file', timeZone: 'UTC' });
  expect(rows[0].event_time_us).toBe(MORNING_US);
});

test('a topic warns once of times that fall in 1970', async () => {
  const warnings: string[] = [];
  const warn = (message: string) => void warnings.push(message);
  const decoder = createTickDecoder({ format: 'json', topic: 't', input: { timeUnit: 'ms' }, warn });
  for (const event_time of [34_200_000, 34_200_001])
    await decodeAll(decoder, [JSON.stringify({ ...TRADE, event_time })]);
  expect(warnings).toEqual([expect.stringMatching(/1970-01-01T09:30.*input\.date.*input\.timeFormat/)]);
});

test('JSON on a topic is read in its encoding', async () => {
  // The second byte of the first symbol is a backslash.
  const records = ['\x95\x5c', '\x81'].map((symbol) =>
    Buffer.from(JSON.stringify(TRADE).replace('"A"', `"${symbol} "`), 'latin1'),
  );
  const decoder = createTickDecoder({ format: 'json', topic: 't', input: { encoding: 'shift_jis' } });
  expect(await decodeAll(decoder, records)).toMatchObject([
    { symbol: '表 ' },
    { verdict: 'invalid', detail: expect.stringContaining('input.encoding') },
  ]);
});

test.each<[InputSettings, RegExp]>([
  [{ timeZone: 'Mars/Olympus' }, /input\.timeZone/],
  [{ timeZone: 'local' }, /input\.timeZone/],
  [{ date: '2023-02-30' }, /input\.date/],
  [{ date: 'today' }, /input\.date/],
  [{ encoding: 'klingon' }, /input\.encoding/],
  [{ timeFormat: 'HH:mm:ss' }, /has no date/],
  [{ timeFormat: 'MM/dd HH:mm' }, /needs a year/],
  [{ timeFormat: 'YYYY-MM-DD HH:mm' }, /has YYYY/],
  [{ timeFormat: '%Y-%m-%d' }, /has %/],
  [{ timeFormat: 'yyyy-mm-dd HH:MM:ss' }, /mixes up/],
  [{ timeFormat: 'yyyy-MM-ddTHH:mm:ss' }, /twice.*single quotes/],
  [{ timeFormat: 'yyyy-MM-dd HH:mm a' }, /AM or PM/],
  [{ timeFormat: 'yyyy-MM-dd HH:mm:SS' }, /leaves out/],
  [{ fields: { volume: 'v' } }, /input\.fields\.volume/],
  [{ fields: { event_time: 'a', event_time_ms: 'b' } }, /both/],
  [{ constants: { kind: 'BID' } }, /input\.constants\.kind/],
  [{ values: { side: { 1: 'BYU' } } }, /input\.values\.side\.1/],
])('%j is refused', (input, message) => expect(() => checkInputSettings(input)).toThrow(message));
