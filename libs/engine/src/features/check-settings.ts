import { SieveError } from '../errors';
import { didYouMean } from '../nearest';
import { RECORD_FIELDS } from '../results';
import { reachUsOf, type AlertSpec, type BarSpec, type EngineSettings, type FeatureSpec } from '../settings';
import { TimeZone } from '../tick/time-zone';
import { checkExpressions } from './check-expressions';
import { derivationsOf } from './derivations';
import { demand } from './setting-error';

const MAX_FEATURES = 4096;
const MAX_ALERTS = 1024;
const MAX_LAST = 100_000_000;
const MAX_AGGREGATE_CELLS = 64;
const MAX_BARS = 64;
const MAX_BAR_NAME = 128;
/** A feature's name becomes a field of an Avro record, so it has to be a valid Avro name. */
const NAME = /^[A-Za-z_]\w{0,127}$/;

type Require = (condition: boolean, message: string) => void;

function at(...place: (string | number)[]): Require {
  return (condition, message) => demand(condition, place, message);
}

/** Throws a `SettingError` for the first fault. */
export function checkSettings(settings: EngineSettings): void {
  const { features, alerts, bars = [], horizonUs } = settings;
  at('dedup', 'horizon')(horizonUs >= 0, 'dedup.horizon must not be negative.');
  checkList('features', features, MAX_FEATURES, (feature, require) =>
    checkFeature(feature, horizonUs, require),
  );
  checkList('bars', bars, MAX_BARS, checkBar);
  checkExpressions(settings);
  derivationsOf(features);
  const names = features.map(({ name }) => name);
  checkList('alerts', alerts, MAX_ALERTS, (alert, require) => checkAlert(alert, names, require));
}

function checkList<Entry extends { readonly name: string }>(
  key: string,
  entries: readonly Entry[],
  most: number,
  check: (entry: Entry, require: Require) => void,
): void {
  at(key)(entries.length <= most, `There are ${entries.length} ${key}, and the limit is ${most}.`);
  const names = new Set<string>();
  entries.forEach((entry, index) => {
    at(key, index)(!names.has(entry.name), `Two ${key} are named "${entry.name}".`);
    names.add(entry.name);
    check(entry, at(key, index));
  });
}

function checkFeature(feature: FeatureSpec, horizonUs: number, require: Require): void {
  const label = `Feature ${JSON.stringify(feature.name)}`;
  require(NAME.test(
    feature.name,
  ), `${label} needs a name of up to 128 letters, digits and underscores that starts with no digit.`);
  require(![...RECORD_FIELDS, '__proto__'].includes(
    feature.name,
  ), `${label} has a name that every features record uses already.`);
  if ('windowUs' in feature)
    require(isWhole(feature.windowUs, 0), `${label} needs a window of whole microseconds.`);
  const reach = 'since' in feature ? '"since", which counts as a window of 25h,' : 'a window';
  require(reachUsOf(feature) <=
    horizonUs, `${label} has ${reach} longer than dedup.horizon. Raise the horizon, or leave it out.`);
  if ('since' in feature) checkZone(feature.since.timeZone, label, require);
  if ('last' in feature)
    require(isWhole(feature.last, 1) &&
      feature.last <= MAX_LAST, `${label} needs a "last" from 1 to ${MAX_LAST}.`);
  if (feature.fn === 'ewma') require(feature.halfLifeUs > 0, `${label} needs a "halfLife" above 0.`);
  if (feature.fn !== 'custom') return;
  const { empty, add, merge, value } = feature.aggregate;
  const whole = Array.isArray(empty) && [add, merge, value].every((member) => typeof member === 'function');
  require(whole, `${label} needs an aggregate with an "empty" array and the functions "add", "merge" and "value".`);
  require(empty.length <=
    MAX_AGGREGATE_CELLS, `${label} has more than ${MAX_AGGREGATE_CELLS} numbers of state.`);
}

function checkZone(name: string, label: string, require: Require): void {
  try {
    new TimeZone(name, 'timeZone');
  } catch (error) {
    if (!(error instanceof SieveError)) throw error;
    require(false, `${label}: ${error.message}`);
  }
}

function checkBar({ name, everyUs, graceUs }: BarSpec, require: Require): void {
  require(name.length <= MAX_BAR_NAME, `The name of a bar may have at most ${MAX_BAR_NAME} characters.`);
  require(isWhole(everyUs, 1) &&
    isWhole(graceUs, 0), `Bar "${name}" needs an "every" and a "grace" of whole microseconds.`);
}

function checkAlert(
  { name, feature, above, below, clear }: AlertSpec,
  features: readonly string[],
  require: Require,
): void {
  if (!features.includes(feature))
    require(false, `Alert "${name}" watches "${feature}", which is not a feature.${didYouMean(feature, features)}`);
  require((above === undefined) !==
    (below === undefined), `Alert "${name}" needs exactly one of "above" and "below".`);
  const inside = clear === undefined || (above === undefined ? clear >= (below as number) : clear <= above);
  require(inside, `Alert "${name}" has its "clear" beyond its threshold, so it would clear while it should be raised.`);
}

function isWhole(value: number, least: number): boolean {
  return Number.isSafeInteger(value) && value >= least;
}
