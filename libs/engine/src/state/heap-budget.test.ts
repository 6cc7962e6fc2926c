import { expect, test } from 'vitest';
import type { EngineSettings } from '../index';
import { PLAIN_SETTINGS } from '../test-support/nasty-settings';
import type { Row } from '../test-support/nasty-stream';
import { CRAMPED, FULL_SIZE, Rig } from '../test-support/rig';

const TRADES = 2000;
const SYMBOLS = 50;
const SETTINGS: EngineSettings = {
  ...PLAIN_SETTINGS,
  horizonUs: 1e9,
  features: [{ name: 'parties', fn: 'distinct_parties', windowUs: 1e9 }],
};

/** What the budget counts once the trades are in, and once their symbols have left memory. */
function counted(change: (at: number) => Partial<Row>, settings = SETTINGS) {
  const rig = new Rig(settings, FULL_SIZE);
  const trade = (at: number) => ({
    symbol: `S${at % SYMBOLS}`,
    event_time_us: at,
    price: 1,
    qty: 1,
    ...change(at),
  });
  rig.feedAll(
    Array.from({ length: TRADES }, (_, at) => trade(at)),
    500,
  );
  const full = rig.engine.stats().windowBytes;
  rig.snapshotAll();
  rig.engine.setBudget({ ...CRAMPED, windowBytes: 1 });
  rig.feed([]);
  rig.feed([trade(TRADES), trade(7)]);
  rig.snapshotAll();
  rig.feed([]);
  expect(rig.engine.stats().residentSymbols).toBe(0);
  return { full, left: rig.engine.stats().windowBytes };
}

test.each<[string, (at: number) => Partial<Row>, number, number]>([
  ['parties and their counts', (at) => ({ party: `P${at}` }), 150 * TRADES, 0],
  // One block of finding counts stays: 64 rows of five doubles.
  ['gaps', (at) => ({ seq: at }), 40 * TRADES, 64 * 5 * 8],
])('%s count against state.memory until their symbols leave it', (_, change, leastBytes, keptBytes) => {
  const [plain, heavy] = [counted(() => ({})), counted(change)];
  expect(heavy.full - plain.full).toBeGreaterThan(leastBytes);
  expect(heavy.left).toBe(plain.left + keptBytes);
});

test('so do the ledgers of bars', () => {
  const barred = counted(() => ({}), { ...SETTINGS, bars: [{ name: 'b', everyUs: 100, graceUs: 0 }] });
  expect(barred.full - counted(() => ({})).full).toBeGreaterThan(700 * SYMBOLS);
  expect(barred.left).toBeLessThan(5000);
});
