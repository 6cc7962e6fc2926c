import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { DEFAULT_SETTINGS, TINY_LIMITS, type EngineSettings } from './index';
import { Dice } from './test-support/dice';
import { nastyLanguage, PARTS } from './test-support/nasty-language';
import { CRAMPED, FULL_SIZE, NOW_US, Rig, TINY } from './test-support/rig';
import { seeds } from './test-support/trials';

const SECOND_US = 1e6;
const HOUR_US = 3600 * SECOND_US;
const DAY_US = 24 * HOUR_US;
const SETTINGS: EngineSettings = {
  ...DEFAULT_SETTINGS,
  features: [{ name: 'volume', fn: 'volume', windowUs: 60 * SECOND_US }],
  alerts: [{ name: 'busy', feature: 'volume', above: 1 }],
  bars: [{ name: 'm1', everyUs: 60 * SECOND_US, graceUs: 0 }],
};
const trade = (second, fields = {}) => ({
  symbol: 'A',
  event_id: `t${second}`,
  event_time_us: second * SECOND_US,
  price: 1,
  qty: 1,
  ...fields,
});
const verdicts = ({ lines }) => lines.map(({ verdict }) => verdict);
const restart = (rig) => (rig.checkpoint(), rig.reopen());

test('a retiring symbol closes what it had open, and returns as a new one after its highest time', () => {
  const rig = new Rig(SETTINGS, FULL_SIZE);
  rig.feed([trade(60, { seq: 1 }), trade(61, { seq: 4 })]);
  expect(rig.retire(NOW_US + DAY_US - 1, DAY_US).retired).toEqual([]);
  expect(rig.retire(NOW_US + DAY_US, DAY_US)).toMatchObject({
    retired: ['A'],
    events: [
      { type: 'gap', from_seq: 2, to_seq: 3 },
      { type: 'alert_cleared', alert: 'busy', value: null, cause: 'idle', as_of_us: 61e6 + DAY_US },
    ],
    bars: [{ start_us: 60e6, count: 2, revision: 0 }],
  });
  restart(rig);
  expect(rig.drive(rig.engine.describeSymbol('A'))).toBeUndefined();
  expect(rig.engine.stats()).toMatchObject({ symbols: 0, retiredSymbols: 1 });

  const back = rig.feed([trade(61), trade(62, { event_id: 't60', seq: 9 }), trade(200, { seq: 10 })]);
  expect(back.lines).toMatchObject([
    { verdict: 'too_old', detail: expect.stringContaining('state.retire') },
    { verdict: 'accepted', features: [1] },
    { verdict: 'accepted', features: [1] },
  ]);
  // The bar that it had written is not replaced by a part of itself.
  expect([back.events, back.bars]).toEqual([[], []]);
});

test('a held outlier is the highest time, also after a return with no accepted tick', () => {
  const rig = new Rig(SETTINGS, TINY);
  rig.feed([trade(90_000), trade(1), trade(2)]);
  for (const day of [1, 2]) {
    rig.retire(NOW_US + day * DAY_US, DAY_US);
    expect(rig.engine.stats().symbols).toBe(0);
    expect(verdicts(rig.feed([trade(3), trade(90_000)], NOW_US + day * DAY_US))).toEqual([
      'too_old',
      'too_old',
    ]);
  }
  expect(verdicts(rig.feed([trade(90_001)]))).toEqual(['accepted']);
});

test('silence counts from the last accepted tick across restarts, and lasts at least the horizon', () => {
  const rig = new Rig(SETTINGS, FULL_SIZE);
  rig.feed([trade(1)]);
  rig.checkpoint();
  rig.feed([trade(2)], NOW_US + DAY_US);
  restart(rig);
  expect(rig.retire(NOW_US + DAY_US + HOUR_US - 1, 1).retired).toEqual([]);
  expect(rig.engine.nextRetirementUs(1)).toBe(NOW_US + DAY_US + HOUR_US);
  expect(rig.retire(NOW_US + DAY_US + HOUR_US, 1).retired).toEqual(['A']);

  const forever = new Rig({ ...SETTINGS, horizonUs: Infinity }, FULL_SIZE);
  forever.feed([trade(1)]);
  expect(forever.retire(2 * NOW_US, 1).retired).toEqual([]);
});

test('symbols of format version 1 count from the upgrade, and leave no page behind', () => {
  const rig = new Rig(SETTINGS, FULL_SIZE);
  const pages = JSON.parse(readFileSync(new URL('./fixtures/pages-v1.json', import.meta.url), 'utf8'));
  for (const [key, text] of Object.entries<string>(pages))
    rig.pages.set(key, { bytes: Buffer.from(text, 'base64'), derived: false });
  rig.reopen();
  const upgradeUs = NOW_US + 100 * DAY_US;
  for (const nowUs of [upgradeUs, upgradeUs + DAY_US - 1]) {
    expect(rig.retire(nowUs, DAY_US).retired).toEqual([]);
    rig.reopen();
  }
  expect(rig.retire(upgradeUs + DAY_US, DAY_US).retired).toEqual(['AAA', 'BBB']);
  expect([...rig.pages.keys()].filter((key) => /^[stqg]/.test(key))).toEqual([]);
});

test('a returning symbol gives what a new engine gives, whatever its state was, and the others are not disturbed', () => {
  const deeds = new Set();
  let returns = 0;
  for (const seed of seeds(25, 0)) {
    const dice = new Dice(seed);
    const parts = PARTS.filter(() => dice.chance(0.7));
    const drawn = nastyLanguage(dice, parts, 500, { faults: 0 });
    if (drawn.settings.horizonUs === Infinity) continue;
    const limits = { ...TINY_LIMITS, hashMask: dice.pick([-1, 0x0300_0003]) };
    const build = { ...TINY, limits, budget: dice.pick([CRAMPED, FULL_SIZE.budget]) };
    const rig = new Rig(drawn.settings, build);
    const lives = new Map<string, { rig: Rig; floorUs: number; highestUs: number; heardUs: number }>();
    const born = (floorUs) => ({
      rig: new Rig(drawn.settings, build),
      floorUs,
      highestUs: floorUs,
      heardUs: NaN,
    });
    const stepUs = drawn.settings.horizonUs;
    let nowUs = NOW_US;
    for (const row of drawn.rows.filter(({ skipped }) => !skipped)) {
      const life = lives.get(row.symbol) ?? born(-Infinity);
      lives.set(row.symbol, life);
      const [line] = rig.feed([row], nowUs).lines;
      if (row.event_time_us <= life.floorUs && line.verdict !== 'invalid')
        expect(line.verdict).toBe('too_old');
      else {
        const [expected] = life.rig.feed([row], nowUs).lines;
        expect({ ...line, detail: '' }, `seed ${seed}`).toEqual({ ...expected, detail: '' });
      }
      if (line.verdict === 'accepted') {
        returns += Number(life.floorUs > -Infinity);
        life.highestUs = Math.max(life.highestUs, row.event_time_us);
        life.heardUs = nowUs;
      }
      if (rig.engine.wantsCheckpoint || dice.chance(0.1)) rig.checkpoint();
      if (dice.chance(0.02)) restart(rig);
      if (!dice.chance(0.02)) continue;
      nowUs += stepUs * dice.pick([1, 1, 2]);
      const due = [...lives].filter(([, { heardUs }]) => heardUs <= nowUs - 2 * stepUs);
      expect(rig.retire(nowUs, 2 * stepUs).retired.sort()).toEqual(due.map(([symbol]) => symbol).sort());
      for (const [symbol, { highestUs }] of due) lives.set(symbol, born(highestUs));
    }
    rig.deeds.clear();
    rig.retire(nowUs + 2 * stepUs, 2 * stepUs);
    rig.deeds.forEach((deed) => deeds.add(deed));
    expect(
      [...rig.pages.keys()].filter((key) => /^[stqghb]/.test(key)),
      `seed ${seed}`,
    ).toEqual([]);
  }
  expect(returns).toBeGreaterThan(500);
  expect([...deeds]).toEqual(expect.arrayContaining([...'stgb'].map((letter) => `delete ${letter}`)));
});

test('contracts that are each seen once take under 300 bytes, refresh without a write, and give their room to the next', () => {
  const CONTRACTS = 20_000;
  const rig = new Rig(DEFAULT_SETTINGS, {
    ...FULL_SIZE,
    budget: { dedupBytes: 1 << 22, windowBytes: 1 << 23 },
  });
  const contract = (day, n) =>
    trade(1.7e9 + day * 86_400 + n / 64, {
      symbol: `SPXW  2701${10 + day}C${String(n).padStart(8, '0')}`,
      event_id: `${day}-${(n * 2654435761).toString(16)}`,
      source: 'OPRA',
      seq: n,
      side: n % 2 ? 'BUY' : 'SELL',
      price: 1 + (n % 997) / 100,
      qty: 1 + (n % 13),
    });
  const bytesEach = () =>
    [...rig.pages].reduce(
      (sum, [key, { bytes, derived }]) => sum + (derived ? 0 : 12 + key.length + bytes.length),
      0,
    ) / CONTRACTS;
  for (let day = 0; day < 3; day++) {
    const nowUs = NOW_US + day * DAY_US;
    const before = bytesEach();
    for (let from = 0; from < CONTRACTS; from += 1000) {
      rig.feed(
        Array.from({ length: 1000 }, (_, n) => contract(day, from + n)),
        nowUs,
      );
      rig.checkpoint();
      expect(rig.engine.stats().windowBytes).toBeLessThan(1.25 * 2 ** 23);
    }
    expect(bytesEach() - before).toBeLessThan(300);
    if (day === 0) {
      rig.deeds.clear();
      expect(rig.sweep(nowUs + 61 * SECOND_US, SECOND_US).lines).toHaveLength(CONTRACTS);
      expect(rig.engine.dirtyBytes).toBe(0);
      expect([...rig.deeds]).toEqual(['read s']);
    }
    expect(rig.retire(nowUs + DAY_US, DAY_US).retired).toHaveLength(CONTRACTS);
    expect(bytesEach()).toBeLessThan(50 + 65 * (day + 1));
  }
  expect([...rig.pages.keys()].filter((key) => key[0] === 'd').length).toBeLessThan((1.6 * CONTRACTS) / 64);
  expect(verdicts(rig.feed([contract(0, 5), contract(2, 5)]))).toEqual(['too_old', 'too_old']);
});
