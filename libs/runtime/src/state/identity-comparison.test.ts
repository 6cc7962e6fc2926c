import { addTick, TickBatch, validateTicks } from '@ticksieve/engine';
import { expect, test } from 'vitest';
import { IdentityComparison } from './identity-comparison';

const HOUR_US = 3600e6;
const TRADE = { symbol: 'A', event_id: '7', event_time_us: HOUR_US, seq: 1, price: 1, qty: 1 };
const NO_ID = { event_id: undefined };
const UNREADABLE = { symbol: '' };

/** Each pair is one record under the old mapping and under the new. */
function compare(...pairs: [object, object][]) {
  const [old, fresh] = [0, 1].map((side) => {
    const batch = new TickBatch(pairs.length);
    for (const pair of pairs) addTick(batch, { ...TRADE, ...pair[side] });
    validateTicks(batch);
    return batch;
  });
  const comparison = new IdentityComparison(HOUR_US);
  comparison.add(old, fresh, true);
  return comparison.altered?.part ?? [...comparison.lost.keys()].at(0);
}

test.for<[string, object, object]>([
  ['symbol', {}, { symbol: 'B' }],
  ['source', {}, { source: 'X' }],
  ['source', { source: 'X' }, {}],
  ['kind', {}, { kind: 'CANCEL' }],
  ['kind', { kind: 'CANCEL' }, {}],
  ['event_id', {}, { event_id: '8' }],
  ['event_id', {}, NO_ID],
  ['event_id', NO_ID, {}],
  ['dedup.key', { dedup_key: 'a|1' }, { dedup_key: 'a|2' }],
  ['seq', NO_ID, { ...NO_ID, seq: 2 }],
  ['event_time', NO_ID, { ...NO_ID, event_time_us: 5 }],
  ['event_time', { kind: 'CORRECT' }, { kind: 'CORRECT', event_time_us: 5 }],
  ['event_time', {}, { event_time_us: 5 * HOUR_US }],
])('%s differs between %j and %j', ([part, old, fresh]) => {
  expect(compare([old, fresh])).toBe(part);
});

test.for<[object, object]>([
  [{}, { price: 2, party: 'P', seq: 9, event_time_us: HOUR_US + 1 }],
  [{ dedup_key: 'k' }, { dedup_key: 'k', event_id: '8' }],
  [{ ...NO_ID, seq: undefined }, {}],
  [UNREADABLE, {}],
  [{}, UNREADABLE],
])('no copy gets through between %j and %j', (pair) => {
  expect(compare(pair)).toBeUndefined();
});

test('a missing id is excused by a later record in which only the new mapping finds one', () => {
  expect(compare([{}, NO_ID], [UNREADABLE, {}])).toBeUndefined();
  expect(compare([UNREADABLE, {}], [{}, NO_ID])).toBe('event_id');
});
