import { sameBytes } from '@ticksieve/engine';
import type { RecordColumns } from '@ticksieve/runtime';
import { SchemaIdReader } from '../../registry/schema-id';
import type { RecordType, TypeSelector } from '../schema-format';
import type { ProtoMessage } from './message-tree';
import { ProtobufInput } from './protobuf-input';

// Message indexes follow the schema's id, in the value or in the header. They lead from the file's top-level
// messages down to the record's, as zigzag varints:
//  | count | index | index | ... |     and a count of 0 stands for the first message

/** Where the indexes that begin at `start` end. The selector has accepted them. */
export function afterIndexes(input: ProtobufInput, start: number): number {
  let at = input.varint(start);
  for (let left = input.low >>> 1; left > 0; left--) at = input.varint(at);
  return at;
}

export class MessageSelector implements TypeSelector {
  readonly #ids = new SchemaIdReader();
  readonly #input = new ProtobufInput();
  /** Where the latest record's indexes end. */
  #end = 0;

  constructor(
    readonly top: ProtoMessage[],
    readonly types: ReadonlyMap<ProtoMessage, RecordType>,
  ) {}

  typeOf(records: RecordColumns, row: number): RecordType | undefined {
    const input = this.#input;
    const { at: start, end, inHeader } = this.#ids.afterId(records, row);
    if (inHeader && start === end) return this.types.get(this.top[0]);
    input.use(records.bytes, records.view);
    let at = start;
    // No index needs more than five bytes, so junk never makes `varint` throw.
    const next = (): number => {
      const last = records.bytes.subarray(at, Math.min(at + 5, end)).findIndex((byte) => byte < 0x80);
      if (last < 0) return -1;
      at = input.integer(at, 'sint32');
      return input.low;
    };
    const count = next();
    let message: ProtoMessage | undefined = count === 0 ? this.top[0] : undefined;
    for (let depth = 0; depth < count && (depth === 0 || message !== undefined); depth++) {
      const index = next();
      // Python's serializer also counts a map's entry message, which the registry's text may leave out.
      message = (message?.nested ?? this.top)[index] ?? message?.nestedAmongMaps?.[index];
    }
    this.#end = at;
    return message && this.types.get(message);
  }

  runEnd(records: RecordColumns, first: number, limit: number): number {
    const { at, inHeader } = this.#ids.afterId(records, first);
    // Records whose header names the schema share a run only where all of the header is the same.
    if (inHeader) return limit;
    if (this.typeOf(records, first) === undefined) return first + 1;
    const { view, valueAt, valueLength } = records;
    const skipped = at - valueAt[first];
    const length = this.#end - at;
    let row = first + 1;
    while (
      row < limit &&
      valueLength[row] >= skipped + length &&
      sameBytes(view, valueAt[row] + skipped, length, view, at)
    )
      row++;
    return row;
  }
}
