import {
  QUOTE_FUNCTIONS,
  TRADE_FUNCTIONS,
  type Aggregate,
  type AlertSpec,
  type EngineSettings,
  type Extent,
  type FeatureSpec,
} from '../index';
import type { Dice } from './dice';

const PRIME = 1_000_003;

/**
 * A polynomial hash of the trades. It is exact, and changes with any trade's order, time, side or qty.
 * The released fixtures hold its states, so its arithmetic must stay as it is.
 */
export const ORDER_HASH: Aggregate = {
  empty: [0, 1],
  add(state, { timeUs, side, qty, price }) {
    state[0] =
      (state[0] * 31 + (timeUs % 1009) + side.length + (Math.floor(qty) % 13) + Number(price > 1)) % PRIME;
    state[1] = (state[1] * 31) % PRIME;
  },
  merge(state, later) {
    state[0] = (state[0] * later[1] + later[0]) % PRIME;
    state[1] = (state[1] * later[1]) % PRIME;
  },
  value: (state) => (state[1] === 1 ? null : state[0]),
};

export const PLAIN_SETTINGS: EngineSettings = {
  horizonUs: 1000,
  maxFutureUs: 50,
  graceUs: 20,
  sequenceWindow: 4096,
  features: [],
  alerts: [],
};

export function everyFunction(extent: Extent): FeatureSpec[] {
  const label = 'last' in extent ? `n${extent.last}` : 'since' in extent ? 'day' : `w${extent.windowUs}`;
  return [
    ...TRADE_FUNCTIONS.map((fn) => ({ name: `${fn}_${label}`, fn, ...extent })),
    { name: `hash_${label}`, fn: 'custom', aggregate: ORDER_HASH, revision: '1', ...extent },
    ...('windowUs' in extent ? [{ name: `avg_spread_${label}`, fn: 'avg_spread' as const, ...extent }] : []),
  ];
}

export function nastyAlert(dice: Dice, name: string, feature: string): AlertSpec {
  const level = dice.pick([0, 1, 3, 100]);
  const clear = dice.pick([undefined, 1, 2]);
  return dice.chance(0.5)
    ? { name, feature, above: level, clear: clear && level - clear }
    : { name, feature, below: level, clear: clear && level + clear };
}

/** Times are drawn in units of `unitUs`, like those of a stream with that habit. */
export function nastySettings(dice: Dice, unitUs = 1): EngineSettings {
  const horizonUs = unitUs * dice.pick([30, 200, 200, 1000, 1000, Infinity]);
  const longestUs = Math.min(horizonUs, 1000 * unitUs);
  const extents: Extent[] = [
    ...[unitUs, 7 * unitUs, longestUs / 2, longestUs].map((windowUs) => ({ windowUs })),
    ...[1, 2, 9, 70].map((last) => ({ last })),
  ];
  // Few features as well as many, since the engine keeps only what the configured ones need.
  const share = dice.pick([0, 0.1, 0.3, 1, 1]);
  const features = [
    ...extents.filter(() => dice.chance(0.45)).flatMap(everyFunction),
    ...QUOTE_FUNCTIONS.map((fn) => ({ name: fn, fn })),
  ].filter(() => dice.chance(share));
  const alerts: AlertSpec[] = [];
  for (let extra = 0; extra < 3 && features.length > 0; extra++) {
    const [of, to] = [dice.pick(features).name, dice.pick(features).name];
    features.splice(dice.below(features.length), 0, {
      name: `ratio${extra}`,
      fn: 'ratio',
      of,
      to,
      scale: 1 + extra,
    });
    alerts.push(nastyAlert(dice, `alert${extra}`, dice.pick(features).name));
  }
  return {
    ...PLAIN_SETTINGS,
    horizonUs,
    graceUs: unitUs * dice.pick([0, 5, 20, 300]),
    sequenceWindow: dice.pick([1, 6, 4096, 4096]),
    features,
    alerts,
  };
}
