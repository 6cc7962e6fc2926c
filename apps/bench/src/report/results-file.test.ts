import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, it } from 'vitest';
import { fillTables } from './page';
import { mergeResult, readResults, summarise } from './results-file';
import { targetRows } from './targets';

const dir = mkdtempSync(join(tmpdir(), 'results-'));
afterAll(() => rmSync(dir, { recursive: true }));

const result = (tables, toy = false) => ({
  toy,
  date: '2026-01-01',
  seconds: 1,
  machine: 'm',
  node: 'v20',
  tables,
});
const drainRatios = [
  { throughput: 6, perCpuSecond: 7, memory: 0.4 },
  { throughput: 5, perCpuSecond: 8, memory: 0.3 },
];

it('merges suites, and takes the worse id kind for each headline ratio', () => {
  const path = join(dir, 'merged.json');
  mergeResult(path, 'drain', result({ drainRatios }));
  expect(readResults(path).vsKafkaStreams).toEqual({
    throughput: 5,
    perCpuSecond: 7,
    p99: null,
    memory: 0.4,
  });
  mergeResult(path, 'latency', result({ latencyRatios: [{ p99: 0.25 }] }));
  expect(readResults(path).vsKafkaStreams).toEqual({
    throughput: 5,
    perCpuSecond: 7,
    p99: 0.25,
    memory: 0.4,
  });
});

it('judges each target by its worst row, and leaves it open until it is measured', () => {
  const variants = [
    { case: 'JSON input', timesTheOther: 1.9 },
    { case: 'JSON output', timesTheOther: 1.6 },
    { case: 'lz4 output', timesTheOther: 3 },
    { case: 'one worker' },
  ];
  const rows = targetRows({ drainRatios, variants });
  const judged = (start) => rows.find(({ measure }) => measure.startsWith(start));
  expect(judged('Ticks a second, against')).toMatchObject({ measured: 5, met: true });
  expect(judged('Peak resident')).toMatchObject({ measured: 0.4, met: true });
  expect(judged('Other feeds')).toMatchObject({ measured: 1.9, met: false });
  expect(judged('JSON output')).toMatchObject({ measured: 1.6, met: true });
  expect(judged('Bytes')).toMatchObject({ measured: null, met: null });
});

it('never mixes toy figures with real ones', () => {
  const path = join(dir, 'sizes.json');
  mergeResult(path, 'drain', result({ drainRatios }, true));
  expect(() => fillTables('', readResults(path))).toThrow(/toy/);
  mergeResult(path, 'engine', result({}));
  expect(Object.keys(readResults(path).suites)).toEqual(['engine']);
});

it('replaces stale figures in a page, and leaves its text alone', () => {
  const page = 'a\n<!-- table: engine -->\nstale\n<!-- end -->\nb\n<!-- table: idle -->\nstale\n<!-- end -->';
  const engine = [{ case: 'x', ticksPerSecond: 3_141_592.6, longestPauseMs: 12.345, hash: 'not shown' }];
  expect(
    fillTables(page, summarise({ engine: result({ engine }) }))
      .split('\n')
      .filter(Boolean),
  ).toEqual([
    ...[
      'a',
      '<!-- table: engine -->',
      '| Case | Ticks per second | Longest pause, ms |',
      '| --- | --: | --: |',
    ],
    ...[
      '| x | 3,140,000 | 12.3 |',
      '<!-- end -->',
      'b',
      '<!-- table: idle -->',
      'Not measured.',
      '<!-- end -->',
    ],
  ]);
});

it('shows only measured targets, and gives suites that ran alike one row of conditions', () => {
  const page = '<!-- table: targets -->\n<!-- end -->\n<!-- table: conditions -->\n<!-- end -->';
  const suites = { drain: result({ drainRatios }), sort: { ...result({}), options: '--runs 1' } };
  const filled = fillTables(page, summarise(suites));
  expect(filled).toContain('| Ticks a second, against Kafka Streams | 5 | at least 3 | yes |');
  expect(filled).not.toContain('Polars');
  expect(filled).toContain('| 2026-01-01 | m | v20 | drain, sort (`--runs 1`) |');
});
