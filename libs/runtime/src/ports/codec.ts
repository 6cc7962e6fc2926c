import type { Results, SieveEvent, TickBatch } from '@ticksieve/engine';
import type { RecordColumns, RecordWriter } from './records';

/** Input records to ticks, under the configured format and mapping. */
export interface TickDecoder {
  /**
   * Clears `batch` and gives it one row a record, skipped or invalid ones included. `arrivalUs` is the
   * earlier of the record's timestamp and a mapped arrival time.
   *
   * Returns a promise only when it has to ask the registry. An outage rejects with `retry`, and the same
   * records can be decoded again. The result is false when a verdict rests on an answer that may change,
   * such as a schema id that the registry does not know.
   */
  decode(records: RecordColumns, batch: TickBatch): boolean | Promise<boolean>;
}

export interface Rejection {
  readonly reason: string;
  readonly detail: string;
  readonly topic: string;
  readonly partition: number;
}

/** The values of the output topics. Each call writes one whole record. */
export interface OutputEncoder {
  /** Keyed by the row's symbol. `headers` is encoded and whole. */
  features(
    out: RecordWriter,
    batch: TickBatch,
    results: Results,
    row: number,
    cause: 'tick' | 'idle',
    headers: DataView,
  ): void;
  event(out: RecordWriter, event: SieveEvent): void;
  /** Keeps the input record whole. */
  rejected(out: RecordWriter, records: RecordColumns, row: number, rejection: Rejection): void;
}
