import { prefixBytesOf } from '../../registry/schema-id';
import { JsonReader } from '../json/json-reader';
import { jsonLine } from '../json/json-text';
import type { RecordType, SchemaFormat } from '../schema-format';
import { SchemaPaths } from './schema-paths';

/** A record is plain JSON after the schema's id. It is not validated: its producer has done that. */
export const JSON_SCHEMA: SchemaFormat = {
  name: 'JSON Schema',
  setting: 'json-schema',
  parse(schema, references) {
    const paths = new SchemaPaths(schema, references);
    const { title } = Object(paths.root) as { title?: unknown };
    const type: RecordType = {
      name: typeof title === 'string' ? title : undefined,
      has: (path) => paths.has(path),
      renamed: () => type,
      renameAdvice: () => "If it was renamed, map both names, as in { expr: 'old ?? new' }.",
      reader: (id, plan, halt) => new JsonReader(plan, prefixBytesOf(id), (path) => paths.has(path), halt),
      toJson: jsonLine,
    };
    return { types: [type] };
  },
};
