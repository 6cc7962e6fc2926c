import { isUtf8 } from 'node:buffer';
import { decodeText, viewOf } from '@ticksieve/engine';
import type { Cells } from '../../mapping/cells';
import type { Fault } from '../../mapping/fault';
import { BACKSLASH, digitsEnd, plainEnd, QUOTE } from './json-runs';
import { PathNode, pathTree } from './path-tree';

const MAX_NESTING = 64;

const COMMA = 0x2c;
const COLON = 0x3a;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
const OPEN_ARRAY = 0x5b;
const CLOSE_ARRAY = 0x5d;
const ZERO = 0x30;
const POINT = 0x2e;
const MINUS = 0x2d;
const PLUS = 0x2b;
const FAILED = -1;
const LONE_SURROGATE = /\p{Cs}/u;

/**
 * Checks that a record is one JSON object, or an array where a path can lead into one, and points the cells at the values on the mapped paths.
 * `JSON.parse` would round long numbers and build every value. Each step takes the position to read
 * from and returns the one after what it read, or `FAILED`.
 */
export class JsonScanner {
  /** The start and the end of each element that `*` walked in the latest record. */
  readonly elementBounds: number[] = [];
  readonly #root: PathNode;
  readonly #cells: Cells;
  readonly #item = new PathNode();
  /** Stands for every object that no path leads into. */
  readonly #unmapped = new PathNode();
  readonly #takesArrays: boolean;
  #bytes: Uint8Array = new Uint8Array(0);
  #view: DataView = viewOf(this.#bytes);
  #end = 0;
  #tooDeep = false;
  /** The value of the latest string, where it has escapes. */
  #unescaped: string | undefined;

  constructor(paths: readonly string[], cells: Cells, takesArrays = false) {
    this.#root = pathTree(paths);
    this.#item.slot = cells.item;
    this.#takesArrays = takesArrays || this.#root.each !== undefined || this.#root.items.size > 0;
    this.#cells = cells;
    cells.isJson = true;
  }

  scan(bytes: Uint8Array, view: DataView, start: number, end: number): Fault | undefined {
    if (view !== this.#view) {
      this.#bytes = bytes;
      this.#view = view;
    }
    this.#end = end;
    this.#tooDeep = false;
    this.#cells.clear();
    if (this.elementBounds.length > 0) this.elementBounds.length = 0;
    this.#cells.record = view;
    const first = this.#skipSpace(start);
    let after = FAILED;
    if (this.#peek(first) === OPEN_OBJECT) after = this.#object(first + 1, this.#root, 1);
    else if (this.#peek(first) === OPEN_ARRAY && this.#takesArrays)
      after = this.#array(first + 1, this.#root, 1);
    return after !== FAILED && this.#skipSpace(after) === end ? undefined : this.#explain(start);
  }

  #explain(start: number): Fault {
    if (this.#tooDeep) return { detail: `the record is nested more than ${MAX_NESTING} deep` };
    try {
      JSON.parse(decodeText(this.#bytes, start, this.#end - start));
      return { detail: 'the record is not a JSON object' };
    } catch (error) {
      return { detail: `the record is not JSON: ${(error as Error).message}` };
    }
  }

  #object(start: number, node: PathNode | undefined, depth: number): number {
    const view = this.#view;
    const end = this.#end;
    const { keyOrder } = node ?? this.#unmapped;
    for (let position = 0, at = start; at !== FAILED; position++) {
      const leadBytes = keyOrder.match(position, view, at, end);
      let child: PathNode | undefined;
      if (leadBytes > 0) {
        at += leadBytes;
        child = keyOrder.targets[position];
        // `#value` is recursive, so V8 cannot inline it. The usual values are read here.
        const first = view.getUint8(at);
        const slot = child === undefined ? -1 : child.slot;
        if (first === QUOTE) {
          at = this.#text(view, at, end, slot);
          continue;
        }
        if (first >= ZERO && first <= ZERO + 9) {
          at = this.#number(view, at, end, slot);
          continue;
        }
      } else {
        const leadAt = at;
        if (this.#peek((at = this.#skipSpace(at))) === CLOSE_OBJECT) return at + 1;
        if (position > 0) {
          if (this.#peek(at) !== COMMA) return FAILED;
          at = this.#skipSpace(at + 1);
        }
        const keyEnd = this.#peek(at) === QUOTE ? this.#string(at + 1) : FAILED;
        if (keyEnd === FAILED) return FAILED;
        child = node?.follow(view, at + 1, keyEnd - 1, this.#unescaped);
        if (this.#peek((at = this.#skipSpace(keyEnd))) !== COLON) return FAILED;
        keyOrder.remember(position, view, leadAt, (at = this.#skipSpace(at + 1)), child);
      }
      at = this.#value(this.#skipSpace(at), child, depth);
    }
    return FAILED;
  }

  #array(start: number, node: PathNode | undefined, depth: number): number {
    let at = this.#skipSpace(start);
    if (this.#peek(at) === CLOSE_ARRAY) return at + 1;
    for (let index = 0; ; index++) {
      at = node === undefined ? this.#value(at, node, depth) : this.#element(at, node, index, depth);
      if (at === FAILED) return FAILED;
      at = this.#skipSpace(at);
      if (this.#peek(at) !== COMMA) return this.#peek(at) === CLOSE_ARRAY ? at + 1 : FAILED;
      at = this.#skipSpace(at + 1);
    }
  }

  /** An element may be wanted by its position, by `*` and as an item of its list. It is read once for each. */
  #element(at: number, node: PathNode, index: number, depth: number): number {
    const placed = node.items.get(index);
    let end: number | undefined;
    if (placed !== undefined) end = this.#value(at, placed, depth);
    if (node.each !== undefined) {
      end = this.#value(at, node.each, depth);
      this.#cells.endElement(node.list);
      this.elementBounds.push(at, end);
    }
    if (node.slot >= 0 && this.#peek(at) !== OPEN_OBJECT && this.#peek(at) !== OPEN_ARRAY) {
      end = this.#value(at, this.#item, depth);
      this.#cells.endItem(node.slot);
    }
    return end ?? this.#value(at, undefined, depth);
  }

  #value(at: number, node: PathNode | undefined, depth: number): number {
    const slot = node === undefined ? -1 : node.slot;
    const first = this.#peek(at);
    if (first === QUOTE) return this.#text(this.#view, at, this.#end, slot);
    if (first <= ZERO + 9) return this.#number(this.#view, at, this.#end, slot);
    if (first !== OPEN_OBJECT && first !== OPEN_ARRAY) return this.#word(at, slot);
    if (slot >= 0) this.#cells.setCompound(slot);
    this.#tooDeep = depth === MAX_NESTING;
    if (this.#tooDeep) return FAILED;
    return first === OPEN_OBJECT
      ? this.#object(at + 1, node, depth + 1)
      : this.#array(at + 1, node, depth + 1);
  }

  #text(view: DataView, at: number, end: number, slot: number): number {
    const stop = plainEnd(view, at + 1, end);
    if (stop === end || view.getUint8(stop) !== QUOTE) return this.#escapedText(at, slot);
    if (slot >= 0) this.#cells.setText(slot, at + 1, stop - at - 1);
    return stop + 1;
  }

  /** Text that is not Unicode is given a byte that is not UTF-8, and is rejected with the rest of its kind. */
  #escapedText(at: number, slot: number): number {
    const end = this.#string(at + 1);
    const value = this.#unescaped;
    if (slot < 0 || value === undefined) return end;
    const { own } = this.#cells;
    const start = own.length;
    own.text(value);
    if (LONE_SURROGATE.test(value) || !isUtf8(this.#bytes.subarray(at, end))) own.byte(0xff);
    this.#cells.claim(slot, start);
    return end;
  }

  #string(start: number): number {
    this.#unescaped = undefined;
    let at = plainEnd(this.#view, start, this.#end);
    if (this.#peek(at) === QUOTE) return at + 1;
    if (this.#peek(at) !== BACKSLASH) return FAILED;
    while (at < this.#end && this.#bytes[at] !== QUOTE) at += this.#bytes[at] === BACKSLASH ? 2 : 1;
    if (at >= this.#end) return FAILED;
    try {
      this.#unescaped = JSON.parse(decodeText(this.#bytes, start - 1, at - start + 2)) as string;
      return at + 1;
    } catch {
      return FAILED;
    }
  }

  #number(view: DataView, start: number, end: number, slot: number): number {
    const first = view.getUint8(start) === MINUS ? start + 1 : start;
    const wholeEnd = digitsEnd(view, first, end);
    if (wholeEnd === first || (wholeEnd > first + 1 && view.getUint8(first) === ZERO)) return FAILED;
    let at = wholeEnd;
    let textEnd = at;
    if (at < end && view.getUint8(at) === POINT) {
      textEnd = at = digitsEnd(view, at + 1, end);
      if (at === wholeEnd + 1) return FAILED;
      // 12.0 is the number 12, also as an id or a spelling.
      while (view.getUint8(textEnd - 1) === ZERO) textEnd--;
      textEnd = textEnd === wholeEnd + 1 ? wholeEnd : at;
    }
    if (at < end && (view.getUint8(at) | 0x20) === 0x65) {
      textEnd = at = this.#exponent(at + 1);
      if (at === FAILED) return FAILED;
    }
    if (slot >= 0) this.#cells.setText(slot, start, textEnd - start);
    return at;
  }

  #exponent(start: number): number {
    const sign = this.#peek(start);
    const first = sign === PLUS || sign === MINUS ? start + 1 : start;
    const end = digitsEnd(this.#view, first, this.#end);
    return end > first ? end : FAILED;
  }

  #word(at: number, slot: number): number {
    const first = this.#peek(at);
    const word = first === 0x6e ? 'null' : first === 0x74 ? 'true' : 'false';
    for (let i = 0; i < word.length; i++) if (this.#peek(at + i) !== word.charCodeAt(i)) return FAILED;
    if (slot >= 0) this.#cells.setText(slot, at, first === 0x6e ? 0 : word.length);
    return at + word.length;
  }

  #peek(at: number): number {
    return at < this.#end ? this.#bytes[at] : 0xff;
  }

  #skipSpace(start: number): number {
    return this.#peek(start) > 0x20 ? start : this.#skipSpaces(start);
  }

  #skipSpaces(start: number): number {
    for (let at = start; ; at++) {
      const byte = this.#peek(at);
      if (byte !== 0x20 && byte !== 0x0a && byte !== 0x0d && byte !== 0x09) return at;
    }
  }
}
