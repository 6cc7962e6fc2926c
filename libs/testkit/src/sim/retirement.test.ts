import { expect, test } from 'vitest';
import { simulateRetirement } from './retirement';

const SEEDS = Number(process.env.TICKSIEVE_SOAK ?? 1) * 20;

test('symbols that retire and return under faults lose and double no tick, and leave nothing behind', async () => {
  let tooOld = 0;
  for (let seed = 1; seed <= SEEDS; seed++) {
    tooOld += await simulateRetirement(seed).catch((error) => expect.fail(`seed ${seed}: ${error.message}`));
  }
  expect(tooOld).toBeGreaterThan(3 * SEEDS);
});
