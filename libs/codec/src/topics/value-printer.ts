import { isUtf8 } from 'node:buffer';
import { decodeText, viewOf } from '@ticksieve/engine';
import { FRAME_BYTES, schemaIdOf } from '../avro/avro-input';
import { avroToJson } from '../avro/avro-text';
import { ownType } from '../avro/own-types';
import { requireRegistry, type Registry } from '../avro/registry';
import { parseSchema } from '../avro/schema-tree';
import { JsonScanner } from '../json/json-scanner';
import { Cells } from '../mapping/cells';
import { rejectedJson } from './rejected-record';

export interface ValuePrinter {
  /** One line of JSON, without its line end. A value that cannot be decoded is shown in base64. */
  print(value: Uint8Array | null): Promise<string>;
}

type Print = (value: Uint8Array) => string;

const MAX_SCHEMAS = 4096;

const undecoded: Print = (value) =>
  JSON.stringify({ undecoded_base64: Buffer.from(value).toString('base64') });

/** Prints events and rejections the same whether they were written as Avro or as JSON. */
export function createValuePrinter(registry?: Registry): ValuePrinter {
  const printers = new Map<number, Print>();
  const scanner = new JsonScanner([], new Cells(0));
  return {
    async print(value) {
      if (value === null) return 'null';
      const view = viewOf(value);
      const id = schemaIdOf(view, 0, value.length);
      if (id === undefined) {
        const isJson = isUtf8(value) && scanner.scan(value, view, 0, value.length) === undefined;
        // In JSON a raw line end can only be white space.
        return isJson
          ? decodeText(value)
              .replace(/[\r\n]/g, ' ')
              .trim()
          : undecoded(value);
      }
      const print = printers.get(id) ?? (await avroPrinter(requireRegistry(registry), id));
      if (printers.size < MAX_SCHEMAS) printers.set(id, print);
      try {
        return print(value);
      } catch {
        return undecoded(value);
      }
    },
  };
}

async function avroPrinter(registry: Registry, id: number): Promise<Print> {
  const stored = id < 0 ? undefined : await registry.schema(id);
  if (stored === undefined) return undecoded;
  const references = await registry.referencesOf(stored);
  try {
    const root = parseSchema(stored.schema, references);
    const name = root.type === 'record' ? root.name : '';
    if (name !== 'ticksieve.Event' && name !== 'ticksieve.Rejected')
      return (value) => avroToJson(root, value);
    const type = ownType(stored.schema);
    const toJson = name === 'ticksieve.Event' ? eventJson : rejectedJson;
    return (value) => toJson(type.fromBuffer(Buffer.from(value.subarray(FRAME_BYTES))));
  } catch {
    return undecoded;
  }
}

function eventJson(event: Record<string, unknown>): string {
  const applies = (key: string): boolean => event[key] !== null || (key === 'value' && event.alert !== null);
  return JSON.stringify(event, Object.keys(event).filter(applies));
}
