import { decodeText } from '@ticksieve/engine';
import type { TimeType } from '../../mapping/field-reader';
import { Literal, TextBuffer } from '../../text/text-buffer';
import { ColumnCursor } from './column-cursor';
import type { ParquetFile } from './parquet-file';
import { leavesOf, type LeafNode, type SchemaNode } from './schema-tree';
import { PER_SECOND } from './value-types';

const [NULL, QUOTE, COMMA, COLON] = ['null', '"', ',', ':'].map((text) => new Literal(text));
const [LIST, OBJECT] = ['[]', '{}'].map((pair) => [...pair].map((text) => new Literal(text)));

type Print = () => void;

/** Puts the rows of some leaves together again, as JSON. Numbers keep every digit. */
export class RowPrinter {
  readonly out = new TextBuffer();
  readonly #cursors: ReadonlyMap<LeafNode, ColumnCursor>;
  readonly #print: Print;
  readonly #writesTimes: boolean;
  #nextRow = 0;

  /** With `times` as `numbers`, a timestamp is a count of its own unit. */
  constructor(file: ParquetFile, leaves: readonly LeafNode[], times: 'written' | 'numbers') {
    this.#cursors = new Map(leaves.map((leaf) => [leaf, new ColumnCursor(file, leaf)]));
    this.#writesTimes = times === 'written';
    this.#print = this.#printerOf(file.root);
  }

  /** Replaces what is in `out`. Rows are cheapest in order. */
  print(row: number): void {
    if (row !== this.#nextRow) for (const cursor of this.#cursors.values()) cursor.seek(row);
    this.#nextRow = row + 1;
    this.out.length = 0;
    this.#print();
  }

  textOf(row: number): string {
    this.print(row);
    return this.out.bytes.toString('utf8', 0, this.out.length);
  }

  #cursorsOf(node: SchemaNode): ColumnCursor[] {
    return leavesOf(node).flatMap((leaf) => this.#cursors.get(leaf) ?? []);
  }

  #printerOf(node: SchemaNode, isKey = false): Print {
    const { out } = this;
    const cursors = this.#cursorsOf(node);
    const [first] = cursors;
    if (node.kind === 'leaf') return () => this.#printValue(node, first, isKey);
    const skip = (): void => cursors.forEach((cursor) => cursor.take());
    const [open, close] = node.kind === 'repeated' && node.key?.kind !== 'leaf' ? LIST : OBJECT;
    let inside: Print;
    if (node.kind === 'struct') {
      const fields = node.fields
        .filter((field) => this.#cursorsOf(field.node).length > 0)
        .map(({ name, node: inner }, index) => ({
          lead: new Literal(`${index > 0 ? ',' : ''}${JSON.stringify(name)}:`),
          print: this.#printerOf(inner),
        }));
      inside = () => {
        for (const { lead, print } of fields) {
          out.literal(lead);
          print();
        }
      };
    } else {
      const key = node.key && this.#printerOf(node.key, true);
      const item = this.#printerOf(node.item);
      inside = () => {
        if (first.level() === node.level) return skip();
        for (;;) {
          if (key !== undefined) {
            key();
            // A map whose keys are not scalars is a list in which keys and values take turns.
            out.literal(open === OBJECT[0] ? COLON : COMMA);
          }
          item();
          if (first.depth() < node.depth) return;
          out.literal(COMMA);
        }
      };
    }
    return () => {
      if (node.level > 0 && first.level() < node.level) {
        skip();
        return out.literal(NULL);
      }
      out.literal(open);
      inside();
      out.literal(close);
    };
  }

  #printValue({ type }: LeafNode, cursor: ColumnCursor, isKey: boolean): void {
    const { out } = this;
    const index = cursor.take();
    if (index < 0) return out.literal(NULL);
    const { bounds, numbers, text } = cursor.values;
    const at = bounds[index];
    const length = bounds[index + 1] - at;
    if (type.time !== undefined && this.#writesTimes) {
      const count = BigInt(length > 0 ? decodeText(text.bytes, at, length) : numbers[index]);
      return out.text(`"${writtenTime(count, type.time)}"`);
    }
    if (type.quoted && needsEscapes(text.bytes, at, length))
      return out.text(JSON.stringify(decodeText(text.bytes, at, length)));
    const quoted = type.quoted || isKey || (length === 0 && Math.abs(numbers[index]) === Infinity);
    if (quoted) out.literal(QUOTE);
    if (length > 0) out.copy(text.view, at, length);
    else if (!Number.isNaN(numbers[index])) out.number(numbers, index);
    else if (!quoted) out.literal(NULL);
    if (quoted) out.literal(QUOTE);
  }
}

function needsEscapes(bytes: Uint8Array, at: number, length: number): boolean {
  for (let i = at; i < at + length; i++)
    if (bytes[i] < 0x20 || bytes[i] === 0x22 || bytes[i] === 0x5c) return true;
  return false;
}

/** ISO 8601, with as many decimals as the unit has. A count beyond the calendar stays a number. */
function writtenTime(count: bigint, { unit, local }: TimeType): string {
  const perSecond = PER_SECOND[unit];
  const fraction = ((count % perSecond) + perSecond) % perSecond;
  const iso = new Date(Number((count - fraction) / perSecond) * 1000).toJSON() as string | null;
  if (iso === null) return String(count);
  return `${iso.slice(0, -4)}${String(perSecond + fraction).slice(1)}${local ? '' : 'Z'}`;
}
