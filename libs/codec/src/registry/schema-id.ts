import { sameBytes } from '@ticksieve/engine';
import { HeaderFinder, type RecordColumns } from '@ticksieve/runtime';
import { FRAME_BYTES, schemaIdOf } from '../formats/avro/avro-input';

// A record names its schema in the header `__value_schema_id`, and else in a prefix of its value:
//  | 0 | id, 4 bytes, big-endian |     in either place
//  | 1 | GUID, 16 bytes          |     in the header
// Protobuf's message indexes follow, in the same place.
const HEADER = '__value_schema_id';
const GUID_FRAME_BYTES = 17;

/** A number is an id from the value's prefix. Text is an id or a GUID from the header, and the value has no prefix. */
export type SchemaId = number | string;

export function prefixBytesOf(id: SchemaId): number {
  return typeof id === 'number' ? FRAME_BYTES : 0;
}

export function isGuid(id: SchemaId): boolean {
  return typeof id === 'string' && id.includes('-');
}

/** Finds the schema that a record names. */
export class SchemaIdReader {
  readonly #header: HeaderFinder | undefined;

  constructor(readsHeader = true) {
    if (readsHeader) this.#header = new HeaderFinder(HEADER);
  }

  /** Undefined for a record that is not in Confluent's wire format. */
  idOf(records: RecordColumns, row: number): SchemaId | undefined {
    const { bytes, view, valueAt, valueLength } = records;
    const header = this.#headerOf(records, row);
    if (header === undefined) {
      const id = schemaIdOf(view, valueAt[row], valueLength[row]);
      return id !== undefined && id >= 0 ? id : undefined;
    }
    if (bytes[header.valueAt] === 0) return String(view.getInt32(header.valueAt + 1));
    return Buffer.from(bytes.buffer, bytes.byteOffset + header.valueAt + 1, GUID_FRAME_BYTES - 1)
      .toString('hex')
      .replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  }

  /** What follows the id of a record that has one, up to the end of the header or the value. */
  afterId(records: RecordColumns, row: number): { at: number; end: number; inHeader: boolean } {
    const header = this.#headerOf(records, row);
    const start = header?.valueAt ?? records.valueAt[row];
    return {
      at: start + (records.bytes[start] === 0 ? FRAME_BYTES : GUID_FRAME_BYTES),
      end: start + (header?.valueLength ?? records.valueLength[row]),
      inHeader: header !== undefined,
    };
  }

  /** True for a value that does not even begin like the wire format, and has no header that names a schema. */
  isPlain(records: RecordColumns, row: number): boolean {
    const { bytes, valueAt, valueLength } = records;
    return valueLength[row] > 0 && bytes[valueAt[row]] !== 0 && this.#headerOf(records, row) === undefined;
  }

  /** Where the records end that name their schema just as the one at `first` does, at `limit` at most. */
  runEnd(records: RecordColumns, first: number, limit: number): number {
    const { view, valueAt, valueLength } = records;
    const header = this.#headerOf(records, first);
    let row = first + 1;
    if (header !== undefined) {
      const { valueAt: at, valueLength: length } = header;
      while (
        row < limit &&
        this.#headerOf(records, row)?.valueLength === length &&
        sameBytes(view, header.valueAt, length, view, at)
      )
        row++;
      return row;
    }
    const id = schemaIdOf(view, valueAt[first], valueLength[first]);
    if (id === undefined) {
      if (!this.isPlain(records, first)) return row;
      while (row < limit && this.isPlain(records, row)) row++;
      return row;
    }
    while (
      row < limit &&
      schemaIdOf(view, valueAt[row], valueLength[row]) === id &&
      this.#headerOf(records, row) === undefined
    )
      row++;
    return row;
  }

  /** Returns the header finder if it has found a sound header on a record that has a value. */
  #headerOf(records: RecordColumns, row: number): HeaderFinder | undefined {
    const header = this.#header;
    if (header === undefined || !header.find(records, row) || records.valueLength[row] <= 0) return undefined;
    const { valueAt, valueLength } = header;
    const magic = records.bytes[valueAt];
    const isId = magic === 0 && valueLength >= FRAME_BYTES && records.bytes[valueAt + 1] < 0x80;
    return isId || (magic === 1 && valueLength >= GUID_FRAME_BYTES) ? header : undefined;
  }
}
