import type { Plan } from '../../mapping/plan';
import { prefixBytesOf, type SchemaId } from '../../registry/schema-id';
import { TopicMapper } from '../../topics/topic-mapper';
import type { ValueReader } from '../../topics/value-readers';
import type { RecordType, SchemaFormat } from '../schema-format';
import { followAliases } from './aliases';
import { layoutOf, pathsIn, typesAt } from './avro-paths';
import { avroToJson } from './avro-text';
import { compileReader } from './reader-compiler';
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
    const mapper = new TopicMapper(plan, layoutOf(this.root, plan.paths));
    return {
      mapper,
      read: compileReader(this.root, mapper, prefixBytesOf(id)),
      damage: {
        detail: `the record does not fit its Avro schema, id ${id}: it is cut short, damaged or nested too deeply`,
      },
      halt,
    };
  }

  toJson(value: Uint8Array): string {
    return avroToJson(this.root, value);
  }
}
