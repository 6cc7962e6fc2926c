import { describe, expect, test } from 'vitest';
import { compareFeatures, Oracle, type OracleSettings, type OracleTick } from './index';

const BASE = { horizonUs: 1e12, maxFutureUs: 0, graceUs: 0, sequenceWindow: 9, features: [], alerts: [] };
const open = (settings: Partial<OracleSettings>) => new Oracle({ ...BASE, ...settings });
const tick = (timeUs: number, fields: Partial<OracleTick> = {}): OracleTick => ({
  symbol: 'A',
  event_id: String(timeUs),
  event_time_us: timeUs,
  price: 10,
  qty: 1,
  ...fields,
});

test('an expression follows the last bit of an operand that is right, and no wrong one', () => {
  const oracle = open({
    features: [
      { name: 'volume', fn: 'volume', last: 9 },
      { name: 'whole', fn: 'expr', expr: 'floor(volume)' },
    ],
  });
  oracle.push(tick(1));
  const judge = (...values: number[]) => compareFeatures(oracle.features('A'), (_, at) => values[at]);
  expect([judge(1, 1), judge(1 - 1e-16, 0)]).toEqual([undefined, undefined]);
  expect(judge(1, 0)).toBe('whole is 0, but recomputing gives 1');
  expect(judge(0.9, 0)).toContain('volume is 0.9');
});

test('a null from an absent field clears no alert', () => {
  const oracle = open({
    features: [{ name: 'size', fn: 'expr', expr: 'sqrt(price) * qty' }],
    alerts: [{ name: 'large', feature: 'size', above: 1 }],
  });
  const quote = tick(2, { kind: 'QUOTE', price: undefined, qty: undefined });
  const events = [tick(1), quote].map((each) => oracle.push(each).events);
  events.push(oracle.refresh('A', 3), oracle.push(tick(4, { price: -1 })).events);
  expect(events.map(([event]) => event?.type)).toEqual([
    'alert_raised',
    undefined,
    undefined,
    'alert_cleared',
  ]);
});

describe('bars', () => {
  const prices = { open: 10, high: 10, low: 10, close: 10, vwap: 10 };
  const BAR = {
    symbol: 'A',
    bar: 'b',
    start_us: 0,
    end_us: 10,
    ...prices,
    volume: 1,
    notional: 10,
    count: 1,
  };
  const FIRST = { ...BAR, revision: 0 };

  function after(...timesUs: number[]) {
    const oracle = open({ bars: [{ name: 'b', everyUs: 10, graceUs: 2 }] });
    for (const timeUs of timesUs) oracle.push(tick(timeUs));
    return oracle;
  }

  test.each([
    ['was not written', [1, 13], []],
    ['was written early', [1, 11], [FIRST]],
    ['high is 11', [1, 13], [{ ...FIRST, high: 11 }]],
    ['count is 1, but recomputing gives 2', [1, 13, 2], [FIRST]],
    ['has revision 1, not 0', [1, 13], [{ ...BAR, revision: 1 }]],
    ['written again with no change', [1, 13], [FIRST, { ...BAR, revision: 1 }]],
    ['should not be there', [13], [FIRST]],
    ['ends at 11', [1, 13], [{ ...FIRST, end_us: 11 }]],
  ])('a fault is named: %s', (fault, timesUs, written) => {
    expect(after(...timesUs).compareBars(written)).toContain(fault);
  });

  test('a cancel must revise its bar, and the end must write the open one', () => {
    const oracle = after(1, 13);
    expect(oracle.compareBars([FIRST])).toBeUndefined();
    oracle.push(tick(14, { event_id: '1', kind: 'CANCEL' }));
    expect(oracle.compareBars([])).toContain('count is 1, but recomputing gives 0');
    const nothing = { open: null, high: null, low: null, close: null, vwap: null };
    const empty = { ...BAR, ...nothing, volume: 0, notional: 0, count: 0, revision: 1 };
    expect(oracle.compareBars([empty])).toBeUndefined();
    expect(oracle.compareBars([], 'end')).toBe('the bar b of A from 10: it was not written');
  });
});
