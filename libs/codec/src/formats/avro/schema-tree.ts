import type { Schema, Type, types } from 'avsc';
import { avsc } from '../../libraries';
import { unescapeNames, withEscapedNames } from './schema-names';

interface Annotation {
  readonly logicalType?: string;
  readonly scale?: unknown;
}

export interface AvroField {
  readonly name: string;
  readonly aliases: readonly string[];
  readonly node: AvroNode;
}

export interface AvroRecord {
  readonly type: 'record';
  readonly name: string;
  readonly fields: AvroField[];
  /** True when a value takes no bytes, so that a list may claim any number of them. */
  empty: boolean;
}

/** A schema with its names resolved. It may have cycles. */
export type AvroNode =
  | { readonly type: 'null' | 'boolean' | 'float' | 'double' | 'string' }
  | { readonly type: 'int'; readonly logical: string | undefined }
  | { readonly type: 'long'; readonly logical: string | undefined }
  // `scale` is set for a decimal, and `size` for a fixed.
  | { readonly type: 'bytes'; readonly size: number | undefined; readonly scale: number | undefined }
  | { readonly type: 'enum'; readonly symbols: readonly string[] }
  | { readonly type: 'array' | 'map'; readonly item: AvroNode }
  | { readonly type: 'union'; readonly branches: readonly AvroNode[] }
  | AvroRecord;

const MAX_SCALE = 1000;

export function isEmpty(node: AvroNode): boolean {
  return (
    node.type === 'null' ||
    (node.type === 'bytes' && node.size === 0) ||
    (node.type === 'record' && node.empty)
  );
}

/** Has avsc parse and check a schema. `references` define the names that it uses, and come in the order needed. */
export function parseSchema(schema: string, references: readonly string[] = []): AvroNode {
  const texts = [...references, schema];
  const annotations = new Map<Type, Annotation>();
  const entered = new Set<unknown>();
  const options = {
    registry: {},
    wrapUnions: true,
    omitRecordMethods: true,
    // avsc keeps no trace of a logical type that it has no class for.
    typeHook(inner: Schema): Type | undefined {
      if (typeof inner !== 'object' || !('logicalType' in inner) || entered.has(inner)) return undefined;
      entered.add(inner);
      const type = avsc().Type.forSchema(inner, options);
      annotations.set(type, inner as Annotation);
      return type;
    },
  };
  try {
    const parsed = texts.map((text) => avsc().Type.forSchema(withEscapedNames(JSON.parse(text)), options));
    return toNode(parsed[references.length], annotations, new Map());
  } catch (error) {
    throw new Error(unescapeNames((error as Error).message), { cause: error });
  }
}

/** Throws for a schema that release 0.1.0 could not read, since it gave avsc the names as they are. */
export function checkAsFirstRelease(schema: string, references: readonly string[]): void {
  const options = { registry: {}, wrapUnions: true };
  const withoutDefaults = (key: string, value: unknown): unknown => (key === 'default' ? undefined : value);
  for (const text of [...references, schema])
    avsc().Type.forSchema(JSON.parse(text, withoutDefaults), options);
}

function toNode(
  type: Type,
  annotations: ReadonlyMap<Type, Annotation>,
  records: Map<Type, AvroRecord>,
): AvroNode {
  const convert = (inner: unknown): AvroNode => toNode(inner as Type, annotations, records);
  const { logicalType, scale = 0 } = annotations.get(type) ?? {};
  switch (type.typeName) {
    case 'null':
    case 'boolean':
    case 'float':
    case 'double':
    case 'string':
      return { type: type.typeName };
    case 'int':
    case 'long':
      return { type: type.typeName, logical: logicalType };
    case 'bytes':
    case 'fixed':
      return {
        type: 'bytes',
        size: type.typeName === 'fixed' ? (type as types.FixedType).size : undefined,
        scale: logicalType === 'decimal' ? checkedScale(scale) : undefined,
      };
    case 'enum':
      return { type: 'enum', symbols: (type as types.EnumType).symbols.map(unescapeNames) };
    case 'array':
      return { type: 'array', item: convert((type as types.ArrayType).itemsType) };
    case 'map':
      return { type: 'map', item: convert((type as types.MapType).valuesType) };
    case 'union:wrapped':
      return { type: 'union', branches: (type as types.WrappedUnionType).types.map(convert) };
  }
  const known = records.get(type);
  if (known !== undefined) return known;
  const record: AvroRecord = {
    type: 'record',
    name: unescapeNames(type.name ?? ''),
    fields: [],
    empty: false,
  };
  records.set(type, record);
  for (const field of (type as types.RecordType).fields)
    record.fields.push({
      name: unescapeNames(field.name),
      aliases: field.aliases.map(unescapeNames),
      node: convert(field.type),
    });
  record.empty = record.fields.every(({ node }) => isEmpty(node));
  return record;
}

function checkedScale(scale: unknown): number {
  if (typeof scale === 'number' && Number.isInteger(scale) && scale >= 0 && scale <= MAX_SCALE) return scale;
  throw new Error(`a decimal has the scale ${JSON.stringify(scale)}`);
}
