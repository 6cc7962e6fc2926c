import { Cell } from '../../mapping/cells';
import type { FieldReader } from '../../mapping/field-reader';
import { EACH, isPosition } from '../../mapping/lists';
import type { SlotMapper } from '../../mapping/record-mapper';
import { Literal } from '../../text/text-buffer';
import { needsNoMapping } from '../avro/reader-compiler';
import { BOOLEANS, ReaderSource, type CompiledReader } from '../reader-source';
import { below, namesIn, slotsAt, wantedAtRoot, type Wanted } from '../wanted-paths';
import { afterIndexes } from './message-indexes';
import {
  Wire,
  wireOf,
  type ProtoEnum,
  type ProtoField,
  type ProtoMessage,
  type ProtoNode,
} from './message-tree';
import { isUnsigned, ProtobufInput } from './protobuf-input';
import { placeAt, unwrapped, type Place } from './protobuf-paths';

/** The code for one field, or one message. */
interface Code {
  /**
   * Runs when the enclosing message begins. It sets defaults, and resets what a repeated occurrence of the field builds
   * on.
   */
  readonly begin: string;
  /** Reads from `at`. */
  readonly read: string;
}

const READ_TAG = 'tag = bytes[at++]; if (tag > 0x7f) { at = input.varint(at - 1); tag = input.low; }';

/** Leaves a length in `n`. Most take one byte. */
const readSize = (end: string): string =>
  `n = bytes[at]; if (n < 0x80) at++; else { at = input.size(at); n = input.low; } if (at + n > ${end}) throw DAMAGED;`;

/**
 * Turns a message into one loop that skips what the mapping does not name, as Avro's compiler does. `paths` are the
 * plan's, under the message's own names. Fields may come in any order and more than once: the last scalar counts,
 * messages merge, and a member of a oneof drops the others.
 */
export function compileReader(
  message: ProtoMessage,
  paths: readonly string[],
  mapper: SlotMapper,
  prefixBytes: number,
): CompiledReader {
  const source = new ReaderSource(mapper, (slot, reader) => {
    const place = placeAt(message, paths[slot]);
    return place !== undefined && goesStraight(place, reader);
  });
  return new ReaderCompiler(mapper, source).compile(message, paths, prefixBytes);
}

class ReaderCompiler {
  readonly #mapper: SlotMapper;
  readonly #source: ReaderSource;
  readonly #locals: string[] = [];

  constructor(mapper: SlotMapper, source: ReaderSource) {
    this.#mapper = mapper;
    this.#source = source;
  }

  compile(message: ProtoMessage, paths: readonly string[], prefixBytes: number): CompiledReader {
    const wanted = wantedAtRoot(paths).filter(({ slot }) => this.#mapper.layout[slot] !== undefined);
    const { begin, read } = this.#message(message, wanted, 'end');
    return this.#source.compile(
      { input: new ProtobufInput(), afterIndexes },
      `let ${['n', 'tag', ...this.#locals].map((name) => `${name} = 0`)}, at = valueAt[row] + ${prefixBytes};
      const end = valueAt[row] + valueLength[row];
      ${[...this.#source.direct.keys()].map((slot) => `const unset${slot} = column${slot}[row];`).join('')}
      ${prefixBytes > 0 ? 'at = bytes[at] === 0 ? at + 1 : afterIndexes(input, at);' : ''}
      ${begin} ${read}`,
    );
  }

  /**
   * Returns code for a message's fields, which lie up to `end`. `more` has further code for the fields of a message
   * that stands for one value.
   */
  #message(
    { fields }: ProtoMessage,
    wanted: readonly Wanted[],
    end: string,
    more: readonly string[] = [],
  ): Code {
    const codes = new Map<ProtoField, Code>();
    for (const field of fields) {
      const inner = below(wanted, field.name);
      if (inner.length > 0) codes.set(field, this.#field(field, inner, end));
    }
    const cases = fields.flatMap((field, index) => {
      const rivals = [...codes].filter(
        ([other]) => other !== field && other.oneof && other.oneof === field.oneof,
      );
      const drops = rivals.map(([other, { begin }]) => this.#drop(below(wanted, other.name)) + begin);
      const passes = [more.at(index) ?? '', codes.get(field)?.read ?? ''].filter(Boolean);
      if (passes.length + drops.length === 0) return [];
      // A packed list has another wire type than its items.
      const packed = field.shape === 'list' ? `&& (tag & 7) !== ${Wire.Sized}` : '';
      return `case ${field.number}: {
        if ((tag & 7) !== ${wireOf(field.node)} ${packed}) throw DAMAGED;
        ${drops.join('')} ${inPasses(passes) || `at = input.skip(at, tag, ${end});`} break;
      }`;
    });
    return {
      begin: [...codes.values()].map(({ begin }) => begin).join(''),
      read: `while (at < ${end}) {
        ${READ_TAG}
        switch (tag >>> 3) { ${cases.join('\n')} default: at = input.skip(at, tag, ${end}); }
      }
      if (at !== ${end}) throw DAMAGED;`,
    };
  }

  #field(field: ProtoField, wanted: readonly Wanted[], end: string): Code {
    if (field.shape === 'list') return this.#list(field.node, wanted, end);
    if (field.shape === 'map') return this.#map(field.node as ProtoMessage, wanted, end);
    if (field.node.type === 'message') return this.#nested(field.node, wanted, end);
    const slots = slotsAt(wanted);
    const begin = slots.map((slot) => this.#default(field, slot)).join('');
    return { begin, read: this.#scalar(field.node, slots, end) };
  }

  #nested(message: ProtoMessage, wanted: readonly Wanted[], outerEnd: string): Code {
    const [seen, end] = [this.#local(), this.#local()];
    const slots = slotsAt(wanted);
    const { meaning, fields } = message;
    const inner =
      meaning === 'wrapper'
        ? [...wanted, ...slots.map((slot) => ({ slot, names: [fields[0].name] }))]
        : wanted;
    const value =
      slots.length === 0 || meaning === 'wrapper' ? undefined : this.#meaning(message, slots, end);
    const { begin, read } = this.#message(message, inner, end, value?.parts);
    return {
      begin: `${seen} = 0;`,
      read: `${readSize(outerEnd)} ${end} = at + n;
        if (${seen} === 0) { ${seen} = 1; ${begin} ${value?.begin ?? ''} }
        ${read} ${value?.read ?? ''}`,
    };
  }

  /** Stores a whole message in the slots that end at it, once `parts` have read its fields. */
  #meaning({ meaning }: ProtoMessage, slots: readonly number[], end: string): Code & { parts: string[] } {
    const each = (store: (slot: number) => string): string => slots.map(store).join('');
    if (meaning === undefined)
      return { begin: '', parts: [], read: each((slot) => `cells.setCompound(${slot});`) };
    const [first, second, third] = [this.#local(), this.#local(), this.#local()];
    const begin = `${first} = ${second} = ${third} = 0;`;
    const int32 = (local: string): string => `at = input.varint(at); ${local} = input.low;`;
    if (meaning === 'decimal') {
      const parts = [`${readSize(end)} ${first} = at; ${second} = n; at += n;`, '', int32(third)];
      return {
        begin,
        parts,
        read: each((slot) => `input.decimalTo(cells, ${slot}, ${first}, ${second}, ${third});`),
      };
    }
    const seconds = `(${second} * 4294967296 + (${first} >>> 0))`;
    const store = (slot: number): string =>
      this.#source.direct.has(slot)
        ? `column${slot}[row] = ${seconds} * 1e6 + ((${third} / 1000) | 0);`
        : `cells.number[${slot}] = ${seconds}; input.timestampTo(cells, ${slot}, ${third});`;
    const parts = [`${int32(first)} ${second} = input.high;`, int32(third)];
    return { begin, parts, read: `if (${third} < 0 || ${third} > 999999999) throw DAMAGED; ${each(store)}` };
  }

  /** An element that is wanted by `*`, by its position or as an item of its list is read once for each. */
  #list(node: ProtoNode, wanted: readonly Wanted[], end: string): Code {
    const { cells } = this.#mapper;
    const [index, stop] = [this.#local(), this.#local()];
    const wire = wireOf(node);
    const element = (inner: readonly Wanted[]): string => {
      if (inner.length === 0) return `at = input.skip(at, ${8 | wire}, ${end});`;
      if (node.type !== 'message') return this.#scalar(node, slotsAt(inner), end);
      const { begin, read } = this.#nested(node, inner, end);
      return begin + read;
    };
    const [slots, starred] = [slotsAt(wanted), below(wanted, EACH)];
    const passes = slots.map(
      (slot) => `${element([{ slot: cells.item, names: [] }])} cells.endItem(${slot});`,
    );
    if (starred.length > 0)
      passes.push(`${element(starred)} cells.endElement(${this.#source.listOf(starred[0].slot)});`);
    const picks = namesIn(wanted)
      .filter(isPosition)
      .map((name) => `if (${index} === ${Number(name)}) { ${element(below(wanted, name))} } else`);
    if (picks.length > 0) passes.push(`${picks.join(' ')} { ${element([])} }`);
    const one = `${inPasses(passes)} ${index}++;`;
    const begin = `${index} = 0; ${slots.map((slot) => `cells.setCompound(${slot});`).join('')}`;
    if (wire === Wire.Sized) return { begin, read: one };
    const read = `if ((tag & 7) === ${Wire.Sized}) { ${readSize(end)} ${stop} = at + n; } else ${stop} = at + 1;
      while (at < ${stop}) { ${one} }
      if ((tag & 7) === ${Wire.Sized} && at !== ${stop}) throw DAMAGED;`;
    return { begin, read };
  }

  /** An entry's key may follow its value, so it is looked for first. The last entry of a key counts. */
  #map(entry: ProtoMessage, wanted: readonly Wanted[], outerEnd: string): Code {
    const end = this.#local();
    const { node } = entry.fields[0];
    const cases = namesIn(wanted).map((name) => {
      const inner = below(wanted, name);
      const values = inner.map(({ slot, names }) => ({ slot, names: ['value', ...names] }));
      const { begin, read } = this.#message(entry, values, end);
      return `case ${this.#source.constant(name)}: { ${this.#drop(inner)} ${begin} ${read} break; }`;
    });
    const key = `input.keyOf(at, ${end}, ${this.#source.constant(node.type)}, ${wireOf(node)})`;
    return {
      begin: slotsAt(wanted)
        .map((slot) => `cells.setCompound(${slot});`)
        .join(''),
      read: `${readSize(outerEnd)} ${end} = at + n;
        ${cases.length > 0 ? `switch (${key}) { ${cases.join('\n')} }` : ''} at = ${end};`,
    };
  }

  #scalar(node: ProtoNode, slots: readonly number[], end: string): string {
    const wire = wireOf(node);
    const stores = slots.map((slot) => this.#store(node, slot)).join('');
    if (wire === Wire.Sized) return `${readSize(end)} ${stores} at += n;`;
    const bytes = wire === Wire.Fixed64 ? 8 : 4;
    const fits = wire === Wire.Varint ? '' : `if (at + ${bytes} > ${end}) throw DAMAGED;`;
    if (node.type === 'double' || node.type === 'float') return `${fits} ${stores} at += ${bytes};`;
    // The type is one of a few known words.
    return `${fits} at = input.integer(at, '${node.type}'); ${stores}`;
  }

  /** Code that runs once an integer has been read, or a value lies at `at`, with its length in `n` if it has one. */
  #store(node: ProtoNode, slot: number): string {
    const reader = this.#source.direct.get(slot);
    switch (node.type) {
      case 'string':
        return this.#source.storeText(slot);
      case 'bytes':
        return `input.blobs.bytesTo(cells, ${slot}, at, n);`;
      case 'bool':
        return this.#source.storeName(
          slot,
          `${this.#source.constant(BOOLEANS)}[(input.low | input.high) === 0 ? 0 : 1]`,
        );
      case 'enum':
        return this.#storeEnum(node, slot, 'input.low');
      case 'float':
      case 'double':
        return this.#storeNumber(slot, `view.getFloat${node.type === 'float' ? 32 : 64}(at, true)`);
    }
    if (!reader) return `input.integerTo(cells, ${slot}, ${isUnsigned(node.type)});`;
    const factor = this.#source.factorOf(reader);
    const high = isUnsigned(node.type) ? '(input.high >>> 0)' : 'input.high';
    return this.#storeNumber(slot, `(${high} * 4294967296 + (input.low >>> 0)) * ${factor}`);
  }

  #storeNumber(slot: number, value: string): string {
    const unset = this.#source.direct.get(slot)?.dropsZero(slot)
      ? `if (column${slot}[row] === 0) column${slot}[row] = unset${slot};`
      : '';
    return `${this.#source.storeNumber(slot, value)} ${unset}`;
  }

  /** An enum's number that has no name is stored as a number. For `kind` or `side`, it makes the record damaged. */
  #storeEnum({ names }: ProtoEnum, slot: number, number: string): string {
    const target = this.#source.direct.get(slot)?.target;
    const lookUp = (valueOf: (name: string) => unknown): string => {
      const byNumber: unknown[] = [];
      for (const [each, name] of names) byNumber[each] = valueOf(name);
      return `${this.#source.constant(byNumber)}[${number}]`;
    };
    if (target?.type === 'word')
      return `{ const code = ${lookUp((name) => target.words.codeOf(name))};
        if (code === undefined) throw DAMAGED; column${slot}[row] = code; }`;
    return `{ const known = ${lookUp((name) => new Literal(name))};
      if (known === undefined) { ${this.#storeNumber(slot, number)} } else ${this.#source.storeName(slot, 'known')} }`;
  }

  #default({ node, implicit, declaredDefault, oneof }: ProtoField, slot: number): string {
    if (declaredDefault !== undefined && oneof === undefined)
      return this.#source.storeName(slot, this.#source.constant(new Literal(declaredDefault)));
    if (!implicit || wireOf(node) === Wire.Sized) return '';
    if (node.type === 'enum') return this.#storeEnum(node, slot, '0');
    return node.type === 'bool'
      ? this.#source.storeName(slot, this.#source.constant(BOOLEANS[0]))
      : this.#storeNumber(slot, '0');
  }

  /**
   * Returns code that makes the slots absent. A list's elements cannot be taken back, so a list that is followed by
   * another member of its oneof counts as damage.
   */
  #drop(wanted: readonly Wanted[]): string {
    const drop = ({ slot, names }: Wanted): string => {
      if (names.includes(EACH)) return `if (cells.elements(${this.#source.listOf(slot)}) > 0) throw DAMAGED;`;
      return this.#source.direct.has(slot)
        ? `column${slot}[row] = unset${slot};`
        : `cells.type[${slot}] = ${Cell.Absent};`;
    };
    return wanted.map(drop).join('');
  }

  #local(): string {
    this.#locals.push(`v${this.#locals.length}`);
    return this.#locals[this.#locals.length - 1];
  }
}

/** Joins pieces of code that each read the same bytes. */
function inPasses(passes: readonly string[]): string {
  return passes.length < 2 ? passes.join('') : `{ const start = at; ${passes.join('\nat = start;\n')} }`;
}

/** Whether a field needs no mapping, judged as for the Avro type that is most like it. */
function goesStraight(place: Place & Partial<ProtoField>, reader: FieldReader): boolean {
  if (place.shape !== 'single' || place.declaredDefault !== undefined) return false;
  const node = unwrapped(place.node);
  switch (node.type) {
    case 'message':
      return node.meaning === 'timestamp' && reader.target.type === 'time';
    case 'bool':
    case 'bytes':
      return false;
    case 'enum':
      return needsNoMapping({ type: 'enum', symbols: [...node.names.values()] }, reader);
    case 'string':
    case 'float':
    case 'double':
      return needsNoMapping({ type: node.type }, reader);
    default:
      return needsNoMapping({ type: 'long', logical: undefined }, reader);
  }
}
