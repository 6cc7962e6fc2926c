import { addTick, SieveError, TickBatch, Verdict } from '@ticksieve/engine';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createTickDecoder, createTickEncoder, type InputSettings } from '../index';
import { frame, MemoryRegistry, recordSchema } from '../test-support/memory-registry';
import { decodeAll, RecordList, recordsOf, rowsOf } from '../test-support/records';

const TRADE = { symbol: 'A', event_time_us: 5, price: 1, qty: 2 };
const FIELDS = { symbol: 'string', event_time_us: 'long', price: 'double', qty: 'double' };

describe.each(['avro', 'json'] as const)('published %s', (format) => {
  const registry = new MemoryRegistry();
  const decoder = (input: InputSettings, topic = 'raw') =>
    createTickDecoder({ format, topic, input, registry });

  async function publish(batch: TickBatch, input?: InputSettings) {
    const encoder = await createTickEncoder({ format, topic: 'raw', registry, input });
    const out = new RecordList();
    for (let row = 0; row < batch.count; row++)
      encoder.write(out, batch, row, row % 2 ? { other: 'x' } : undefined);
    return out.records;
  }

  function batchOf(...ticks: any[]) {
    const batch = new TickBatch(8);
    for (const tick of ticks) addTick(batch, tick);
    return batch;
  }

  test('comes back whole, and is not mapped again', async () => {
    const text = fc.string({ unit: 'binary', minLength: 1, maxLength: 60, size: 'max' });
    const number = fc.double({ min: -1e18, max: 1e18, noNaN: true }).map((value) => value + 0);
    const whole = fc.maxSafeNat();
    const tick = fc.record(
      {
        ...{ symbol: text, event_id: text, source: text, party: text, dedup_key: text },
        ...{ event_time_us: whole, seq: whole, arrival_time_us: whole },
        ...{ price: number, qty: number, bid: number, bid_qty: number, ask: number, ask_qty: number },
        kind: fc.constantFrom('TRADE', 'QUOTE', 'CANCEL', 'CORRECT', 'RELEASE'),
        side: fc.constantFrom('BUY', 'SELL', 'UNKNOWN'),
      },
      { requiredKeys: ['symbol', 'event_time_us'] },
    );
    const input = { fields: { symbol: 'party' }, skip: { kind: ['QUOTE'] }, dedupKey: ['serial'] };
    const reader = decoder(input);
    await fc.assert(
      fc.asyncProperty(fc.array(tick, { minLength: 1, maxLength: 4 }), async (ticks) => {
        const batch = batchOf(...ticks);
        const records = await publish(batch, input);
        expect(await decodeAll(reader, records)).toEqual(rowsOf(batch));
        expect(records[0].key!.toString()).toBe(ticks[0].symbol);
        if (format === 'avro')
          expect(registry.read(records[0].value).event_time_us).toBe(BigInt(ticks[0].event_time_us));
      }),
      { seed: 1, numRuns: 150 },
    );
  });

  test('is mapped by an app that reads it from another topic', async () => {
    const records = await publish(batchOf({ ...TRADE, party: 'account' }));
    for (const topic of ['clean', 'ra', 'raw2']) {
      expect(await decodeAll(decoder({ fields: { symbol: 'party' } }, topic), records)).toMatchObject([
        { symbol: 'account' },
      ]);
    }
  });

  test('gets a key of tick fields from the reader', async () => {
    const rows = await decodeAll(
      decoder({ dedupKey: ['event_time', 'side', 'qty'] }),
      await publish(batchOf(TRADE)),
    );
    expect(rows[0].dedup_key).toBe('5|UNKNOWN|2');
  });

  test('carries the sequence number of a skipped row', async () => {
    const batch = batchOf({ symbol: 'A', event_time_us: NaN, seq: 7 });
    batch.verdict[0] = Verdict.Skipped;
    expect(await decodeAll(decoder({}), await publish(batch))).toEqual(rowsOf(batch));
  });

  test('has the bytes of format version 1', async () => {
    const [record] = await publish(
      batchOf({ ...TRADE, seq: 3, side: 'SELL', dedup_key: 'k', arrival_time_us: 9 }),
    );
    expect(record.headers!.toString()).toBe('\x02\x22ticksieve-tick-v1\x10raw,,9,k');
    expect(record.value.toString(format === 'avro' ? 'hex' : 'utf8')).toBe(
      format === 'avro'
        ? '000000000102410a00000206000402000000000000f03f0200000000000000400000000000'
        : '{"symbol":"A","event_time_us":5,"seq":3,"kind":"TRADE","side":"SELL","price":1,"qty":2}',
    );
  });

  test('under the other format names input.format', async () => {
    const other = createTickDecoder({
      format: format === 'avro' ? 'json' : 'avro',
      topic: 'raw',
      input: {},
      registry,
    });
    const [record] = await publish(batchOf(TRADE));
    await expect(decodeAll(other, Array(20).fill(record))).rejects.toThrow(`Set input.format to ${format}`);
  });
});

test('strays are rejected, and after one good record any number of them', async () => {
  const decoder = createTickDecoder({ format: 'json', topic: 't', input: {} });
  const strays = [
    { value: null },
    'junk',
    '[1]',
    Buffer.from('{"symbol":"\xff"}', 'latin1'),
    '{"symbol":"\\ud800"}',
  ];
  expect((await decodeAll(decoder, strays)).map((row) => row.verdict)).toEqual(Array(5).fill('invalid'));
  expect(await decodeAll(decoder, Array(500).fill('junk'))).toHaveLength(500);
  await decodeAll(decoder, [JSON.stringify(TRADE)]);
  const unitless = JSON.stringify({ symbol: 'A', event_time: 5 });
  expect((await decodeAll(decoder, Array(1000).fill(unitless)))[999].detail).toMatch(/input\.timeUnit/);
});

test("arrival is the earlier of the record's timestamp and a mapped time", async () => {
  const decoder = createTickDecoder({ format: 'json', topic: 't', input: {} });
  const value = Buffer.from(JSON.stringify({ ...TRADE, arrival_time_ms: 7 }));
  const rows = await decodeAll(
    decoder,
    [6, 8, -1].map((timestampMs) => ({ value, timestampMs })),
  );
  expect(rows.map((row) => row.arrival_time_us)).toEqual([6000, 7000, 7000]);
});

describe('schemas', () => {
  function setUp() {
    const registry = new MemoryRegistry();
    return {
      registry,
      decoder: createTickDecoder({ format: 'avro', topic: 't', cleanTopic: 'clean', input: {}, registry }),
    };
  }

  test('may be several on a topic, and those that give ticks are registered for the clean topic', async () => {
    const { registry, decoder } = setUp();
    const first = registry.writer(recordSchema(FIELDS))(TRADE);
    const second = registry.writer(recordSchema({ party: 'string', ...FIELDS }))({ ...TRADE, party: 'p' });
    const foreign = registry.writer(recordSchema({ name: 'string' }))({ name: 'x' });
    const rows = await decodeAll(decoder, [
      first,
      second,
      first,
      foreign,
      frame(registry.idOf('{"type":"what"}'), Buffer.alloc(1)),
    ]);
    expect(rows).toMatchObject([
      TRADE,
      { ...TRADE, party: 'p' },
      TRADE,
      { symbol: '' },
      { verdict: 'invalid' },
    ]);
    expect(rows[2].party).toBeUndefined();
    expect(registry.subjects).toEqual({ 'clean-value': [1, 2] });
    expect(decoder.decode(recordsOf([second]), new TickBatch())).toBe(true);
  });

  test('that are unknown give a verdict that may change, and an outage gives none', async () => {
    const { registry, decoder } = setUp();
    const batch = new TickBatch();
    const good = [registry.writer(recordSchema(FIELDS))(TRADE)];
    expect(await decoder.decode(recordsOf([frame(99_000_000, Buffer.alloc(1))]), batch)).toBe(false);
    expect(rowsOf(batch)[0].detail).toMatch(/schema 99000000/);

    registry.failure = new SieveError('retry', 'registry_unavailable', 'down');
    await expect(decodeAll(decoder, good)).rejects.toMatchObject({ remedy: 'retry' });
    registry.failure = undefined;
    expect(await decodeAll(decoder, good)).toEqual([{ ...TRADE, kind: 'TRADE', side: 'UNKNOWN' }]);
  });
});
