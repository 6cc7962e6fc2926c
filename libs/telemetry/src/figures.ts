// The counters and gauges. They are read when somebody asks, so they cost processing nothing.
import type { Attributes, Meter } from '@opentelemetry/api';
import { Verdict, VERDICT_NAMES, type EngineStats } from '@ticksieve/engine';
import type { PartitionStatus, RuntimeStatus, SpanName } from '@ticksieve/runtime';

export interface Snapshot {
  readonly status: RuntimeStatus;
  readonly failures: Readonly<Record<SpanName, number>>;
  readonly cappedBatches: number;
}

type Point = readonly [value: number, attributes?: Attributes];
type Reading = (snapshot: Snapshot) => readonly Point[];
type Local = NonNullable<PartitionStatus['local']>;

const STATES: readonly Local['state'][] = ['restoring', 'running', 'paused', 'releasing'];
const EVENT_TYPES = ['gap', 'gap_filled', 'sequence_reset', 'alert_raised', 'alert_cleared'] as const;

function byPartition(read: (local: Local) => number | undefined, attributes?: Attributes): Reading {
  return ({ status }) =>
    status.partitions.flatMap(({ partition, local }): Point[] => {
      const value = local && read(local);
      return value !== undefined && Number.isFinite(value) ? [[value, { ...attributes, partition }]] : [];
    });
}

function byEngine(stat: keyof EngineStats, attributes?: Attributes): Reading {
  return byPartition(({ engine }) => engine && Number(engine[stat]), attributes);
}

function verdicts({ status: { counts } }: Snapshot): Point[] {
  return [
    ...(['accepted', 'duplicate', 'skipped'] as const).map((verdict): Point => [
      counts[verdict],
      { verdict },
    ]),
    ...VERDICT_NAMES.slice(Verdict.Invalid).map((reason): Point => [
      counts.rejected[reason] ?? 0,
      { verdict: 'rejected', reason },
    ]),
  ];
}

function memoryByTier(snapshot: Snapshot): Point[] {
  const tiers = {
    recent: 'recentIdBytes',
    index: 'indexBytes',
    filter: 'filterBytes',
    windows: 'windowBytes',
  } as const;
  return Object.entries(tiers).flatMap(([tier, stat]) => byEngine(stat, { tier })(snapshot));
}

function skew(snapshot: Snapshot): Point[] {
  const ids = byEngine('ids')(snapshot).map(([count]) => count);
  const total = ids.reduce((sum, count) => sum + count, 0);
  return [[total === 0 ? 1 : (Math.max(...ids) * ids.length) / total]];
}

function cpuSeconds(): Point[] {
  const { user, system } = process.cpuUsage();
  return [[(user + system) / 1e6]];
}

/** By name without the prefix. A name that ends in `_total` is a counter. */
const FIGURES: Readonly<Record<string, readonly [description: string, Reading]>> = {
  ready: [
    '1 when in the group and in reach of Kafka, with every partition restored.',
    ({ status }) => [[Number(status.ready)]],
  ],
  kafka_reachable: [
    '0 when no broker has answered for about three seconds.',
    ({ status }) => [[Number(status.kafkaSilentMs === undefined)]],
  ],
  partitions: [
    'Partitions owned, by state.',
    ({ status }) =>
      STATES.map((state) => [status.partitions.filter((it) => it.local?.state === state).length, { state }]),
  ],
  ticks_total: ['Committed verdicts.', verdicts],
  unidentified_total: [
    'Accepted ticks with neither an id nor a sequence number.',
    ({ status }) => [[status.counts.unidentified]],
  ],
  events_total: [
    'Committed gap, sequence and alert events.',
    ({ status }) => EVENT_TYPES.map((type) => [status.counts.events[type] ?? 0, { type }]),
  ],
  bars_total: ['Committed bars, with each revision counted.', ({ status }) => [[status.counts.bars]]],
  idle_refreshes_total: [
    'Committed refreshes of quiet symbols.',
    ({ status }) => [[status.counts.refreshes]],
  ],
  failures_total: [
    'Operations that failed.',
    ({ failures }) => Object.entries(failures).map(([operation, count]) => [count, { operation }]),
  ],
  lag_records: [
    "Offsets between the committed one and the input's stable end. Absent while unknown.",
    byPartition(({ lag }) => lag),
  ],
  event_time_lag_seconds: [
    'Wall clock minus the newest accepted event time.',
    byPartition(({ engine }) =>
      engine?.symbols ? Date.now() / 1e3 - engine.newestEventUs / 1e6 : undefined,
    ),
  ],
  symbols: ['Symbols known.', byEngine('symbols')],
  resident_symbols: ['Symbols in memory.', byEngine('residentSymbols')],
  ids: ['Ids stored, including expired ones that are not collected yet.', byEngine('ids')],
  stored_id_bytes: ['Size of the stored ids.', byEngine('storedIdBytes')],
  state_memory_bytes: ['State in memory, by tier.', memoryByTier],
  partition_skew_ratio: ["Ids in this worker's fullest partition over its mean. 1 is even.", skew],
  filter_fill_ratio: ['Share of filter bits or slots in use.', byEngine('filterFill')],
  filter_over_budget: ['1 when the filters have outgrown dedup.memory.', byEngine('filtersOverBudget')],
  filter_absent_probes_total: [
    'Filter probes for an id that it does not hold.',
    byEngine('filterAbsentProbes'),
  ],
  filter_false_positives_total: ['Such probes that were answered "maybe".', byEngine('filterFalsePositives')],
  pages_read_total: ['State pages read from disk.', byEngine('pagesRead')],
  unmatched_amendments: [
    'Cancels and corrections whose trade has not arrived.',
    byEngine('unmatchedAmendments'),
  ],
  trace_capped_batches_total: [
    'Batches in which the cap left sampled ticks untraced.',
    ({ cappedBatches }) => [[cappedBatches]],
  ],
  process_resident_bytes: ['Resident memory of the whole process.', () => [[process.memoryUsage.rss()]]],
  process_cpu_seconds_total: ['CPU time of the whole process.', cpuSeconds],
};

export function observeFigures(meter: Meter, takeSnapshot: () => Snapshot): void {
  const figures = Object.entries(FIGURES).map(([name, [description, read]]) => {
    const create = name.endsWith('_total') ? 'createObservableCounter' : 'createObservableGauge';
    return { instrument: meter[create](`ticksieve_${name}`, { description }), read };
  });
  meter.addBatchObservableCallback(
    (result) => {
      const snapshot = takeSnapshot();
      for (const { instrument, read } of figures) {
        for (const [value, attributes] of read(snapshot)) result.observe(instrument, value, attributes);
      }
    },
    figures.map(({ instrument }) => instrument),
  );
}
