// The package's entry point. scripts/declarations.js copies these names into dist/types/index.d.ts.
export type { Aggregate, AggregateTrade, SieveEvent, Tick } from '@ticksieve/engine';
export type {
  AlertOption,
  Duration,
  FeatureOption,
  FeaturesRecord,
  FeatureValues,
  Sieve,
  SieveOptions,
  TickResult,
} from './api';
export { openSieve } from './open-sieve';
