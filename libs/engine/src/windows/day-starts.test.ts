import { expect, test } from 'vitest';
import type { EngineSettings } from '../index';
import { PLAIN_SETTINGS } from '../test-support/nasty-settings';
import { CRAMPED, FULL_SIZE, NOW_US, Rig } from '../test-support/rig';
import { DayStarts } from './day-starts';

const HOUR_US = 3600e6;
const us = (moment) => Date.parse(moment) * 1000;
const trade = (timeUs) => ({ symbol: 'A', event_time_us: timeUs, price: 1, qty: 1, party: 'p' });
const settingsOf = (...fns): EngineSettings => ({
  ...PLAIN_SETTINGS,
  horizonUs: 25 * HOUR_US,
  features: fns.map((fn) => ({ name: fn, fn, since: { timeOfDayUs: 0, timeZone: 'UTC' } })),
});
const values = ({ lines }) => lines.flatMap(({ features }) => features);

test.each([
  ['that is 25 hours long', 'America/New_York', 9.5, '2023-11-04T13:30Z', '2023-11-05T14:30Z'],
  [
    'between the showings of a repeated time',
    'America/New_York',
    1.5,
    '2023-11-05T05:30Z',
    '2023-11-05T06:30Z',
  ],
  ['whose time is skipped', 'America/New_York', 2.5, '2024-03-10T07:00Z', '2024-03-11T06:30Z'],
  ['whose date is skipped', 'Pacific/Apia', 12, '2011-12-30T10:00Z', '2011-12-30T22:00Z'],
  ['far ahead of UTC', '+14:00', 0, '2023-12-31T10:00Z', '2024-01-01T10:00Z'],
])('finds a day %s', (_, timeZone, hours, start, end) => {
  for (const timeUs of [us(start), us(end) - 1]) {
    const days = new DayStarts({ timeOfDayUs: hours * HOUR_US, timeZone });
    expect([days.startUs(timeUs), days.nextUs(timeUs)]).toEqual([us(start), us(end)]);
  }
});

test.each([56 * 200, 56 * 200 + 9])('a new day does not read the %i trades of the last', (count) => {
  const rig = new Rig(settingsOf('volume', 'high', 'distinct_parties'), {
    ...FULL_SIZE,
    budget: { ...FULL_SIZE.budget, windowBytes: CRAMPED.windowBytes },
  });
  rig.feedAll(
    Array.from({ length: count }, (_, n) => trade(n * 1e6)),
    4000,
  );
  rig.snapshotAll();
  rig.reopen();
  rig.drive(rig.engine.describeSymbol('A'));
  rig.engine.setBudget(FULL_SIZE.budget);
  const before = rig.engine.stats().pagesRead;
  expect(values(rig.feed([trade(24 * HOUR_US)]))).toEqual([1, 1, 1]);
  expect(rig.engine.stats().pagesRead - before).toBeLessThan(10);
});

test('the day comes back when the clock steps back, and a quiet symbol starts the next one empty', () => {
  const rig = new Rig(settingsOf('volume'), FULL_SIZE);
  const hours = [23, 23, 24.5, 23, 23, 23, 23];
  expect(values(rig.feed(hours.map((hour) => trade(hour * HOUR_US))))).toEqual([1, 2, 1, 1, 1, 1, 6]);
  expect(values(rig.sweep(NOW_US + HOUR_US - 1, 1e6))).toEqual([]);
  expect(values(rig.sweep(NOW_US + HOUR_US + 1e6, 1e6))).toEqual([0]);
});

test('added to a running app, it is null until the next day', () => {
  const rig = new Rig(settingsOf(), FULL_SIZE);
  rig.feed([trade(10 * HOUR_US)]);
  rig.snapshotAll();
  rig.settings = settingsOf('volume');
  rig.reopen();
  expect(values(rig.feed([23, 24, 25].map((hour) => trade(hour * HOUR_US))))).toEqual([NaN, 1, 2]);
});
