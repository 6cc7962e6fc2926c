// The package's entry point. scripts/declarations.js copies these names into dist/types/index.d.ts.
export type { Aggregate, AggregateTrade, Bar, SieveEvent, Tick } from '@ticksieve/engine';
export type {
  AlertOption,
  BarOption,
  CarriedValues,
  Duration,
  Emitted,
  FeatureOption,
  FeaturesRecord,
  FeatureValues,
  Sieve,
  SieveOptions,
  TickResult,
} from './api';
export type { CodeColumn, ColumnResults, NumberColumn, StringColumn, TickColumns } from './columns';
export { KINDS, SIDES, VERDICTS } from './columns';
export { openSieve } from './open-sieve';
