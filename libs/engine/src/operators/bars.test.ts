import { describe, expect, test } from 'vitest';
import { DEFAULT_SETTINGS, type BarSpec, type EngineSettings } from '../index';
import { FULL_SIZE, NOW_US, Rig, TINY } from '../test-support/rig';

const SECOND_US = 1e6;
const M1: BarSpec = { name: 'm1', everyUs: 60e6, graceUs: SECOND_US };
const BLOCKS: BarSpec = { ...M1, where: 'qty >= 10' };

const withBars = (bars: BarSpec[], more = {}): EngineSettings => ({
  ...DEFAULT_SETTINGS,
  features: [],
  bars,
  ...more,
});
const trade = (second: number, fields = {}) => ({
  symbol: 'A',
  event_id: `t${second}`,
  event_time_us: second * SECOND_US,
  side: 'BUY',
  price: 10,
  qty: 1,
  ...fields,
});
const amend = (kind: string, second: number, at: number, fields = {}) =>
  trade(at, { kind, event_id: `t${second}`, ...fields });
const seconds = (from: number, to: number, fields = {}) =>
  Array.from({ length: to - from }, (_, index) => trade(from + index, fields));

/** Each bar as its start in seconds, its count and its revision. */
const brief = (bars) => bars.map(({ start_us, count, revision }) => [start_us / SECOND_US, count, revision]);
const feed = (rig: Rig, ...rows) => brief(rig.feed(rows).bars);
const sweep = (rig: Rig, afterSeconds: number) =>
  brief(rig.sweep(NOW_US + afterSeconds * SECOND_US, Infinity).bars);

function finish(rig: Rig) {
  rig.lastBars.length = 0;
  rig.finish();
  return brief(rig.lastBars);
}

describe.each([
  ['full-size pages', FULL_SIZE],
  ['tiny limits', TINY],
])('with %s', (_, build) => {
  test('a bar is written after its grace, and again for each change', () => {
    const rig = new Rig(withBars([M1]), build);
    expect(feed(rig, trade(0), trade(59, { price: 30, qty: 3 }), trade(60), trade(61))).toEqual([]);
    expect(rig.feed([trade(62)]).bars).toEqual([
      {
        ...{ symbol: 'A', bar: 'm1', start_us: 0, end_us: 60e6, open: 10, high: 30, low: 10, close: 30 },
        ...{ volume: 4, notional: 100, vwap: 25, count: 2, revision: 0 },
      },
    ]);
    expect(feed(rig, trade(30), amend('CANCEL', 0, 63), amend('CANCEL', 30, 63))).toEqual([
      [0, 3, 1],
      [0, 2, 2],
      [0, 1, 3],
    ]);
    expect(rig.feed([amend('CORRECT', 59, 63, { qty: 0 })]).bars).toMatchObject([
      { open: null, high: null, low: null, close: null, vwap: null, volume: 0, count: 0, revision: 4 },
    ]);
    rig.snapshotAll();
    rig.reopen();
    expect(feed(rig, trade(31))).toEqual([[0, 1, 5]]);
  });

  test('a change that leaves a bar as it was writes nothing', () => {
    const rig = new Rig(withBars([BLOCKS]), build);
    expect(feed(rig, trade(0, { qty: 10 }), trade(1), trade(70), trade(130))).toEqual([[0, 1, 0]]);
    const unseen = [
      trade(2),
      amend('CORRECT', 1, 130, { qty: 9 }),
      amend('CORRECT', 0, 130, { qty: 10, side: 'SELL' }),
      amend('RELEASE', 0, 130),
      amend('CANCEL', 3, 130),
      trade(3, { qty: 50 }),
    ];
    expect(feed(rig, ...unseen)).toEqual([]);
    expect(feed(rig, amend('CORRECT', 70, 131, { qty: 10 }))).toEqual([[60, 1, 0]]);
  });

  test('a misdated trade costs one revision, and has its own bar', () => {
    const rig = new Rig(withBars([M1]), build);
    expect(feed(rig, ...seconds(0, 10), trade(86_400))).toEqual([[0, 10, 0]]);
    expect(feed(rig, ...seconds(10, 63))).toEqual([[0, 60, 1]]);
    expect(finish(rig)).toEqual([
      [60, 3, 0],
      [86_400, 1, 0],
    ]);
    expect(finish(rig)).toEqual([]);
  });

  test("a quiet symbol's bar is written when its time has passed, and only once", () => {
    const rig = new Rig(withBars([M1]), build);
    rig.feed([trade(50)]);
    expect(sweep(rig, 5)).toEqual([]);
    expect(rig.engine.nextSweepUs).toBe(NOW_US + 11e6 + 1);
    rig.snapshotAll();
    rig.reopen();
    expect(rig.sweep(NOW_US + 12e6, Infinity)).toMatchObject({ bars: [{ count: 1 }], usedWallClock: true });
    expect(rig.engine.nextSweepUs).toBe(Infinity);
    rig.checkpoint();
    rig.reopen();
    expect(sweep(rig, 13)).toEqual([]);

    // The bar's time has passed, so a revision waits only for the grace.
    expect(rig.feed([trade(10)], NOW_US + 20e6).bars).toEqual([]);
    expect(sweep(rig, 21)).toEqual([[0, 2, 1]]);
    expect(feed(rig, trade(100))).toEqual([]);
  });

  test('a cancel beyond the horizon revises the bar of a trade that is among the last N', () => {
    const features = [{ name: 'volume', fn: 'volume', last: 100 }];
    const rig = new Rig(withBars([M1], { features, horizonUs: 10e6 }), build);
    rig.feedAll(seconds(0, 275));
    expect(feed(rig, amend('CANCEL', 190, 275))).toEqual([[180, 59, 1]]);
  });

  test('a symbol that was quiet before bars were added gets its open bar, also after a crash', () => {
    const features = [{ name: 'volume', fn: 'volume', windowUs: 150e6 }];
    const rig = new Rig(withBars([], { features }), build);
    rig.feedAll([trade(10), trade(130), trade(131)]);
    expect(sweep(rig, 1)).toEqual([]);
    rig.change(withBars([M1], { features }));
    expect(rig.engine.nextSweepUs).toBeLessThan(NOW_US);
    expect(sweep(rig, 2)).toEqual([]);
    rig.feed([trade(131, { symbol: 'B' })], NOW_US + 40e6);
    rig.checkpoint();
    rig.reopen();
    expect(sweep(rig, 51)).toEqual([[120, 2, 0]]);
  });

  test('bars that are added to a running app leave out those that were not kept whole', () => {
    const features = [{ name: 'volume', fn: 'volume', windowUs: 150e6 }];
    const rig = new Rig(withBars([], { features }), build);
    rig.feedAll(seconds(0, 630));
    rig.change(withBars([M1], { features }));
    expect(feed(rig, trade(100.5), amend('CANCEL', 101, 630))).toEqual([]);
    expect(feed(rig, trade(550.5), trade(551.5), trade(662))).toEqual([
      [540, 61, 0],
      [540, 62, 1],
      [600, 30, 0],
    ]);
  });

  test.each([
    ['no trades', [], M1],
    ['no sources', DEFAULT_SETTINGS.features, { ...M1, where: "source != 'D'" }],
  ])('an app that kept %s starts with the next whole bar', (_, features, bar) => {
    const rig = new Rig(withBars([], { features }), build);
    rig.feedAll(seconds(0, 30));
    rig.change(withBars([bar], { features }));
    expect(feed(rig, ...seconds(30, 123))).toEqual([[60, 60, 0]]);
  });

  test('revisions go on rising when a name gets another meaning, or comes back', () => {
    const { features } = DEFAULT_SETTINGS;
    const rig = new Rig(withBars([M1], { features }), build);
    expect(feed(rig, trade(1), trade(62), trade(2)).at(-1)).toEqual([0, 2, 1]);
    rig.change(withBars([{ ...M1, graceUs: 0 }], { features }));
    expect(feed(rig, trade(3))).toEqual([[0, 3, 2]]);
    rig.change(withBars([BLOCKS], { features }));
    expect(feed(rig, trade(4, { qty: 10 }))).toEqual([[0, 1, 3]]);
    rig.change(withBars([], { features }));
    expect(feed(rig, trade(5, { qty: 10 }))).toEqual([]);
    rig.change(withBars([BLOCKS], { features }));
    expect(feed(rig, trade(6, { qty: 10 }))).toEqual([[0, 3, 4]]);
  });

  test('a change of settings that no tick has met leaves no trace', () => {
    const rig = new Rig(withBars([M1]), build);
    rig.feed([trade(1), trade(62), trade(2)]);
    rig.change(withBars([BLOCKS]));
    rig.drive(rig.engine.describeSymbol('A'));
    rig.change(withBars([M1]));
    expect(feed(rig, trade(3))).toEqual([[0, 3, 2]]);
    expect(finish(rig)).toEqual([[60, 1, 0]]);
  });
});

test("with a horizon of for ever, revised bars add little to a symbol's snapshot", () => {
  const rig = new Rig(
    withBars([{ name: 's1', everyUs: 1e6, graceUs: 0 }], { horizonUs: Infinity }),
    FULL_SIZE,
  );
  rig.feedAll(seconds(3, 3000).flatMap((row, index) => [row, trade(index + 0.5)]));
  rig.snapshotAll();
  expect(rig.pages.get('s0')!.bytes.length).toBeLessThan(4096);
  rig.reopen();
  expect(feed(rig, trade(7.25))).toEqual([[7, 3, 2]]);
});

test('revisions are forgotten with their trades', () => {
  const rig = new Rig(withBars([{ name: 's1', everyUs: 1e6, graceUs: 0 }], { horizonUs: 10e6 }), TINY);
  rig.feedAll(seconds(3, 300).flatMap((row, index) => [row, trade(index + 0.5)]));
  rig.snapshotAll();
  expect([...rig.pages.keys()].filter((key) => key[0] === 'b').length).toBeLessThan(12);
});

test('trades that are kept for revisions leave memory, and closing a bar reads none of them', () => {
  const windowBytes = 256 * 1024;
  const rig = new Rig(withBars([M1]), { ...FULL_SIZE, budget: { ...FULL_SIZE.budget, windowBytes } });
  const counts: number[] = [];
  for (let second = 0; second < 1200; second += 20) {
    const rows = Array.from({ length: 400 }, (_, index) => trade(second + index / 32));
    counts.push(...rig.feed(rows).bars.map(({ count }) => count));
    if (rig.engine.wantsCheckpoint) rig.checkpoint();
  }
  expect(counts).toEqual(Array(19).fill(1200));
  expect(rig.engine.stats().windowBytes).toBeLessThan(1.2 * windowBytes);
  expect(rig.deeds).not.toContain('read t');
});

test('the summaries of those trades leave memory too, and come back for a revision', () => {
  const windowBytes = 96 * 1024;
  const rig = new Rig(withBars([M1]), { ...TINY, budget: { ...FULL_SIZE.budget, windowBytes } });
  let mostBytes = 0;
  for (let second = 0; second < 1500; second += 10) {
    rig.feed(seconds(second, second + 10));
    rig.snapshotAll();
    mostBytes = Math.max(mostBytes, rig.engine.stats().windowBytes);
  }
  expect(rig.deeds).not.toContain('read s');
  expect(mostBytes).toBeLessThan(1.2 * windowBytes);
  expect(feed(rig, trade(200.5), amend('CANCEL', 700, 1500))).toEqual([
    [180, 61, 1],
    [660, 59, 1],
  ]);
});
