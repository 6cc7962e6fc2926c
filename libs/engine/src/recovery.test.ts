import { describe, expect, test } from 'vitest';
import type { FeatureSpec } from './index';
import { MAX_SOURCES } from './state/source-lists';
import { PLAIN_SETTINGS } from './test-support/nasty-settings';
import type { Row } from './test-support/nasty-stream';
import { FULL_SIZE, NOW_US, Rig, TINY } from './test-support/rig';

const trade = (id: number, more: Partial<Row> = {}): Row => ({
  symbol: 'A',
  event_id: String(id),
  event_time_us: 10 * id,
  price: 10,
  qty: 1,
  ...more,
});
const trades = (from: number, to: number, more: (id: number) => Partial<Row> = () => ({})) =>
  Array.from({ length: to - from }, (_, at) => trade(from + at, more(from + at)));
const volume = (windowUs: number): FeatureSpec => ({ name: `volume_${windowUs}`, fn: 'volume', windowUs });

describe.each([
  ['tiny', TINY],
  ['full-size', FULL_SIZE],
])('with %s pages', (_, build) => {
  test('a look-up and a sweep under other settings leave no trace after a roll-back', () => {
    const settings = {
      ...PLAIN_SETTINGS,
      horizonUs: 5000,
      graceUs: 1e6,
      features: [volume(2000)],
      alerts: [{ name: 'busy', feature: 'volume_2000', above: 5 }],
    };
    const rig = new Rig(settings, build);
    rig.feedAll(trades(0, 300, (id) => ({ seq: id < 299 ? id : 305 })));

    rig.change({ ...settings, horizonUs: 100, features: [volume(50)], alerts: [] });
    expect(rig.drive(rig.engine.describeSymbol('A'))?.features).toEqual({ volume_50: 6 });
    // The gap's report forces a snapshot of the symbol.
    expect(rig.sweep(NOW_US + 2e6, 1000)).toMatchObject({
      lines: [{ features: [0] }],
      events: [{ type: 'gap' }],
    });

    rig.change(settings);
    expect(rig.feed([trade(0, { seq: 0 }), trade(300)])).toMatchObject({
      lines: [{ verdict: 'duplicate' }, { features: [201] }],
      events: [],
    });
  });

  test('one source too many is rejected, wherever batches are cut and after a restart', () => {
    const rows = trades(0, MAX_SOURCES + 2, (id) => ({ source: `venue ${id}`, seq: 1 }));
    for (const batchRows of [100, rows.length]) {
      const rig = new Rig({ ...PLAIN_SETTINGS, horizonUs: Infinity }, build);
      const verdicts = rig.feedAll(rows, batchRows).map(({ verdict }) => verdict);
      expect(verdicts).toEqual(rows.map((_, id) => (id < MAX_SOURCES ? 'accepted' : 'invalid')));
      rig.checkpoint();
      rig.reopen();
      const later = [
        trade(600, { source: 'another', seq: 1 }),
        trade(601, { source: 'another' }),
        trade(602, { source: 'venue 7', seq: 2 }),
      ];
      expect(rig.feedAll(later).map(({ verdict }) => verdict)).toEqual(['invalid', 'accepted', 'accepted']);
    }
  });

  test('a sum that has lost digits is exact again once its large terms have left', () => {
    const rig = new Rig({ ...PLAIN_SETTINGS, features: [{ name: 'volume', fn: 'volume', last: 70 }] }, build);
    const tiny = 2 ** -80;
    rig.feedAll(trades(0, 70, (id) => ({ qty: [1e18, 0.1][id] ?? tiny })));
    rig.checkpoint();
    rig.reopen();
    const lines = rig.feedAll(trades(70, 72, () => ({ qty: tiny })));
    expect(lines.map(({ features }) => features)).toEqual([[0.1], [70 * tiny]]);
  });
});

test('a replay brings back parties, and the numbers of skipped records', () => {
  const features: FeatureSpec[] = [{ name: 'parties', fn: 'distinct_parties', last: 100 }];
  const rig = new Rig({ ...PLAIN_SETTINGS, graceUs: 5, features }, FULL_SIZE);
  rig.feed([trade(0, { symbol: 'B' }), trade(0, { seq: 0, party: 'first' })]);
  rig.snapshotAll();
  // So short a journal pays for one snapshot, which goes to B.
  rig.feed([
    trade(1, { symbol: 'B' }),
    trade(1, { seq: 1, party: 'zweite Börse' }),
    trade(2, { seq: 2, party: 'skipped', skipped: true }),
  ]);
  rig.checkpoint();
  expect(rig.engine.needsReplay).toBe(true);

  rig.reopen();
  expect(
    rig.feed([trade(3, { seq: 3, party: 'first' }), trade(4, { seq: 4, party: 'third' })]),
  ).toMatchObject({
    lines: [{ features: [2] }, { features: [3] }],
    events: [],
  });
});
