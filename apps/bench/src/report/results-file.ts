import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { cpus, totalmem, type } from 'node:os';
import type { Row, Tables } from '../suite';

export interface SuiteResult {
  readonly toy: boolean;
  readonly date: string;
  readonly seconds: number;
  readonly machine: string;
  readonly node: string;
  /** The options that changed the suite's method, as they were typed. */
  readonly options?: string;
  readonly tables: Tables;
}

export interface ResultsFile {
  /** Ours divided by the peer's. A figure is null until its suite has run. */
  readonly vsKafkaStreams: Readonly<Record<'throughput' | 'perCpuSecond' | 'p99' | 'memory', number | null>>;
  readonly suites: Readonly<Record<string, SuiteResult>>;
}

export function describeMachine(): string {
  return `${cpus().length} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB, ${type()}`;
}

export function tablesOf(suites: ResultsFile['suites']): Tables {
  return Object.fromEntries(Object.values(suites).flatMap(({ tables }) => Object.entries(tables)));
}

/** The worst of the rows that have the figure. */
export function worst(
  rows: readonly Row[] | undefined,
  key: string,
  pick: (...values: number[]) => number,
): number | null {
  const values = (rows ?? []).map((row) => row[key]).filter((value) => typeof value === 'number');
  return values.length > 0 ? pick(...values) : null;
}

export function summarise(suites: ResultsFile['suites']): ResultsFile {
  const { drainRatios, latencyRatios } = tablesOf(suites);
  return {
    vsKafkaStreams: {
      throughput: worst(drainRatios, 'throughput', Math.min),
      perCpuSecond: worst(drainRatios, 'perCpuSecond', Math.min),
      p99: worst(latencyRatios, 'p99', Math.max),
      memory: worst(drainRatios, 'memory', Math.max),
    },
    suites,
  };
}

export function readResults(path: string): ResultsFile {
  const text = existsSync(path) ? readFileSync(path, 'utf8') : '';
  return summarise(text === '' ? {} : ((JSON.parse(text) as Partial<ResultsFile>).suites ?? {}));
}

/** Replaces one suite and keeps the others of the same size, so that a long measurement can be made in parts. */
export function mergeResult(path: string, suite: string, result: SuiteResult): void {
  const kept = Object.entries(readResults(path).suites).filter(([, { toy }]) => toy === result.toy);
  writeFileSync(
    path,
    `${JSON.stringify(summarise({ ...Object.fromEntries(kept), [suite]: result }), null, 2)}\n`,
  );
}
