import avsc from 'avsc';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createTickDecoder, createValuePrinter, type InputSettings } from '../../index';
import { anyLongs, frame, MemoryRegistry, recordSchema } from '../../test-support/memory-registry';
import { recordsOf, decodeAll } from '../../test-support/records';

const MICROS = { type: 'long', logicalType: 'timestamp-micros' };
const long = fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n);
const bytes = (size?: number) =>
  fc.uint8Array({ minLength: size, maxLength: size }).map((made) => Buffer.from(made));

type Typed = [schema: any, values: fc.Arbitrary<unknown>];
let names = 0;

/** Any Avro type, with its values. Unions are wrapped, as avsc wants them. */
const { typed } = fc.letrec<{ typed: Typed }>((tie) => ({
  typed: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom<Typed>(
      ['null', fc.constant(null)],
      ['boolean', fc.boolean()],
      ['int', fc.integer()],
      ['long', long],
      ['float', fc.float()],
      ['double', fc.double()],
      ['string', fc.string({ unit: 'grapheme', maxLength: 80, size: 'max' })],
      ['bytes', bytes()],
    ),
    fc.nat(9).map((size): Typed => [{ type: 'fixed', name: `F${names++}`, size }, bytes(size)]),
    fc
      .nat()
      .map((): Typed => [
        { type: 'enum', name: `E${names++}`, symbols: ['X', 'Y'] },
        fc.constantFrom('X', 'Y'),
      ]),
    tie('typed').map(([items, values]): Typed => [
      { type: 'array', items },
      fc.array(values, { maxLength: 3 }),
    ]),
    tie('typed').map(([inner, values]): Typed => [
      { type: 'map', values: inner },
      fc.dictionary(fc.constantFrom('k', 'l'), values),
    ]),
    fc.array(tie('typed'), { maxLength: 3 }).map(recordOf),
    fc.array(tie('typed'), { maxLength: 2 }).map((fields): Typed => {
      const [schema, values] = recordOf(fields);
      return [[schema, 'null'], fc.option(values.map((value) => ({ [schema.name]: value })))];
    }),
  ),
}));

function recordOf(fields: Typed[]): Typed {
  const entries = <T>(pick: (field: Typed) => T) =>
    Object.fromEntries(fields.map((field, i) => [`f${i}`, pick(field)]));
  return [
    recordSchema(
      entries(([schema]) => schema),
      `R${names++}`,
    ),
    fc.record(entries(([, values]) => values)),
  ];
}

/** A tick's fields, with extra ones of any type between and around them. */
const feeds = fc.tuple(typed, typed, typed).chain(([before, between, after]) => {
  const data = recordSchema({ id: 'long', between: between[0], p: ['null', 'double', 'int'] }, 'Data');
  const schema = recordSchema({
    before: before[0],
    symbol: 'string',
    data,
    event_time: MICROS,
    after: after[0],
  });
  const price = fc.oneof(
    fc.constant(null),
    fc.record({ double: fc.double({ noNaN: true }) }),
    fc.record({ int: fc.integer() }),
  );
  const value = fc.record({
    before: before[1],
    symbol: fc.string({ unit: 'grapheme', minLength: 1 }),
    data: fc.record({ id: long, between: between[1], p: price }),
    event_time: fc.maxSafeInteger(),
    after: after[1],
  });
  return fc.tuple(fc.constant(schema), fc.array(value, { minLength: 1, maxLength: 4 }));
});
const NESTED = { fields: { event_id: 'data.id', price: 'data.p' } };

function setUp(schema: object, input: InputSettings, options?: object) {
  const registry = new MemoryRegistry();
  const decoder = createTickDecoder({ format: 'avro', topic: 't', input, registry });
  return {
    registry,
    write: registry.writer(schema, options),
    decode: (values: Buffer[]) => decodeAll(decoder, values),
  };
}

test('any record schema gives the values that avsc wrote, straight or through cells', async () => {
  await fc.assert(
    fc.asyncProperty(feeds, fc.boolean(), async ([schema, values], throughCells) => {
      const skip = throughCells ? { symbol: ['\0'], 'data.p': ['x'], event_time: ['x'] } : {};
      const { write, decode, registry } = setUp(schema, { ...NESTED, skip }, { wrapUnions: true });
      const expected = values.map(({ symbol, data, event_time }) => ({
        symbol,
        event_id: String(data.id),
        event_time_us: event_time,
        price: data.p === null ? undefined : Object.values(data.p)[0],
        kind: 'TRADE',
        side: 'UNKNOWN',
      }));
      expect(await decode(values.map(write))).toEqual(expected);
      const printed = await createValuePrinter(registry).print(recordsOf([write(values[0])]), 0);
      expect(JSON.parse(printed).symbol).toBe(values[0].symbol);
      expect(printed).toContain(`"id":${values[0].data.id},`);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test('damaged bytes get a verdict, and those that pass are read as avsc reads them', async () => {
  const damage = fc.tuple(
    fc.nat(),
    fc.nat(3),
    fc.array(fc.oneof(fc.nat(255), fc.constant(255)), { maxLength: 11 }),
  );
  const outcomes = { rejected: 0, passed: 0 };
  await fc.assert(
    fc.asyncProperty(
      feeds,
      fc.array(damage, { minLength: 15, maxLength: 15 }),
      async ([schema, values], damages) => {
        const { write, decode, registry } = setUp(schema, NESTED, { wrapUnions: true });
        const bodies = damages.map(([place, cut, inserted]) => {
          const body = [...write(values[0]).subarray(5)];
          body.splice(place % body.length, cut, ...inserted);
          return Buffer.from(body);
        });
        const rows = await decode(bodies.map((body) => frame(1, body)));
        const type = avsc.Type.forSchema(schema as any, { typeHook: anyLongs, wrapUnions: true });
        const printer = createValuePrinter(registry);
        for (const [index, row] of rows.entries()) {
          outcomes[row.verdict === 'invalid' ? 'rejected' : 'passed']++;
          const printed = JSON.parse(await printer.print(recordsOf([frame(1, bodies[index])]), 0));
          // avsc would loop over a damaged count of items that take no bytes.
          if (row.verdict === 'invalid' || 'undecoded_base64' in printed) continue;
          const { symbol, data } = type.fromBuffer(bodies[index]);
          expect([row.symbol, row.event_id]).toEqual([symbol, String(data.id)]);
        }
      },
    ),
    { seed: 1, numRuns: 100 },
  );
  expect(Math.min(outcomes.rejected, outcomes.passed)).toBeGreaterThan(20);
});

const decimal = (scale: number) => ({ type: 'bytes', logicalType: 'decimal', precision: 38, scale });
const time = (logicalType: string, type = 'long') => ({ type, logicalType });

test.each<[string, unknown, unknown, object]>([
  ['event_time', time('timestamp-millis'), 1625342241617, { event_time_us: 1625342241617000 }],
  ['event_time', time('timestamp-nanos'), 1625342241617916999n, { event_time_us: 1625342241617916 }],
  ['event_time', time('local-timestamp-micros'), 8 * 3600e6 + 1, { event_time_us: 1 }],
  ['event_time', 'double', 1625342241.617916, { event_time_us: 1625342241617916 }],
  ['event_time_ms', ['null', MICROS], 12, { event_time_us: 12 }],
  ['price', decimal(2), Buffer.from('f14d', 'hex'), { price: -37.63 }],
  [
    'price',
    decimal(18),
    Buffer.from('0100000000000000000000', 'hex'),
    { price: Number('1208925.819614629174706176') },
  ],
  [
    'qty',
    { type: 'fixed', name: 'D', size: 9, logicalType: 'decimal', scale: 8 },
    Buffer.from('000000000000000001', 'hex'),
    { qty: 1e-8 },
  ],
  ['event_id', decimal(0), Buffer.from('056bc75e2d63100000', 'hex'), { event_id: '100000000000000000000' }],
  ['event_id', { type: 'fixed', name: 'U', size: 2 }, Buffer.from('ff00', 'hex'), { event_id: '\\xff00' }],
  ['side', { type: 'enum', name: 'S', symbols: ['Sell', 'Buy'] }, 'Buy', { side: 'BUY' }],
  ['side', { type: 'enum', name: 'S', symbols: ['BUY', 'CROSS'] }, 'CROSS', { verdict: 'invalid' }],
  ['source', 'boolean', true, { source: 'true' }],
  ['symbol', { type: 'array', items: 'int' }, [], { detail: expect.stringMatching(/object or a list/) }],
])('%s as %j', async (field, type, value, expected) => {
  const schema = recordSchema({ symbol: 'string', event_time: MICROS, [field]: type });
  const { write, decode } = setUp(schema, { timeUnit: 's', timeZone: 'Asia/Shanghai' });
  expect(await decode([write({ symbol: 'A', event_time: 1, [field]: value })])).toMatchObject([expected]);
});

test('paths lead into maps and lists, and a date joins a time of day', async () => {
  const schema = recordSchema({
    tags: { type: 'map', values: 'string' },
    levels: { type: 'array', items: 'double' },
    day: time('date', 'int'),
    at: time('time-micros'),
  });
  const fields = { symbol: 'tags.sym', price: 'levels.1', event_time: ['day', 'at'] };
  const { write, decode } = setUp(schema, { fields, timeZone: 'UTC' });
  const rows = await decode([
    write({ tags: { sy: 'no', sym: 'A', x: 'no' }, levels: [1, 2, 3], day: 2, at: 1_000_007 }),
  ]);
  expect(rows).toMatchObject([{ symbol: 'A', price: 2, event_time_us: 2 * 86400e6 + 1_000_007 }]);
});

test('endless lists and deep recursion end at once', async () => {
  const chain = recordSchema({ next: ['null', 'Link'] }, 'Link');
  const { decode } = setUp(
    recordSchema({ nulls: { type: 'array', items: 'null' }, chain, symbol: 'string' }),
    {},
  );
  const body = (nulls: string, links: number) =>
    frame(1, Buffer.from(`${nulls}00${'02'.repeat(links)}000241`, 'hex'));
  const rows = await decode([body('feffffffffffffff7f', 50), body('', 100_000)]);
  expect(rows.map((row) => row.verdict ?? row.symbol)).toEqual(['A', 'invalid']);
});
