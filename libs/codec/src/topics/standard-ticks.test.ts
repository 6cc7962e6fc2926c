import { addTick, TickBatch } from '@ticksieve/engine';
import { expect, test } from 'vitest';
import { MemoryRegistry } from '../test-support/memory-registry';
import { RecordList, recordsOf, rowsOf } from '../test-support/records';
import { createTickDecoder } from './tick-decoder';
import { createTickEncoder } from './tick-encoder';

const EXTRA = [
  { name: 'venue', type: 'text' },
  { name: 'fee', type: 'number' },
] as const;
const input = {
  fields: { total_qty: 'volume' },
  extra: { venue: { from: 'ex', type: 'text' }, fee: { type: 'number' } },
  dedupKey: ['price', 'qty'],
} as const;
const TICK = { symbol: 'A', event_time_us: 1, price: 2, qty: 4 };
const ADDED = { total_qty: 104.5, dedup_key: '2|104.5', venue: 'N', fee: 0.25 };

test.each(['json', 'avro'] as const)(
  'a standard tick in %s keeps its extra fields and its total',
  async (format) => {
    const registry = new MemoryRegistry();
    const out = new RecordList();
    for (const [extra, tick] of [
      [EXTRA, { ...TICK, ...ADDED }],
      [[], TICK],
    ] as const) {
      const batch = new TickBatch(1, extra);
      const encoder = await createTickEncoder({ format, topic: 't', registry, input, extra });
      encoder.write(out, batch, addTick(batch, tick));
    }
    const read = async (options) => {
      const batch = new TickBatch(2, EXTRA);
      await createTickDecoder({ format, registry, ...options }).decode(recordsOf(out.records), batch);
      return rowsOf(batch);
    };
    const plain = { ...TICK, kind: 'TRADE', side: 'UNKNOWN' };
    expect(await read({ topic: 't', input })).toEqual([
      { ...plain, ...ADDED },
      { ...plain, dedup_key: '2|4' },
    ]);
    expect(await read({ topic: 'other', input: {} })).toEqual([plain, plain]);
  },
);

test.each(['json', 'avro'] as const)(
  "a feed's record in %s fills an extra field from a column that a tick field reads too",
  async (format) => {
    const registry = new MemoryRegistry();
    const out = new RecordList();
    const written = new TickBatch(1, [{ name: 'total_qty', type: 'number' }]);
    const encoder = await createTickEncoder({
      format,
      topic: 't',
      registry,
      marked: false,
      extra: written.extra,
    });
    encoder.write(out, written, addTick(written, { ...TICK, total_qty: 9 }));
    const extra = {
      venue: { from: 'symbol', type: 'text' },
      fee: { from: 'price', type: 'number' },
    } as const;
    const batch = new TickBatch(1, EXTRA);
    await createTickDecoder({ format, registry, topic: 't', input: { extra } }).decode(
      recordsOf(out.records),
      batch,
    );
    // Its own total_qty counts for nothing beside a qty.
    expect(rowsOf(batch)).toEqual([{ ...TICK, kind: 'TRADE', side: 'UNKNOWN', venue: 'A', fee: 2 }]);
  },
);
