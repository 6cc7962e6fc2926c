import type { Plan } from '../../mapping/plan';
import { prefixBytesOf, type SchemaId } from '../../registry/schema-id';
import { TopicMapper } from '../../topics/topic-mapper';
import type { ValueReader } from '../../topics/value-readers';
import type { RecordType, SchemaFormat } from '../schema-format';
import { MessageSelector } from './message-indexes';
import { parseMessages, type ProtoMessage } from './message-tree';
import { layoutOf, pathsIn, placeAt, samePathIn } from './protobuf-paths';
import { protobufToJson } from './protobuf-text';
import { compileReader } from './reader-compiler';

export const PROTOBUF: SchemaFormat = {
  name: 'Protobuf',
  setting: 'protobuf',
  parse(schema, references) {
    const top = parseMessages(
      schema,
      references.map((reference) => reference.schema),
    );
    if (top.length === 0) throw new Error('it has no message');
    const types = new Map(top.flatMap(withNested).map((message) => [message, new MessageType(message)]));
    return { types: [...types.values()], selector: new MessageSelector(top, types) };
  },
};

function withNested(message: ProtoMessage): ProtoMessage[] {
  return [message, ...message.nested.flatMap(withNested)];
}

class MessageType implements RecordType {
  readonly name: string;

  constructor(
    readonly message: ProtoMessage,
    /** From a plan's path to the message's own, where a field has been renamed. */
    readonly ownPaths: ReadonlyMap<string, string> = new Map(),
  ) {
    this.name = message.name;
  }

  has(path: string): boolean {
    return placeAt(this.message, this.ownPaths.get(path) ?? path) !== undefined;
  }

  paths(): string[] {
    return pathsIn(this.message);
  }

  /** A field is the same in every version that has its number. */
  renamed({ paths }: Plan, versions: readonly RecordType[], shared: readonly number[]): RecordType {
    const peers = versions
      .filter((version) => version instanceof MessageType)
      .filter(({ name }) => name === this.name);
    const ownPaths = new Map<string, string>();
    for (const path of shared.map((slot) => paths[slot]).filter((each) => !this.has(each))) {
      const own = peers.map(({ message }) => samePathIn(this.message, message, path)).findLast(Boolean);
      if (own !== undefined && !paths.includes(own)) ownPaths.set(path, own);
    }
    return new MessageType(this.message, ownPaths);
  }

  renameAdvice(): string {
    return 'A field that is renamed must keep its number and type.';
  }

  reader(id: SchemaId, plan: Plan, halt?: () => Error): ValueReader {
    const paths = plan.paths.map((path) => this.ownPaths.get(path) ?? path);
    const mapper = new TopicMapper(plan, layoutOf(this.message, paths));
    return {
      mapper,
      read: compileReader(this.message, paths, mapper, prefixBytesOf(id)),
      damage: {
        detail: `the record does not fit its Protobuf message ${this.name}, of schema ${id}: it is cut short or damaged`,
      },
      halt,
    };
  }

  toJson(value: Uint8Array, id: SchemaId): string {
    return protobufToJson(this.message, value, prefixBytesOf(id) > 0);
  }
}
