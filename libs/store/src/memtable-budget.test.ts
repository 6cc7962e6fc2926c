import { setImmediate as turn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { MemtableBudget } from './memtable-budget';

test('a slow disk holds writes back, instead of filling memory', async () => {
  const budget = new MemtableBudget();
  const flushes: (() => void)[] = [];
  let writtenMb = 0;
  for (let write = 0; write < 50; write++) {
    const store = { flush: () => new Promise<void>((resolve) => flushes.push(resolve)) };
    void budget.write(store, 4 << 20, async () => void (writtenMb += 4));
  }
  await turn();
  expect([writtenMb, flushes.length]).toEqual([16, 2]);
  while (flushes.length > 0) await turn(flushes.shift()!());
  expect(writtenMb).toBe(200);
});
