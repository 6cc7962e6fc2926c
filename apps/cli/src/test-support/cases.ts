import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ROOT } from './cli';

export const folders = (dir: string) => readdirSync(dir).map((name) => join(dir, name));

export const MAPPING_CASES = folders(join(ROOT, 'apps/cli/fixtures/mapping'));

export const FEATURE_CASES = folders(join(ROOT, 'apps/cli/fixtures/features'));

export const expectedOf = (dir: string) => JSON.parse(readFileSync(join(dir, 'expected.json'), 'utf8'));

/** The last revisions of the bars with trades are those that the case lists. */
export function expectBars(written: any[], { bars = [] }: any) {
  const keyOf = (bar: any) => `${bar.symbol} ${bar.bar} ${bar.start_us}`;
  const last = new Map(written.map((bar) => [keyOf(bar), bar]));
  expect([...last.values()].filter(({ count }) => count > 0)).toHaveLength(bars.length);
  for (const { volume, notional, vwap, ...exact } of bars) {
    const bar = last.get(keyOf(exact));
    expect(bar).toMatchObject(exact);
    for (const [name, sum] of Object.entries<number>({ volume, notional, vwap }))
      expect(Math.abs(bar[name] - sum), `${name} of ${keyOf(bar)}`).toBeLessThanOrEqual(
        1e-11 * Math.abs(sum),
      );
  }
}

/** There is a record for each accepted tick, and those that the case lists are within its tolerances. */
export function expectFeatures(features: any[], expected: any) {
  expect(features).toHaveLength(expected.summary.accepted);
  for (const { row, record, tolerance } of expected.features) {
    const within = ([name, value]: [string, any]) => {
      const near =
        typeof value === 'number' &&
        record[name] !== null &&
        Math.abs(value - record[name]) <= tolerance[name];
      return [name, near ? record[name] : value];
    };
    expect(Object.fromEntries(Object.entries(features[row]).map(within)), `row ${row}`).toEqual(record);
  }
}
