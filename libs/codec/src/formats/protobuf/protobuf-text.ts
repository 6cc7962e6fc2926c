import { decodeText, viewOf } from '@ticksieve/engine';
import { Cells } from '../../mapping/cells';
import { DAMAGED, MAX_DEPTH } from '../avro/avro-input';
import { afterIndexes } from './message-indexes';
import { Wire, wireOf, type ProtoField, type ProtoMessage, type ProtoNode } from './message-tree';
import { ProtobufInput } from './protobuf-input';

/** Where one value lies. The span of a text or a message does not include its length. */
interface Span {
  readonly at: number;
  readonly end: number;
}

/**
 * Renders a message as JSON, in the shape that a mapping's paths see, with every digit of its integers. A
 * `Timestamp` is written out. Throws `DAMAGED`.
 */
export function protobufToJson(message: ProtoMessage, value: Uint8Array, hasIndexes: boolean): string {
  const printer = new ProtobufPrinter(value);
  const at = hasIndexes ? afterIndexes(printer.input, 0) : 0;
  return printer.message(message, [{ at, end: value.length }], 0);
}

class ProtobufPrinter {
  readonly input = new ProtobufInput();
  readonly #cells = new Cells(0);

  constructor(value: Uint8Array) {
    this.#cells.record = viewOf(value);
    this.input.use(value, this.#cells.record);
  }

  /** A message that is written in several parts is all of them merged. */
  message(message: ProtoMessage, parts: readonly Span[], depth: number): string {
    if (depth > MAX_DEPTH) throw DAMAGED;
    const found = this.#valuesOf(message, parts);
    const texts = new Map<string, string>();
    for (const field of message.fields) {
      const text = this.#field(field, found.get(field) ?? [], depth);
      if (text !== undefined) texts.set(field.name, text);
    }
    if (message.meaning === 'wrapper') return texts.get('value') ?? 'null';
    if (message.meaning === 'timestamp')
      return writtenTime(Number(texts.get('seconds')), Number(texts.get('nanos')));
    if (message.meaning === 'decimal') {
      const { at = 0, end = 0 } = found.get(message.fields[0])?.at(-1) ?? {};
      this.input.decimalTo(this.#cells, 0, at, end - at, Number(texts.get('scale')));
      return this.#cells.stringOf(0);
    }
    return `{${[...texts].map(([name, text]) => `${JSON.stringify(name)}:${text}`)}}`;
  }

  #valuesOf({ fields }: ProtoMessage, parts: readonly Span[]): Map<ProtoField, Span[]> {
    const { input } = this;
    const found = new Map<ProtoField, Span[]>();
    for (const part of parts) {
      for (let at = part.at; at < part.end;) {
        const start = input.varint(at);
        const tag = input.low;
        const span = this.#span(start, tag, part.end);
        at = span.end;
        const field = fields.find(({ number }) => number === tag >>> 3);
        if (field === undefined) continue;
        for (const other of field.oneof === undefined ? [] : fields)
          if (other !== field && other.oneof === field.oneof) found.delete(other);
        const spans = found.get(field) ?? [];
        found.set(field, spans);
        const wire = wireOf(field.node);
        if ((tag & 7) === wire) spans.push(span);
        else if ((tag & 7) !== Wire.Sized || field.shape !== 'list') throw DAMAGED;
        else
          for (let item = span.at; item < span.end; item = spans[spans.length - 1].end)
            spans.push(this.#span(item, 8 | wire, span.end));
      }
    }
    return found;
  }

  #span(start: number, tag: number, limit: number): Span {
    const end = this.input.skip(start, tag, limit);
    if (end > limit) throw DAMAGED;
    return { at: (tag & 7) === Wire.Sized ? end - this.input.low : start, end };
  }

  #field({ node, shape, implicit }: ProtoField, spans: readonly Span[], depth: number): string | undefined {
    if (shape === 'list') return `[${spans.map((span) => this.#value(node, [span], depth))}]`;
    if (shape === 'single')
      return spans.length > 0 ? this.#value(node, spans, depth) : implicit ? zeroOf(node) : undefined;
    const [key, value] = (node as ProtoMessage).fields;
    const entries = spans.map((span) => {
      const text = this.#field(
        value,
        this.#valuesOf(node as ProtoMessage, [span]).get(value) ?? [],
        depth + 1,
      );
      return [this.input.keyOf(span.at, span.end, key.node.type, wireOf(key.node)), text ?? 'null'] as const;
    });
    return `{${[...new Map(entries)].map(([name, text]) => `${JSON.stringify(name)}:${text}`)}}`;
  }

  #value(node: ProtoNode, spans: readonly Span[], depth: number): string {
    const { input } = this;
    const { at, end } = spans[spans.length - 1];
    switch (node.type) {
      case 'message':
        return this.message(node, spans, depth + 1);
      case 'string':
        return JSON.stringify(decodeText(input.bytes, at, end - at));
      case 'bytes':
        input.blobs.bytesTo(this.#cells, 0, at, end - at);
        return JSON.stringify(this.#cells.stringOf(0));
      case 'float':
        return JSON.stringify(input.view.getFloat32(at, true));
      case 'double':
        return JSON.stringify(input.view.getFloat64(at, true));
    }
    input.integer(at, node.type);
    return node.type === 'enum'
      ? JSON.stringify(node.names.get(input.low) ?? input.low)
      : input.integerText(node.type);
  }
}

function zeroOf(node: ProtoNode): string {
  if (node.type === 'enum') return JSON.stringify(node.names.get(0) ?? 0);
  return node.type === 'string' || node.type === 'bytes' ? '""' : node.type === 'bool' ? 'false' : '0';
}

function writtenTime(seconds: number, nanos: number): string {
  const fraction = `.${String(nanos).padStart(9, '0')}`.replace(/\.?0*$/, '');
  return `"${new Date(seconds * 1000).toISOString().slice(0, -5)}${fraction}Z"`;
}
