import { expect, test } from 'vitest';
import { PLAIN_SETTINGS } from '../test-support/nasty-settings';
import type { Row } from '../test-support/nasty-stream';
import { FULL_SIZE, ROOMY, Rig, TINY } from '../test-support/rig';

const trade = (symbol: string, id: number, more: Partial<Row> = {}): Row => ({
  symbol,
  event_id: String(id),
  event_time_us: id,
  price: 10,
  qty: 1,
  ...more,
});

test('a cancel survives repeated crashes, wherever a journal page ends', () => {
  const features = [{ name: 'volume', fn: 'volume', last: 100 } as const];
  const lost = [];
  for (let fillers = 1; fillers < 12; fillers++) {
    const rig = new Rig({ ...PLAIN_SETTINGS, horizonUs: 1e6, features }, { ...TINY, budget: ROOMY });
    rig.feed(['A', 'B', 'C', 'D'].map((symbol) => trade(symbol, 0)));
    rig.snapshotAll();
    const rows = Array.from({ length: fillers }, (_, at) => trade('BCD'[at % 3], 1 + at));
    rig.feed([...rows, trade('A', 0, { kind: 'CANCEL', event_time_us: 5 })]);
    for (let crash = 0; crash < 4; crash++) {
      rig.checkpoint();
      rig.reopen();
      rig.feed([trade('B', 100 + crash)]);
    }
    if (rig.drive(rig.engine.describeSymbol('A'))?.features.volume !== 0) lost.push(fillers);
  }
  expect(lost).toEqual([]);
});

test('a restart does not decide which gaps a longer horizon remembers', () => {
  const run = (restart: boolean) => {
    const rig = new Rig({ ...PLAIN_SETTINGS, horizonUs: 100, graceUs: 10 }, FULL_SIZE);
    const feed = (...ticks: [seq: number, timeUs: number][]) =>
      rig.feed(ticks.map(([seq, timeUs]) => trade('A', timeUs, { seq }))).events;
    feed([1, 0], [3, 1], [4, 20], [5, 500], [6, 501], [7, 502], [9, 503], [8, 504]);
    rig.snapshotAll();
    if (restart) rig.reopen();
    feed([10, 600]);
    rig.snapshotAll();
    rig.settings = { ...rig.settings, horizonUs: 1e6 };
    rig.reopen();
    return feed([2, 700]);
  };
  expect(run(true)).toEqual(run(false));
});

test('ticks with no identity do not pile up under an endless horizon', () => {
  const rig = new Rig({ ...PLAIN_SETTINGS, horizonUs: Infinity }, TINY);
  const sizes = [0, 1].map((round) => {
    rig.feedAll(
      Array.from({ length: 5000 }, (_, at) => trade('A', 5000 * round + at, { event_id: undefined })),
    );
    rig.snapshotAll();
    return rig.storedBytes;
  });
  expect(sizes[1]).toBeLessThan(1.5 * sizes[0]);
});
