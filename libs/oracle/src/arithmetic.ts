import type { Estimate } from './model';

/** The promised error, relative to the magnitudes of the terms. */
export const ACCURACY = 1e-12;
export const LOOSE_ACCURACY = 1e-7;

export const NULL: Estimate = { value: null, tolerance: 0 };

export function exactly(value: number | undefined): Estimate {
  return value === undefined ? NULL : { value, tolerance: 0 };
}

/** Neumaier's compensated sum. Its own error is about 1e-16 of the result, whatever the number of terms. */
export function total(terms: readonly number[]): number {
  let rounded = 0;
  let lost = 0;
  for (const term of terms) {
    const next = rounded + term;
    lost += Math.abs(rounded) >= Math.abs(term) ? rounded - next + term : term - next + rounded;
    rounded = next;
  }
  return rounded + lost;
}

export function sum(terms: readonly number[]): Estimate {
  const magnitude = terms.reduce((soFar, term) => soFar + Math.abs(term), 0);
  // Whether such terms overflow depends on the order in which they are added.
  if (magnitude === Infinity) return { value: null, tolerance: Infinity };
  return { value: total(terms), tolerance: ACCURACY * magnitude };
}

/** Null for a missing operand, a zero divisor or an overflow. The operands' errors carry into the result. */
export function quotient(top: Estimate, bottom: Estimate, scale = 1): Estimate {
  if (top.tolerance === Infinity || bottom.tolerance === Infinity)
    return { value: null, tolerance: Infinity };
  if (top.value === null || bottom.value === null) return NULL;
  const ratio = top.value / bottom.value;
  const value = Number.isFinite(ratio * scale) ? ratio * scale : null;
  const leastDivisor = Math.abs(bottom.value) - bottom.tolerance;
  if (leastDivisor <= 0 && bottom.tolerance > 0) return { value, tolerance: Infinity };
  if (value === null) return NULL;
  const carried = ((top.tolerance + Math.abs(ratio) * bottom.tolerance) / leastDivisor) * Math.abs(scale);
  return { value, tolerance: Math.max(carried, ACCURACY * Math.abs(value)) };
}
