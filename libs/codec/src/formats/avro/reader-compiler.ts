import { sameBytes } from '@ticksieve/engine';
import type { FieldReader } from '../../mapping/field-reader';
import { EACH, isPosition } from '../../mapping/lists';
import type { SlotMapper } from '../../mapping/record-mapper';
import { Literal } from '../../text/text-buffer';
import { BOOLEANS, ReaderSource, type CompiledReader } from '../reader-source';
import { below, namesIn, wantedAtRoot, type Wanted } from '../wanted-paths';
import { AvroInput, MAX_DEPTH } from './avro-input';
import { typesAt } from './avro-paths';
import { isEmpty, type AvroNode, type AvroRecord } from './schema-tree';

const CALENDAR_TYPES = ['date', 'time-millis', 'time-micros'];

/** Leaves a length or an index in `n`. Most take one byte. */
const READ_SIZE =
  'n = bytes[at]; if ((n & 0x81) === 0) { n >>= 1; at++; } else { at = input.size(at); n = input.count; }';

/** Turns a writer's schema into one loop of straight-line code that skips what the mapping does not name. */
export function compileReader(root: AvroNode, mapper: SlotMapper, prefixBytes: number): CompiledReader {
  return new ReaderCompiler(root, mapper).compile(prefixBytes);
}

class ReaderCompiler {
  readonly #root: AvroNode;
  readonly #mapper: SlotMapper;
  readonly #source: ReaderSource;
  readonly #skippers = new Map<AvroRecord, string>();
  readonly #functions: string[] = [];
  #loops = 0;

  constructor(root: AvroNode, mapper: SlotMapper) {
    this.#root = root;
    this.#mapper = mapper;
    this.#source = new ReaderSource(mapper, (slot, reader) =>
      typesAt(root, mapper.plan.paths[slot]).every((node) => needsNoMapping(node, reader)),
    );
  }

  compile(prefixBytes: number): CompiledReader {
    const readRow = `const depth = 0;
      let at = valueAt[row] + ${prefixBytes}, n = 0;
      const end = (input.end = valueAt[row] + valueLength[row]);
      ${this.#value(this.#root, wantedAtRoot(this.#mapper.plan.paths))}
      if (at !== end) break;`;
    return this.#source.compile({ input: new AvroInput(), sameBytes }, readRow, this.#functions.join('\n'));
  }

  #value(node: AvroNode, wanted: readonly Wanted[]): string {
    const slot = wanted.find(({ names }) => names.length === 0)?.slot;
    const store = slot === undefined ? '' : this.#store(node, slot);
    const sized = (bytes: number | string): string =>
      `if (at + ${bytes} > end) throw DAMAGED; ${store} at += ${bytes};`;
    switch (node.type) {
      case 'null':
        return '';
      case 'boolean':
        return `if (bytes[at] > 1) throw DAMAGED; ${sized(1)}`;
      case 'float':
        return sized(4);
      case 'double':
        return sized(8);
      case 'int':
      case 'long':
        return store || 'at = input.number(at);';
      case 'string':
        return `${READ_SIZE} ${sized('n')}`;
      case 'bytes':
        return `${node.size === undefined ? READ_SIZE : `n = ${Number(node.size)};`} ${sized('n')}`;
      case 'enum':
        return `${READ_SIZE} if (n >= ${node.symbols.length} || at > end) throw DAMAGED; ${store}`;
      case 'union': {
        const cases = node.branches.map(
          (branch, index) => `case ${index}: { ${this.#value(branch, wanted)} break; }`,
        );
        return `${READ_SIZE} switch (n) { ${cases.join('\n')} default: throw DAMAGED; }`;
      }
      case 'record':
        return store + this.#record(node, wanted);
      case 'array':
      case 'map':
        return store + this.#items(node.type, node.item, wanted, slot);
    }
  }

  #record(record: AvroRecord, wanted: readonly Wanted[]): string {
    if (record.fields.some(({ name }) => below(wanted, name).length > 0)) return this.#fields(record, wanted);
    if (record.empty) return '';
    let skipper = this.#skippers.get(record);
    if (skipper === undefined) {
      skipper = `skip${this.#skippers.size}`;
      this.#skippers.set(record, skipper);
      const body = this.#fields(record, []);
      this.#functions.push(`function ${skipper}(at, depth) {
        const { bytes, view, end } = input; let n = 0;
        if (depth > ${MAX_DEPTH} || at >= end) throw DAMAGED; ${body} return at;
      }`);
    }
    return `at = ${skipper}(at, depth + 1);`;
  }

  #fields(record: AvroRecord, wanted: readonly Wanted[]): string {
    return record.fields.map(({ name, node }) => this.#value(node, below(wanted, name))).join('\n');
  }

  #items(type: 'array' | 'map', item: AvroNode, wanted: readonly Wanted[], slot: number | undefined): string {
    const [left, index] = [`left${this.#loops}`, `index${this.#loops++}`];
    const names = namesIn(wanted).filter((name) => name !== EACH);
    const matches = (name: string): string => {
      if (type === 'array') return isPosition(name) ? `${index} === ${Number(name)}` : 'false';
      const key = new Literal(name);
      return `n === ${key.length} && sameBytes(view, at - n, n, ${this.#source.constant(key.view)}, 0)`;
    };
    const picks = names.map(
      (name) => `if (${matches(name)}) { ${this.#value(item, below(wanted, name))} } else`,
    );
    const passes = type === 'array' ? this.#passes(item, wanted, slot) : [];
    if (picks.length > 0 || passes.length === 0)
      passes.push(`${picks.join(' ')} { ${this.#value(item, [])} }`);
    return `for (let ${left} = 0, ${index} = 0; ; ${left}--, ${index}++) {
      if (${left} === 0) {
        at = input.block(at, ${type === 'array' && isEmpty(item)});
        if ((${left} = input.count) === 0) break;
      }
      ${type === 'map' ? this.#value({ type: 'string' }, []) : ''}
      ${passes.length > 1 ? 'const start = at;' : ''}
      ${passes.join('\nat = start;\n')}
    }`;
  }

  /** An element that is wanted by `*`, or as an item of the list in `slot`, is read once for each. */
  #passes(item: AvroNode, wanted: readonly Wanted[], slot: number | undefined): string[] {
    const { cells } = this.#mapper;
    const passes: string[] = [];
    const starred = below(wanted, EACH);
    if (starred.length > 0) {
      const list = this.#source.listOf(starred[0].slot);
      passes.push(`{ ${this.#value(item, starred)} cells.endElement(${list}); }`);
    }
    if (slot !== undefined && slot !== cells.item)
      passes.push(`{ ${this.#value(item, [{ slot: cells.item, names: [] }])} cells.endItem(${slot}); }`);
    return passes;
  }

  /** Code that reads an integer, or runs once an index is in `n` or a value's `n` bytes lie at `at`. */
  #store(node: AvroNode, slot: number): string {
    const reader = this.#source.direct.get(slot);
    const column = `column${slot}`;
    switch (node.type) {
      case 'null':
      case 'union':
        return '';
      case 'string':
        return this.#source.storeText(slot);
      case 'float':
      case 'double':
        return this.#source.storeNumber(slot, `view.getFloat${node.type === 'float' ? 32 : 64}(at, true)`);
      case 'int':
      case 'long':
        if (reader) {
          const factor = this.#source.factorOf(reader);
          return `at = input.numberTo(at, ${column}, row); ${factor === 1 ? '' : `${column}[row] *= ${factor};`}`;
        }
        if (!isCalendar(node.logical)) return `at = input.number(at); input.longTo(cells, ${slot});`;
        return `at = input.number(at); input.calendarTo(cells, ${slot}, ${this.#source.constant(node.logical)});`;
      case 'bytes':
        if (node.scale === undefined) return `input.bytesTo(cells, ${slot}, at, n);`;
        return `input.decimalTo(cells, ${slot}, at, n, ${node.scale});`;
      case 'boolean':
        return this.#storeName(slot, BOOLEANS, 'bytes[at]');
      case 'enum': {
        if (reader?.target.type !== 'word')
          return this.#storeName(
            slot,
            node.symbols.map((name) => new Literal(name)),
            'n',
          );
        const { words } = reader.target;
        return `${column}[row] = ${this.#source.constant(Uint8Array.from(node.symbols, (name) => words.codeOf(name) ?? 0))}[n];`;
      }
      default:
        return `cells.setCompound(${slot});`;
    }
  }

  #storeName(slot: number, names: readonly Literal[], index: string): string {
    return this.#source.storeName(slot, `${this.#source.constant(names)}[${index}]`);
  }
}

function isCalendar(logical: string | undefined): logical is string {
  return logical !== undefined && CALENDAR_TYPES.includes(logical);
}

/** True when the field reader would only copy, or scale by a whole factor, every value of this type. */
export function needsNoMapping(node: AvroNode, { target, times, sources: [source] }: FieldReader): boolean {
  switch (node.type) {
    case 'null':
      return true;
    case 'string':
      return target.type === 'text';
    case 'float':
    case 'double':
      return target.type === 'number';
    case 'int':
    case 'long':
      if (isCalendar(node.logical)) return false;
      return target.type === 'number' || (target.type === 'time' && times.onlyScales(source));
    case 'enum':
      return target.type === 'word' && node.symbols.every((name) => target.words.codeOf(name) !== undefined);
    default:
      return false;
  }
}
