import type { Row, Tables } from '../suite';
import { worst } from './results-file';

type Target = readonly [
  measure: string,
  rows: readonly Row[] | undefined,
  key: string,
  bound: 'at least' | 'at most',
  limit: number,
];

function targets({
  drainRatios,
  latencyRatios,
  engine,
  scaling,
  variants,
  repartition,
  stateBytes,
  manyIds,
  redis,
  sort,
  replayRatios,
  library,
  memory,
  soakLevels,
  symbols,
}: Tables): Target[] {
  const cases = (rows: readonly Row[] | undefined, pattern: RegExp): Row[] | undefined =>
    rows?.filter((row) => pattern.test(String(row.case)));
  const replayToText = cases(replayRatios, /to JSON Lines/);
  const batches = cases(engine, /in batches/);
  const jsonOutput = cases(variants, /^JSON output/);
  const otherVariants = variants?.filter((row) => !jsonOutput?.includes(row));
  return [
    ['Ticks a second, against Kafka Streams', drainRatios, 'throughput', 'at least', 3],
    ['Ticks for each CPU-second, against Kafka Streams', drainRatios, 'perCpuSecond', 'at least', 4],
    ['Peak resident memory, against Kafka Streams', drainRatios, 'memory', 'at most', 0.4],
    ['p99 latency, against Kafka Streams', latencyRatios, 'p99', 'at most', 0.5],
    ['Ticks a second through repartition, against keyed input', repartition, 'ofTheFirst', 'at least', 0.5],
    ['CPU with the broker at a steady load, against Kafka Streams', latencyRatios, 'cpu', 'at most', 1],
    ['Speed of replay to JSON Lines, against Polars', replayToText, 'speedRatio', 'at least', 1],
    ['Memory of replay to JSON Lines, against Polars', replayToText, 'memoryRatio', 'at most', 0.333],
    [
      'Speed of replay to Parquet, against Polars',
      cases(replayRatios, /to Parquet/),
      'speedRatio',
      'at least',
      1.5,
    ],
    ['The engine alone, ticks a second', batches, 'ticksPerSecond', 'at least', 1_500_000],
    ['The engine alone, longest pause in ms', batches, 'longestPauseMs', 'at most', 10],
    ['Other feeds and settings, against the last release', otherVariants, 'timesTheOther', 'at least', 2],
    ['JSON output, against the last release', jsonOutput, 'timesTheOther', 'at least', 1.5],
    [
      'Ticks a second with three expressions, against none',
      cases(variants, /three expressions/),
      'ofTheWorkload',
      'at least',
      0.85,
    ],
    [
      'Ticks a second with 16 filtered or expression features and bars, against the defaults',
      cases(variants, /^16 filtered/),
      'ofTheWorkload',
      'at least',
      0.6,
    ],
    [
      'Ticks a second from Protobuf, against Avro',
      cases(variants, /^Protobuf/),
      'ofTheWorkload',
      'at least',
      0.7,
    ],
    [
      'Bytes written to the state topic for a tick',
      cases(stateBytes, /^this/),
      'bytesPerTick',
      'at most',
      200,
    ],
    ['100 million ids, ticks a second', manyIds, 'ticksPerSecond', 'at least', 400_000],
    ['100 million ids, resident MB', manyIds, 'peakResidentMb', 'at most', 512],
    ['100 million ids, cost of the last tenth against the first', manyIds, 'lastTenthSlowdown', 'at most', 2],
    ['10 million ids, ticks a second against Redis', redis, 'rateRatio', 'at least', 1],
    ['10 million ids, memory against Redis', redis, 'memoryRatio', 'at most', 0.15],
    ['Time of dedup, against sort -u', sort, 'timeRatio', 'at most', 1],
    [
      "The library's push, against the last release",
      cases(library, /^push$/),
      'timesTheOther',
      'at least',
      3,
    ],
    [
      "The library's pushMany, against the last release",
      cases(library, /Many/),
      'timesTheOther',
      'at least',
      3,
    ],
    [
      "The library's columns, against the engine alone",
      cases(library, /Columns/),
      'timesTheOther',
      'at least',
      1,
    ],
    ['Resident MB beyond the budgets, for each worker', memory, 'beyondBudgetsMb', 'at most', 550],
    [
      "Memory, disk and state topic in the soak's last third, against its middle",
      soakLevels,
      'growth',
      'at most',
      1.1,
    ],
    ['Bytes in the state topic for a symbol that is seen once', symbols, 'topicBytesEach', 'at most', 300],
    ['Cost of 1-hour windows, against 1-second ones', cases(scaling, /^1-hour/), 'costRatio', 'at most', 1.5],
    ['Cost of newest-first input, against ordered', cases(scaling, /^newest/), 'costRatio', 'at most', 1.5],
    [
      'Nanoseconds a tick with 1,000 features',
      cases(scaling, /^1,000 features against/),
      'scaledTickNs',
      'at most',
      10_000,
    ],
    [
      'The same on 500 windows, or under 1,000 filters',
      cases(scaling, /^1,000 features (on|under)/),
      'scaledTickNs',
      'at most',
      10_000,
    ],
  ];
}

/** Each headline target beside the worst of the figures that it covers. */
export function targetRows(tables: Tables): Row[] {
  return targets(tables).map(([measure, rows, key, bound, limit]) => {
    const measured = worst(rows, key, bound === 'at least' ? Math.min : Math.max);
    const met = measured === null ? null : bound === 'at least' ? measured >= limit : measured <= limit;
    return { measure, measured, target: `${bound} ${limit.toLocaleString('en-US')}`, met };
  });
}
