import {
  addTick,
  carriedFields,
  DEFAULT_SETTINGS,
  Results,
  TickBatch,
  type EngineSettings,
} from '@ticksieve/engine';
import { NO_HEADERS } from '@ticksieve/runtime';
import { expect, test } from 'vitest';
import { createOutputEncoder, createValuePrinter, featureRows, featuresSchema } from '../index';
import { ownType } from '../formats/avro/own-types';
import { MemoryRegistry } from '../test-support/memory-registry';
import { RecordList, recordsOf } from '../test-support/records';
import { TextBuffer } from '../text/text-buffer';

const settings: EngineSettings = {
  ...DEFAULT_SETTINGS,
  extra: [
    { name: 'fee', type: 'number' },
    { name: 'venue', type: 'text' },
  ],
};
const VALUES = {
  venue: `"é",${'x'.repeat(200)}`,
  side: 'SELL',
  seq: 2 ** 40,
  price: 1.5,
  qty: null,
  party: null,
  fee: -2,
  bid: 7,
};
const NULLS = Object.fromEntries(Object.keys(VALUES).map((name) => [name, null]));
const carry = carriedFields(Object.keys(VALUES), settings);
const [batch, results] = [new TickBatch(1, settings.extra), new Results(1, 1)];
addTick(batch, { ...VALUES, bid: undefined, symbol: 'A', event_time_us: 1 } as never);
results.quote.bid[0] = VALUES.bid;

test.each(['avro', 'json'] as const)(
  'a record in %s carries the fields, and nulls in a refresh',
  async (format) => {
    const registry = new MemoryRegistry();
    const topics = { features: 'f', events: 'e', rejected: 'r' };
    const encoder = await createOutputEncoder({ format, featureNames: ['a'], carry, topics, registry });
    for (const [cause, values] of [
      ['tick', VALUES],
      ['idle', NULLS],
    ] as const) {
      const out = new RecordList();
      encoder.features(out, batch, results, 0, cause, NO_HEADERS);
      const printed = await createValuePrinter(registry).print(recordsOf([out.records[0].value]), 0);
      expect(JSON.parse(printed)).toEqual({
        symbol: 'A',
        event_id: null,
        event_time_us: 1,
        as_of_us: 0,
        cause,
        a: 0,
        ...values,
      });
    }
  },
);

test('CSV has them after the features', () => {
  const [rows, out] = [featureRows('csv', ['a'], carry), new TextBuffer()];
  rows.write(out, batch, results, 0);
  expect(rows.header).toBe(
    'symbol,event_id,event_time_us,as_of_us,cause,a,venue,side,seq,price,qty,party,fee,bid\n',
  );
  expect(Buffer.from(out.take()).toString()).toBe(
    `A,,1,0,tick,0,"""é"",${'x'.repeat(200)}",SELL,${2 ** 40},1.5,,,-2,7\n`,
  );
});

test('the schemas with and without them read each other', () => {
  const [plain, wide] = [featuresSchema(['a']), featuresSchema(['a'], carry)].map((schema) =>
    ownType(schema),
  );
  const record = { symbol: 'A', event_id: null, event_time_us: 1, as_of_us: 1, cause: 'tick', a: 1 };
  expect({ ...wide.fromBuffer(plain.toBuffer(record), wide.createResolver(plain)) }).toEqual({
    ...record,
    ...NULLS,
  });
  expect({
    ...plain.fromBuffer(wide.toBuffer({ ...record, ...VALUES }), plain.createResolver(wide)),
  }).toEqual(record);
});
