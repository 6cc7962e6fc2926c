import type { FeatureSpec, FilterKind } from '@ticksieve/engine';
import type { StreamOptions } from '@ticksieve/generator';

export interface EngineJob {
  readonly stream: Partial<StreamOptions>;
  readonly scratchDir: string;
  readonly horizonUs: number | 'forever';
  /** By default the 16 default features. JSON cannot carry a custom aggregate, so the probe fills one in. */
  readonly features?: readonly (FeatureSpec | { name: string; fn: 'custom'; windowUs: number })[];
  readonly dedupBytes?: number;
  readonly filter?: FilterKind;
  /** Ticks in one call. By default a whole batch. */
  readonly rows?: number;
  /** Ticks that run before timing starts. */
  readonly warmUpTicks?: number;
}

export interface EngineFigures {
  /** Counts the engine's calls, the reads that they wait for, and the making of checkpoints. */
  readonly ticksPerSecond: number;
  /** Also counts waiting for RocksDB to store each checkpoint. */
  readonly storedTicksPerSecond: number;
  /** Like `storedTicksPerSecond`, for each tenth of the stream. */
  readonly tenthsTicksPerSecond: readonly number[];
  readonly callP50Us: number;
  readonly callP999Us: number;
  /** The longest call together with the checkpoint that follows it, or the longest collection if that is longer. */
  readonly longestPauseMs: number;
  readonly longestCallMs: number;
  readonly longestCheckpointMs: number;
  readonly longestCollectionMs: number;
  readonly collections: number;
  readonly allocatedBytesPerTick: number;
  readonly idleResidentMb: number;
  readonly peakResidentMb: number;
  readonly peakDedupMb: number;
  readonly pagesRead: number;
  readonly accepted: number;
  readonly wrongVerdicts: number;
  readonly hash: string;
}
