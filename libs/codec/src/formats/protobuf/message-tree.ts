import type { Enum, Field, INamespace, MapField, Namespace, Root, Type } from 'protobufjs';
import { protobufDescriptors, protobufjs } from '../../libraries';
import { withoutCustomOptions } from './custom-options';
import { BUILT_IN_FILES, BUILT_IN_PACKAGE, CORE_FILES, meaningOf, type Meaning } from './well-known';

export const Wire = { Varint: 0, Fixed64: 1, Sized: 2, GroupStart: 3, GroupEnd: 4, Fixed32: 5 } as const;

const SCALAR_WIRES = {
  int32: Wire.Varint,
  int64: Wire.Varint,
  uint32: Wire.Varint,
  uint64: Wire.Varint,
  sint32: Wire.Varint,
  sint64: Wire.Varint,
  bool: Wire.Varint,
  double: Wire.Fixed64,
  fixed64: Wire.Fixed64,
  sfixed64: Wire.Fixed64,
  float: Wire.Fixed32,
  fixed32: Wire.Fixed32,
  sfixed32: Wire.Fixed32,
  string: Wire.Sized,
  bytes: Wire.Sized,
} as const;

export type ScalarType = keyof typeof SCALAR_WIRES;

export interface ProtoField {
  readonly name: string;
  readonly number: number;
  /** The field's type. That of a map is the message of its entries, with the fields `key` and `value`. */
  readonly node: ProtoNode;
  readonly shape: 'single' | 'list' | 'map';
  /** True where the writer leaves a zero out, so that a missing field is one. */
  readonly implicit: boolean;
  /** proto2's `[default = ...]`. */
  readonly declaredDefault?: string;
  readonly oneof?: string;
}

export interface ProtoMessage {
  readonly type: 'message';
  readonly name: string;
  readonly meaning?: Meaning;
  readonly fields: ProtoField[];
  /** The messages that are declared inside it, as message indexes count them. */
  readonly nested: ProtoMessage[];
  /** The nested messages as a descriptor counts them, with a gap for each `map<>` field of the text. */
  readonly nestedAmongMaps?: (ProtoMessage | undefined)[];
}

export interface ProtoEnum {
  readonly type: 'enum';
  readonly names: ReadonlyMap<number, string>;
}

/** A schema with its names resolved. It may have cycles. */
export type ProtoNode = { readonly type: ScalarType } | ProtoEnum | ProtoMessage;

export function wireOf({ type }: ProtoNode): number {
  return type === 'message' ? Wire.Sized : type === 'enum' ? Wire.Varint : SCALAR_WIRES[type];
}

/** The parts of a file descriptor that are read here. */
interface Descriptor {
  readonly name: string;
  readonly field: readonly { name: string; type: number; defaultValue: string }[];
  readonly nestedType: readonly Descriptor[];
}

interface FileDescriptor {
  readonly package: string;
  readonly syntax: string;
  readonly messageType: readonly Descriptor[];
  readonly enumType: readonly object[];
}

type FromDescriptor<T> = { fromDescriptor(descriptor: object, edition: string): T };

const BASE64 = /^[A-Za-z0-9+/]+=*$/;
const MAP_MARK = '__map_of_';
const STRING_COMMENT_OR_MAP =
  /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\/\/.*|\/\*[^]*?(?:\*\/|$)|\bmap\s*<[\w\s,.]*>\s*(\w+)/g;
const GROUP_TYPE = 10;
const MAX_FIELD_NUMBER = 2 ** 29 - 1;

/** The top-level messages of a schema, in their order. It and its references are `.proto` text or base64 descriptors. */
export function parseMessages(schema: string, references: readonly string[]): ProtoMessage[] {
  const { Root, common } = protobufjs();
  const own = parseFile(schema);
  const core = CORE_FILES.map((file) => Root.fromJSON(common.get(file) as INamespace));
  const resolver = new Resolver([...core, ...[...BUILT_IN_FILES, ...references].map(parseFile), own]);
  return topTypesOf(own).map((type) => resolver.message(type));
}

function parseFile(text: string): Root {
  if (!BASE64.test(text.trim()))
    return protobufjs().parse(withMapMarks(withoutCustomOptions(text)), { keepCase: true }).root;
  const file = protobufDescriptors().FileDescriptorProto.decode(Buffer.from(text, 'base64'));
  return fromDescriptor(file as unknown as FileDescriptor);
}

/** protobufjs forgets where a field stands among the nested messages, so an empty message marks each map's place. */
function withMapMarks(text: string): string {
  return text.replace(STRING_COMMENT_OR_MAP, (match, name?: string) =>
    name === undefined ? match : `message ${MAP_MARK}${name} {} ${match}`,
  );
}

/**
 * Builds a root from a descriptor. protobufjs can do that only if the file's imports are at hand as descriptors too.
 */
function fromDescriptor(file: FileDescriptor): Root {
  const { Root, Type, Enum } = protobufjs();
  const root = new Root();
  const space = file.package === '' ? root : root.define(file.package);
  const edition = file.syntax === 'editions' ? '2023' : file.syntax || 'proto2';
  const presence = (file as { options?: { features?: { fieldPresence?: number } } }).options?.features;
  if (presence?.fieldPresence === 2) space.setOption('features.field_presence', 'IMPLICIT');
  for (const each of file.enumType)
    space.add((Enum as unknown as FromDescriptor<Enum>).fromDescriptor(each, edition));
  for (const each of file.messageType)
    space.add(amend((Type as unknown as FromDescriptor<Type>).fromDescriptor(each, edition), each));
  return root;
}

/** protobufjs cuts a default's fraction off, and takes a group for a message. */
function amend(type: Type, { field: fields, nestedType }: Descriptor): Type {
  for (const { name, type: kind, defaultValue } of fields) {
    if (defaultValue !== '') type.fields[name].setOption('default', defaultValue);
    if (kind === GROUP_TYPE) type.remove(type.fields[name]);
  }
  for (const inner of nestedType) amend(type.get(inner.name) as Type, inner);
  return type;
}

function isType(item: unknown): item is Type {
  return item instanceof protobufjs().Type;
}

function topTypesOf({ nestedArray }: Namespace): Type[] {
  return nestedArray.flatMap((item) =>
    isType(item) ? [item] : item instanceof protobufjs().Namespace ? topTypesOf(item) : [],
  );
}

/** Resolves names by Protobuf's own scopes. protobufjs also looks into unrelated messages, and may find a namesake. */
class Resolver {
  readonly #byName = new Map<string, Type | Enum>();
  readonly #messages = new Map<Type, ProtoMessage>();
  readonly #proto3 = new Set<Type>();

  /** Of two definitions of a name, the later file's counts. */
  constructor(files: readonly Root[]) {
    for (const file of files) this.#index(file, false);
  }

  #index(space: Namespace, inProto3: boolean): void {
    const { Enum, Namespace } = protobufjs();
    for (const item of space.nestedArray) {
      if (item instanceof Enum || isType(item)) this.#byName.set(item.fullName, item);
      // Only a top-level message carries its file's syntax, and leaves it out where that is proto3.
      const proto3 =
        isType(item) && (isType(space) ? inProto3 : !('edition' in JSON.parse(JSON.stringify(item))));
      if (proto3) this.#proto3.add(item);
      if (item instanceof Namespace) this.#index(item, proto3);
    }
  }

  message(type: Type): ProtoMessage {
    const known = this.#messages.get(type);
    if (known !== undefined) return known;
    const name = type.fullName.slice(1);
    const message: ProtoMessage = {
      type: 'message',
      name,
      meaning: meaningOf(name),
      fields: [],
      nested: [],
      nestedAmongMaps: [],
    };
    this.#messages.set(type, message);
    for (const field of type.fieldsArray) {
      if (!Number.isInteger(field.id) || field.id < 1 || field.id > MAX_FIELD_NUMBER)
        throw new Error(`${name}.${field.name} has the number ${field.id}`);
      // A group is skipped like an unknown field.
      if (!(type.get(field.type) as { group?: boolean } | null)?.group)
        message.fields.push(this.#field(field, type));
    }
    const inner = type.nestedArray
      .filter(isType)
      .map((each) => (each.name.startsWith(MAP_MARK) ? undefined : this.message(each)));
    message.nestedAmongMaps?.push(...inner);
    message.nested.push(...inner.filter((each) => each !== undefined));
    return message;
  }

  #field(field: Field, owner: Type): ProtoField {
    const { name, id: number, repeated, partOf } = field;
    const declared = this.#find(field.type, owner);
    const node = this.#node(field.type, declared, owner);
    if (field.map) {
      const key = this.#node((field as unknown as MapField).keyType, undefined, owner);
      return { name, number, node: entryOf(key, node), shape: 'map', implicit: false };
    }
    // A descriptor has a map as a list of entries.
    if (repeated && node.type === 'message' && isMapEntry(declared as Type | undefined))
      return {
        name,
        number,
        node: entryOf(node.fields[0].node, this.#valueOf(declared as Type)),
        shape: 'map',
        implicit: false,
      };
    const fallback: unknown = field.getOption('default');
    return {
      name,
      number,
      node,
      shape: repeated ? 'list' : 'single',
      implicit: !repeated && !partOf && node.type !== 'message' && this.#leavesZerosOut(field, owner),
      declaredDefault: fallback === undefined ? undefined : String(fallback),
      oneof: partOf?.name,
    };
  }

  /** The entry's own message may be unfinished, where the map's values lead back to it. */
  #valueOf(entry: Type): ProtoNode {
    const { type } = entry.fields.value;
    return this.#node(type, this.#find(type, entry), entry);
  }

  #leavesZerosOut(field: Field, owner: Type): boolean {
    for (let at: Field | Namespace | null = field; at !== null; at = at.parent) {
      const features = at.getOption('features') as { field_presence?: string } | undefined;
      const presence: unknown = features?.field_presence ?? at.getOption('features.field_presence');
      if (presence !== undefined) return presence === 'IMPLICIT';
    }
    return this.#proto3.has(owner);
  }

  #node(name: string, declared: Type | Enum | undefined, owner: Type): ProtoNode {
    if (Object.hasOwn(SCALAR_WIRES, name)) return { type: name as ScalarType };
    if (isType(declared)) return this.message(declared);
    // Of two names for one number, the first counts.
    if (declared !== undefined)
      return {
        type: 'enum',
        names: new Map(
          Object.entries(declared.values)
            .reverse()
            .map(([word, number]) => [number, word]),
        ),
      };
    if (BUILT_IN_PACKAGE.test(name)) return { type: 'message', name, fields: [], nested: [] };
    throw new Error(`${owner.fullName.slice(1)} uses ${name}, which neither it nor its references define`);
  }

  #find(name: string, owner: Type): Type | Enum | undefined {
    if (name.startsWith('.')) return this.#byName.get(name);
    for (let scope: Namespace | null = owner; scope !== null; scope = scope.parent) {
      const found = this.#byName.get(`${scope.fullName}.${name}`);
      if (found !== undefined) return found;
    }
    return undefined;
  }
}

/** protobufjs puts the option on the message that has the map, too. */
function isMapEntry(type: Type | undefined): boolean {
  return (
    type?.getOption('map_entry') === true &&
    type.nestedArray.length === 0 &&
    `${Object.keys(type.fields)}` === 'key,value'
  );
}

function entryOf(key: ProtoNode, value: ProtoNode): ProtoMessage {
  const fields: ProtoField[] = [
    { name: 'key', number: 1, node: key, shape: 'single', implicit: true },
    { name: 'value', number: 2, node: value, shape: 'single', implicit: value.type !== 'message' },
  ];
  return { type: 'message', name: '', fields, nested: [] };
}
