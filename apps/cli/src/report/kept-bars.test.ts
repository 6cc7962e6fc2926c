import type { Bar } from '@ticksieve/engine';
import { expect, it } from 'vitest';
import { KeptBars, MOST_BARS } from './kept-bars';

it('cuts only the longest series, and still revises the bars that it has', () => {
  const bars = new KeptBars();
  const bar = (start_us: number, revision = 0) => ({ start_us, revision }) as Bar;
  for (let start = 0; start < MOST_BARS + 10; start++) bars.add(0, bar(start));
  bars.add(1, bar(7));
  bars.add(0, bar(3, 1));
  bars.add(0, bar(MOST_BARS, 1));
  const long = bars.of(0);
  expect([long.length, long[3], long.at(-1)]).toEqual([90_000, bar(3, 1), bar(89_999)]);
  expect(bars.of(1)).toEqual([bar(7)]);
});
