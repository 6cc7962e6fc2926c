import { viewOf } from '@ticksieve/engine';
import type { Fault } from '../../mapping/fault';
import type { Plan } from '../../mapping/plan';
import { TopicMapper } from '../../topics/topic-mapper';
import type { Plans, ValueReader, ValueReaders } from '../../topics/value-readers';
import { schemaIdOf } from '../avro/avro-input';
import type { CompiledReader } from '../reader-source';
import { JsonScanner } from './json-scanner';

const NAMES_A_SCHEMA: Fault = {
  detail: "the record is not plain JSON, and starts like the registry's wire format",
  advice: 'Set input.format to avro, protobuf or json-schema, or to auto.',
};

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

  readonly read: CompiledReader = ({ bytes, view, valueAt, valueLength }, _batch, shift, from, to, onRow) => {
    this.mapper.cells.shift = this.#transcoder === undefined ? shift : undefined;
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
