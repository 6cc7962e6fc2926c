import { compareEvents, Oracle } from '@ticksieve/oracle';
import { expect, test } from 'vitest';
import type { EngineSettings } from './index';
import { againstLine } from './test-support/audit';
import { Dice } from './test-support/dice';
import { nastyLanguage, PARTS } from './test-support/nasty-language';
import { nastySettings, PLAIN_SETTINGS } from './test-support/nasty-settings';
import { nastyStream, type Row } from './test-support/nasty-stream';
import { FULL_SIZE, NOW_US, Rig, TINY, type Line } from './test-support/rig';
import { holdsFor } from './test-support/shrink';
import { seeds } from './test-support/trials';

const SECOND_US = 1_000_000;
const SETTINGS: EngineSettings = {
  ...PLAIN_SETTINGS,
  horizonUs: 60 * SECOND_US,
  graceUs: SECOND_US,
  features: [{ name: 'volume', fn: 'volume', windowUs: 10 * SECOND_US }],
  alerts: [{ name: 'quiet', feature: 'volume', below: 1 }],
};
const trade = (seq: number, second: number, symbol = 'A'): Row => ({
  symbol,
  seq,
  event_time_us: second * SECOND_US,
  price: 1,
  qty: 1,
});

/** Sweeps four times a second, as a host would that also heeds `nextSweepUs`. */
function idle(rig: Rig, seconds: number, everyUs = SECOND_US) {
  const sweeps = [];
  for (let second = 0; second <= seconds; second += 0.25) {
    const nowUs = NOW_US + second * SECOND_US;
    if (nowUs >= rig.engine.nextSweepUs) sweeps.push({ second, ...rig.sweep(nowUs, everyUs) });
  }
  return sweeps.filter(({ lines, events }) => lines.length + events.length > 0);
}

test('refreshes show and alert what the oracle projects, as look-ups do, and change no later record', () => {
  let [refreshes, idleAlerts] = [0, 0];
  for (const seed of seeds(70, 0)) {
    const dice = new Dice(seed);
    const build = dice.pick([TINY, TINY, FULL_SIZE]);
    // The wall clock may report a gap early.
    const habits = { noSeq: 1, faults: 0, skips: 0 };
    const { settings, rows, unitUs } = dice.chance(0.5)
      ? nastyLanguage(
          dice,
          PARTS.filter(() => dice.chance(0.6)),
          150,
          habits,
        )
      : { settings: nastySettings(dice), rows: nastyStream(dice, 150, habits), unitUs: 1 };

    const check = (some: readonly Row[]) => {
      const moves = new Dice(seed);
      const [rig, calm] = [new Rig(settings, build), new Rig(settings, build)];
      const oracle = new Oracle(settings);
      let nowUs = NOW_US;
      for (const [at, row] of some.entries()) {
        const fed = rig.feed([row], nowUs);
        expect(fed.lines, `row ${at}`).toEqual(calm.feed([row]).lines);
        const expected = oracle.push(row, Infinity, (_, index) => fed.lines[0].features![index]);
        expect(compareEvents(expected.events, fed.events), `row ${at}`).toBeUndefined();
        expect(oracle.compareBars(fed.bars), `row ${at}`).toBeUndefined();
        if (rig.engine.wantsCheckpoint) rig.checkpoint();
        while (moves.chance(0.3)) {
          nowUs += unitUs * moves.pick([1, 10, 100, 600]);
          const { lines, events, bars } = rig.sweep(nowUs, 10 * unitUs);
          expect(oracle.compareBars(bars, 'idle'), `a sweep after row ${at}`).toBeUndefined();
          const alerts = lines.flatMap(({ symbol, asOfUs, features }) =>
            oracle.refresh(symbol, asOfUs!, (_, index) => features![index]),
          );
          expect(compareEvents(alerts, events)).toBeUndefined();
          idleAlerts += events.length;
          for (const { symbol, asOfUs, features } of lines) {
            const shown = rig.drive(rig.engine.describeSymbol(symbol))!;
            expect([shown.as_of_us, Object.values(shown.features).map((value) => value ?? NaN)]).toEqual([
              asOfUs,
              features,
            ]);
          }
          expect(new Set(lines.map(({ symbol }) => symbol)).size).toBe(lines.length);
          refreshes += lines.length;
          const fault = lines.map((line) => againstLine(oracle, line)).find(Boolean);
          if (fault) return `a refresh after row ${at}: ${fault}`;
        }
      }
      rig.finish();
      return oracle.compareBars(rig.lastBars, 'end');
    };
    holdsFor(rows, check, { seed, ...settings });
  }
  expect(refreshes).toBeGreaterThan(300);
  expect(idleAlerts).toBeGreaterThan(10);
});

test('a stopped symbol is seen to fall to 0, only when its value changes, and raises its low-volume alert', () => {
  const rig = new Rig(SETTINGS, FULL_SIZE);
  rig.feed([trade(1, 100), trade(2, 104), trade(3, 104.25), trade(4, 108)]);
  const sweeps = idle(rig, 30);
  const volumes = sweeps.flatMap(({ lines }) => lines.map(({ features }) => features![0]));
  expect([volumes[0], volumes.at(-1)]).toEqual([3, 0]);
  expect(new Set(volumes).size).toBe(volumes.length);
  const as_of_us = sweeps.at(-1)!.lines[0].asOfUs;
  expect(sweeps.flatMap(({ events }) => events)).toEqual([
    { type: 'alert_raised', symbol: 'A', as_of_us, alert: 'quiet', value: 0, cause: 'idle' },
  ]);
  for (const [at, { second, lines }] of sweeps.entries()) {
    expect(lines[0].asOfUs).toBe((108 + second) * SECOND_US);
    expect(second - (sweeps[at - 1]?.second ?? 0)).toBeGreaterThanOrEqual(1);
  }
  expect(sweeps.at(-1)!.second).toBeLessThanOrEqual(12);
  expect(rig.engine.nextSweepUs).toBe(Infinity);
});

test('a symbol that stopped while refreshes were off is refreshed once they are on, and then left alone', () => {
  const rig = new Rig(SETTINGS, FULL_SIZE);
  rig.feed([trade(1, 100)]);
  expect(idle(rig, 1, Infinity)).toEqual([]);
  rig.snapshotAll();
  rig.reopen();
  expect(idle(rig, 30).map(({ lines }) => lines[0].features)).toEqual([[0]]);
  rig.snapshotAll();
  rig.reopen();
  expect(idle(rig, 60)).toEqual([]);
  expect(rig.engine.stats().residentSymbols).toBe(0);
});

test('an alert that a refresh cleared stays cleared in a look-up and after a restart, until a tick raises it', () => {
  const rig = new Rig({ ...SETTINGS, alerts: [{ name: 'busy', feature: 'volume', above: 1 }] }, TINY);
  expect(rig.feed([trade(1, 100), trade(2, 100)]).events).toMatchObject([
    { type: 'alert_raised', cause: 'tick' },
  ]);
  expect(idle(rig, 30).flatMap(({ events }) => events)).toMatchObject([
    { type: 'alert_cleared', cause: 'idle' },
  ]);
  const lookUp = () => rig.drive(rig.engine.describeSymbol('A'));
  expect(lookUp()).toMatchObject({ features: { volume: 0 }, raised_alerts: [] });

  rig.checkpoint();
  rig.reopen();
  expect(idle(rig, 30).flatMap(({ events }) => events)).toEqual([]);
  expect(lookUp()).toMatchObject({ features: { volume: 0 }, raised_alerts: [] });
  expect(rig.feed([trade(3, 101)]).events).toMatchObject([{ type: 'alert_raised', value: 3, cause: 'tick' }]);
});

test.each([
  ['has left memory', false],
  ['was restored', true],
])('a quiet symbol that %s still falls to 0 and has its gap reported', (_, restored) => {
  const rig = new Rig(SETTINGS, TINY);
  const symbols = Array.from({ length: 1500 }, (_, at) => `S${at}`);
  rig.feedAll(symbols.flatMap((symbol) => [trade(1, 100, symbol), trade(3, 100, symbol)]));
  rig.checkpoint();
  if (restored) rig.reopen();
  const sweeps = idle(rig, 15);
  const last = new Map<string, Line>(
    sweeps.flatMap(({ lines }) => lines.map((line) => [line.symbol, line] as const)),
  );
  expect(symbols.filter((symbol) => last.get(symbol)?.features![0] !== 0)).toEqual([]);
  expect(
    sweeps
      .flatMap(({ events }) => events.flatMap(({ type, symbol }) => (type === 'gap' ? symbol : [])))
      .sort(),
  ).toEqual(symbols.toSorted());
  expect(rig.engine.stats().residentSymbols).toBeLessThan(symbols.length);
});

test('with refreshes off, a gap is reported once the grace has passed on the wall clock, and only once', () => {
  const rig = new Rig(SETTINGS, TINY);
  rig.feed([trade(1, 100), trade(4, 100)]);
  const sweeps = idle(rig, 30, Infinity);
  expect(sweeps).toMatchObject([
    { lines: [], usedWallClock: true, events: [{ type: 'gap', from_seq: 2, to_seq: 3 }] },
  ]);
  expect(sweeps[0].second).toBeGreaterThanOrEqual(1);
  expect(sweeps[0].second).toBeLessThanOrEqual(2.25);

  rig.checkpoint();
  rig.reopen();
  expect(rig.feed([trade(5, 105), trade(2, 100)]).events).toMatchObject([{ type: 'gap_filled', seq: 2 }]);
  expect(rig.finish()).toEqual([]);
});

test("a gap that is reported before its symbol's first tick can be filled for a horizon after that tick", () => {
  const rig = new Rig({ ...SETTINGS, alerts: [] }, TINY);
  rig.feed([1, 5].map((seq) => ({ ...trade(seq, 100), skipped: true })));
  expect(idle(rig, 3, Infinity)).toMatchObject([{ events: [{ type: 'gap', from_seq: 2, to_seq: 4 }] }]);
  rig.checkpoint();
  rig.reopen();
  expect(rig.feed([trade(6, 100), trade(7, 150), trade(2, 100)]).events).toMatchObject([
    { type: 'gap_filled', seq: 2 },
  ]);
  expect(rig.feed([trade(8, 161), trade(3, 160)]).events).toEqual([]);
});

test.each([false, true])(
  'a full window of later numbers makes a gap overdue (skipped rows: %s)',
  (skipped) => {
    const rig = new Rig({ ...SETTINGS, alerts: [], sequenceWindow: 3 }, TINY);
    const rows = [1, 3, 4, 5, 6, 2].map((seq): Row => ({
      ...trade(seq, 100),
      ...(skipped && seq > 3 && { skipped }),
    }));
    expect(rig.feed(rows).events).toMatchObject([
      { type: 'gap', from_seq: 2, to_seq: 2 },
      { type: 'gap_filled', seq: 2 },
    ]);
  },
);

test('engine and oracle fill a gap that skipped records alone had made overdue', () => {
  const settings = { ...SETTINGS, alerts: [], sequenceWindow: 3 };
  const skipped = [1, 3, 6].map((seq): Row => ({ ...trade(seq, 100), skipped: true }));
  const oracle = new Oracle(settings);
  const expected = [...skipped.map((row) => oracle.skip(row)), oracle.push(trade(2, 100), Infinity)];
  const events = [
    { type: 'gap', from_seq: 2, to_seq: 2 },
    { type: 'gap_filled', seq: 2 },
  ];
  expect(expected.flatMap((outcome) => outcome.events)).toMatchObject(events);
  expect(new Rig(settings, TINY).feed([...skipped, trade(2, 100)]).events).toMatchObject(events);
});
