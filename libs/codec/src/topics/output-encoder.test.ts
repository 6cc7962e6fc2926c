import { addTick, Results, TickBatch, type SieveEvent } from '@ticksieve/engine';
import { encodeHeaders, NO_HEADERS } from '@ticksieve/runtime';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  createOutputEncoder,
  createValuePrinter,
  featuresSchema,
  parseRejectedJson,
  type TopicFormat,
} from '../index';
import { EVENT_SCHEMA, REJECTED_SCHEMA } from '../formats/avro/schemas';
import { MemoryRegistry } from '../test-support/memory-registry';
import { RecordList, recordsOf } from '../test-support/records';

const registry = new MemoryRegistry();
const topics = { features: 'f', events: 'e', rejected: 'r' };
const encoderFor = (format: TopicFormat) =>
  createOutputEncoder({ format, featureNames: ['a', 'b'], topics, registry });

function rowOf(tick: any, asOfUs: number, features: number[]) {
  const batch = new TickBatch(2);
  const results = new Results(2, 2);
  batch.addRow();
  addTick(batch, tick);
  results.asOfUs[1] = asOfUs;
  results.features.set(features, 2);
  return [batch, results, 1] as const;
}

async function oneOfEach(format: TopicFormat) {
  const encoder = await encoderFor(format);
  const out = new RecordList();
  encoder.features(
    out,
    ...rowOf({ symbol: 'A', event_id: '7', event_time_us: 1 }, 2, [NaN, 1.5]),
    'tick',
    NO_HEADERS,
  );
  const events: SieveEvent[] = [
    { type: 'gap', symbol: 'A', as_of_us: 2, source: '', from_seq: 3, to_seq: Number.MAX_SAFE_INTEGER },
    { type: 'alert_cleared', symbol: 'A', as_of_us: 2, alert: 'x', value: null, cause: 'idle' },
  ];
  for (const event of events) encoder.event(out, event);
  const headers = Buffer.from(encodeHeaders({ h: 'v' }).buffer);
  const input = recordsOf([{ key: Buffer.from('A'), value: Buffer.of(0, 255), headers, timestampMs: 4 }]);
  encoder.rejected(out, input, 0, { reason: 'invalid', detail: 'd', topic: 't', partition: 1, index: 3 });
  expect(out.records.map(({ key }) => String(key))).toEqual(['A', 'A', 'A', 'A']);
  return out.records.map(({ value }) => value);
}

const AS_JSON = [
  '{"symbol":"A","event_id":"7","event_time_us":1,"as_of_us":2,"cause":"tick","a":null,"b":1.5}',
  '{"type":"gap","symbol":"A","as_of_us":2,"source":"","from_seq":3,"to_seq":9007199254740991}',
  '{"type":"alert_cleared","symbol":"A","as_of_us":2,"alert":"x","value":null,"cause":"idle"}',
  '{"reason":"invalid","detail":"d","topic":"t","partition":1,"offset":0,"timestamp_ms":4,"key":"A","value_base64":"AP8=","headers":[{"key":"h","value":"v"}],"index":3}',
];

test('events and rejections have the bytes of format version 2, and features those of version 1', async () => {
  expect((await oneOfEach('json')).map(String)).toEqual(AS_JSON);
  expect((await oneOfEach('avro')).map((value) => value.toString('hex'))).toEqual([
    '000000000102410202370204000002000000000000f83f',
    '0000000002066761700241040200020602feffffffffffff1f00000000',
    '00000000021a616c6572745f636c65617265640241040000000002027800020869646c65',
    '00000000030e696e76616c696402640274020008020241020400ff020268020276000206',
  ]);
});

test.each(['avro', 'json'] as const)('%s is printed as the same JSON', async (format) => {
  const printer = createValuePrinter(registry);
  expect(
    await Promise.all((await oneOfEach(format)).map((value) => printer.print(recordsOf([value]), 0))),
  ).toEqual(AS_JSON);
  expect(await printer.print(recordsOf(['junk']), 0)).toBe('{"undecoded_base64":"anVuaw=="}');
});

test('an event of format version 1 is still printed', async () => {
  const schema = JSON.parse(EVENT_SCHEMA);
  const released = registry.writer({ ...schema, fields: schema.fields.slice(0, -1) });
  const event = { type: 'alert_cleared', symbol: 'A', as_of_us: 2, alert: 'x', value: null };
  const bytes = released(event);
  expect(bytes.subarray(5).toString('hex')).toBe('1a616c6572745f636c65617265640241040000000002027800');
  expect(JSON.parse(await createValuePrinter(registry).print(recordsOf([bytes]), 0))).toEqual(event);
});

test('a rejection of format version 1 is still read, and has no index', async () => {
  const schema = JSON.parse(REJECTED_SCHEMA);
  const released = registry.writer({ ...schema, fields: schema.fields.slice(0, -1) });
  const rejected = parseRejectedJson(AS_JSON[3].replace(',"index":3', ''));
  const bytes = released(rejected);
  expect(bytes.subarray(5).toString('hex')).toBe(
    '0e696e76616c696402640274020008020241020400ff02026802027600',
  );
  const printed = await createValuePrinter(registry).print(recordsOf([bytes]), 0);
  expect(parseRejectedJson(printed)).toEqual({ ...rejected, index: null });
});

test('features are the bytes that avsc writes', async () => {
  const encoder = await encoderFor('avro');
  const write = registry.writer(JSON.parse(featuresSchema(['a', 'b'])));
  const time = fc
    .tuple(fc.maxSafeNat(), fc.integer({ min: -9, max: 53 }))
    .map(([n, bits]) => Math.floor(n / 2 ** bits));
  const text = fc.string({ unit: 'grapheme', minLength: 1, maxLength: 64, size: 'max' });
  const feature = fc.option(fc.double({ noNaN: true }));
  const cause = fc.constantFrom('tick' as const, 'idle' as const);
  const record = fc.record({
    symbol: text,
    event_id: fc.option(text),
    event_time_us: time,
    as_of_us: time,
    cause,
    a: feature,
    b: feature,
  });
  fc.assert(
    fc.property(record, (value) => {
      const out = new RecordList();
      encoder.features(
        out,
        ...rowOf(value, value.as_of_us, [value.a ?? NaN, value.b ?? NaN]),
        value.cause,
        NO_HEADERS,
      );
      return out.records[0].value.equals(write(value));
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('events are the bytes that avsc writes', async () => {
  const encoder = await encoderFor('avro');
  const write = registry.writer(JSON.parse(EVENT_SCHEMA));
  const long = fc.oneof(fc.nat(), fc.integer({ min: 0, max: 2 ** 51 }));
  const text = fc.string({ unit: 'grapheme', maxLength: 2000, size: 'max' });
  const ofType = (types: string[], fields: object) =>
    fc.record({ type: fc.constantFrom(...types), symbol: text, as_of_us: long, ...fields });
  const anyEvent = fc.oneof(
    ofType(['gap'], { source: text, from_seq: long, to_seq: long }),
    ofType(['gap_filled', 'sequence_reset'], { source: text, seq: long }),
    ofType(['alert_raised', 'alert_cleared'], {
      alert: text,
      value: fc.option(fc.double({ noNaN: true })),
      cause: fc.constantFrom('tick', 'idle'),
    }),
  );
  fc.assert(
    fc.property(anyEvent, (event) => {
      const out = new RecordList();
      encoder.event(out, event as SieveEvent);
      return out.records[0].value.equals(write(event));
    }),
    { seed: 1, numRuns: 100 },
  );
});

test.each(['avro', 'json'] as const)(
  'a bar in %s is read back as it was, under its symbol',
  async (format) => {
    const encoder = await createOutputEncoder({ format, featureNames: [], topics, registry, barsTopic: 'b' });
    const span = { bar: 'm1', start_us: 1_700_000_040_000_000, end_us: 1_700_000_100_000_000 };
    const prices = { open: 2, high: 4.5, low: -1, close: 3, volume: 8, notional: 20, vwap: 2.5 };
    const none = { open: null, high: null, low: null, close: null, volume: 0, notional: 0, vwap: null };
    const bars = [
      { symbol: 'A', ...span, ...prices, count: 300, revision: 0 },
      { symbol: '贵州茅台'.repeat(5), ...span, ...none, count: 0, revision: 70 },
    ];
    const out = new RecordList();
    for (const bar of bars) encoder.bar!(out, bar);
    const printer = createValuePrinter(registry);
    for (const [row, bar] of bars.entries()) {
      expect(String(out.records[row].key)).toBe(bar.symbol);
      expect(JSON.parse(await printer.print(recordsOf(out.records), row))).toEqual(bar);
    }
  },
);
