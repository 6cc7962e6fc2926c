import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createTickDecoder } from '../index';
import { decodeAll } from '../test-support/records';

const NUMBERS = ['12', '0.25', '1e3', '+7', ' 8 ', '1,234.5', '1,5', '１２', 'many', ''];
const TEXTS = {
  symbol: ['A', 'Zürich', ' B', ''],
  event_id: ['1', '00012', 'a'.repeat(70), ''],
  source: ['x', ''],
  party: ['甲', ''],
  kind: ['TRADE', 'quote', 'tRaDe', 'trade.', 'other', ''],
  side: ['BUY', 's', ' Sell ', 'up', ''],
  seq: NUMBERS,
  price: NUMBERS,
  qty: NUMBERS,
  total_qty: NUMBERS,
  bid: NUMBERS,
};

const escaped = (text: string) =>
  text.replace(/./g, (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, '0')}`);

function decode(rows: Record<string, string>[], spell: (text: string) => string) {
  const fields = (row) => Object.entries(row).map(([name, text]) => `"${name}":"${spell(text as string)}"`);
  const sound = '{"symbol":"A","event_time_us":1700000000000000,"price":1,"qty":1}';
  const records = rows.map((row) => `{${['"event_time_us":1700000000000000', ...fields(row)].join()}}`);
  return decodeAll(createTickDecoder({ format: 'json', topic: 't', input: {} }), [sound, ...records]);
}

// Escaped text does not lie in the record as it is, so each field's reader gets it.
test('values that go straight into their columns give the ticks and faults that their readers give', async () => {
  const choices = Object.entries(TEXTS).map(([name, texts]) => [name, fc.constantFrom(...texts)]);
  const row = fc.record<Record<string, string>>(Object.fromEntries(choices), { requiredKeys: [] });
  const rows = fc.sample(row, { seed: 1, numRuns: 2000 });
  const straight = await decode(rows, (text) => text);
  expect(straight).toEqual(await decode(rows, escaped));
  const rejected = straight.filter(({ verdict }: any) => verdict === 'invalid').length;
  expect(Math.min(rejected, rows.length - rejected)).toBeGreaterThan(100);
});
