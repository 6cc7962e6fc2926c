import { TickBatch } from '@ticksieve/engine';
import { expect, test } from 'vitest';
import { createTickDecoder, createTickEncoder } from '../index';
import { MemoryRegistry } from '../test-support/memory-registry';
import { RecordList, recordsOf, rowsOf } from '../test-support/records';

const registry = new MemoryRegistry();
registry.failure = new Error('JSON needs no registry');
const trade = (key: string) => JSON.stringify({ [key]: 'A', event_time_us: 5, price: 1, qty: 2, serial: 7 });
const options = {
  ...{ topic: 'a', format: 'auto', input: { dedupKey: ['serial'] }, registry },
  moreInputs: [{ topic: 'b', format: 'auto', input: { fields: { symbol: 's' }, dedupKey: ['serial'] } }],
} as const;

async function decode(decoder: any, values: any[], topics: string[]) {
  const [records, batch] = [recordsOf(values), new TickBatch()];
  records.origins = {
    places: topics.map((topic) => ({ topic, partition: 0 })),
    index: Int32Array.from(topics.keys()),
  };
  await decoder.decode(records, batch);
  return batch;
}

test("each row is read under its topic's mapping, and each mapping is proven alone", async () => {
  const decoder = createTickDecoder(options);
  expect(rowsOf(await decode(decoder, [trade('s'), trade('s')], ['b', 'gone']))).toMatchObject([
    { symbol: 'A' },
    { verdict: 'invalid' },
  ]);
  const restarted = createTickDecoder(options);
  restarted.vouch!(decoder.credit!);
  await decode(restarted, Array(20).fill(trade('x')), Array(20).fill('b'));
  await expect(decode(restarted, Array(20).fill(trade('x')), Array(20).fill('a'))).rejects.toThrow(
    'The topic a',
  );
});

test('standard ticks come back from the clean topic with their keys', async () => {
  const batch = await decode(createTickDecoder(options), [trade('s'), trade('symbol')], ['b', 'a']);
  const out = new RecordList();
  (await createTickEncoder({ format: 'json', topic: 'clean', clean: true })).write(out, batch, 0);
  const reader = createTickDecoder({ ...options, review: true, readsClean: 'clean' });
  expect(rowsOf(await decode(reader, [out.records[0], trade('symbol')], ['clean', 'clean']))).toEqual(
    rowsOf(batch),
  );
});
