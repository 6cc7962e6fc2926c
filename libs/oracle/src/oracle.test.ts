import { describe, expect, test } from 'vitest';
import { compareEvents, compareFeatures, Oracle, type OracleEvent, type OracleTick } from './index';

const SETTINGS = {
  horizonUs: 100,
  maxFutureUs: 5,
  graceUs: 10,
  sequenceWindow: 50,
  features: [{ name: 'volume', fn: 'volume', last: 10 }],
  alerts: [],
};

/** Plays steps written like `TRADE@10x5`, all with one id, and gives each verdict with the volume after it. */
function play(steps: string, oracle = new Oracle(SETTINGS)): string {
  const results = steps.split(' ').map((step) => {
    const [kind, timeUs, qty = 0] = step.split(/[@x]/);
    const tick = { symbol: 'A', event_id: '1', kind, event_time_us: +timeUs, price: 1, qty: +qty };
    const { verdict } = oracle.push(tick as OracleTick);
    return verdict === 'accepted' ? oracle.features('A')[0].value : verdict;
  });
  return results.join(' ');
}

test.each([
  ['a release frees the id', 'TRADE@10x1 RELEASE@20 TRADE@20x2 TRADE@21x2', '1 1 duplicate 3'],
  ['a late release spares a later trade', 'TRADE@30x1 RELEASE@20 TRADE@40x2 CANCEL@41', '1 1 conflict 0'],
  ['a released trade cannot be amended', 'TRADE@10x1 RELEASE@20 CANCEL@15 TRADE@30x2', '1 1 1 3'],
  ['a released cancel still has no copies', 'CANCEL@10 RELEASE@20 CANCEL@10 TRADE@30x2', '0 0 duplicate 2'],
  ['an amendment waits while remembered', 'CANCEL@10 TRADE@110x1', '0 0'],
  ['and no longer', 'CANCEL@10 TRADE@111x1', '0 1'],
  ['the latest-timed correction wins', 'CORRECT@30x3 TRADE@10x1 CORRECT@20x2 CORRECT@40x0', '0 3 3 0'],
  ['a reused id names the later trade', 'TRADE@10x1 TRADE@200x2 CANCEL@201 TRADE@10x1', '1 3 1 duplicate'],
  ['a misdated cancel finds its trade', 'TRADE@10x1 CANCEL@900', '1 0'],
  [
    'four ticks make a copy too old',
    'TRADE@10x1 CORRECT@111x2 CORRECT@112x3 CORRECT@113x4 TRADE@10x1 CORRECT@114x5 TRADE@10x1',
    '1 2 3 4 duplicate 5 too_old',
  ],
  ['a trade with no qty stays out', 'TRADE@10x0 CORRECT@20x5', '0 0'],
])('%s', (_, steps, expected) => {
  expect(play(steps)).toBe(expected);
});

test('what one tick made too old under 0.1.0 stays so, and after the upgrade one tick makes nothing too old', () => {
  const oracle = new Oracle(SETTINGS, '0.1.0');
  expect(play('TRADE@10x1 TRADE@500x2 TRADE@10x1', oracle)).toBe('1 3 too_old');
  oracle.upgrade();
  expect(play('TRADE@399x4 TRADE@900x4 TRADE@500x2', oracle)).toBe('too_old 7 duplicate');
});

test.each([
  ['a tick from more than a horizon before holds it at once', 100, [1, 102, 1, 2, 102], [1, 102, 1, 2, 102]],
  ['a tick from exactly a horizon before does not', 100, [101, 1], [101, 101]],
  ['four ticks from more than a minute before hold it', 1000, [65, 1, 2, 3, 4], [65, 65, 65, 65, 4]],
  ['one from exactly a minute before does not count', 1000, [64, 1, 2, 3, 4], [64, 64, 64, 64, 64]],
  ['three are held together', 1000, [70, 71, 72, 1, 2, 3, 4, 71], [70, 71, 72, 72, 72, 72, 4, 71]],
  ['four are not', 1000, [70, 71, 72, 73, 1, 2, 3, 4], [70, 71, 72, 73, 73, 73, 73, 73]],
])('a tick that is ahead: %s', (_, horizon, seconds, clocks) => {
  const oracle = new Oracle({ ...SETTINGS, horizonUs: horizon * 1e6 });
  const push = (second: number) =>
    oracle.push({ symbol: 'A', event_time_us: second * 1e6, price: 1, qty: 1 });
  expect(seconds.map((second) => push(second).asOfUs / 1e6)).toEqual(clocks);
});

test('a reported gap is forgotten while the clock is a horizon past it, and returns after the clock has', () => {
  const oracle = new Oracle(SETTINGS);
  const push = (seq: number, event_time_us: number) =>
    oracle.push({ symbol: 'A', event_time_us, seq, price: 1, qty: 1 }).events.map(({ type }) => type);
  expect([push(1, 10), push(5, 10), push(6, 500), push(2, 450), push(3, 10), push(4, 10)]).toEqual([
    [],
    [],
    ['gap'],
    [],
    [],
    ['gap_filled'],
  ]);
});

test('a skipped record fills a gap, and the sequence window reports one early', () => {
  const oracle = new Oracle(SETTINGS);
  const push = (seq: number) => oracle.push({ symbol: 'A', event_time_us: 1, seq, price: 1, qty: 1 }).events;
  expect([push(1), push(5), oracle.skip({ symbol: 'A', seq: 3 }).events]).toEqual([[], [], []]);
  expect(push(52)).toMatchObject([{ type: 'gap', from_seq: 2, to_seq: 2 }]);
  expect(oracle.finish()).toMatchObject([
    { from_seq: 4, to_seq: 4 },
    { from_seq: 6, to_seq: 51 },
  ]);
});

describe('comparing', () => {
  const expected = [
    { name: 'a', value: 1, tolerance: 1e-12 },
    { name: 'b', value: null, tolerance: 0 },
  ];
  test.each([
    [[1 + 1e-13, NaN], undefined],
    [[1.001, 0], 'a is 1.001, but recomputing gives 1 ± 1.0e-12'],
    [[null, null], 'a is null, but recomputing gives 1 ± 1.0e-12'],
    [[1, 0], 'b is 0, but recomputing gives null'],
    [[1], 'b is missing'],
  ])('features %j', (actual, difference) => {
    expect(compareFeatures(expected, (_, index) => actual[index])).toBe(difference);
  });

  test('events, in any order but each once', () => {
    const fill: OracleEvent = { type: 'gap_filled', symbol: 'A', as_of_us: 1, source: '', seq: 4 };
    const alert: OracleEvent = { type: 'alert_raised', symbol: 'A', as_of_us: 1, alert: 'x', value: 2 };
    expect(compareEvents([fill, alert], [alert, fill])).toBeUndefined();
    expect(compareEvents([fill], [fill, fill])).toMatch(/should not be there/);
    expect(compareEvents([fill, fill], [fill])).toMatch(/is missing/);
    expect(compareEvents([alert], [{ ...alert, value: 3 }])).toMatch(
      /is missing, and .* should not be there/,
    );
  });
});

test.each([
  ['reaches a forgotten trade that a longer window now holds', 1, 5, 0],
  ['misses one that a shorter window no longer holds', 5, 1, 1],
])('after a change of settings, a cancel %s', (_, before, after, unmatched) => {
  const withLast = (last) => ({ ...SETTINGS, features: [{ name: 'volume', fn: 'volume', last }] });
  const oracle = new Oracle(withLast(before));
  for (const [id, timeUs] of [10, 200, 201, 202, 203].entries())
    oracle.push({ symbol: 'A', event_id: `${id}`, event_time_us: timeUs, price: 1, qty: 1 });
  oracle.configure(withLast(after));
  oracle.push({ symbol: 'A', event_id: '0', kind: 'CANCEL', event_time_us: 204 });
  expect(oracle.unmatchedAmendments).toBe(unmatched);
});
