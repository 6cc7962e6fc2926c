import type { TickBatch } from '@ticksieve/engine';
import type { RecordColumns } from '@ticksieve/runtime';
import { AvroInput, DAMAGED, FRAME_BYTES, schemaIdOf } from '../avro/avro-input';
import { layoutOf } from '../avro/avro-paths';
import { compileReader, type CompiledReader } from '../avro/reader-compiler';
import type { AvroNode } from '../avro/schema-tree';
import { JsonScanner } from '../json/json-scanner';
import { Cells } from '../mapping/cells';
import type { Fault } from '../mapping/fault';
import type { Plan } from '../mapping/plan';
import { RowMapper } from '../mapping/row-mapper';

/** The first half of decoding a record. Its mapper does the second. */
export interface ValueReader {
  readonly mapper: RowMapper;
  read(records: RecordColumns, row: number, batch: TickBatch): Fault | undefined;
}

/** The readers of one format. */
export interface ValueReaders {
  /** Gets what these records need. Undefined where it is all at hand. */
  prepare(records: RecordColumns): Promise<void> | undefined;
  readerFor(records: RecordColumns, row: number, marked: boolean): ValueReader | Unreadable;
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

const LOOKS_LIKE_AVRO: Fault = {
  detail: 'the record is not JSON, and starts like Avro',
  advice: 'Set input.format to avro.',
};

export class AvroReader implements ValueReader {
  readonly mapper: RowMapper;
  readonly #read: CompiledReader;
  readonly #input = new AvroInput();
  readonly #damaged: Fault;

  constructor(id: number, root: AvroNode, plan: Plan) {
    this.mapper = new RowMapper(plan, layoutOf(root, plan.paths), new Cells(plan.paths.length));
    this.#read = compileReader(root, this.mapper);
    this.#damaged = {
      detail: `the record does not fit its Avro schema, id ${id}: it is cut short, damaged or nested too deeply`,
    };
  }

  read(records: RecordColumns, row: number, batch: TickBatch): Fault | undefined {
    const input = this.#input;
    if (input.view !== records.view) {
      input.bytes = records.bytes;
      input.view = records.view;
    }
    input.end = records.valueAt[row] + records.valueLength[row];
    try {
      this.#read(input, records.valueAt[row] + FRAME_BYTES, batch, row);
      return undefined;
    } catch (error) {
      if (error !== DAMAGED) throw error;
      return this.#damaged;
    }
  }
}

class JsonReader implements ValueReader {
  readonly mapper: RowMapper;
  readonly #scanner: JsonScanner;

  constructor(plan: Plan) {
    this.mapper = new RowMapper(
      plan,
      plan.paths.map(() => ({})),
      new Cells(plan.paths.length),
    );
    this.#scanner = new JsonScanner(plan.paths, this.mapper.cells);
  }

  read({ bytes, view, valueAt, valueLength }: RecordColumns, row: number): Fault | undefined {
    if (schemaIdOf(view, valueAt[row], valueLength[row]) !== undefined) return LOOKS_LIKE_AVRO;
    return this.#scanner.scan(bytes, view, valueAt[row], valueAt[row] + valueLength[row]);
  }
}

export function jsonReaders(plans: Plans): ValueReaders {
  const forFeed = new JsonReader(plans.feed);
  const forMarked = new JsonReader(plans.marked);
  return { prepare: () => undefined, readerFor: (_records, _row, marked) => (marked ? forMarked : forFeed) };
}
