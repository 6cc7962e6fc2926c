import { expect, test } from 'vitest';
import { DEFAULT_SETTINGS, type EngineSettings } from '../index';
import { CRAMPED, FULL_SIZE, NOW_US, Rig, TINY } from '../test-support/rig';

const START_US = 1_700_000_000_000_000;
const HORIZON_US = 3_600e6;
const settings: EngineSettings = {
  ...DEFAULT_SETTINGS,
  horizonUs: HORIZON_US,
  graceUs: 1e6,
  features: [{ name: 'close', fn: 'close', last: 1 }],
  alerts: [{ name: 'dear', feature: 'close', above: 100 }],
};

let ids = 0;
const trade = (symbol: string, afterUs: number, price: number, fields = {}) => ({
  symbol,
  event_id: `t${ids++}`,
  event_time_us: START_US + afterUs,
  price,
  qty: 1,
  ...fields,
});
const range = (count: number) => Array.from({ length: count }, (_, number) => number);
const findings = (rig: Rig) => rig.drive(rig.engine.findings());

function restart(rig: Rig) {
  rig.checkpoint();
  rig.reopen();
}

test.each([FULL_SIZE, TINY])(
  'of 110 raised alerts, the 10 that were not listed outlast the others',
  (build) => {
    const rig = new Rig(settings, build);
    rig.feedAll(range(110).map((n) => trade(`S${n}`, n, 200 + n)));
    const raised = range(110)
      .map((n) => ({ symbol: `S${n}`, as_of_us: START_US + n, alert: 'dear', value: 200 + n }))
      .reverse();
    expect(findings(rig)).toMatchObject({ alertsTotal: 110, raisedAlerts: raised.slice(0, 100) });
    restart(rig);
    expect(findings(rig)).toMatchObject({ alertsTotal: 110, raisedAlerts: raised.slice(0, 100) });
    rig.feedAll(raised.slice(0, 100).map(({ symbol }) => trade(symbol, 1000, 1)));
    expect(findings(rig)).toMatchObject({ alertsTotal: 10, raisedAlerts: raised.slice(100) });
    restart(rig);
    expect(findings(rig)).toMatchObject({ alertsTotal: 10, raisedAlerts: raised.slice(100) });
  },
);

test('a gap is open from its report until it is filled or forgotten', () => {
  const rig = new Rig(settings, FULL_SIZE);
  const feed = (seq: number, afterUs: number) => rig.feed([trade('A', afterUs, 1, { source: 'X', seq })]);
  const missing = () => findings(rig).openGaps.map((gap) => [gap.from_seq, gap.to_seq]);
  feed(1, 0);
  feed(5, 1);
  expect(missing()).toEqual([]);
  const [{ type, ...reported }] = feed(6, 2e6).events;
  restart(rig);
  expect([type, findings(rig).openGaps]).toEqual(['gap', [reported]]);
  feed(3, 0);
  restart(rig);
  expect(missing()).toEqual([
    [4, 4],
    [2, 2],
  ]);
  feed(7, 2 * HORIZON_US);
  expect(findings(rig)).toMatchObject({ gapsTotal: 0, openGaps: [] });
});

test('a poll reads only the symbols that it lists, and leaves nothing to save', () => {
  const rig = new Rig(settings, { ...FULL_SIZE, budget: { ...CRAMPED, dedupBytes: 1 << 24 } });
  rig.feedAll(
    range(5000).map((n) => trade(`S${n}`, n, n % 2 === 0 ? 200 : 1)),
    1000,
  );
  rig.snapshotAll();
  rig.reopen();
  rig.drive(rig.engine.recover());
  const { pagesRead } = rig.engine.stats();
  const { dirtyBytes } = rig.engine;
  expect(findings(rig).alertsTotal).toBe(2500);
  expect([rig.engine.stats().pagesRead - pagesRead, rig.engine.dirtyBytes]).toEqual([100, dirtyBytes]);
});

test('an alert counts only while the settings have it, and not once its symbol has retired', () => {
  const rig = new Rig(settings, TINY);
  rig.feed([trade('A', 0, 200)]);
  rig.change({ alerts: [] });
  expect(findings(rig).alertsTotal).toBe(0);
  rig.change({ alerts: settings.alerts });
  expect(findings(rig).raisedAlerts).toMatchObject([{ symbol: 'A', value: 200 }]);
  rig.retire(NOW_US + 2 * HORIZON_US, HORIZON_US);
  expect(findings(rig).alertsTotal).toBe(0);
  restart(rig);
  expect(findings(rig).alertsTotal).toBe(0);
});

test('an id is found under every source that has it, also after a restore from Kafka', () => {
  const rig = new Rig(settings, FULL_SIZE);
  const sources = [{}, { source: 'numbered', seq: 1 }, { source: 'plain' }];
  rig.feed(sources.map((fields) => trade('A', 0, 1, { ...fields, event_id: 'same' })));
  const search = () => rig.drive(rig.engine.describeId('A', undefined, 'same'))!.found.map((it) => it.source);
  expect(search()).toEqual(['', 'numbered', 'plain']);
  rig.snapshotAll();
  rig.pages = new Map([...rig.pages].filter(([, { derived }]) => !derived));
  rig.reopen();
  expect(search()).toEqual(['', 'numbered', 'plain']);
  expect(rig.drive(rig.engine.describeId('B', undefined, 'same'))).toBeUndefined();
});
