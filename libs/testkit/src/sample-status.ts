import type { EngineStats } from '@ticksieve/engine';
import type { RuntimeStatus } from '@ticksieve/runtime';

const ENGINE: EngineStats = {
  symbols: 7,
  retiredSymbols: 0,
  residentSymbols: 5,
  windowBytes: 4000,
  newestEventUs: 1_700_000_000_000_000,
  ids: 100,
  storedIdBytes: 9000,
  recentIdBytes: 1000,
  indexBytes: 2000,
  filterBytes: 3000,
  filterFill: 0.25,
  filtersOverBudget: true,
  filterAbsentProbes: 500,
  filterFalsePositives: 4,
  pagesRead: 11,
  unmatchedAmendments: 2,
};

/** An instance that runs these partitions, the nth of which holds n hundred ids. */
export function sampleStatus(owned: readonly number[], changes: Partial<RuntimeStatus> = {}): RuntimeStatus {
  return {
    instanceId: 'a',
    ready: true,
    partitions: owned.map((partition, index) => ({
      partition,
      owner: { instanceId: changes.instanceId ?? 'a', local: true },
      standbys: [],
      local: { state: 'running', lag: 40 + partition, engine: { ...ENGINE, ids: 100 * (index + 1) } },
    })),
    counts: {
      read: 15,
      accepted: 10,
      duplicate: 3,
      skipped: 0,
      unidentified: 1,
      rejected: { conflict: 2 },
      events: { gap: 6 },
      refreshes: 0,
      bars: 0,
    },
    rejections: [],
    symbols: [],
    ...changes,
  };
}
