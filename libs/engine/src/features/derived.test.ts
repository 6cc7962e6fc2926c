import { expect, test } from 'vitest';
import { DEFAULT_SETTINGS, type EngineSettings, type FeatureSpec } from '../index';
import { FULL_SIZE, NOW_US, Rig } from '../test-support/rig';

const SECOND_US = 1_000_000;
const VWAP: FeatureSpec = { name: 'vwap', fn: 'vwap', windowUs: 10 * SECOND_US };
const SETTINGS: EngineSettings = {
  ...DEFAULT_SETTINGS,
  extra: [
    { name: 'venue', type: 'text' },
    { name: 'fee', type: 'number' },
  ],
  features: [
    { name: 'share', fn: 'ratio', of: 'premium', to: 'qty', scale: 1 },
    { name: 'premium', fn: 'expr', expr: 'price - vwap' },
    VWAP,
    { name: 'qty', fn: 'expr', expr: '2' },
    { name: 'lit', fn: 'expr', expr: "kind == null ? -1 : venue == 'N' ? fee * qty : 0" },
  ],
  alerts: [{ name: 'dear', feature: 'share', above: 1 }],
};

const trade = (second: number, price: number, more = {}) => ({
  symbol: 'A',
  event_time_us: second * SECOND_US,
  price,
  qty: 1,
  ...more,
});
const quote = (second: number, more = {}) => ({
  symbol: 'A',
  event_time_us: second * SECOND_US,
  kind: 'QUOTE' as const,
  bid: 1,
  ask: 2,
  ...more,
});
const lookUp = (rig: Rig) =>
  Object.values(rig.drive(rig.engine.describeSymbol('A'))!.features).map((value) => value ?? NaN);

test("reads features before fields, and a tick's absent field clears no alert", () => {
  const rig = new Rig(SETTINGS, FULL_SIZE);
  const first = rig.feed([trade(1, 10), trade(2, 20, { venue: 'N', fee: 3 }), quote(3)]);
  expect(first.lines.map(({ features }) => features)).toEqual([
    [0, 0, 10, 2, 0],
    [2.5, 5, 15, 2, 6],
    [NaN, NaN, 15, 2, 0],
  ]);
  expect(first.events).toMatchObject([{ type: 'alert_raised', value: 2.5 }]);

  const idle = rig.sweep(NOW_US + 20 * SECOND_US, SECOND_US);
  expect(idle).toMatchObject({ lines: [{ features: [NaN, NaN, NaN, 2, -1] }], events: [] });
  expect(lookUp(rig)).toEqual(idle.lines[0].features);
  // The tick has its price, so this null comes from the empty window.
  expect(rig.feed([trade(30, 10, { qty: 0 })]).events).toMatchObject([
    { type: 'alert_cleared', value: null },
  ]);
});

test('no refresh is written only because there is no tick', () => {
  const rig = new Rig(SETTINGS, FULL_SIZE);
  const [{ features }] = rig.feed([trade(1, 10)]).lines;
  expect(rig.sweep(NOW_US + 2 * SECOND_US, SECOND_US).lines).toEqual([]);
  expect(lookUp(rig)).toEqual(features);
});

test.each([
  trade(2, 20, { venue: 'N', fee: 3 }),
  quote(2, { venue: 'N', fee: 4 }),
  trade(2, 20, { kind: 'CORRECT', event_id: 'x', venue: 'N', fee: 5 }),
])('a look-up shows the last record, also from the journal and from a snapshot: %j', (last) => {
  const rig = new Rig(
    { ...SETTINGS, alerts: [], bars: [{ name: 'm1', everyUs: 60 * SECOND_US, graceUs: 0 }] },
    FULL_SIZE,
  );
  rig.feed([trade(1, 10, { event_id: 'x' })]);
  rig.snapshotAll();
  const [{ features }] = rig.feed([last]).lines;
  expect(lookUp(rig)).toEqual(features);
  rig.checkpoint();
  rig.reopen();
  expect(rig.engine.needsReplay).toBe(true);
  expect(lookUp(rig)).toEqual(features);
  rig.snapshotAll();
  rig.reopen();
  expect(lookUp(rig)).toEqual(features);
});

test('is null, and clears no alert, while an operand is not covered', () => {
  const settingsFor = (windowUs: number): EngineSettings => ({
    ...DEFAULT_SETTINGS,
    features: [
      { name: 'count', fn: 'count', windowUs },
      { name: 'busy', fn: 'expr', expr: 'count > 1' },
      { name: 'either', fn: 'expr', expr: 'busy ?? 0' },
    ],
    alerts: [{ name: 'busy', feature: 'either', above: 0 }],
  });
  const rig = new Rig(settingsFor(2 * SECOND_US), FULL_SIZE);
  rig.feedAll(Array.from({ length: 400 }, (_, second) => trade(second, 1)));
  rig.snapshotAll();
  rig.settings = settingsFor(1000 * SECOND_US);
  rig.reopen();
  expect(rig.feed([trade(400, 1), trade(1399, 1)])).toMatchObject({
    lines: [{ features: [NaN, NaN, NaN] }, expect.anything()],
    events: [],
  });
});
