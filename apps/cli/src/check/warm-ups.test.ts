import { expect, it } from 'vitest';
import { parseConfig } from '../config';
import { warmUpNotes } from './warm-ups';

it('says for how long each added feature is null, and why', async () => {
  const [old, next] = await Promise.all([
    parseConfig(''),
    parseConfig(`
features:
  - { name: blocks, fn: volume, window: 1m, where: qty > 100 }
  - { name: long, fn: vwap, window: 5m }
  - { name: day, fn: vwap, since: 09:30, timeZone: UTC }
  - { name: paid, fn: avg, of: price - bid, last: 2000 }
  - { name: both, fn: expr, expr: long + paid }`),
  ]);
  expect(warmUpNotes([old.engine, old.engine], next.engine).map(({ text }) => text)).toEqual([
    'feature long will be null for up to 4m of event time in each symbol that has ticked, because its window reaches back past what was kept',
    expect.stringMatching(/^feature day will be null until its next since/),
    'feature paid will be null for up to 2,000 trades in each symbol that has ticked, because the stored trades lack bid',
    expect.stringMatching(/^feature both will be null for up to 4m of event time and for up to 2,000 trades/),
  ]);
  expect(warmUpNotes([next.engine], next.engine)).toEqual([]);
});
