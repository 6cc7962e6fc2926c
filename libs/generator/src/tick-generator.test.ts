import { DEFAULT_SETTINGS, TickBatch } from '@ticksieve/engine';
import { Oracle, type OracleEvent } from '@ticksieve/oracle';
import { expect, test } from 'vitest';
import { TickGenerator, type StreamOptions } from './index';

test.each<Partial<StreamOptions>>([
  {},
  { symbols: 1, ticksPerSecond: 200_000, disorderShare: 0.5, gapShare: 0.2 },
  { ticksPerSecond: 300, maxDelayUs: 1_000_000, disorderShare: 1, symbols: 3 },
  { ids: 'random', duplicatesFrom: 'history', duplicateShare: 0.5, ticksPerSecond: 100 },
  { quoteShare: 0.3, amendmentShare: 0.3, parties: 7, ticksPerSecond: 2000 },
  { newestFirst: true, amendmentShare: 0.1, ticksPerSecond: 500 },
  { ticks: 1 },
])('the true counts are what the oracle finds in %j', (options) => {
  const generator = new TickGenerator({ ticks: 12_000, ...options });
  const oracle = new Oracle(DEFAULT_SETTINGS);
  const found: Record<string, number> = { read: 0, accepted: 0, duplicate: 0, gaps: 0, missing: 0 };
  const events: OracleEvent[] = [];
  for (const tick of generator) {
    const outcome = oracle.push(tick, Date.now() * 1000);
    found.read++;
    found[outcome.verdict]++;
    events.push(...outcome.events);
  }
  for (const event of [...events, ...oracle.finish()]) {
    if (event.type !== 'gap') expect.unreachable(JSON.stringify(event));
    found.gaps++;
    found.missing += event.to_seq - event.from_seq + 1;
  }
  expect({ ...found, delayed: generator.counts.delayed }).toEqual(generator.counts);
  expect(found.read).toBe(generator.options.ticks);
});

test('a seed names one stream, however it is cut into batches', () => {
  const whole = [...new TickGenerator({ ticks: 3000, seed: 7 })];
  const cut = new TickGenerator({ ticks: 3000, seed: 7 });
  expect(cut.fill(new TickBatch(), 13)).toBe(13);
  expect([...cut]).toEqual(whole.slice(13));
  expect([...new TickGenerator({ ticks: 3000, seed: 8 })][5]).not.toEqual(whole[5]);
});

test('shares and popularity are as asked', () => {
  const generator = new TickGenerator({ ticks: 60_000, symbols: 20, ticksPerSecond: 100 });
  const symbols = [...generator].map(({ symbol }) => Number(symbol.slice(3)));
  const harmonic = Array.from({ length: 20 }, (_, rank) => 1 / (rank + 1)).reduce((a, b) => a + b);
  for (let rank = 0; rank < 20; rank++) {
    const share = symbols.filter((symbol) => symbol === rank).length / symbols.length;
    expect(Math.abs(share * harmonic * (rank + 1) - 1)).toBeLessThan(0.15);
  }
  const { read, accepted, duplicate, delayed, gaps } = generator.counts;
  expect(duplicate / read).toBeCloseTo(0.1, 2);
  expect(delayed / accepted).toBeCloseTo(0.05, 2);
  expect(gaps / accepted).toBeCloseTo(0.01, 2);
});

test('a long slow stream still ends in the past', () => {
  const { startUs } = new TickGenerator({ ticks: 1e9, ticksPerSecond: 1 }).options;
  expect(startUs + 1e15).toBeLessThanOrEqual(Date.now() * 1000);
});

test('an option out of range is named', () => {
  expect(() => new TickGenerator({ duplicateShare: 10 })).toThrow(
    'duplicateShare must be a number from 0 to 0.99',
  );
});
