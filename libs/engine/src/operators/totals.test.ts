import { expect, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../index';
import { FULL_SIZE, Rig } from '../test-support/rig';

const DAY_S = 86_400;
const tick = (seconds, total_qty, fields = {}) => ({
  symbol: 'A',
  event_id: `${seconds}`,
  event_time_us: seconds * 1e6,
  price: 10,
  total_qty,
  ...fields,
});
const feed = (...rows) => new Rig(DEFAULT_SETTINGS, FULL_SIZE).feed(rows).lines;
const quantities = (...rows) => feed(...rows).map(({ derivedQty, verdict }) => derivedQty ?? verdict);

test.each([
  ['a rise', [tick(1, 100), tick(2, 104), tick(3, 104)], [0, 4, 0]],
  ['a copy', [tick(1, 100), tick(2, 104), tick(2, 104), tick(2, 105)], [0, 4, 'duplicate', 'conflict']],
  ['a late tick', [tick(1, 100), tick(3, 110), tick(2, 104), tick(4, 111)], [0, 10, 0, 1]],
  ['a small fall', [tick(1, 100), tick(2, 50), tick(3, 53)], [0, 0, 3]],
  ['a new day', [tick(1, 100), tick(2, 49), tick(3, 50)], [0, 49, 1]],
  ['two sources', [tick(2, 100), tick(1, 7, { source: 'X' }), tick(3, 101)], [0, 0, 1]],
  ['a quote', [tick(1, 100), tick(2, 104, { kind: 'QUOTE' }), tick(3, 105)], [0, 'accepted', 5]],
  ['a misdated tick', [tick(1, 100), tick(DAY_S, 104), tick(3, 105), tick(4, 107)], [0, 4, 0, 2]],
  ['bad totals', [tick(1, -1), tick(2, 2e18), tick(3, 5, { kind: 'CORRECT' })], Array(3).fill('invalid')],
])('running totals with %s', (_, rows, expected) => {
  expect(quantities(...rows)).toEqual(expected);
});

test('a symbol has totals for 512 sources, and one more is invalid', () => {
  const rows = Array.from({ length: 513 }, (_, source) => tick(1, 100, { source: `s${source}` }));
  expect(feed(...rows, tick(2, 103, { source: 's511' })).slice(511)).toMatchObject([
    { derivedQty: 0 },
    { detail: `source "s512" is one more than the 512 that may give one symbol's total_qty` },
    { derivedQty: 3 },
  ]);
});

test('a conflict names each field that differs, with both values', () => {
  const others = [{ total_qty: 101 }, { event_time_us: 1_000_001 }, { side: 'BUY', price: 11, bid: 9 }];
  const details = feed(tick(1, 100), ...others.map((fields) => tick(1, 100, fields))).map(
    ({ detail }) => detail,
  );
  expect(details.slice(1)).toEqual(
    [
      'total_qty 100 (this one: 101)',
      'event_time 1970-01-01T00:00:01.000Z (this one: 1970-01-01T00:00:01.000001Z)',
      'side UNKNOWN (this one: BUY), price 10 (this one: 11), bid absent (this one: 9)',
    ].map((end) => `a TRADE with id "1" was accepted with ${end}`),
  );
});
