import type { ReferencedSchema, Registry, StoredSchema } from '../registry/registry';
import { AVRO } from './avro/avro-format';
import { JSON_SCHEMA } from './json-schema/json-schema-format';
import { PROTOBUF } from './protobuf/protobuf-format';
import type { Schema, SchemaFormat } from './schema-format';

const MAX_SCHEMA_BYTES = 1 << 20;

/** By the registry's `schemaType`. */
const FORMATS = new Map<string, SchemaFormat>([
  ['AVRO', AVRO],
  ['PROTOBUF', PROTOBUF],
  ['JSON', JSON_SCHEMA],
]);

export function formatOf({ schemaType = 'AVRO' }: StoredSchema): SchemaFormat | undefined {
  return FORMATS.get(schemaType);
}

/** Parses a stored schema. The message of an error that it throws is worded to follow the schema's name. */
export function parseStored(stored: StoredSchema, references: readonly ReferencedSchema[] = []): Schema {
  const format = formatOf(stored);
  if (format === undefined)
    throw new Error(`is of the type ${stored.schemaType?.slice(0, 40)}, which is not read`);
  try {
    if ([stored, ...references].some(({ schema }) => schema.length > MAX_SCHEMA_BYTES))
      throw new Error('it is larger than 1 MiB');
    return format.parse(stored.schema, references);
  } catch (error) {
    throw new Error(cannotBeRead(stored, error), { cause: error });
  }
}

export function cannotBeRead(stored: StoredSchema, error: unknown): string {
  return `cannot be read as ${formatOf(stored)?.name}: ${(error as Error).message.slice(0, 300)}`;
}

/** Undefined for a schema that cannot be read. Its own records say what is wrong with it. */
export async function parseIfReadable(registry: Registry, stored: StoredSchema): Promise<Schema | undefined> {
  const references = await registry.referencesOf(stored);
  try {
    return parseStored(stored, references);
  } catch {
    return undefined;
  }
}
