import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { JSON_ONLY, produceJson, test, trades } from './test-support/fixtures';

/** Blocks, not lengths, since RocksDB reserves disk beyond the end of a file. */
function reservedBytes(dir: string) {
  return readdirSync(dir, { recursive: true, encoding: 'utf8' }).reduce(
    (sum, name) => sum + 512 * (statSync(join(dir, name), { throwIfNoEntry: false })?.blocks ?? 0),
    0,
  );
}

test('128 partitions with 20,000 ticks take little disk and few open files', async ({ newApp }) => {
  const app = newApp({ ...JSON_ONLY, features: [{ name: 'vwap', fn: 'vwap', window: '1m' }] });
  await app.createInput(128);
  for (let from = 0; from < 20_000; from += 5000) await produceJson(app, trades(from, from + 5000, 1000));
  const running = app.start(['run']);
  await running.until('the commits', () => app.isCaughtUp());
  expect.soft(reservedBytes(app.stateDir)).toBeLessThan(50e6);
  expect.soft(readdirSync(`/proc/${running.pid}/fd`).length).toBeLessThan(256);
});
