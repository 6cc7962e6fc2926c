import { expect, test } from 'vitest';
import { QUOTE_FUNCTIONS, QUOTE_MERGES, type EngineSettings, type FeatureSpec } from '../index';
import { audit } from '../test-support/audit';
import { Dice } from '../test-support/dice';
import { PLAIN_SETTINGS } from '../test-support/nasty-settings';
import { nastyStream, type Row } from '../test-support/nasty-stream';
import { CRAMPED, FULL_SIZE, NOW_US, Rig, TINY } from '../test-support/rig';
import { holdsFor } from '../test-support/shrink';
import { seeds } from '../test-support/trials';

const MERGED: FeatureSpec[] = QUOTE_FUNCTIONS.map((fn) => ({ name: fn, fn }));
const PREVAILING: FeatureSpec[] = ['bid', 'bid_qty', 'ask', 'ask_qty'].map((expr) => ({
  name: `own_${expr}`,
  fn: 'expr',
  expr,
}));

const settingsOf = (features, merge, maxAgeUs): EngineSettings => ({
  ...PLAIN_SETTINGS,
  horizonUs: 1e9,
  features,
  quotes: { merge, maxAgeUs },
});
const quote = (timeUs, bid, source = ''): Row => ({
  symbol: 'A',
  kind: 'QUOTE',
  source,
  event_time_us: timeUs,
  bid,
  bid_qty: 1,
  ask: 1e6,
  ask_qty: 1,
});
const trade = (timeUs): Row => ({ symbol: 'A', event_time_us: timeUs, price: 1, qty: 1 });
const ramp = (from, to) => Array.from({ length: to - from }, (_, n) => quote(from + n, from + n));
const firstValues = ({ lines }) => lines.map(({ features }) => features[0]);
const historyPages = (rig: Rig) => [...rig.pages.keys()].filter((key) => key.startsWith('h'));
const busyStream = (dice: Dice) =>
  nastyStream(dice, 400, { quotes: 0.8, sources: dice.pick([1, 3]), oneSided: dice.pick([0, 0.5, 0.95]) });

function change(rig: Rig, settings: EngineSettings): void {
  rig.snapshotAll();
  rig.settings = settings;
  rig.reopen();
}

test('each tick of a busy symbol finds the quote that the oracle does', () => {
  for (const seed of seeds(9, 0)) {
    const dice = new Dice(seed);
    const settings = settingsOf(
      [...MERGED, ...PREVAILING],
      QUOTE_MERGES[seed % 3],
      dice.pick([20, 300, 1e5]),
    );
    holdsFor(busyStream(dice), (some) => audit(some, { seed, settings, build: TINY }), { seed, ...settings });
  }
});

test.each([
  ['the merged quote', [], MERGED],
  ['the prevailing quote', PREVAILING, PREVAILING],
])('after a change of quotes.merge, %s is as if it had always been so', (_, before, after) => {
  for (const seed of seeds(9, 0)) {
    const dice = new Dice(seed);
    const rows = busyStream(dice);
    const settings = settingsOf(after, QUOTE_MERGES[seed % 3], 300);
    const rig = new Rig(settingsOf(before, dice.pick(QUOTE_MERGES), 300), TINY);
    rig.feedAll(rows.slice(0, 200));
    change(rig, settings);
    expect(rig.feedAll(rows.slice(200))).toEqual(new Rig(settings, FULL_SIZE).feedAll(rows).slice(200));
  }
});

test('a late tick has no quote where none was kept, and a history that is not needed is deleted', () => {
  const rig = new Rig(settingsOf([], 'latest', 50), TINY);
  rig.feedAll(ramp(0, 100));
  change(rig, settingsOf(PREVAILING, 'latest', 50));
  expect(firstValues(rig.feed([95, 96, 99].map(trade)))).toEqual([NaN, 96, 99]);

  rig.feedAll(ramp(100, 300));
  change(rig, settingsOf(PREVAILING, 'latest', 500));
  expect(firstValues(rig.feed([245, 246].map(trade)))).toEqual([NaN, 246]);
  expect(historyPages(rig).length).toBeLessThan(16);

  change(rig, settingsOf([], 'latest', 500));
  rig.feed([trade(300)]);
  rig.snapshotAll();
  expect(historyPages(rig)).toEqual([]);
});

test('a long history leaves memory, and a snapshot writes only what is new of it', () => {
  const rig = new Rig(settingsOf(PREVAILING, 'latest', 1e6), FULL_SIZE);
  rig.feedAll(ramp(0, 20_000), 4000);
  rig.snapshotAll();
  expect(rig.engine.stats().windowBytes).toBeGreaterThan(48 * 20_000);

  const stored = new Map(rig.pages);
  rig.feed(ramp(20_000, 20_064));
  rig.snapshotAll();
  expect(historyPages(rig).filter((key) => rig.pages.get(key) !== stored.get(key))).toHaveLength(1);

  rig.engine.setBudget({ ...CRAMPED, windowBytes: 100_000 });
  expect(firstValues(rig.feed([trade(777), quote(5000, 3), trade(5000)]))).toEqual([777, 3, 3]);
  expect(rig.engine.stats().windowBytes).toBeLessThan(100_000);
});

test('the best quote of a quiet symbol goes stale venue by venue', () => {
  const rig = new Rig(settingsOf([{ name: 'spread', fn: 'spread' }], 'best', 10e6), FULL_SIZE);
  rig.feed([quote(0, 1e6 - 1, 'N'), quote(4e6, 1e6 - 2, 'X')]);
  const refreshed = (afterUs) => firstValues(rig.sweep(NOW_US + afterUs, 1e6));
  expect(refreshed(2e6)).toEqual([]);
  expect(rig.engine.nextSweepUs).toBe(NOW_US + 6e6 + 1);
  expect(refreshed(6e6 + 1)).toEqual([2]);
  expect(rig.drive(rig.engine.describeSymbol('A')).features.spread).toBe(2);
  expect(refreshed(10e6 + 1)).toEqual([NaN]);
});
