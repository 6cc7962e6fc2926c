import { decodeText, viewOf } from '@ticksieve/engine';
import { Cells } from '../../mapping/cells';
import { AvroInput, DAMAGED, MAX_DEPTH } from './avro-input';
import { isEmpty, type AvroNode } from './schema-tree';

const MAX_VALUES = 1 << 22;

/** Renders an Avro value, without its prefix, as plain JSON, with every digit of its longs and decimals. Throws `DAMAGED`. */
export function avroToJson(root: AvroNode, value: Uint8Array): string {
  return new AvroPrinter(value).print(root);
}

class AvroPrinter {
  readonly #input = new AvroInput();
  readonly #cells = new Cells(0);
  #at = 0;
  #values = 0;

  constructor(value: Uint8Array) {
    this.#cells.record = viewOf(value);
    this.#input.use(value, this.#cells.record);
    this.#input.end = value.length;
  }

  print(root: AvroNode): string {
    const text = this.#value(root, 0);
    if (this.#at !== this.#input.end) throw DAMAGED;
    return text;
  }

  #value(node: AvroNode, depth: number): string {
    if (depth > 4 * MAX_DEPTH || ++this.#values > MAX_VALUES) throw DAMAGED;
    const input = this.#input;
    switch (node.type) {
      case 'null':
        return 'null';
      case 'boolean':
        return String(input.bytes[this.#take(1)] !== 0);
      case 'float':
        return JSON.stringify(input.view.getFloat32(this.#take(4), true));
      case 'double':
        return JSON.stringify(input.view.getFloat64(this.#take(8), true));
      case 'int':
      case 'long':
        this.#at = input.number(this.#at);
        input.longTo(this.#cells, 0);
        return this.#cells.stringOf(0);
      case 'string':
        return this.#string();
      case 'bytes':
        return this.#bytes(node.size ?? this.#size(), node.scale);
      case 'enum':
        return JSON.stringify(this.#pick(node.symbols));
      case 'union':
        return this.#value(this.#pick(node.branches), depth + 1);
      case 'record':
        return `{${node.fields.map(({ name, node: inner }) => `${JSON.stringify(name)}:${this.#value(inner, depth + 1)}`)}}`;
      case 'array':
        return `[${this.#items(isEmpty(node.item), () => this.#value(node.item, depth + 1))}]`;
      case 'map':
        return `{${this.#items(false, () => `${this.#string()}:${this.#value(node.item, depth + 1)}`)}}`;
    }
  }

  #items(empty: boolean, item: () => string): string[] {
    const items: string[] = [];
    for (;;) {
      this.#input.number(this.#at);
      const count = Math.abs(this.#input.value[0]);
      this.#at = this.#input.block(this.#at, empty);
      if (count === 0) return items;
      for (let i = 0; i < count; i++) items.push(item());
    }
  }

  #string(): string {
    const length = this.#size();
    return JSON.stringify(decodeText(this.#input.bytes, this.#take(length), length));
  }

  #bytes(length: number, scale: number | undefined): string {
    const at = this.#take(length);
    if (scale === undefined) this.#input.bytesTo(this.#cells, 0, at, length);
    else this.#input.decimalTo(this.#cells, 0, at, length, scale);
    return scale === undefined ? JSON.stringify(this.#cells.stringOf(0)) : this.#cells.stringOf(0);
  }

  #pick<T>(choices: readonly T[]): T {
    const index = this.#size();
    if (index >= choices.length) throw DAMAGED;
    return choices[index];
  }

  #size(): number {
    this.#at = this.#input.size(this.#at);
    return this.#input.count;
  }

  #take(length: number): number {
    if (this.#at + length > this.#input.end) throw DAMAGED;
    return (this.#at += length) - length;
  }
}
