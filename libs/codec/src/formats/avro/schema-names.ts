import type { Schema } from 'avsc';

// Names play no part in Avro's encoding, and Java's producers write some that avsc refuses, such as the
// namespace `com.my-firm.md`. So avsc is shown each awkward character as `_`, its code, and `_`.

const KEYWORDS = /^(null|boolean|int|long|float|double|bytes|string|record|error|enum|array|map|fixed)$/;

function escapeName(name: unknown): unknown {
  if (typeof name !== 'string') return name;
  return name.replace(/^\d|[^A-Za-z\d]/g, (character) => `_${character.charCodeAt(0)}_`);
}

function escapeFullName(name: unknown): unknown {
  return typeof name === 'string' ? name.split('.').map(escapeName).join('.') : name;
}

export function unescapeNames(text: string): string {
  return text.replace(/_(\d+)_/g, (_, code: string) => String.fromCharCode(Number(code)));
}

/** What reading needs of a schema, under names that avsc takes. Whatever is malformed is left for avsc to refuse. */
export function withEscapedNames(schema: unknown): Schema {
  if (Array.isArray(schema)) return schema.map(withEscapedNames) as Schema;
  if (typeof schema !== 'object' || schema === null) return escapeFullName(schema) as Schema;
  const { type, name, namespace, fields, symbols, items, values, size, logicalType, scale } =
    schema as Record<string, unknown>;
  if (typeof type !== 'string' || !KEYWORDS.test(type)) return withEscapedNames(type ?? null);
  return {
    ...{ type, size, scale, ...(logicalType !== undefined && { logicalType }) },
    name: escapeFullName(name),
    namespace: escapeFullName(namespace),
    symbols: Array.isArray(symbols) ? symbols.map(escapeName) : symbols,
    items: items && withEscapedNames(items),
    values: values && withEscapedNames(values),
    fields: Array.isArray(fields) ? fields.map(escapeField) : fields,
  } as Schema;
}

function escapeField({ name, type, aliases }: Record<string, unknown>): object {
  return {
    name: escapeName(name),
    type: withEscapedNames(type ?? null),
    aliases: Array.isArray(aliases) ? aliases.map(String).map(escapeName) : [],
  };
}
