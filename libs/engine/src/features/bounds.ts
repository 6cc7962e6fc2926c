import type { FeatureSpec } from '../settings';
import { derivationsOf } from './derivations';
import { NEVER_FALLS, NEVER_RISES } from './functions';

/** The least and the most that a feature can be while its window reaches back past the trades that were kept. */
export type Bounds = readonly [least: number, most: number];

const UNKNOWN: Bounds = [-Infinity, Infinity];

/**
 * Works out bounds for the features that alerts watch, from the trades that were kept, while their windows are not
 * covered.
 */
export class Bounding {
  /** For each watched feature, the windowed features that it is made of. A windowed feature lists itself. */
  readonly #watched = new Map<number, number[]>();
  readonly #features: readonly FeatureSpec[];

  constructor(features: readonly FeatureSpec[], watchedNames: readonly string[]) {
    const derivations = derivationsOf(features);
    for (const name of watchedNames) {
      const index = features.findIndex((feature) => feature.name === name);
      const parts = new Set([index]);
      for (const part of parts) derivations.get(part)?.operands.forEach((operand) => parts.add(operand));
      this.#watched.set(index, [...parts]);
    }
    this.#features = features;
  }

  /**
   * `kept` has each uncovered feature's value over the trades that were kept, or NaN where that bounds nothing.
   * Notional only grows with more trades while no price has been negative.
   */
  boundsOf(kept: ReadonlyMap<number, number>, negativePrices: boolean): Map<number, Bounds> {
    const bounds = new Map<number, Bounds>();
    for (const [feature, parts] of this.#watched) {
      if (!parts.some((part) => kept.has(part))) continue;
      const { fn } = this.#features[feature];
      const value = kept.get(feature) ?? NaN;
      if (NEVER_FALLS.has(fn) || (fn === 'notional' && !negativePrices))
        bounds.set(feature, [value, Infinity]);
      else bounds.set(feature, NEVER_RISES.has(fn) ? [-Infinity, value] : UNKNOWN);
    }
    return bounds;
  }
}
