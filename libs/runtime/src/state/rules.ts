import type { Aggregate, EngineSettings, FeatureSpec } from '@ticksieve/engine';
import type { Partitioner } from '../partitioners';
import type { DecoderOptions } from '../ports/codec';
import type { RuntimeSettings } from '../settings';
import type { Topology } from '../topology';

/** The configuration that decides results. Input is always run again under the rules that it first met. */
export interface Rules {
  /** `EngineSettings` as JSON, without the code of custom aggregates. */
  readonly engine: string;
  readonly mapping: string;
  readonly partitioner: Partitioner;
  /** The largest record that the clean topic takes. */
  readonly cleanBytes: number;
}

const ABSENT: Aggregate = { empty: [0], add: () => undefined, merge: () => undefined, value: () => null };

export function rulesOf(settings: RuntimeSettings, topology: Topology): Rules {
  return {
    engine: JSON.stringify({ ...settings.engine, holdsOutliers: true }, (key, value: unknown) =>
      key === 'aggregate' ? undefined : value,
    ),
    mapping: settings.mapping,
    partitioner: settings.partitioner,
    cleanBytes: topology.clean.recordBytes,
  };
}

/** How to read records again that were committed under these rules. Release 0.1.0 stored no `holdsOutliers`. */
export function reviewOf(rules: Rules): DecoderOptions {
  return { review: true, asFirstRelease: !('holdsOutliers' in JSON.parse(rules.engine)) };
}

/** The extra fields of the batches that are read under these rules. */
export function extraOf(rules: Rules): EngineSettings['extra'] {
  return (JSON.parse(rules.engine) as EngineSettings).extra;
}

export function sameRules(a: Rules, b: Rules): boolean {
  return (Object.keys(a) as (keyof Rules)[]).every((key) => a[key] === b[key]);
}

/**
 * The settings that stored rules stand for. Code is not stored: a custom feature takes the present
 * aggregate of the same revision, else of the same name, and is null if it has been removed. Where several
 * have its revision, it takes its own. Summaries are computed again when the revision is another.
 */
export function reviveSettings(rules: Rules, present: EngineSettings): EngineSettings {
  // JSON writes Infinity as null, and the settings hold no other null.
  const stored = JSON.parse(rules.engine, (_, value: unknown) => value ?? Infinity) as EngineSettings;
  const custom = present.features.filter((feature) => feature.fn === 'custom');
  const revive = (feature: FeatureSpec): FeatureSpec => {
    if (feature.fn !== 'custom') return feature;
    const named = custom.find((other) => other.name === feature.name);
    const { aggregate, revision } = [named, ...custom].find(
      (other) => other?.revision === feature.revision,
    ) ??
      named ?? { aggregate: ABSENT, revision: 'absent' };
    return { ...feature, aggregate, revision };
  };
  // Release 0.1.0 stored no such rule, and held no tick.
  return { holdsOutliers: false, ...stored, features: stored.features.map(revive) };
}
