import { compareEvents, compareFeatures, Oracle } from '@ticksieve/oracle';
import { describe, expect, test } from 'vitest';
import { reachUsOf, warmUpsAfter, type EngineSettings, type FeatureSpec } from './index';
import { Dice } from './test-support/dice';
import { nastyLanguage } from './test-support/nasty-language';
import { everyFunction, nastySettings, ORDER_HASH, PLAIN_SETTINGS } from './test-support/nasty-settings';
import { nastyStream, type Row } from './test-support/nasty-stream';
import { FULL_SIZE, NOW_US, Rig, TINY } from './test-support/rig';
import { holdsFor } from './test-support/shrink';
import { auditStages } from './test-support/stages';
import { seeds } from './test-support/trials';

const trade = (id: number, timeUs: number, more: Partial<Row> = {}): Row => ({
  symbol: 'A',
  event_id: String(id),
  event_time_us: timeUs,
  price: 10,
  qty: 1,
  ...more,
});
const volume = (windowUs: number): FeatureSpec => ({ name: `volume_${windowUs}`, fn: 'volume', windowUs });
const filtered = (where: string): FeatureSpec => ({ name: 'filtered', fn: 'volume', windowUs: 100, where });
const EXTRA = [
  { name: 'venue', type: 'text' },
  { name: 'fee', type: 'number' },
] as const;

test('after features change, those kept are right, and those added are right or null', () => {
  for (const seed of seeds(60, 0)) {
    const dice = new Dice(seed);
    const base = { ...PLAIN_SETTINGS, horizonUs: 400 };
    const pool = [{ windowUs: 10 }, { windowUs: 400 }, { last: 3 }, { last: 40 }].map(everyFunction);
    const stages = Array.from({ length: 4 }, () => {
      const share = dice.pick([0.15, 1]);
      return pool
        .filter(() => dice.chance(0.5))
        .flat()
        .filter(() => dice.chance(share));
    });
    // A trade that only the last N still hold can be amended or not, depending on N at the time.
    const rows = nastyStream(
      dice,
      320,
      dice.chance(0.5) ? { amendments: 0 } : { stepUs: 1, jumps: 0, lateUs: 60, outliers: 0 },
    );
    const build = dice.pick([TINY, TINY, FULL_SIZE]);

    const trial = { settings: { ...base, features: pool.flat() }, stages, build, every: 3 };
    holdsFor(rows, (some) => auditStages(some, trial), {
      seed,
      stages: stages.map((features) => features.map(({ name }) => name).join(' ')),
    });
  }
});

test('after expressions change, features whose inputs were kept are right, and the others right or null', () => {
  for (const seed of seeds(25, 2000)) {
    const dice = new Dice(seed);
    const { settings, rows } = nastyLanguage(dice, ['where', 'of', 'extra', 'prevailing'], 240, {
      amendments: 0,
    });
    const pool = settings.features.filter(({ fn }) => fn !== 'ratio');
    // These keep the trades, so only inputs go missing.
    const anchors: FeatureSpec[] = [
      { name: 'long', fn: 'count', windowUs: Math.max(0, ...pool.map(reachUsOf)) },
      { name: 'many', fn: 'count', last: 1000 },
    ];
    const base = { ...settings, alerts: [] };
    const stages = Array.from({ length: 4 }, () => [...anchors, ...pool.filter(() => dice.chance(0.4))]);
    const build = dice.pick([TINY, TINY, FULL_SIZE]);

    const warming = (stage: number) =>
      stages
        .slice(0, stage)
        .flatMap((earlier) =>
          warmUpsAfter({ ...base, features: earlier }, { ...base, features: stages[stage] }),
        )
        .map(({ name }) => name);
    const trial = { settings: { ...base, features: [...anchors, ...pool] }, stages, build, warming };
    holdsFor(rows, (some) => auditStages(some, trial), { seed, stages });
  }
});

test('says which features and bars a change leaves without values, and for how long', () => {
  const old = { ...PLAIN_SETTINGS, extra: EXTRA, features: [volume(100), filtered('fee > 1')] };
  const features: FeatureSpec[] = [
    { name: 'kept', fn: 'sum', of: 'fee * qty', where: "party == 'A'", windowUs: 100 },
    volume(250),
    filtered("venue == 'D'"),
    { name: 'slip', fn: 'avg', of: 'price - bid', last: 5 },
    { name: 'both', fn: 'expr', expr: 'filtered + slip + price' },
  ];
  const bars = [{ name: 'lit', everyUs: 60, graceUs: 0, where: "source != 'D'" }];
  expect(warmUpsAfter(old, { ...old, features, bars })).toMatchObject([
    { name: 'volume_250', missing: [], forUs: 150, forTrades: 0 },
    { name: 'filtered', missing: ['venue'], forUs: 100, forTrades: 0 },
    { name: 'slip', missing: ['bid'], forUs: 0, forTrades: 5 },
    { name: 'both', missing: ['venue', 'bid'], forUs: 100, forTrades: 5 },
    { name: 'lit', kind: 'bar', missing: ['source'], forUs: 60 },
  ]);
  const barred = { ...old, horizonUs: 300, bars: [{ name: 'slow', everyUs: 200, graceUs: 0 }] };
  expect(warmUpsAfter(old, barred)).toMatchObject([{ name: 'slow', missing: [], forUs: 200 }]);
  expect(warmUpsAfter(barred, { ...barred, features: [volume(250)] })).toEqual([]);
});

test('a long window with a different text in each trade stays within its budget, also across a change', () => {
  const budget = { dedupBytes: 1 << 20, windowBytes: 1 << 20 };
  const day = (where: string): FeatureSpec[] => [{ name: 'day', fn: 'count', windowUs: 1e9, where }];
  const settings = { ...PLAIN_SETTINGS, horizonUs: 1e9, extra: EXTRA, features: day("venue != 'D'") };
  const rig = new Rig(settings, { ...FULL_SIZE, budget });
  const order = (id: number) => trade(id, id, { venue: `order-${id}`.padEnd(40, '.') });
  let mostBytes = 0;
  for (let from = 0; from < 60_000; from += 1000) {
    rig.feedAll(
      Array.from({ length: 1000 }, (_, at) => order(from + at)),
      1000,
    );
    mostBytes = Math.max(mostBytes, rig.engine.stats().windowBytes);
  }
  rig.change({ features: day(`venue != '${order(7).venue}'`) });
  expect(rig.feed([order(60_000)]).lines[0].features).toEqual([60_000]);
  expect(Math.max(mostBytes, rig.engine.stats().windowBytes)).toBeLessThan(1.25 * budget.windowBytes);
  rig.feed([1, 2, 3, 4, 5].map((id) => trade(-id, 3e9 + id)));
  expect(rig.engine.stats().windowBytes).toBeLessThan(20_000);
});

test('the same features and alerts in another order carry on as they were', () => {
  for (const seed of seeds(15, 500)) {
    const dice = new Dice(seed);
    const before = nastySettings(dice);
    const after = { ...before, features: before.features.toReversed(), alerts: before.alerts.toReversed() };
    const rig = new Rig(before, TINY);
    const oracle = new Oracle(before);
    for (const [at, row] of nastyStream(dice, 150, { skips: 0 }).entries()) {
      if (at === 100) rig.change(after);
      const { lines, events } = rig.feed([row]);
      const observed = (name: string) =>
        lines[0].features![rig.settings.features.findIndex((one) => one.name === name)];
      const expected = oracle.push(row, NOW_US, observed);
      expect(compareEvents(expected.events, events), `seed ${seed}`).toBeUndefined();
      if (at < 100 || expected.verdict !== 'accepted') continue;
      expect(compareFeatures(oracle.features(row.symbol), observed), `seed ${seed}`).toBeUndefined();
    }
  }
});

test('however the horizon changes, no tick is accepted twice', () => {
  for (const seed of seeds(30, 1000)) {
    const dice = new Dice(seed);
    const rows = nastyStream(dice, 600, {
      ids: 'random',
      noId: 0,
      copies: 0.4,
      faults: 0,
      skips: 0,
      stepUs: 3,
    });
    const rig = new Rig(PLAIN_SETTINGS, TINY);
    const accepted: Row[] = [];
    for (let at = 0; at < rows.length; at += 60) {
      rig.change({ horizonUs: dice.pick([10, 100, 1000, Infinity]) });
      const lines = rig.feedAll(rows.slice(at, at + 60), 10);
      accepted.push(...rows.slice(at, at + 60).filter((_, row) => lines[row].verdict === 'accepted'));
    }
    expect(new Set(accepted).size, `seed ${seed}`).toBe(accepted.length);
  }
});

describe.each([
  ['tiny', TINY],
  ['full-size', FULL_SIZE],
])('with %s pages', (_, build) => {
  function filled(changes: Partial<EngineSettings>): Rig {
    const rig = new Rig({ ...PLAIN_SETTINGS, ...changes }, build);
    rig.feedAll(Array.from({ length: 301 }, (_, id) => trade(id, 10 * id)));
    return rig;
  }
  const featuresAfter = (rig: Rig, row: Row) => rig.feed([row]).lines[0].features;

  test('a feature within the retained trades has its value at once', () => {
    const rig = filled({ features: [volume(500)] });
    rig.change({ features: [volume(100), { name: 'count', fn: 'count', last: 20 }, volume(500)] });
    expect(featuresAfter(rig, trade(301, 3010))).toEqual([11, 20, 51]);
  });

  test('a longer window is null until it is covered', () => {
    const rig = filled({ horizonUs: 100, features: [volume(100)] });
    rig.change({ horizonUs: 2000, features: [volume(100), volume(2000)] });
    const lines = rig.feedAll(Array.from({ length: 200 }, (_, at) => trade(301 + at, 3010 + 10 * at)));
    expect(lines[0].features).toEqual([11, NaN]);
    expect(new Set(lines.map(({ features }) => features![1]))).toEqual(new Set([NaN, 201]));
    expect(lines.at(-1)!.features).toEqual([11, 201]);
  });

  test('a longer window clears no alert before it is covered, and raises those that more trades could not undo', () => {
    const features = (windowUs: number): FeatureSpec[] => [
      { name: 'volume', fn: 'volume', windowUs },
      { name: 'vwap', fn: 'vwap', windowUs },
    ];
    const alerts = [
      { name: 'limit', feature: 'volume', above: 5 },
      { name: 'dear', feature: 'vwap', above: 5 },
    ];
    const rig = filled({ horizonUs: 100, features: features(100), alerts });
    const added = [
      { name: 'higher', feature: 'volume', above: 60 },
      { name: 'thin', feature: 'volume', below: 150 },
      { name: 'dearer', feature: 'vwap', above: 8 },
    ];
    rig.change({ horizonUs: 2000, features: features(2000), alerts: [...alerts, ...added] });
    const steps = Array.from({ length: 200 }, (_, at) => rig.feed([trade(301 + at, 3010 + 10 * at)]));
    const events = steps.flatMap(({ lines, events }) =>
      events.map((event) => [event.type, 'alert' in event && event.alert, lines[0].features![0]]),
    );
    expect(events).toEqual([
      ['alert_raised', 'higher', NaN],
      ['alert_raised', 'dearer', 201],
    ]);
  });

  test('a look-up under a deploy that is rolled back changes nothing that is stored', () => {
    const [looked, left] = [0, 1].map(() => filled({ features: [volume(500)] }));
    for (const rig of [looked, left]) rig.change({ features: [volume(100)] });
    expect(looked.drive(looked.engine.describeSymbol('A'))!.features).toEqual({ volume_100: 11 });
    for (const rig of [looked, left]) rig.snapshotAll();
    expect(looked.pages).toEqual(left.pages);
  });

  test('a longer horizon does not claim the ids that were dropped', () => {
    const rig = filled({ horizonUs: 100 });
    rig.change({ horizonUs: Infinity });
    const copies = Array.from({ length: 301 }, (_, id) => trade(id, 10 * id));
    const verdicts = () => rig.feedAll(copies).map(({ verdict }) => verdict);
    const expected = copies.map((_, id) => (id < 287 ? 'too_old' : 'duplicate'));
    expect(verdicts()).toEqual(expected);
    rig.feed([trade(999, 1e9)]);
    rig.change({});
    expect(verdicts()).toEqual(expected);
  });

  test('a shorter horizon applies at once, and lengthening it again accepts no copy', () => {
    const rig = filled({ horizonUs: Infinity });
    rig.change({ horizonUs: 100 });
    expect(rig.feed([trade(286, 2860), trade(287, 2870)]).lines).toMatchObject([
      { verdict: 'too_old' },
      { verdict: 'duplicate' },
    ]);
    rig.feedAll(Array.from({ length: 300 }, (_, id) => trade(id, id, { symbol: 'B' })));
    rig.change({ horizonUs: Infinity });
    const lines = rig.feedAll(Array.from({ length: 301 }, (_, id) => trade(id, 10 * id)));
    expect(lines.filter(({ verdict }) => verdict !== 'too_old' && verdict !== 'duplicate')).toEqual([]);
  });

  test('a new revision of an aggregate is computed again', () => {
    const custom = { name: 'custom', fn: 'custom', last: 200 } as const;
    const rig = filled({ features: [{ ...custom, aggregate: ORDER_HASH, revision: '1' }] });
    const counter = {
      empty: [0, 0],
      add: (state: Float64Array) => void state[0]++,
      merge: (state: Float64Array, later: Float64Array) => void (state[0] += later[0]),
      value: (state: Float64Array) => state[0],
    };
    rig.change({ features: [{ ...custom, aggregate: counter, revision: '2' }] });
    expect(featuresAfter(rig, trade(301, 3010))).toEqual([200]);
  });

  describe('and expressions', () => {
    const marked = (id: number) =>
      trade(id, 10 * id, {
        venue: id % 2 ? 'D' : 'NASDAQ GLOBAL',
        fee: 2,
        party: `p${id % 2}`,
        bid: 9,
        ask: 11,
      });
    function running(changes: Partial<EngineSettings>): Rig {
      const rig = new Rig({ ...PLAIN_SETTINGS, extra: EXTRA, ...changes }, build);
      rig.feedAll(Array.from({ length: 301 }, (_, id) => marked(id)));
      return rig;
    }
    const next = (rig: Rig, from: number, count: number) =>
      rig
        .feedAll(Array.from({ length: count }, (_, at) => marked(from + at)))
        .map(({ features }) => features);
    const nulls = (count: number, ...others: number[]) =>
      Array.from({ length: count }, () => [NaN, ...others]);

    test('a changed filter over kept inputs, or over the party, has its value at once', () => {
      const rig = running({ features: [filtered("venue == 'D'")] });
      rig.change({ features: [filtered("venue != 'D'")], extra: EXTRA.toReversed() });
      expect(next(rig, 301, 1)).toEqual([[5]]);
      rig.change({ features: [filtered("party == 'p0'")] });
      expect(next(rig, 302, 1)).toEqual([[6]]);
    });

    test('a feature whose inputs were not kept is null until covered, while others on its window go on', () => {
      const rig = running({ features: [volume(100)] });
      rig.change({ features: [filtered("venue != 'D'"), volume(100)] });
      expect(next(rig, 301, 5)).toEqual(nulls(5, 11));
      rig.change({});
      expect(next(rig, 306, 6)).toEqual([...nulls(5, 11), [5, 11]]);
    });

    test('an input that was dropped for a while is not taken for kept', () => {
      const rig = running({ features: [filtered('fee > 1')] });
      rig.change({ features: [volume(100)] });
      next(rig, 301, 1);
      rig.change({ features: [filtered('fee > 1')] });
      expect(next(rig, 302, 11)).toEqual([...nulls(10), [11]]);
    });

    test('the prevailing quote counts as not kept under other quote settings', () => {
      const rig = running({ features: [filtered('price > bid')] });
      rig.change({ quotes: { merge: 'best', maxAgeUs: 1000 } });
      expect(next(rig, 301, 11)).toEqual([...nulls(10), [11]]);
    });

    test('a late trade whose quote was not kept leaves its window uncovered', () => {
      const rig = running({ features: [volume(100)] });
      const quote = (id: number) => trade(id, 10 * id, { kind: 'QUOTE', bid: 9, ask: 11 });
      rig.feedAll(Array.from({ length: 20 }, (_, at) => quote(301 + at)));
      rig.change({ features: [filtered('price > bid')] });
      expect(rig.feed([trade(999, 3125)]).lines[0].features).toEqual([NaN]);
    });

    test.each([
      ["venue == 'D'", 305],
      ["venue != 'D'", 311],
    ])('a limit on %s is raised as soon as it is sure to be passed', (where, raisedBy) => {
      const rig = running({ features: [volume(100)] });
      rig.change({
        features: [filtered(where)],
        alerts: [{ name: 'limit', feature: 'filtered', above: 2 }],
      });
      const ids = Array.from({ length: 12 }, (_, at) => 301 + at);
      expect(ids.filter((id) => rig.feed([marked(id)]).events.length > 0)).toEqual([raisedBy]);
    });
  });

  test('a raised alert stays raised, and an added one is judged on the next tick', () => {
    const old = { name: 'old', feature: 'volume_100', above: 5 };
    const rig = filled({ features: [volume(100)], alerts: [old] });
    rig.change({ alerts: [{ ...old, name: 'new' }, old] });
    expect(rig.feed([trade(301, 3010)]).events).toMatchObject([{ type: 'alert_raised', alert: 'new' }]);
  });
});
