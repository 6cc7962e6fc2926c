import { expect, test } from 'vitest';
import { RateMeter } from './rate-meter';

const row = (read: number, changes = {}): any => ({
  owner: 'a',
  state: 'running',
  counts: { read },
  ...changes,
});

test.each([
  ['another owner takes over', 2000, row(9000, { owner: 'b' })],
  ['it restores', 2000, row(9000, { state: 'restoring' })],
  ['its owner is silent', 2000, row(9000, { state: undefined })],
  ['its counts are unknown', 2000, row(0, { counts: undefined })],
  ['the app was reset', 2000, row(5)],
  ['the page had no answer for a while', 9000, row(9000)],
])('a partition has no rate when %s, and then its true one', (_, atMs, changed) => {
  const meter = new RateMeter();
  const ratesAfter = (timeMs: number, partition: any) => {
    meter.add(timeMs, [partition]);
    return meter.rates(({ read }) => read);
  };
  expect([ratesAfter(0, row(100)), ratesAfter(1000, row(200))]).toEqual([[null], [100]]);
  expect(ratesAfter(atMs, changed)).toEqual([null]);
  const { owner, counts = { read: 9000 } } = changed;
  ratesAfter(atMs + 1000, row(counts.read + 100, { owner }));
  expect(ratesAfter(atMs + 2000, row(counts.read + 200, { owner }))).toEqual([100]);
});
