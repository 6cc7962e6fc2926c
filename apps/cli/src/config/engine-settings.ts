import {
  carriesQuote,
  checkSettings,
  DEFAULT_QUOTES,
  DEFAULT_SETTINGS,
  reachUsOf,
  SettingError,
  type Aggregate,
  type EngineSettings,
  type ExtraField,
  type FeatureSpec,
} from '@ticksieve/engine';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import { configError } from './document';
import type { FeatureEntry } from './feature-schema';
import { revisionOf } from './revision';
import type { ConfigFile } from './schema';

export async function engineSettings(
  file: ConfigFile,
  directory: string,
  extra: readonly ExtraField[],
): Promise<EngineSettings> {
  const features = file.features
    ? await Promise.all(
        file.features.map((entry, index) => featureSpec(withZone(entry, index, file), directory)),
      )
    : DEFAULT_SETTINGS.features;
  const bars = file.bars.map(({ every, grace, ...bar }) => ({ ...bar, everyUs: every, graceUs: grace }));
  const quotes = { merge: file.quotes.merge, maxAgeUs: file.quotes.maxAge };
  const settings = {
    horizonUs: file.dedup.horizon ?? Math.max(DEFAULT_SETTINGS.horizonUs, ...features.map(reachUsOf)),
    maxFutureUs: file.time.maxFuture,
    graceUs: file.sequence.grace,
    sequenceWindow: file.sequence.window,
    features,
    alerts: file.alerts,
    ...(bars.length > 0 && { bars }),
    ...(!isDeepStrictEqual(quotes, DEFAULT_QUOTES) && { quotes }),
    ...(carriesQuote(file.output.carry) && { carriesQuote: true as const }),
    ...(extra.length > 0 && { extra }),
  };
  checkSettings(settings);
  return settings;
}

function withZone(entry: FeatureEntry, index: number, { input, inputs = [] }: ConfigFile): FeatureEntry {
  const zones = new Set(inputs.map(({ timeZone }) => timeZone));
  const timeZone = entry.timeZone ?? input.timeZone ?? (zones.size === 1 ? [...zones][0] : undefined);
  if (entry.since === undefined) return entry;
  if (timeZone !== undefined) return { ...entry, timeZone };
  throw new SettingError(
    ['features', index, 'since'],
    `features[${index}].since needs a time zone. Give the feature a timeZone, such as America/New_York or UTC, or set input.timeZone.`,
  );
}

/** The schema has seen to it that each function has its parameters, and no others. */
async function featureSpec(
  { window, since, timeZone, halfLife, module, ...entry }: FeatureEntry,
  directory: string,
): Promise<FeatureSpec> {
  return {
    ...(entry.fn === 'ratio' && { scale: 1 }),
    ...entry,
    ...(window !== undefined && { windowUs: window }),
    ...(since !== undefined && { since: { timeOfDayUs: since, timeZone } }),
    ...(halfLife !== undefined && { halfLifeUs: halfLife }),
    ...(module !== undefined && (await loadAggregate(entry.name, resolve(directory, module), directory))),
  } as FeatureSpec;
}

async function loadAggregate(
  feature: string,
  path: string,
  directory: string,
): Promise<{ aggregate: Aggregate; revision: string }> {
  try {
    const { default: aggregate } = (await import(pathToFileURL(path).href)) as {
      default?: Partial<Aggregate>;
    };
    if (isAggregate(aggregate)) return { aggregate, revision: await revisionOf(path, directory) };
    throw new Error(
      'its default export must have `empty`, a list of numbers, and the functions `add`, `merge` and `value`',
    );
  } catch (error) {
    throw configError(`feature ${feature} cannot use the module ${path}: ${(error as Error).message}`, error);
  }
}

function isAggregate(value: Partial<Aggregate> | undefined): value is Aggregate {
  return (
    Array.isArray(value?.empty) &&
    value.empty.every((each) => typeof each === 'number') &&
    [value.add, value.merge, value.value].every((each) => typeof each === 'function')
  );
}
