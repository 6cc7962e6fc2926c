import { TickGenerator } from '@ticksieve/generator';
import { compareEvents, compareFeatures, Oracle } from '@ticksieve/oracle';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadConfig } from '../config';
import { ROOT, workspace } from '../test-support/cli';
import { openSieve, type Aggregate, type Tick } from './index';

const TRADE: Tick = { symbol: 'A', event_id: '1', event_time_us: 1, price: 10, qty: 2 };

test('pushing many or one at a time agrees with the oracle, with the example aggregate', async () => {
  const path = join(ROOT, 'examples/risk-limits.yaml');
  const ticks = [...new TickGenerator({ ticks: 2500, symbols: 4, ticksPerSecond: 3, amendmentShare: 0.1 })];
  const [many, single] = [await openSieve(path), await openSieve(path)];
  const oracle = new Oracle((await loadConfig(path)).engine);
  const { results, events } = many.pushMany(ticks);

  const expectedEvents = ticks.flatMap((tick, at) => {
    const result = results[at];
    const observed = (name: string) => (result.verdict === 'accepted' ? result.features[name] : undefined);
    const expected = oracle.push(tick, Infinity, observed);
    expect(result.verdict).toBe(expected.verdict);
    expect(single.push(tick)).toEqual({ ...result, events: expected.events });
    if (result.verdict === 'accepted' && at % 5 === 0)
      expect(compareFeatures(oracle.features(tick.symbol), observed)).toBeUndefined();
    return expected.events;
  });
  expect(
    compareEvents([...expectedEvents, ...oracle.finish()], [...events, ...many.finish()]),
  ).toBeUndefined();
  expect(compareFeatures(oracle.features('SYM0'), (name) => many.features('SYM0')?.[name])).toBeUndefined();
  expect(many.features('unknown')).toBeUndefined();
});

test.each<[unknown, string]>([
  [null, 'a tick must be an object: null'],
  [{ ...TRADE, symbol: undefined }, 'symbol is missing'],
  [{ ...TRADE, event_id: 7 }, 'event_id is not a string: 7'],
  [{ ...TRADE, price: '10' }, "price is not a finite number: '10'"],
  [{ ...TRADE, event_time_us: 1n }, 'event_time_us is not a finite number: 1n'],
  [{ ...TRADE, event_time_us: undefined }, 'event_time is missing'],
  [{ ...TRADE, side: 'long' }, "side is not one of UNKNOWN, BUY, SELL: 'long'"],
])('a malformed tick gets a verdict and harms no other: %o', async (tick, detail) => {
  const { results } = (await openSieve()).pushMany([tick as Tick, { ...TRADE, party: null as never }]);
  expect(results).toMatchObject([{ verdict: 'invalid', detail }, { features: { notional_1m: 20 } }]);
});

test.each<[unknown, RegExp]>([
  [{ feature: [] }, /unknown key feature\. Did you mean features/],
  [{ features: [{ name: 'a', fn: 'vwap' }] }, /needs window or last/],
  [{ features: [{ name: 'a', fn: 'custom', last: 5, aggregate: {} }] }, /needs an aggregate with/],
  [{ alerts: [{ name: 'a', feature: 'b', above: 1 }] }, /"b", which is not a feature/],
])('wrong options are named: %j', async (options, message) => {
  await expect(openSieve(options as never)).rejects.toThrow(message);
});

test('dedup.key is never silently ignored', async () => {
  const sieve = await openSieve(workspace({ 'a.yaml': 'dedup: { key: [order, leg] }' }).path('a.yaml'));
  const { results } = sieve.pushMany([TRADE, { ...TRADE, dedup_key: 'a' }, { ...TRADE, dedup_key: 'b' }]);
  expect(results.map(({ verdict }) => verdict)).toEqual(['invalid', 'accepted', 'accepted']);
});

test('after an aggregate has thrown, the sieve gives no more results', async () => {
  const aggregate: Aggregate = {
    empty: [0],
    add: (_, { qty }) => expect(qty).not.toBe(2),
    merge: () => undefined,
    value: () => 0,
  };
  const sieve = await openSieve({ features: [{ name: 'a', fn: 'custom', last: 5, aggregate }] });
  expect(() => sieve.push(TRADE)).toThrow('expected 2 not to be 2');
  expect(() => sieve.push({ ...TRADE, qty: 1 })).toThrow('Open a new one');
});

test('the library gives the very values that replay writes, also when its state outgrows the budget', async () => {
  const ticks = [...new TickGenerator({ ticks: 30_000, symbols: 3000, ids: 'random', amendmentShare: 0.05 })];
  const { run, records, path } = workspace({
    'ticks.jsonl': ticks.map((tick) => JSON.stringify(tick)).join('\n'),
    'small.yaml': 'state: { memory: 1MB }\ndedup: { memory: 1MB }',
  });
  expect(await run('replay ticks.jsonl --out out')).toMatchObject({ status: 0 });
  const { results } = (await openSieve(path('small.yaml'))).pushMany(ticks);
  const lines = results.flatMap((result) => {
    if (result.verdict !== 'accepted') return [];
    const { symbol, event_id, event_time_us, as_of_us, features } = result;
    return JSON.stringify({ symbol, event_id, event_time_us, as_of_us, cause: 'tick', ...features });
  });
  expect(lines).toEqual(records('out/features.jsonl').map((record) => JSON.stringify(record)));
});
