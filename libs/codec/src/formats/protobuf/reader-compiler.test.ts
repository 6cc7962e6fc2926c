import fc from 'fast-check';
import protobuf from 'protobufjs';
import { expect, test } from 'vitest';
import { createTickDecoder, createValuePrinter, type InputSettings } from '../../index';
import { frame, MemoryRegistry } from '../../test-support/memory-registry';
import { decodeTicks, recordsOf } from '../../test-support/records';

function setUp(...bodies: string[]) {
  const registry = new MemoryRegistry();
  registry.schemaType = 'PROTOBUF';
  const writers = bodies.map((body) => {
    const text = `syntax = "proto3"; ${body}`;
    const id = registry.idOf(text);
    const type = protobuf.parse(text, { keepCase: true }).root.lookupType('Tick');
    const encode = (value: object) => Buffer.from(type.encode(type.fromObject(value)).finish());
    return {
      type,
      encode,
      write: (...parts: object[]) => frame(id, Buffer.concat([Buffer.of(0), ...parts.map(encode)])),
    };
  });
  const read = (input: InputSettings, values: Buffer[], review = true) =>
    decodeTicks(createTickDecoder({ format: 'protobuf', topic: 'raw', input, registry, review }), values);
  return { ...writers[0], writers, registry, read };
}

const integer = (bits: number, signed: boolean) => {
  const [min, max] = signed
    ? [-(2n ** BigInt(bits - 1)), 2n ** BigInt(bits - 1) - 1n]
    : [0n, 2n ** BigInt(bits) - 1n];
  return fc.oneof(fc.bigInt(min, max), fc.bigInt(signed ? -200n : 0n, 200n)).map(String);
};
const finite = { noNaN: true, noDefaultInfinity: true };
const SCALARS: Record<string, fc.Arbitrary<unknown>> = {
  ...Object.fromEntries(
    [32, 64].flatMap((bits) =>
      ['int', 'sint', 'sfixed', 'uint', 'fixed'].map((kind, at) => [kind + bits, integer(bits, at < 3)]),
    ),
  ),
  double: fc.double(finite).map((value) => value + 0),
  float: fc.float(finite).map((value) => value + 0),
  bool: fc.boolean(),
  string: fc.string({ unit: 'grapheme', maxLength: 60 }),
  Colour: fc.constantFrom('RED', 'GREEN', 'BLUE'),
};

test.each(Object.keys(SCALARS))(
  '%s is read as protobufjs reads it, in every kind of place',
  async (scalar) => {
    const { type, encode, write, read, registry } = setUp(`
    message Tick {
      ${scalar} plain = 1; optional ${scalar} maybe = 2; Inner inner = 300; repeated ${scalar} packed = 4;
      repeated ${scalar} loose = 5 [packed = false]; map<string, ${scalar}> named = 6; map<sint32, Inner> numbered = 7;
      repeated Inner inners = 536870911; oneof body { ${scalar} one = 9; Inner other = 10; }
    }
    message Inner { Inner deeper = 1; ${scalar} value = 2; }
    enum Colour { RED = 0; GREEN = 1; BLUE = -5; }`);
    const value = SCALARS[scalar];
    const some = <T extends object>(model: { [Key in keyof T]: fc.Arbitrary<T[Key]> }) =>
      fc.record(model, { requiredKeys: [] });
    const inner = some({ value, deeper: some({ value }) });
    const list = <T>(item: fc.Arbitrary<T>) => fc.array(item, { maxLength: 3 });
    const fields = some({
      plain: value,
      maybe: value,
      inner,
      packed: list(value),
      loose: list(value),
      named: some({ a: value, b: value }),
      numbered: some({ '0': inner, '-1': inner }),
      inners: list(inner),
    });
    const tick = fc
      .tuple(fields, fc.oneof(some({ one: value }), some({ other: inner })))
      .map(([a, b]) => ({ ...a, ...b }));
    const paths = [
      'plain',
      'maybe',
      'inner.value',
      'inner.deeper.value',
      'packed.1',
      'loose.2',
      'named.b',
      'numbered.-1.value',
      'numbered.0.value',
      'inners.1.deeper.value',
      'one',
      'other.value',
    ];
    const isNumber = /\d|double|float/.test(scalar);
    const at = (root: any, path: string) =>
      path.split('.').reduce((node, name) => node?.[name] ?? undefined, root);
    const ticks = fc.sample(tick, 40);
    const records = ticks.map((each) => write(each));
    const decoded = ticks.map((each) =>
      type.toObject(type.decode(encode(each)), { longs: String, enums: String, defaults: true }),
    );
    const normal = (found: unknown) =>
      found === undefined || found === ''
        ? undefined
        : /double|float/.test(scalar)
          ? Number(found)
          : String(found);
    for (const [path, elementsOf] of [
      ['packed.*', (each: any) => each.packed],
      ['loose.*', (each: any) => each.loose],
      ['inners.*.value', (each: any) => each.inners.map((one: any) => one.value)],
    ] as const) {
      const rows = await read({ fields: { party: path } }, records);
      const ofElements = rows.filter((row) => row.verdict !== 'skipped').map((row) => normal(row.party));
      expect(ofElements, path).toEqual(decoded.flatMap(elementsOf).map(normal));
    }
    for (const path of paths) {
      const expected = decoded.map((each) => at(each, path));
      const context = `${path} of ${JSON.stringify(ticks)}`;
      const asText = await read({ fields: { party: path } }, records);
      expect(
        asText.map((row) => normal(row.party)),
        context,
      ).toEqual(expected.map(normal));
      if (!isNumber) continue;
      const asNumber = await read({ fields: { qty: path } }, records);
      expect(
        asNumber.map((row) => row.qty),
        context,
      ).toEqual(expected.map((each) => (each === undefined ? each : Number(each))));
    }
    const printer = createValuePrinter(registry);
    for (const [row, record] of records.entries()) {
      const printed = JSON.parse(await printer.print(recordsOf([record]), 0));
      const rounded = (found: unknown) => (found !== undefined && isNumber ? Number(found) : found);
      expect(paths.map((path) => at(printed, path))).toEqual(
        paths.map((path) => rounded(at(decoded[row], path))),
      );
    }
  },
);

const TRADE = `message Tick {
  string symbol = 1; int64 event_time_us = 2; Deal deal = 3; repeated sint32 flags = 4; map<string, string> tags = 5;
  oneof body { double bid = 6; string note = 7; }
  message Deal { double price = 1; float qty = 2; }
}`;
const DEAL = { fields: { price: 'deal.price', qty: 'deal.qty', party: 'tags.desk', source: 'flags.1' } };
const WHOLE = {
  symbol: 'A',
  event_time_us: 5,
  deal: { price: 2, qty: 3 },
  flags: [1, -300],
  tags: { desk: 'd' },
  bid: 1,
};

test('a field that comes again replaces, merges or drops its rival', async () => {
  const { write, read } = setUp(TRADE);
  const again = { symbol: 'B', deal: { qty: 4 }, tags: { desk: '' }, note: 'n' };
  const [row, joined] = await read(DEAL, [write(WHOLE, again), write({ flags: [1] }, { flags: [2] })]);
  expect(row).toMatchObject({ symbol: 'B', price: 2, qty: 4, source: '-300' });
  expect([row.bid, row.party, joined.source, joined.price]).toEqual([undefined, undefined, '2', undefined]);
});

test('unknown fields are passed over, and damage makes only its own record invalid', async () => {
  const { write, read, registry } = setUp(TRADE);
  const whole = write(WHOLE);
  const plus = (hex: string) => Buffer.concat([whole, Buffer.from(hex, 'hex')]);
  const [good, unknown] = await read(DEAL, [
    whole,
    plus('7801' + '790000000000000000' + '7a0100' + '7b08017c' + '7d00000000'),
  ]);
  expect(unknown).toEqual(good);
  const wrongIndexes = ['', '02', '0202', '01', '040004', 'ffffffffffffffffffffff'].map((hex) =>
    frame(1, Buffer.from(hex, 'hex')),
  );
  const damaged = [
    ...['00', '0801', '0a05', '7e', '7b', '7c', '1a020900', '220180', `78${'ff'.repeat(10)}`].map(plus),
    ...wrongIndexes,
  ];
  const rows = await read(
    DEAL,
    damaged.flatMap((each) => [each, whole]),
  );
  expect(rows).toMatchObject(damaged.flatMap(() => [{ verdict: 'invalid' }, good]));

  const mutations = fc.sample(fc.tuple(fc.nat(whole.length - 6), fc.nat(255), fc.nat(8)), 1000);
  const mutants = mutations.map(([at, byte, cut]) =>
    Buffer.from(whole)
      .fill(byte, 5 + at, 6 + at)
      .subarray(0, whole.length - cut),
  );
  const after = await read(
    DEAL,
    mutants.flatMap((each) => [each, whole]),
  );
  expect(after.filter((_, row) => row % 2 === 1)).toEqual(mutants.map(() => good));
  const printer = createValuePrinter(registry);
  for (const mutant of mutants) JSON.parse(await printer.print(recordsOf([mutant]), 0));
});

test('a renamed id is found by its number, and a dropped one pauses the partition', async () => {
  const version = (id: string) =>
    `message Tick { string symbol = 1; int64 event_time_us = 2; double price = 3; ${id} }`;
  const { writers, read } = setUp(
    version('string id = 4;'),
    version('string trade_id = 4;'),
    version('string other = 5;'),
  );
  const tick = { symbol: 'A', event_time_us: 5, price: 1, id: 'x', trade_id: 'y' };
  const [first, renamed, dropped] = writers.map(({ write }) => write(tick));
  for (const name of ['id', 'trade_id'])
    expect(await read({ fields: { event_id: name } }, [first, renamed], false)).toMatchObject([
      { event_id: 'x' },
      { event_id: 'y' },
    ]);
  await expect(read({ fields: { event_id: 'id' } }, [dropped], false)).rejects.toMatchObject({
    code: 'schema_lacks_id',
  });
});

test("a name is resolved in Protobuf's scopes, and one that is defined nowhere is named", async () => {
  const { registry, read } = setUp();
  const record = (body: string) =>
    frame(registry.idOf(`syntax = "proto3"; package p; ${body}`), Buffer.from('000801', 'hex'));
  const scoped =
    'message Tick { Side side = 1; message Leg { enum Side { A = 0; B = 1; } } } enum Side { BUY = 0; SELL = 1; }';
  expect(await read({}, [record(scoped), record('message Tick { Side side = 1; }')])).toMatchObject([
    { side: 'SELL' },
    { verdict: 'invalid', detail: expect.stringMatching(/cannot be read as Protobuf: p.Tick uses Side/) },
  ]);
});

test("Kafka Connect's options are no obstacle, and editions say which zeros are left out", async () => {
  const { registry, read } = setUp();
  const record = (text: string) => frame(registry.idOf(text), Buffer.from('000807', 'hex'));
  const connect = `syntax = "proto3"; import "confluent/meta.proto"; // (x) = {
    message Tick {
      int32 price = 1 [(confluent.field_meta) = { params: [{ key: "connect.type", value: "} int16" }] }];
      double qty = 2;
    }`;
  const edition = (option: string) =>
    `edition = "2023"; message Tick { int32 price = 1; double qty = 2 ${option}; }`;
  const texts = [connect, edition(''), edition('[features.field_presence = IMPLICIT]')];
  const rows = await read({}, texts.map(record));
  expect(rows.map(({ price, qty }) => [price, qty])).toEqual([
    [7, 0],
    [7, undefined],
    [7, 0],
  ]);
});

test('a price at one position of a repeated field stops at a second element', async () => {
  const { write, read } = setUp('message Tick { repeated Trade d = 1; } message Trade { double p = 1; }');
  const input = { fields: { price: 'd.0.p' }, constants: { symbol: 'A', event_time_us: 1, qty: 1 } };
  expect(await read(input, [write({ d: [{ p: 1 }] }), write({ d: [{ p: 1 }, { p: 2 }] })])).toMatchObject([
    { price: 1 },
    { verdict: 'invalid', detail: expect.stringContaining('d.*.p') },
  ]);
});
