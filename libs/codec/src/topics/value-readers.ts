import type { RecordColumns } from '@ticksieve/runtime';
import type { CompiledReader } from '../formats/reader-source';
import type { Fault } from '../mapping/fault';
import type { Plan } from '../mapping/plan';
import type { TopicMapper } from './topic-mapper';

/** The first half of decoding a run of records. Its mapper does the second, for one row at a time. */
export interface ValueReader {
  readonly mapper: TopicMapper;
  readonly read: CompiledReader;
  /** Why the latest `read` stopped early. */
  readonly damage: Fault;
  /** Set where no tick of these records may be judged. Gives the error that pauses their partition. */
  readonly halt?: () => Error;
}

/** Rows of a batch, as pairs of a first row and the row after the last. */
export type Spans = readonly number[];

/** The readers of one format. */
export interface ValueReaders {
  /** Gets what these records need. Undefined where it is all at hand. */
  prepare(records: RecordColumns, spans: Spans): Promise<void> | undefined;
  readerFor(records: RecordColumns, row: number, marked: boolean): ValueReader | Unreadable;
  /** Where the records that are framed like the one at `row` end. They all have values. Call `prepare` first. */
  runEnd(records: RecordColumns, row: number, spanEnd: number): number;
}

export interface Unreadable extends Fault {
  /** True when asking again later might give a reader. */
  readonly provisional?: boolean;
}

/** One plan for the feed's own records, and one for those that carry the marker. */
export interface Plans {
  readonly feed: Plan;
  readonly marked: Plan;
}
