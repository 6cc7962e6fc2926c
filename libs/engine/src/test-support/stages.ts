import { compareFeatures, Oracle } from '@ticksieve/oracle';
import type { EngineSettings, FeatureSpec } from '../index';
import type { Row } from './nasty-stream';
import { NOW_US, Rig, type Build } from './rig';

interface Trial {
  /** The oracle's settings, which have every feature of every stage. */
  readonly settings: EngineSettings;
  readonly stages: readonly FeatureSpec[][];
  readonly build: Build;
  /** The features that may be null in a stage. By default, those that some earlier stage lacked. */
  readonly warming?: (stage: number) => string[];
  /** Features are compared at every row of this many. */
  readonly every?: number;
}

/** Feeds an equal share of the rows under each stage's features. Returns the first difference from the oracle. */
export function auditStages(rows: readonly Row[], { settings, stages, build, warming, every = 1 }: Trial) {
  const rig = new Rig({ ...settings, features: stages[0] }, build);
  const oracle = new Oracle(settings);
  const isAdded = (stage: number) => (feature: FeatureSpec) =>
    stages.slice(0, stage).some((earlier) => !earlier.includes(feature));
  for (const [stage, features] of stages.entries()) {
    const nullable = warming?.(stage) ?? features.filter(isAdded(stage)).map(({ name }) => name);
    const part = rows.slice(
      (stage * rows.length) / stages.length,
      ((stage + 1) * rows.length) / stages.length,
    );
    rig.change({ features });
    for (const [at, line] of rig.feedAll(part, 7).entries()) {
      const { verdict } = part[at].skipped ? oracle.skip(part[at]) : oracle.push(part[at], NOW_US);
      if (verdict !== line.verdict) return `stage ${stage}, row ${at}: ${line.verdict} instead of ${verdict}`;
      if (verdict !== 'accepted' || (at % every > 0 && at < part.length - 1)) continue;
      const values = new Map(features.map(({ name }, index) => [name, line.features![index]]));
      const expected = oracle
        .features(line.symbol)
        .filter(
          ({ name }) => values.has(name) && !(nullable.includes(name) && Number.isNaN(values.get(name))),
        );
      const fault = compareFeatures(expected, (name) => values.get(name));
      if (fault) return `stage ${stage}, row ${at}: ${fault}`;
    }
  }
  return undefined;
}
