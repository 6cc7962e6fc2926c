import type { TickBatch } from '@ticksieve/engine';
import type { Counts } from '../counts';
import type { RecordColumns } from './records';

export type SpanName = 'poll' | 'process' | 'commit' | 'checkpoint' | 'restore' | 'rebalance';
export type LogLevel = 'debug' | 'info' | 'warn' | 'error';
export type Fields = Readonly<Record<string, string | number | boolean | null>>;

/** The input partition that a span is about. */
export interface TopicPartition {
  readonly topic: string;
  readonly partition: number;
}

export interface Span {
  /** `records` counts input records, or pages for a checkpoint or a restore. */
  end(records: number, error?: unknown): void;
}

/** The encoded headers for the features records of some rows, by row. Each view holds exactly one record's headers. */
export type RowHeaders = ReadonlyMap<number, DataView>;

export interface CommitReport {
  readonly durationMs: number;
  /** From when the transaction's first record was polled until it was committed. */
  readonly latencyMs: number;
  readonly counts: Counts;
}

/** What the runtime tells telemetry. No call may throw or wait. Gauges are read from `Runtime.status`. */
export interface Probe {
  /** `poll` covers reading and decoding a batch, `process` the rest. `commit` and `rebalance` have no place. */
  span(name: SpanName, place?: TopicPartition): Span;
  /**
   * Called inside the `process` span, once a batch has its verdicts and before its outputs are written.
   * Never called for input that is run again. Both arguments are reused afterwards.
   */
  judged(span: Span, place: TopicPartition, records: RecordColumns, batch: TickBatch): RowHeaders | undefined;
  committed(report: CommitReport): void;
  /**
   * `message` is constant, so that repeats can be counted, and whatever varies goes in `fields`. A field named
   * `count` says how many things the call stands for, and is added up over the repeats.
   */
  log(level: LogLevel, message: string, fields?: Fields, span?: Span): void;
}

const SILENT_SPAN: Span = { end: () => undefined };

export const SILENT_PROBE: Probe = {
  span: () => SILENT_SPAN,
  judged: () => undefined,
  committed: () => undefined,
  log: () => undefined,
};
