import { expect, test } from 'vitest';
import { BUGS } from './bugs';
import { simulate } from './simulate';

const SEEDS = 150;
const SEEDS_TO_CATCH_A_BUG = 2_000;

test(`${SEEDS} seeded runs with faults lose, double and change nothing`, async () => {
  let faults = 0;
  for (let seed = 1; seed <= SEEDS; seed++) {
    const report = await simulate(seed);
    expect(report.finding, `npm run sim -- --seed ${seed}`).toBeUndefined();
    faults += report.faults;
  }
  expect(faults).toBeGreaterThan(2 * SEEDS);
});

test.each([
  ["two producers' markers pass each other", 2842],
  ['a symbol is read, with no tick, under a deploy that is rolled back', 3273],
])('the audit holds where %s', async (_, seed) => {
  expect((await simulate(seed, { plot: 'steady' })).finding).toBeUndefined();
});

test('an app keeps a partitioner, though a lost instance had created the repartition topic', async () => {
  expect((await simulate(58, { plot: 'chosen' })).finding).toBeUndefined();
});

test('a weave of the repartition topic that takes several polls is read whole', async () => {
  for (const seed of [303, 619, 1675]) expect((await simulate(seed)).finding).toBeUndefined();
});

test('a revision is not yet due where the clock has stepped back from its bar', async () => {
  expect((await simulate(7764)).finding).toBeUndefined();
});

test.each([
  ['a listing meets a hole in the store', 2834],
  ['a listing meets a fenced producer', 7190],
  ['the registry is down while a merge is run again', 3281],
  ['a symbol is silent from before bars come back', 8643],
  ['a gap is reported before its symbol has a clock', 15906],
  ['a missing number comes a horizon after the wall clock reported it', 16006],
  ['an instance thaws after the last roll-out', 26263],
  ['a cancel reaches an old trade through a window that a deploy added', 2178],
])('the run ends well where %s', async (_, seed) => {
  expect((await simulate(seed)).finding).toBeUndefined();
});

test('a seed replays step for step, and another seed differs', async () => {
  const story = async (seed) => {
    const lines = [];
    const report = await simulate(seed, { trace: (line) => lines.push(line) });
    return { lines, report };
  };
  const first = await story(9);
  expect(first.lines.join('\n')).toContain('FAULT');
  expect(await story(9)).toEqual(first);
  expect(await story(8)).not.toEqual(first);
});

test.each(Object.keys(BUGS))(
  'the planted bug %s is caught, on a seed that passes without it',
  async (name) => {
    // On live topics, only a recovery can show that a merge's order was not repeatable.
    const plot = name === 'unrepeatable-merge' ? 'topics' : 'steady';
    let seed = 0;
    let finding;
    while (!finding && ++seed <= SEEDS_TO_CATCH_A_BUG)
      ({ finding } = await simulate(seed, { bug: BUGS[name], plot }));
    expect(finding).toBeDefined();
    expect((await simulate(seed, { plot })).finding).toBeUndefined();
  },
);
