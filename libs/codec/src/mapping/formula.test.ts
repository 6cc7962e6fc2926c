import { afterEach, describe, expect, test, vi } from 'vitest';
import { checkTopicSchema, createTickDecoder, type InputSettings } from '../index';
import { MemoryRegistry, recordSchema } from '../test-support/memory-registry';
import { decodeAll } from '../test-support/records';

const CONSTANTS = { symbol: 'A', event_time_us: 1_700_000_000_000_000, price: 1, qty: 1 };

/** Whatever the input does not map is a constant. */
function complete(input: InputSettings): InputSettings {
  const mapped = Object.keys(input.fields ?? {}).map((name) => name.replace(/_m?s$/, ''));
  const constants = Object.entries(CONSTANTS).filter(([name]) => !mapped.includes(name.replace('_us', '')));
  return { ...input, constants: Object.fromEntries(constants) };
}

const fromJson = (input: InputSettings, ...records: string[]) =>
  decodeAll(createTickDecoder({ format: 'json', topic: 't', input: complete(input) }), records);

function fromAvro(input: InputSettings, types: Record<string, unknown>, ...records: object[]) {
  const registry = new MemoryRegistry();
  const write = registry.writer(recordSchema(types));
  const decoder = createTickDecoder({ format: 'avro', topic: 't', input: complete(input), registry });
  return decodeAll(decoder, records.map(write));
}

const verdicts = (rows: any[]) => rows.map(({ verdict }) => verdict ?? 'tick');

describe.each(['json', 'avro'])('in %s', (format) => {
  const types = {
    seq: 'long',
    px: 'long',
    amount: 'double',
    maker: 'boolean',
    c: { type: 'array', items: 'int' },
  };
  const records = [
    { seq: 1, px: 149_700, amount: -2.5, maker: true, c: [12, 37] },
    { seq: 2, px: 5, amount: 3, maker: false, c: [] },
    { seq: 3, px: 5, amount: 3, maker: false, c: [52, 14] },
  ];
  const map = (input: InputSettings) =>
    format === 'avro'
      ? fromAvro(input, types, ...records)
      : fromJson(input, ...records.map((each) => JSON.stringify(each)));

  test('fields are computed, and a skipped record keeps its seq', async () => {
    const fields = {
      price: { expr: 'px / 1e4' },
      qty: { expr: 'abs(amount)' },
      side: { expr: "maker ? 'SELL' : 'BUY'" },
      source: { expr: 'maker == 1' },
      party: { expr: 'px' },
      bid: 'px',
    };
    expect(await map({ when: '!has(c, 52) && seq > 0', fields })).toMatchObject([
      { seq: 1, price: 14.97, qty: 2.5, side: 'SELL', source: 'true', party: '149700', bid: 149_700 },
      { seq: 2, price: 0.0005, qty: 3, side: 'BUY', source: 'false' },
      { seq: 3, symbol: 'A', verdict: 'skipped' },
    ]);
  });

  test('input.skip matches the items of a list', async () => {
    expect(verdicts(await map({ skip: { c: ['52'] } }))).toEqual(['tick', 'tick', 'skipped']);
  });
});

test('a long id keeps its digits when it is passed on or compared, and is refused when it is rounded', async () => {
  const records = ['{"b":9007199254740993}', '{"a":"007","b":9007199254740992}'];
  const input = { when: 'b != 9007199254740992', fields: { event_id: { expr: 'a ?? b' } } };
  expect(await fromJson(input, ...records)).toMatchObject([
    { event_id: '9007199254740993' },
    { event_id: '007', verdict: 'skipped' },
  ]);
  const [rounded] = await fromJson({ fields: { event_id: { expr: 'b + 1' } } }, records[0]);
  expect(rounded).toMatchObject({ verdict: 'invalid', detail: expect.stringContaining('beyond 2^53') });
});

test('JSON numbers are compared as numbers, and strings as text', async () => {
  const records = ['{"a":1.50,"b":15e-1}', '{"a":"1.50","b":"1.5"}', '{"a":"1.50","b":1.5}'];
  expect(verdicts(await fromJson({ when: 'a == b' }, ...records))).toEqual(['tick', 'skipped', 'tick']);
});

test.each([
  ['event_time_s', 'u ?? t', '1700000000.123456999'],
  ['event_time_ms', 't * 1000', '1700000000.123456999'],
  ['event_time_ms', 't / 1e6', '1700000000123456999'],
  ['event_time_s', 't + 123456 / 1e6', '1700000000'],
  ['event_time', 'u.event_time_ms ?? event_time_ms', '0,"event_time_ms":1700000000123.456'],
])('%s from %s is exact', async (field, expr, t) => {
  const [row] = await fromJson({ fields: { [field]: { expr } } }, `{"t":${t}}`);
  expect(row.event_time_us).toBe(1_700_000_000_123_456);
});

test('a time that is passed on keeps its Avro unit', async () => {
  const t = { type: 'long', logicalType: 'timestamp-millis' };
  const [row] = await fromAvro(
    { fields: { event_time: { expr: 'a || b' } } },
    { a: t, b: t },
    { a: 0, b: 1.7e12 },
  );
  expect(row.event_time_us).toBe(1.7e15);
});

test("names and text that mean something to JavaScript are only the record's", async () => {
  const text = '\'"\\\n*/ // ${process.exit()}';
  const fields = { party: { expr: '__proto__ ?? constructor ?? this ?? toString.name' } };
  const rows = await fromJson(
    { fields },
    '{}',
    `{"__proto__":${JSON.stringify(text)}}`,
    '{"this":"constructor"}',
  );
  expect(rows.map(({ party }) => party)).toEqual([undefined, text, 'constructor']);
});

test("a name that the topic's schema lacks gets the nearest one", async () => {
  const registry = new MemoryRegistry();
  await registry.register('t-value', JSON.stringify(recordSchema({ amount: 'double', type: 'string' })));
  expect(await checkTopicSchema(registry, 't', complete({ when: 'amont > 0' }))).toMatch(
    /^input.when .* there is no column "amont". Did you mean "amount"\?$/,
  );
});

describe('a topic whose records are all skipped', () => {
  afterEach(() => void vi.useRealTimers());
  const start = () => {
    vi.useFakeTimers();
    const warn = vi.fn();
    const input = complete({ when: "type == 'match'" });
    return { warn, decoder: createTickDecoder({ format: 'json', topic: 't', input, warn }) };
  };

  test.each([3, 20])('gives one warning for %d records', async (count) => {
    const { warn, decoder } = start();
    await decodeAll(decoder, Array(count).fill('{"type":"Match"}'));
    expect(warn).toHaveBeenCalledTimes(count < 20 ? 0 : 1);
    vi.runAllTimers();
    expect(warn.mock.calls).toEqual([[expect.stringMatching(/input.when, .* type is "Match"/)]]);
  });

  test('gives none once a tick follows', async () => {
    const { warn, decoder } = start();
    await decodeAll(decoder, ['{}']);
    await decodeAll(decoder, ['{"type":"match"}', ...Array(30).fill('{}')]);
    vi.runAllTimers();
    expect(warn).not.toHaveBeenCalled();
  });
});

describe('a filter on a name that JSON records lack', () => {
  afterEach(() => void vi.useRealTimers());
  const warningsFor = async (settings: object, records: string[]) => {
    vi.useFakeTimers();
    const warn = vi.fn();
    const decoder = createTickDecoder({ format: 'json', topic: 't', input: complete(settings), warn });
    for (let batch = 0; batch < 2; batch++) await decodeAll(decoder, records);
    vi.runAllTimers();
    return warn.mock.calls.flat();
  };

  test.each([3, 20])('gives one warning for batches of %d, although they pass', async (count) => {
    expect(await warningsFor({ when: "typ != 'test'" }, Array(count).fill('{"type":"test"}'))).toEqual([
      'input.when names "typ", but no record of the topic t so far has a value there. Did you mean "type"?',
    ]);
  });

  test('gives one for input.skip too', async () => {
    expect(await warningsFor({ skip: { typ: ['test'] } }, ['{"type":"test"}'])).toEqual([
      expect.stringMatching(/^input.skip names "typ"/),
    ]);
  });

  test('gives none where one record has it', async () => {
    const records = [...Array(30).fill('{}'), '{"type":"test"}'];
    expect(await warningsFor({ when: "type != 'test'" }, records)).toEqual([]);
  });
});

test("a record's key and timestamp are names", async () => {
  const input = {
    when: "$key != '1'",
    fields: { event_time: { expr: '$key ? $timestamp : null' }, party: { expr: '$key' } },
  };
  const decoder = createTickDecoder({
    format: 'json',
    topic: 't',
    input: { ...input, constants: { symbol: 'A', price: 1, qty: 1 } },
  });
  const records = ['001', '1'].map((key) => ({
    key: Buffer.from(key),
    value: Buffer.from('{}'),
    timestampMs: 1.7e12,
  }));
  const rows = await decodeAll(decoder, records);
  expect(verdicts(rows)).toEqual(['tick', 'skipped']);
  expect(rows[0]).toMatchObject({ party: '001', event_time_us: 1.7e15 });
});
