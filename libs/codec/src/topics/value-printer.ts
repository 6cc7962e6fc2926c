import type { RecordColumns } from '@ticksieve/runtime';
import { ownType } from '../formats/avro/own-types';
import { requireRegistry, subjectOf, type Registry } from '../registry/registry';
import { prefixBytesOf, SchemaIdReader, type SchemaId } from '../registry/schema-id';
import { formatOf, parseIfReadable } from '../formats/schema-formats';
import { AVRO } from '../formats/avro/avro-format';
import { jsonLine } from '../formats/json/json-text';
import { rejectedJson } from './rejected-record';

export interface ValuePrinter {
  /** One line of JSON, without its line end. A value that cannot be decoded is shown in base64. */
  print(records: RecordColumns, row: number): Promise<string>;
}

/** `value` is that of the record at `row`, without its schema's id. */
type Print = (value: Uint8Array, records: RecordColumns, row: number) => string;

const MAX_SCHEMAS = 4096;

const undecoded = (value: Uint8Array): string =>
  JSON.stringify({ undecoded_base64: Buffer.from(value).toString('base64') });

/**
 * Prints events and rejections the same whether they were written as Avro or as JSON. `topic` is the one that
 * the values were first written to.
 */
export function createValuePrinter(registry?: Registry, topic?: string): ValuePrinter {
  const printers = new Map<SchemaId, Print>();
  const ids = new SchemaIdReader();
  return {
    async print(records, row) {
      const { bytes, valueAt, valueLength } = records;
      if (valueLength[row] < 0) return 'null';
      const value = bytes.subarray(valueAt[row], valueAt[row] + valueLength[row]);
      const id = ids.idOf(records, row);
      const print =
        id === undefined
          ? jsonLine
          : (printers.get(id) ?? (await schemaPrinter(requireRegistry(registry), id, topic)));
      if (print === undefined) return undecoded(value);
      if (id !== undefined && printers.size < MAX_SCHEMAS) printers.set(id, print);
      try {
        return print(value.subarray(id === undefined ? 0 : prefixBytesOf(id)), records, row);
      } catch {
        return undecoded(value);
      }
    },
  };
}

/** Undefined where there is no such schema, or it cannot be read. */
async function schemaPrinter(registry: Registry, id: SchemaId, topic?: string): Promise<Print | undefined> {
  const stored = await registry.schema(id, topic && subjectOf(topic));
  if (stored === undefined) return undefined;
  const schema = await parseIfReadable(registry, stored);
  if (schema === undefined) return undefined;
  const { types, selector } = schema;
  const name = formatOf(stored) === AVRO ? types[0].name : undefined;
  if (name === 'ticksieve.Event' || name === 'ticksieve.Rejected') {
    const toJson = name === 'ticksieve.Event' ? eventJson : rejectedJson;
    let type: ReturnType<typeof ownType> | undefined;
    return (value) => toJson((type ??= ownType(stored.schema)).fromBuffer(Buffer.from(value)));
  }
  return (value, records, row) => {
    const type = selector ? selector.typeOf(records, row) : types[0];
    if (type === undefined) throw new Error('the record names no message of its schema');
    return type.toJson(value, id);
  };
}

function eventJson(event: Record<string, unknown>): string {
  const applies = (key: string): boolean => event[key] !== null || (key === 'value' && event.alert !== null);
  return JSON.stringify(event, Object.keys(event).filter(applies));
}
