import { SieveError } from '../errors';
import type { AlertSpec, EngineSettings, FeatureSpec } from '../settings';

export const MAX_FEATURES = 4096;
export const MAX_ALERTS = 1024;
export const MAX_LAST = 100_000_000;
export const MAX_AGGREGATE_CELLS = 64;
const MAX_RATIO_DEPTH = 32;
const RECORD_FIELDS = ['symbol', 'event_id', 'event_time_us', 'as_of_us', 'cause', '__proto__'];
/** A feature is a field of an Avro record. */
const NAME = /^[A-Za-z_]\w{0,127}$/;

function require(condition: boolean, message: string): void {
  if (!condition) throw new SieveError('usage', 'bad_settings', message);
}

export function checkSettings(settings: EngineSettings): void {
  const { features, alerts, horizonUs } = settings;
  require(horizonUs >= 0, 'dedup.horizon must not be negative.');
  require(features.length <=
    MAX_FEATURES, `There are ${features.length} features, and the limit is ${MAX_FEATURES}.`);
  require(alerts.length <= MAX_ALERTS, `There are ${alerts.length} alerts, and the limit is ${MAX_ALERTS}.`);
  const byName = new Map<string, FeatureSpec>();
  for (const feature of features) {
    require(!byName.has(feature.name), `Two features are named "${feature.name}".`);
    byName.set(feature.name, feature);
    checkFeature(feature, horizonUs);
  }
  orderRatios(features);
  const alertNames = new Set<string>();
  for (const alert of alerts) {
    require(!alertNames.has(alert.name), `Two alerts are named "${alert.name}".`);
    alertNames.add(alert.name);
    require(byName.has(
      alert.feature,
    ), `Alert "${alert.name}" watches "${alert.feature}", which is not a feature.`);
    checkThresholds(alert);
  }
}

/** The ratios, each after the ratios that it is made of. */
export function orderRatios(features: readonly FeatureSpec[]): (FeatureSpec & { fn: 'ratio' })[] {
  const byName = new Map(features.map((feature) => [feature.name, feature]));
  const ordered = new Set<FeatureSpec & { fn: 'ratio' }>();
  const visit = (feature: FeatureSpec, path: readonly string[]): void => {
    if (feature.fn !== 'ratio' || ordered.has(feature)) return;
    require(!path.includes(
      feature.name,
    ), `Ratios refer to each other in a circle: ${[...path, feature.name].join(' -> ')}.`);
    require(path.length < MAX_RATIO_DEPTH, `Ratio "${path[0]}" is nested more than ${MAX_RATIO_DEPTH} deep.`);
    for (const name of [feature.of, feature.to]) {
      const operand = byName.get(name);
      require(operand !== undefined, `Ratio "${feature.name}" uses "${name}", which is not a feature.`);
      visit(operand as FeatureSpec, [...path, feature.name]);
    }
    ordered.add(feature);
  };
  for (const feature of features) visit(feature, []);
  return [...ordered];
}

function checkFeature(feature: FeatureSpec, horizonUs: number): void {
  const label = `Feature ${JSON.stringify(feature.name)}`;
  require(NAME.test(
    feature.name,
  ), `${label} needs a name of up to 128 letters, digits and underscores that starts with no digit.`);
  require(!RECORD_FIELDS.includes(
    feature.name,
  ), `${label} has a name that every features record uses already.`);
  if ('windowUs' in feature) {
    require(feature.windowUs >= 0 &&
      Number.isSafeInteger(feature.windowUs), `${label} needs a window of whole microseconds.`);
    require(feature.windowUs <=
      horizonUs, `${label} has a window longer than dedup.horizon. Raise the horizon, or leave it out.`);
  }
  if ('last' in feature) {
    const { last } = feature;
    require(Number.isInteger(last) &&
      last >= 1 &&
      last <= MAX_LAST, `${label} needs a "last" from 1 to ${MAX_LAST}.`);
  }
  if (feature.fn !== 'custom') return;
  const { empty, add, merge, value } = feature.aggregate;
  const whole = Array.isArray(empty) && [add, merge, value].every((member) => typeof member === 'function');
  require(whole, `${label} needs an aggregate with an "empty" array and the functions "add", "merge" and "value".`);
  require(empty.length <=
    MAX_AGGREGATE_CELLS, `${label} has more than ${MAX_AGGREGATE_CELLS} numbers of state.`);
}

function checkThresholds({ name, above, below, clear }: AlertSpec): void {
  require((above === undefined) !==
    (below === undefined), `Alert "${name}" needs exactly one of "above" and "below".`);
  const inside = clear === undefined || (above === undefined ? clear >= (below as number) : clear <= above);
  require(inside, `Alert "${name}" has its "clear" beyond its threshold, so it would clear while it should be raised.`);
}
