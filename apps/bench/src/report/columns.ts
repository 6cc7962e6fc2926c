import type { Row } from '../suite';

/** The columns that the page shows of each table. The results file keeps all of them. */
const SHOWN: Readonly<Partial<Record<string, readonly string[]>>> = {
  drain: ['ids', 'program', 'ticksPerSecond', 'ticksPerCpuSecond', 'peakResidentMb'],
  latency: ['program', 'ticksPerSecond', 'commitEveryMs', 'p50Ms', 'p99Ms', 'appCores', 'brokerCores'],
  recovery: ['case', 'program', 'firstOutputSeconds', 'everyPartitionSeconds'],
  variants: ['case', 'ticksPerSecond', 'ofTheWorkload', 'peakResidentMb', 'timesTheOther'],
  repartition: ['input', 'ticksPerSecond'],
  memory: ['case', 'command', 'workers', 'beyondBudgetsMb'],
  soakLevels: ['measure', 'middleThirdMb', 'lastThirdMb'],
  symbols: ['case', 'peakMemoryMb', 'diskMb', 'topicBytesEach'],
  engine: ['case', 'ticksPerSecond', 'longestPauseMs'],
  scaling: ['case', 'scaledTickNs', 'costRatio'],
  replay: ['case', 'ticksPerSecond', 'peakResidentMb'],
  replayRatios: ['case', 'seconds', 'polarsSeconds', 'polarsResidentMb'],
  library: ['case', 'ticksPerSecond', 'against', 'timesTheOther'],
  manyIds: ['case', 'wrongVerdicts', 'ticksPerSecond', 'lastTenthSlowdown', 'peakResidentMb'],
  redis: ['ids', 'ticksPerSecond', 'redisTicksPerSecond', 'growthMb', 'redisGrowthMb'],
  sort: ['ids', 'dedupSeconds', 'sortSeconds'],
};

/** A table that is not listed keeps every column. */
export function shownColumns(table: string, row: Row): Row {
  return Object.fromEntries(Object.entries(row).filter(([key]) => SHOWN[table]?.includes(key) ?? true));
}
