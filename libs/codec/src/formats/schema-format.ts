import type { RecordColumns } from '@ticksieve/runtime';
import type { InputFormat } from '../input-settings';
import type { Plan } from '../mapping/plan';
import type { ReferencedSchema } from '../registry/registry';
import type { SchemaId } from '../registry/schema-id';
import type { ValueReader } from '../topics/value-readers';

/** One of the registry's types of schema. Each has a folder here, and a line in `schema-formats.ts`. */
export interface SchemaFormat {
  /** The format's name in messages. */
  readonly name: string;
  /** The format's name in `input.format`. */
  readonly setting: InputFormat;
  /** Throws for a schema that cannot be read. Each reference comes after those that it needs. */
  parse(schema: string, references: readonly ReferencedSchema[]): Schema;
}

export interface Schema {
  /** The kinds of record that it defines. Only Protobuf has more than one. */
  readonly types: readonly RecordType[];
  /** Set where each record says which of the types it is. */
  readonly selector?: TypeSelector;
}

export interface TypeSelector {
  /** Undefined where the record names no type of this schema. */
  typeOf(records: RecordColumns, row: number): RecordType | undefined;
  /**
   * Returns the end of the run of records that name the same type as the one at `first`. All records up to `limit` have
   * its schema.
   */
  runEnd(records: RecordColumns, first: number, limit: number): number;
}

export interface RecordType {
  /** The full name, which all its versions share. */
  readonly name: string | undefined;
  /** False where no record of this type can have a value at the path. */
  has(path: string): boolean;
  /** Some of the type's paths, from which to suggest one for a mistyped name. */
  paths?(): string[];
  /**
   * The type with each renamed field under the name that the plan looks for. What the subject's `versions` show
   * counts only for the `shared` slots.
   */
  renamed(plan: Plan, versions: readonly RecordType[], shared: readonly number[]): RecordType;
  /** How to make the mapping find a renamed field, as a sentence. */
  renameAdvice(subject: string): string;
  reader(id: SchemaId, plan: Plan, halt?: () => Error): ValueReader;
  /** One line of JSON, for a value without its schema's id. Throws for a damaged one. */
  toJson(value: Uint8Array, id: SchemaId): string;
}
