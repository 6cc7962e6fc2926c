import { expect, test } from 'vitest';
import { addTick, DEFAULT_SETTINGS, drive, Engine, Results, TickBatch, type FeatureSpec } from '../index';
import { everyFunction } from '../test-support/nasty-settings';
import { runTrial, seeds } from '../test-support/trials';
import { Linker } from './linker';

const OF_TRADES = (extent: { windowUs: number } | { last: number }, where: string) => [
  ...everyFunction(extent).flatMap((feature) => (feature.fn === 'avg_spread' ? [] : [{ ...feature, where }])),
  ...['sum', 'avg', 'min', 'max'].map((fn) => ({ fn, of: 'qty > 2 ? price : null', where, ...extent })),
  { fn: 'ewma', of: 'price', halfLifeUs: 10, where, ...extent },
];

test('a plan whose windows and filters are alike enough to share code agrees with the oracle', () => {
  const steps = [1, 2, 3, 4, 5];
  const extents = steps.flatMap((step) => [{ windowUs: 20 * step }, { last: 3 * step }]);
  const filters = steps.map((step) => `qty > ${step}.5 || party == 'p${step}' || price + ${step} < 100`);
  const features = extents
    .flatMap((extent) => filters.flatMap((where) => OF_TRADES(extent, where)))
    .map((feature, index) => ({ ...feature, name: `feature${index}` }) as FeatureSpec);
  const settings = { ...DEFAULT_SETTINGS, horizonUs: 1000, maxFutureUs: 50, graceUs: 0, features };
  expect(features.length).toBeGreaterThan(1000);
  for (const seed of seeds(1, 1)) runTrial(seed, 120, { settings });
}, 60_000);

test('highs, lows, opens and closes that are rebuilt from a shorter window agree with the oracle', () => {
  const extents = [1, 2, 3, 4, 6, 9].flatMap((step) => [{ windowUs: 7 * step }, { last: 2 * step }]);
  const features = extents
    .flatMap((extent) => [extent, { ...extent, where: 'qty > 2' }])
    .flatMap((window) => ['high', 'low', 'open', 'close', 'volume'].map((fn) => ({ fn, ...window })))
    .map((feature, index) => ({ ...feature, name: `feature${index}` }) as FeatureSpec);
  const settings = { ...DEFAULT_SETTINGS, horizonUs: 1000, maxFutureUs: 50, graceUs: 0, features };
  for (const seed of seeds(16, 1)) runTrial(seed, 400, { settings });
}, 60_000);

test('alike blocks become one loop that does what each would', () => {
  const linker = new Linker({});
  const blocks = [3, 1, 4, 15, 9].map((number, index) => `out[${index}] = 10 - ${number} * ${number / 2};`);
  const source = linker.sequence(blocks, { parameters: 'out' });
  const out: number[] = [];
  linker.compile<(out: number[]) => void>(`return (out) => { ${source} };`)(out);
  expect(source.match(/out\[/g)).toHaveLength(1);
  expect(out).toEqual([5.5, 9.5, 2, -102.5, -30.5]);
});

/** The feature after each of these trades, which are given as time and price. */
async function valuesOf(feature: object, trades: [number, number][]): Promise<number[]> {
  const settings = { ...DEFAULT_SETTINGS, features: [{ name: 'tried', ...feature } as FeatureSpec] };
  const budget = { dedupBytes: 1e6, windowBytes: 1e6 };
  const read = (keys: readonly string[]) => Promise.resolve(keys.map(() => undefined));
  const engine = await drive(Engine.open({ settings, seed: 1, budget }), read);
  const [batch, results] = [new TickBatch(), new Results(1)];
  trades.forEach(([timeUs, price], id) =>
    addTick(batch, { symbol: 'A', event_id: `${id}`, event_time_us: timeUs, price, qty: 1 }),
  );
  await drive(engine.process(batch, results, 1e12), read);
  return [...results.features.subarray(0, trades.length)];
}

test('huge terms leave nothing behind them', async () => {
  const trades = [1, 1, 0.1, 0.2, 2, 2].map((price, time): [number, number] => [time + 1, price]);
  const of = 'price == 1 ? 1e308 : price < 1 ? price : null';
  const after = (fn: string) =>
    valuesOf({ fn, of, last: 2, ...(fn === 'ewma' && { halfLifeUs: 1 }) }, trades);
  expect(await after('sum')).toEqual([1e308, NaN, 1e308, 0.1 + 0.2, 0.2, 0]);
  expect((await after('avg')).slice(3)).toEqual([(0.1 + 0.2) / 2, 0.2, NaN]);
  expect(await after('max')).toEqual([1e308, 1e308, 1e308, 0.2, 0.2, NaN]);
  expect(await after('ewma')).toEqual([
    1e308,
    1e308,
    expect.any(Number),
    expect.closeTo(0.5 / 3, 12),
    0.2,
    NaN,
  ]);
});

test('ewma weighs trades that are a million half-lives old', async () => {
  const feature = { fn: 'ewma', of: 'price', where: 'price < 10', halfLifeUs: 1, windowUs: 1e7 };
  const values = await valuesOf(feature, [
    [1, 1],
    [2, 4],
    [1e6, 10],
    [2e6, 7],
  ]);
  expect(values).toEqual([1, expect.closeTo(3, 12), expect.closeTo(3, 12), 7]);
});
