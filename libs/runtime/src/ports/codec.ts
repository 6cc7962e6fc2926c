import type { Bar, CarriedField, Results, SieveEvent, TickBatch } from '@ticksieve/engine';
import type { RecordColumns, RecordWriter } from './records';

/** The `credit` of a mapping that has produced a valid tick. No number of bad records then stops the instance. */
export const FULL_CREDIT = Number.MAX_SAFE_INTEGER;

export interface DecoderOptions {
  /** For records that have been judged already, or are only sampled. No record stops it, and it registers no schema. */
  readonly review?: boolean;
  /** Used with `review`, to decode input exactly as release 0.1.0 did when it committed it. */
  readonly asFirstRelease?: boolean;
}

/** For each row, which elements of the record's list are to be judged: `count` of them, starting at `first`. */
export interface Lists {
  readonly first: Int32Array;
  readonly count: Int32Array;
}

/** Input records to ticks, under the configured format and mapping. */
export interface TickDecoder {
  /**
   * Clears `batch` and gives it a row for each of `records`, skipped or invalid ones included. `arrivalUs` is the
   * earlier of the record's timestamp and a mapped arrival time. Each row is read under the mapping of its origin's
   * topic. With `review`, that may also be the clean topic.
   *
   * Returns a promise only when it has to ask the registry. An outage rejects with `retry`, and the same
   * records can be decoded again. The result is false when a verdict rests on an answer that may change,
   * such as a schema id that the registry does not know.
   */
  decode(records: RecordColumns, batch: TickBatch): boolean | Promise<boolean>;
  /**
   * Only where a record may hold a list of ticks. It fills `lists` for the records that have elements, and leaves the
   * others' entries alone. `decode` must then be given a row for each element. It waits and answers as `decode` does.
   */
  readonly split?: (records: RecordColumns, lists: Lists) => boolean | Promise<boolean>;
  /**
   * The evidence that the mapping is right, for a decoder that may blame its mapping for bad records and stop. Good
   * records raise it, and the runtime stores it with each commit.
   */
  readonly credit?: number;
  /** Raises `credit` to what an earlier run has stored. */
  vouch?(credit: number): void;
}

export interface Rejection {
  readonly reason: string;
  readonly detail: string;
  readonly topic: string;
  readonly partition: number;
  /** The tick's place in its record's list, from 0. */
  readonly index?: number | null;
}

/** The values of the output topics. Each call writes one whole record. */
export interface OutputEncoder {
  /** Writes a standard tick, keyed by its symbol. Without it, a clean record has the input's bytes. */
  readonly clean?: (out: RecordWriter, batch: TickBatch, row: number) => void;
  /** What a features record takes from its row, besides the symbol, id and time. */
  readonly carry?: readonly CarriedField[];
  /** Writes a features record, keyed by the row's symbol. `headers` holds exactly the encoded headers. */
  features(
    out: RecordWriter,
    batch: TickBatch,
    results: Results,
    row: number,
    cause: 'tick' | 'idle',
    headers: DataView,
  ): void;
  /** The same for the topic of latest values, where there is one. */
  readonly latest?: OutputEncoder['features'];
  /** Only where there are bars. */
  readonly bar?: (out: RecordWriter, bar: Bar) => void;
  event(out: RecordWriter, event: SieveEvent): void;
  /** Writes a rejected record, which contains the whole input record. */
  rejected(out: RecordWriter, records: RecordColumns, row: number, rejection: Rejection): void;
}
