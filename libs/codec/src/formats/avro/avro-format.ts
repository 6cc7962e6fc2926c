import type { Plan } from '../../mapping/plan';
import type { SchemaId } from '../../registry/schema-id';
import { AvroReader, type ValueReader } from '../../topics/value-readers';
import type { RecordType, SchemaFormat } from '../schema-format';
import { followAliases } from './aliases';
import { pathsIn, typesAt } from './avro-paths';
import { avroToJson } from './avro-text';
import { parseSchema, type AvroNode } from './schema-tree';

export const AVRO: SchemaFormat = {
  name: 'Avro',
  setting: 'avro',
  parse(schema, references) {
    const texts = references.map((reference) => reference.schema);
    return { types: [new AvroType(parseSchema(schema, texts))] };
  },
};

class AvroType implements RecordType {
  readonly name: string | undefined;

  constructor(readonly root: AvroNode) {
    this.name = root.type === 'record' ? root.name : undefined;
  }

  has(path: string): boolean {
    return typesAt(this.root, path).length > 0;
  }

  paths(): string[] {
    return pathsIn(this.root);
  }

  renamed(plan: Plan, versions: readonly RecordType[], shared: readonly number[]): RecordType {
    const roots = versions.filter((version) => version instanceof AvroType).map(({ root }) => root);
    return new AvroType(followAliases(this.root, plan, roots, shared));
  }

  renameAdvice(subject: string): string {
    return `If it was renamed, register a version of ${subject} in which the field has its other name as an alias.`;
  }

  reader(id: SchemaId, plan: Plan, halt?: () => Error): ValueReader {
    return new AvroReader(id, this.root, plan, halt);
  }

  toJson(value: Uint8Array): string {
    return avroToJson(this.root, value);
  }
}
