import { expect, test } from 'vitest';
import { everyFunction, PLAIN_SETTINGS } from './test-support/nasty-settings';
import type { Rig } from './test-support/rig';
import { BUILDS, runTrial, seeds } from './test-support/trials';

test.each(Object.entries(BUILDS).map(([name, build], at) => [name, build, at] as const))(
  'nasty streams agree with the oracle, through checkpoints and restores, under %s',
  (_, build, at) => {
    for (const seed of seeds(25, 1e6 * at)) runTrial(seed, 250, { build });
  },
);

const BUSY = {
  symbols: 5,
  ids: 'random',
  stepUs: 1,
  jumps: 0,
  outliers: 0,
  newestFirst: false,
  late: 0.3,
  lateUs: 500,
  copies: 0.15,
  amendments: 0.15,
  releases: 0.02,
  quotes: 0.1,
  noSeq: 0,
  gaps: 0.1,
  resets: 0,
  swaps: 0.05,
} as const;

const PAGES = {
  i: 'ids',
  x: 'index',
  f: 'filters',
  t: 'trades',
  g: 'gaps',
  s: 'symbols',
  d: 'the directory',
};

test.each(['tiny limits', 'a cuckoo filter'] as const)('a long stream uses every tier, under %s', (name) => {
  const settings = {
    ...PLAIN_SETTINGS,
    horizonUs: 400,
    features: [{ windowUs: 400 }, { last: 70 }].flatMap(everyFunction),
  };
  const seen = new Set<string>();
  const watch = ({ engine, deeds }: Rig) => {
    const stats = engine.stats();
    for (const deed of deeds) seen.add(deed);
    if (stats.residentSymbols < stats.symbols) seen.add('a symbol left memory');
    if (stats.recentIdBytes < stats.storedIdBytes) seen.add('ids left memory');
    if (stats.filtersOverBudget) seen.add('filters outgrew the budget');
    if (stats.filterFalsePositives > 0) seen.add('a filter was wrong');
    if (stats.filterAbsentProbes > stats.filterFalsePositives) seen.add('a filter proved absence');
  };
  for (const seed of seeds(2, 1))
    runTrial(seed, 4000, { settings, build: BUILDS[name], sampleEvery: 11, watch }, BUSY);

  const wanted = [
    ...Object.keys(PAGES).flatMap((letter) => [`write ${letter}`, `read ${letter}`]),
    ...['i', 'x', 'f', 't', 'g'].map((letter) => `delete ${letter}`),
    ...['a symbol left memory', 'ids left memory', 'filters outgrew the budget'],
    ...['a filter was wrong', 'a filter proved absence'],
  ];
  expect(wanted.filter((deed) => !seen.has(deed))).toEqual([]);
});

test.each([
  ['late ticks', {}],
  ['newest first', { newestFirst: true }],
  ['one instant', { stepUs: 0, late: 0 }],
  ['jumps that empty the window', { jumps: 0.002 }],
  ['misdated ticks', { outliers: 0.003 }],
])('deep trees of full-size and tiny pages hold up under %s', (_, habits) => {
  const features = [{ windowUs: 2500 }, { windowUs: 40 }, { last: 1500 }].flatMap(everyFunction);
  const settings = { ...PLAIN_SETTINGS, horizonUs: 2500, features };
  for (const seed of seeds(1, 50)) {
    for (const build of [BUILDS['full-size pages'], BUILDS['a budget that holds the filters']]) {
      runTrial(seed, 3000, { settings, build, sampleEvery: 151 }, { ...BUSY, symbols: 1, ...habits });
    }
  }
});
