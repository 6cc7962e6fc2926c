import { LOOSE_ACCURACY } from './arithmetic';
import { numberOf } from './language';
import type { Expected, Observed, OracleEvent, Shown } from './model';

function agrees({ value, tolerance, mayBeNull }: Expected, actual: number | null): boolean {
  if (mayBeNull && actual === null) return true;
  if (actual === Infinity || actual === -Infinity) return false;
  if (tolerance === Infinity) return true;
  return value === null || actual === null ? value === actual : Math.abs(actual - value) <= tolerance;
}

/** Names the first feature that is out of tolerance, or returns undefined. */
export function compareFeatures(expected: readonly Expected[], observed: Observed): string | undefined {
  let indexes: Map<string, number> | undefined;
  const shown: Shown = (name) => {
    indexes ??= new Map(expected.map((feature, index) => [feature.name, index]));
    return numberOf(observed(name, indexes.get(name) ?? -1) ?? null);
  };
  for (const [index, recomputed] of expected.entries()) {
    const feature = recomputed.given ? { ...recomputed, ...recomputed.given(shown) } : recomputed;
    const found = observed(feature.name, index);
    if (found === undefined) return `${feature.name} is missing`;
    const actual = Number.isNaN(found) ? null : found;
    if (agrees(feature, actual)) continue;
    const leeway = feature.tolerance > 0 ? ` ± ${feature.tolerance.toPrecision(2)}` : '';
    return `${feature.name} is ${actual}, but recomputing gives ${feature.value}${leeway}`;
  }
  return undefined;
}

function keyOf(event: OracleEvent): string {
  const subject =
    event.type === 'gap'
      ? [event.source, event.from_seq, event.to_seq]
      : 'seq' in event
        ? [event.source, event.seq]
        : [event.alert, event.cause];
  return JSON.stringify([event.type, event.symbol, event.as_of_us, subject]);
}

function sameValue(expected: OracleEvent, actual: OracleEvent): boolean {
  if (!('value' in expected && 'value' in actual)) return true;
  const tolerance = LOOSE_ACCURACY * Math.abs(expected.value ?? 0);
  return agrees({ name: expected.alert, value: expected.value, tolerance }, actual.value);
}

/** Names the first event that only one side has, or returns undefined. Order does not matter. */
export function compareEvents(
  expected: readonly OracleEvent[],
  actual: readonly OracleEvent[],
): string | undefined {
  const awaited = new Map<string, OracleEvent[]>();
  for (const event of expected) {
    const key = keyOf(event);
    const alike = awaited.get(key);
    if (alike) alike.push(event);
    else awaited.set(key, [event]);
  }
  const unexpected = actual.filter((event) => {
    const alike = awaited.get(keyOf(event)) ?? [];
    const at = alike.findIndex((candidate) => sameValue(candidate, event));
    return at < 0 || alike.splice(at, 1).length === 0;
  });
  const missing = [...awaited.values()].flat();
  const faults = [
    ...missing.slice(0, 1).map((event) => `the event ${JSON.stringify(event)} is missing`),
    ...unexpected.slice(0, 1).map((event) => `the event ${JSON.stringify(event)} should not be there`),
  ];
  return faults.length === 0 ? undefined : faults.join(', and ');
}
