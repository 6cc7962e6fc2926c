import { checkSettings, type FeatureSpec } from '@ticksieve/engine';
import { loadConfig, parseConfig, type Config } from '../config';
import type { FeatureOption, Sieve, SieveOptions } from './api';
import { MemorySieve } from './memory-sieve';

/**
 * Starts an empty engine from options, or from the path of a configuration file.
 * A wrong setting rejects with a message that names it.
 */
export async function openSieve<Extra extends object = object>(
  options: SieveOptions | string = {},
): Promise<Sieve<Extra>> {
  const config = typeof options === 'string' ? await loadConfig(options) : await configOf(options);
  checkSettings(config.engine);
  return new MemorySieve(config) as Sieve<Extra>;
}

/** JSON is YAML, so options pass the same checks as a file. An aggregate cannot be written down, and joins after. */
async function configOf(options: SieveOptions): Promise<Config> {
  const given: readonly FeatureOption[] = Array.isArray(options.features) ? options.features : [];
  const inline = given.map((feature) =>
    feature?.fn === 'custom' && 'aggregate' in feature ? feature : undefined,
  );
  const written = JSON.stringify(options, (_, value: FeatureOption) =>
    value && inline.includes(value as never) ? { ...value, fn: 'count', aggregate: undefined } : value,
  );
  const config = await parseConfig(written, 'options');
  const features = config.engine.features.map((spec, at) =>
    inline[at]
      ? ({ ...spec, fn: 'custom', aggregate: inline[at].aggregate, revision: '' } as FeatureSpec)
      : spec,
  );
  return { ...config, engine: { ...config.engine, features } };
}
