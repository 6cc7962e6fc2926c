import { TINY_LIMITS, type Aggregate, type EngineSettings } from '@ticksieve/engine';
import type { RuntimeSettings, Tuning } from '@ticksieve/runtime';
import type { Chance } from './chance';

export const TOPICS = {
  input: 'raw',
  clean: 'clean',
  features: 'features',
  events: 'events',
  rejected: 'rejected',
};
export const SESSION_MS = 400;

const LARGEST_QTY: Aggregate = {
  empty: [0],
  add: (state, { qty }) => void (state[0] = Math.max(state[0], qty)),
  merge: (state, later) => void (state[0] = Math.max(state[0], later[0])),
  value: (state) => state[0],
};

const ENGINE: EngineSettings = {
  horizonUs: 1_200_000,
  maxFutureUs: 100_000,
  graceUs: 150_000,
  sequenceWindow: 16,
  features: [
    { name: 'volume', fn: 'volume', windowUs: 500_000 },
    { name: 'vwap', fn: 'vwap', last: 5 },
    { name: 'high', fn: 'high', windowUs: 900_000 },
    { name: 'largest', fn: 'custom', aggregate: LARGEST_QTY, revision: '1', windowUs: 500_000 },
  ],
  alerts: [{ name: 'busy', feature: 'volume', above: 20, clear: 12 }],
};

/** The engine settings that a deploy changes to. */
const CHANGED_ENGINE: EngineSettings = {
  ...ENGINE,
  horizonUs: 2_000_000,
  features: [...ENGINE.features, { name: 'count', fn: 'count', windowUs: 1_000_000 }],
};

const TUNING: Tuning = {
  sessionTimeoutMs: SESSION_MS,
  transactionTimeoutMs: 700,
  heartbeatMs: 70,
  checkpointEveryMs: 400,
  checkpointBytes: 8_192,
  pendingBytes: 4_096,
  restoreBytes: 1_024,
  batchRows: 8,
  producerPerPartition: false,
  quarantineMs: 300,
  topicCheckMs: 2_000,
  stopTimeoutMs: 3_000,
  engineLimits: TINY_LIMITS,
};

/** Production's behaviour at a fraction of its times and sizes. */
export const SIM_SETTINGS: RuntimeSettings = {
  app: 'sim',
  topics: TOPICS,
  engine: ENGINE,
  filter: 'bloom',
  mapping: '1',
  identity: { 'dedup.key': '[]' },
  partitioner: 'murmur2',
  repartition: false,
  patienceMs: 100,
  emit: 'all',
  commitEveryMs: 20,
  commitMinIntervalMs: 5,
  idleEveryMs: Infinity,
  dedupMemoryBytes: 1 << 20,
  windowMemoryBytes: 1 << 20,
  standbys: 0,
  tuning: TUNING,
};

/** The configurations of one run. An instance takes any of them each time that it starts. */
export function drawEditions(chance: Chance): RuntimeSettings[] {
  const first: RuntimeSettings = {
    ...SIM_SETTINGS,
    engine: chance.odds(0.1) ? { ...ENGINE, horizonUs: Infinity } : ENGINE,
    filter: chance.pick(['bloom', 'cuckoo'] as const),
    partitioner: chance.pick(['murmur2', 'crc32'] as const),
    repartition: chance.odds(0.2),
    emit: chance.odds(0.15) ? 'latest' : 'all',
    idleEveryMs: chance.odds(0.25) ? 200 : Infinity,
    dedupMemoryBytes: chance.pick([1, 4_096, 1 << 18]),
    windowMemoryBytes: chance.pick([1, 8_192, 1 << 18]),
    standbys: chance.pick([0, 0, 1, 2]),
    tuning: {
      ...TUNING,
      checkpointEveryMs: chance.pick([100, 400, 2_000]),
      batchRows: chance.pick([3, 8, 32]),
      producerPerPartition: chance.odds(0.1),
      engineLimits: {
        ...TINY_LIMITS,
        ...chance.pick([{}, {}, { filterBitsPerId: 0 }, { hashMask: 0x0300_0003 }]),
      },
    },
  };
  return [
    first,
    ...chance.pick([
      [],
      [],
      [{ ...first, mapping: '2' }],
      [{ ...first, mapping: '3', engine: CHANGED_ENGINE }],
    ]),
  ];
}
