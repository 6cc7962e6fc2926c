import { expect, test } from 'vitest';
import { DEFAULT_SETTINGS, type FeatureSpec } from '../index';
import { FULL_SIZE, Rig } from '../test-support/rig';

const FILTERS = 300;
const TRADES = 12_000;

const trade = (n, fields = {}) => ({
  symbol: 'AAA',
  event_id: `t${n}`,
  event_time_us: 1_700_000_000_000_000 + 1000 * n,
  price: 10,
  qty: 1 + (n % FILTERS),
  ...fields,
});

test('a long window under hundreds of filters stays within the budget, also when it is rebuilt after a restart', () => {
  const windowBytes = 512 * 1024;
  const features = Array.from({ length: FILTERS }, (_, qty): FeatureSpec => ({
    name: `over${qty}`,
    fn: 'volume',
    where: `qty > ${qty}`,
    windowUs: 60e6,
  }));
  const budget = { ...FULL_SIZE.budget, windowBytes };
  const rig = new Rig({ ...DEFAULT_SETTINGS, features }, { ...FULL_SIZE, budget });
  for (let from = 0; from < TRADES; from += 1000) {
    rig.feed(Array.from({ length: 1000 }, (_, n) => trade(from + n)));
    expect(rig.engine.stats().windowBytes).toBeLessThan(1.2 * windowBytes);
    rig.snapshotAll();
  }
  rig.reopen();
  const [{ features: volumes }] = rig.feed([trade(FILTERS - 1, { kind: 'CANCEL' })]).lines;
  const upTo = (qty) => (qty * (qty + 1)) / 2;
  expect(volumes).toEqual(
    features.map((_, qty) => (TRADES / FILTERS) * (upTo(FILTERS) - upTo(qty)) - FILTERS),
  );
  // A summary takes 19 KB, so one for each leaf would be 4 MB. The last branch keeps those of its leaves.
  expect(rig.engine.stats().windowBytes).toBeLessThan(2 * windowBytes);
});
