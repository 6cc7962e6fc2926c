import { isUtf8 } from 'node:buffer';
import { BYTE_MARKS, decodeText, firstMarked, markNonDigits, viewOf } from '@ticksieve/engine';
import type { Cells } from '../../mapping/cells';
import type { Fault } from '../../mapping/fault';
import { PathNode, pathTree } from './path-tree';

const MAX_NESTING = 64;

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const COMMA = 0x2c;
const COLON = 0x3a;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
const OPEN_ARRAY = 0x5b;
const CLOSE_ARRAY = 0x5d;
const ZERO = 0x30;
const FAILED = -1;
const LONE_SURROGATE = /\p{Cs}/u;
const EACH_BYTE = 0x01010101;

/** Marks the first quote, backslash or control character in a word. Later bytes may be marked by mistake. */
function markStop(word: number): number {
  const quotes = (word ^ (QUOTE * EACH_BYTE)) - EACH_BYTE;
  const backslashes = (word ^ (BACKSLASH * EACH_BYTE)) - EACH_BYTE;
  return (quotes | backslashes | (word - 0x20 * EACH_BYTE)) & ~word & BYTE_MARKS;
}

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
    let at = this.#skipSpace(start);
    if (this.#peek(at) === CLOSE_OBJECT) return at + 1;
    for (let index = 0; ; index++) {
      // A feed writes its keys in the same order each time, so the last record's key is tried first.
      const key = node !== undefined && index < node.recentKeys.length ? node.recentKeys[index] : undefined;
      let child = key?.node;
      if (key?.isAt(this.#view, at, this.#end) === true) at += key.length;
      else {
        const keyEnd = this.#peek(at) === QUOTE ? this.#string(at + 1) : FAILED;
        if (keyEnd === FAILED) return FAILED;
        child = node?.follow(index, this.#view, at, keyEnd, this.#unescaped);
        at = keyEnd;
      }
      if (this.#peek(at) !== COLON && this.#peek((at = this.#skipSpaces(at))) !== COLON) return FAILED;
      at = this.#value(this.#skipSpace(at + 1), child, depth);
      if (at === FAILED) return FAILED;
      if (this.#peek(at) !== COMMA && this.#peek((at = this.#skipSpaces(at))) !== COMMA)
        return this.#peek(at) === CLOSE_OBJECT ? at + 1 : FAILED;
      at = this.#skipSpace(at + 1);
    }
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
    if (first === QUOTE) {
      const end = this.#string(at + 1);
      if (slot < 0 || end === FAILED) return end;
      if (this.#unescaped === undefined) this.#cells.setText(slot, at + 1, end - at - 2);
      else this.#setUnescaped(slot, this.#unescaped, at, end);
      return end;
    }
    if (first <= ZERO + 9) return this.#number(at, slot);
    if (first !== OPEN_OBJECT && first !== OPEN_ARRAY) return this.#word(at, slot);
    if (slot >= 0) this.#cells.setCompound(slot);
    this.#tooDeep = depth === MAX_NESTING;
    if (this.#tooDeep) return FAILED;
    return first === OPEN_OBJECT
      ? this.#object(at + 1, node, depth + 1)
      : this.#array(at + 1, node, depth + 1);
  }

  /** Text that is not Unicode is given a byte that is not UTF-8, and is rejected with the rest of its kind. */
  #setUnescaped(slot: number, value: string, at: number, end: number): void {
    const { own } = this.#cells;
    const start = own.length;
    own.text(value);
    if (LONE_SURROGATE.test(value) || !isUtf8(this.#bytes.subarray(at, end))) own.byte(0xff);
    this.#cells.claim(slot, start);
  }

  #string(start: number): number {
    const bytes = this.#bytes;
    const end = this.#end;
    this.#unescaped = undefined;
    let at = start;
    let marks = 0;
    while (at + 4 <= end && (marks = markStop(this.#view.getInt32(at, true))) === 0) at += 4;
    if (marks !== 0) at += firstMarked(marks);
    for (; at < end; at++) {
      const byte = bytes[at];
      if (byte === QUOTE) return at + 1;
      if (byte === BACKSLASH) return this.#escapedString(start, at);
      if (byte < 0x20) break;
    }
    return FAILED;
  }

  #escapedString(start: number, firstEscape: number): number {
    let at = firstEscape;
    while (at < this.#end && this.#bytes[at] !== QUOTE) at += this.#bytes[at] === BACKSLASH ? 2 : 1;
    if (at >= this.#end) return FAILED;
    try {
      this.#unescaped = JSON.parse(decodeText(this.#bytes, start - 1, at - start + 2)) as string;
      return at + 1;
    } catch {
      return FAILED;
    }
  }

  #number(start: number, slot: number): number {
    const first = this.#peek(start) === 0x2d ? start + 1 : start;
    const wholeEnd = this.#peek(first) === ZERO ? first + 1 : this.#digits(first);
    if (wholeEnd === FAILED) return FAILED;
    let end = this.#peek(wholeEnd) === 0x2e ? this.#digits(wholeEnd + 1) : wholeEnd;
    if (end === FAILED) return FAILED;
    let textEnd = end;
    if ((this.#peek(end) | 0x20) === 0x65) {
      const sign = this.#peek(end + 1);
      textEnd = end = this.#digits(sign === 0x2b || sign === 0x2d ? end + 2 : end + 1);
    } else {
      // 12.0 is the number 12, also as an id or a spelling.
      while (textEnd > wholeEnd && this.#bytes[textEnd - 1] === ZERO) textEnd--;
      textEnd = textEnd <= wholeEnd + 1 ? wholeEnd : end;
    }
    if (slot >= 0) this.#cells.setText(slot, start, textEnd - start);
    return end;
  }

  #digits(start: number): number {
    const bytes = this.#bytes;
    const end = this.#end;
    let at = start;
    let marks = 0;
    while (at + 4 <= end && (marks = markNonDigits(this.#view.getInt32(at, true))) === 0) at += 4;
    if (marks !== 0) at += firstMarked(marks);
    else while (at < end && bytes[at] >= ZERO && bytes[at] <= ZERO + 9) at++;
    return at > start ? at : FAILED;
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
