import {
  QUOTE_FUNCTIONS,
  type Aggregate,
  type EngineSettings,
  type Extent,
  type FeatureSpec,
} from '../index';
import { VALUE_FUNCTIONS } from '../settings';
import type { Dice } from './dice';
import { nastyFilter, nastyNumber, type Names } from './nasty-expressions';
import { everyFunction, nastyAlert, nastySettings } from './nasty-settings';
import { nastyStream, type Habits, type Row } from './nasty-stream';

export const PARTS = ['where', 'of', 'extra', 'prevailing', 'merge', 'since', 'expr', 'bars'] as const;
export type Part = (typeof PARTS)[number];

const HOUR_US = 3_600_000_000;
/** Each is two days before the zone's clocks change, if they do. */
const PLACES = [
  ['America/New_York', '2023-11-03'],
  ['America/New_York', '2024-03-08'],
  ['Europe/London', '2024-03-29'],
  ['Australia/Lord_Howe', '2024-04-04'],
  ['America/Santiago', '2024-09-06'],
  ['Asia/Kathmandu', '2024-01-01'],
  ['UTC', '1970-01-01'],
];
const VENUES = [undefined, 'D', 'D', 'N', 'X', '7', '07', 'N, X', 'false', 'é'.repeat(128)];
const FEES = [undefined, 0, 1, 2.5, 4, -3, 101, 1e18];

/** A sum of whole numbers, so it is exact. */
const EXTRA_SUM: Aggregate = {
  empty: [0],
  add(state, trade) {
    const { venue, fee } = trade.extra as { venue: string | null; fee: number | null };
    state[0] += (venue?.length ?? 1000) + (Math.floor(fee ?? 500) % 997);
  },
  merge(state, later) {
    state[0] += later[0];
  },
  value: (state) => state[0],
};

/** Settings that use these parts of the feature language, and a stream that tries them. */
export function nastyLanguage(
  dice: Dice,
  parts: readonly Part[],
  length: number,
  habits: Partial<Habits> = {},
): { settings: EngineSettings; rows: Row[]; unitUs: number } {
  const uses = (part: Part) => parts.includes(part);
  const unitUs = uses('since') ? HOUR_US / dice.pick([4, 12]) : dice.pick([1, 1e6]);
  const [timeZone, date] = dice.pick(PLACES);
  const base = nastySettings(dice, unitUs);
  const horizonUs = Math.max(base.horizonUs, uses('since') ? 25 * HOUR_US : 0);
  const names: Names = {
    numbers: [
      ...['price', 'qty', 'price', 'qty', 'event_time_us'],
      ...(uses('extra') ? ['fee', 'fee'] : []),
      ...(uses('prevailing') ? ['bid', 'ask', 'bid', 'ask', 'bid_qty', 'ask_qty'] : []),
    ],
    texts: ['source', 'party', ...(uses('extra') ? ['venue', 'venue'] : [])],
  };
  // Few filters, so that features share them.
  const filters = [nastyFilter(dice, names), nastyFilter(dice, names)];
  const filter = () => uses('where') && dice.chance(0.6) && { where: dice.pick(filters) };

  function extent(): Extent {
    if (uses('since') && dice.chance(0.6))
      return { since: { timeOfDayUs: HOUR_US * dice.pick([0, 1.5, 1.75, 2, 2.5, 9.5, 23.75]), timeZone } };
    if (dice.chance(0.4)) return { last: dice.pick([1, 2, 9, 70]) };
    return { windowUs: Math.min(horizonUs, unitUs * dice.pick([1, 7, 100, 1000])) };
  }

  function ofTrades(name: string): FeatureSpec {
    const selection = { ...extent(), ...filter() };
    if (uses('extra') && dice.chance(0.1))
      return { name, fn: 'custom', aggregate: EXTRA_SUM, revision: '1', ...selection };
    if (!uses('of') || dice.chance(0.4)) {
      const functions = everyFunction(selection).filter(({ fn }) => fn !== 'avg_spread');
      return { ...dice.pick(functions), name };
    }
    const of = nastyNumber(dice, names);
    if (dice.chance(0.75)) return { name, fn: dice.pick(VALUE_FUNCTIONS), of, ...selection };
    return { name, fn: 'ewma', of, halfLifeUs: unitUs * dice.pick([1, 10, 500]), ...selection };
  }

  const plain = dice.chance(0.3);
  const features = plain ? [...base.features] : [];
  const alerts = plain ? [...base.alerts] : [];
  for (let left = dice.pick([1, 3, 12]); left > 0; left--) features.push(ofTrades(`feature${left}`));
  if (uses('merge')) features.push(...QUOTE_FUNCTIONS.map((fn) => ({ name: `merged_${fn}`, fn })));
  for (let left = uses('expr') ? 4 : 0; left > 0; left--) {
    const operands = [dice.pick(features).name, dice.pick(features).name];
    const expr = nastyNumber(dice, { ...names, numbers: [...names.numbers, ...operands, ...operands] });
    const feature: FeatureSpec = dice.chance(0.85)
      ? { name: `expr${left}`, fn: 'expr', expr }
      : { name: `expr${left}`, fn: 'ratio', of: operands[0], to: operands[1], scale: 1 };
    features.splice(dice.below(features.length), 0, feature);
    alerts.push(nastyAlert(dice, `watch${left}`, feature.name));
  }
  alerts.push(nastyAlert(dice, 'watch', dice.pick(features).name));

  const bar = (name: string) => ({
    name,
    everyUs: unitUs * dice.pick([1, 7, 30, 300]),
    graceUs: unitUs * dice.pick([0, 2, 50]),
    ...filter(),
  });
  const quoted = uses('merge') || uses('prevailing');
  const settings: EngineSettings = {
    ...base,
    horizonUs,
    features,
    alerts,
    ...(uses('bars') && { bars: ['a', 'b'].slice(dice.below(2)).map(bar) }),
    ...(uses('extra') && {
      extra: [
        { name: 'venue', type: 'text' },
        { name: 'fee', type: 'number' },
      ],
    }),
    ...(quoted && {
      quotes: {
        merge: uses('merge') ? dice.pick(['latest', 'sides', 'best', 'best']) : 'latest',
        maxAgeUs: unitUs * dice.pick([1, 10, 60, 2000]),
      },
    }),
  };
  const rows = nastyStream(dice, length, {
    unitUs,
    ...(uses('since') && { startUs: Date.parse(date) * 1000 }),
    ...(quoted && {
      quotes: dice.pick([0.1, 0.6]),
      sources: dice.pick([1, 3, 3]),
      oneSided: dice.pick([0, 0.5]),
    }),
    ...habits,
  });
  const withExtra = (row: Row) => ({ ...row, venue: dice.pick(VENUES), fee: dice.pick(FEES) });
  return { settings, unitUs, rows: uses('extra') ? rows.map(withExtra) : rows };
}
