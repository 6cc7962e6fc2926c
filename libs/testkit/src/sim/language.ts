import type { EngineSettings, FeatureSpec } from '@ticksieve/engine';
import type { RuntimeSettings } from '@ticksieve/runtime';
import type { Chance } from './chance';
import type { Plot } from './plot';

export const BARS_TOPIC = 'bars';
export const LATEST_TOPIC = 'latest';

/** Every edition begins with so many features that read neither a quote nor an extra field. */
export const PLAIN_FEATURES = 3;

const EXTRA: EngineSettings['extra'] = [
  { name: 'venue', type: 'text' },
  { name: 'fee', type: 'number' },
];

const FEATURES: readonly FeatureSpec[] = [
  { name: 'blocks', fn: 'volume', windowUs: 700_000, where: "qty >= 4 && venue != 'D'" },
  { name: 'fees', fn: 'sum', of: 'fee * qty', last: 6 },
  { name: 'slippage', fn: 'avg', of: 'abs(price - (bid + ask) / 2)', windowUs: 800_000 },
  { name: 'dearest', fn: 'max', of: 'price * qty', windowUs: 600_000, where: "venue == 'N'" },
  { name: 'smooth', fn: 'ewma', of: 'price', halfLifeUs: 200_000, windowUs: 900_000 },
  { name: 'premium', fn: 'expr', expr: 'price - vwap' },
  { name: 'middle', fn: 'mid' },
];

/** Runs begin at midnight, and some symbols lag by ten minutes, so each of these days starts during the faults. */
const DAYS: readonly FeatureSpec[] = [1_100_000, 85_801_400_000].map((timeOfDayUs, index) => ({
  name: `day_${index}`,
  fn: 'volume',
  since: { timeOfDayUs, timeZone: 'UTC' },
}));

/**
 * Gives a plot filters, expressions, quote merging, bars and a topic of latest values: from the start, or as a deploy
 * that comes and goes with each restart. `last` has the editions that the run has to end with.
 */
export function withLanguage(plot: Plot, chance: Chance): Plot {
  const days = chance.odds(0.35);
  const deployed = chance.odds(0.5);
  const some = FEATURES.filter(() => chance.odds(0.7));
  const quotes = { merge: chance.pick(['latest', 'sides', 'best'] as const), maxAgeUs: 300_000 };
  const bars = [
    { name: 'all', everyUs: chance.pick([100_000, 400_000]), graceUs: chance.pick([0, 10_000, 100_000]) },
    { name: 'some', everyUs: 250_000, graceUs: 30_000, where: chance.pick(['qty > 3', "venue == 'N'"]) },
  ];
  const inputs = { extra: EXTRA, quotes };
  const inputsToo = deployed && chance.odds(0.5);
  const plainEngine = remembered((engine: EngineSettings) => ({
    ...engine,
    ...(days && { horizonUs: Infinity }),
    ...(!inputsToo && inputs),
  }));
  const richEngine = remembered((engine: EngineSettings): EngineSettings => ({
    ...plainEngine(engine),
    ...inputs,
    features: [...engine.features, ...some, ...(days ? DAYS : [])],
    bars,
  }));
  const plain = remembered((edition: RuntimeSettings) => ({
    ...edition,
    engine: plainEngine(edition.engine),
  }));
  const rich = remembered((edition: RuntimeSettings) => ({
    ...edition,
    engine: richEngine(edition.engine),
    barsTopic: BARS_TOPIC,
    latestTopic: LATEST_TOPIC,
  }));
  const mixed = remembered((editions: readonly RuntimeSettings[]) => [
    ...(deployed ? editions.map(plain) : []),
    ...editions.map(rich),
  ]);
  return { ...plot, editions: mixed(plot.editions), later: mixed(plot.later), last: plot.later.map(rich) };
}

/** Editions and their engines are told apart by identity, so each is made once. */
function remembered<From, To>(make: (from: From) => To): (from: From) => To {
  const made = new Map<From, To>();
  return (from) => made.get(from) ?? (made.set(from, make(from)).get(from) as To);
}
