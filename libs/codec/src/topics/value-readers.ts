import { viewOf } from '@ticksieve/engine';
import type { RecordColumns } from '@ticksieve/runtime';
import { schemaIdOf } from '../formats/avro/avro-input';
import { layoutOf } from '../formats/avro/avro-paths';
import { compileReader, type CompiledReader } from '../formats/avro/reader-compiler';
import { prefixBytesOf, type SchemaId } from '../registry/schema-id';
import type { AvroNode } from '../formats/avro/schema-tree';
import { JsonScanner } from '../formats/json/json-scanner';
import type { Fault } from '../mapping/fault';
import type { Plan } from '../mapping/plan';
import { TopicMapper } from './topic-mapper';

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

const NAMES_A_SCHEMA: Fault = {
  detail: "the record is not plain JSON, and starts like the registry's wire format",
  advice: 'Set input.format to avro, protobuf or json-schema, or to auto.',
};

export class AvroReader implements ValueReader {
  readonly mapper: TopicMapper;
  readonly read: CompiledReader;
  readonly damage: Fault;

  constructor(
    id: SchemaId,
    root: AvroNode,
    plan: Plan,
    readonly halt?: () => Error,
  ) {
    this.mapper = new TopicMapper(plan, layoutOf(root, plan.paths));
    this.read = compileReader(root, this.mapper, prefixBytesOf(id));
    this.damage = {
      detail: `the record does not fit its Avro schema, id ${id}: it is cut short, damaged or nested too deeply`,
    };
  }
}

export class JsonReader implements ValueReader {
  readonly mapper: TopicMapper;
  damage = NAMES_A_SCHEMA;
  readonly #scanner: JsonScanner;
  readonly #transcoder: Plan['transcoder'];

  /** Records that name a JSON Schema may have a prefix, and their schema may rule paths out. */
  constructor(
    plan: Plan,
    readonly prefixBytes = 0,
    has?: (path: string) => boolean,
    readonly halt?: () => Error,
  ) {
    this.mapper = new TopicMapper(
      plan,
      plan.paths.map((path) => (has?.(path) === false ? undefined : {})),
    );
    this.#scanner = new JsonScanner(plan.paths, this.mapper.cells);
    this.#transcoder = plan.transcoder;
  }

  readonly read: CompiledReader = (
    { bytes, view, valueAt, valueLength },
    _batch,
    _shift,
    from,
    to,
    onRow,
  ) => {
    for (let row = from; row < to; row++) {
      const at = valueAt[row];
      const damage = this.#scan(bytes, view, at + this.prefixBytes, at + valueLength[row]);
      if (damage !== undefined) {
        this.damage = damage;
        return row;
      }
      onRow?.(row);
    }
    return to;
  };

  #scan(bytes: Uint8Array, view: DataView, at: number, end: number): Fault | undefined {
    const text = this.#transcoder?.last(bytes.subarray(at, end));
    if (text !== undefined) return this.#scanner.scan(text, viewOf(text), 0, text.length);
    const isFramed = schemaIdOf(view, at, end - at) !== undefined;
    return isFramed ? NAMES_A_SCHEMA : this.#scanner.scan(bytes, view, at, end);
  }
}

export function jsonReaders(plans: Plans): ValueReaders {
  const forFeed = new JsonReader(plans.feed);
  const forMarked = new JsonReader(plans.marked);
  return {
    prepare: () => undefined,
    readerFor: (_records, _row, marked) => (marked ? forMarked : forFeed),
    runEnd({ valueLength }, row, spanEnd) {
      while (row < spanEnd && valueLength[row] > 0) row++;
      return row;
    },
  };
}
