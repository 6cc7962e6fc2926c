import { DEFAULT_QUOTES, type EngineSettings } from '@ticksieve/engine';
import type { RuntimePorts } from '../settings';
import type { Rules } from '../state/rules';

type Ports = Pick<RuntimePorts, 'mappingSettings'>;

/** Names the settings in which two sets of rules differ, such as `features.vwap (added)`. It gives no values. */
export function changedSettings(ports: Ports, before: Rules, after: Rules): string[] {
  const [old, present] = [before, after].map((rules) => settingsIn(ports, rules));
  return [...new Set([...present.keys(), ...old.keys()])]
    .filter((name) => old.get(name) !== present.get(name))
    .map((name) => `${name} (${!old.has(name) ? 'added' : present.has(name) ? 'changed' : 'removed'})`);
}

/** Each setting's value as JSON, by its name in the configuration file. */
function settingsIn({ mappingSettings }: Ports, rules: Rules): Map<string, string> {
  const engine = JSON.parse(rules.engine) as EngineSettings;
  const { merge, maxAgeUs } = engine.quotes ?? DEFAULT_QUOTES;
  const lists = (['features', 'alerts', 'bars'] as const).flatMap((list) =>
    (engine[list] ?? []).map((entry) => [`${list}.${entry.name}`, entry] as const),
  );
  const settings = {
    'dedup.horizon': engine.horizonUs,
    'time.maxFuture': engine.maxFutureUs,
    'sequence.grace': engine.graceUs,
    'sequence.window': engine.sequenceWindow,
    'quotes.merge': merge,
    'quotes.maxAge': maxAgeUs,
    ...mappingSettings?.(rules.mapping),
    ...Object.fromEntries(lists),
  };
  return new Map(Object.entries(settings).map(([name, value]) => [name, JSON.stringify(value, sortKeys)]));
}

/** The order of an object's keys is no change. */
function sortKeys(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
