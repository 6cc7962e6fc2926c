import { decodeText, encodeText, sameBytes, viewOf } from '../bytes';
import { DecimalReader } from '../decimal';

/** `Compound` is a list or an object. */
export const ValueKind = { Null: 0, Number: 1, Boolean: 2, Text: 3, Compound: 4 } as const;

/** The items of a list. An object counts as a list with no items. */
export interface Items {
  includes(wanted: Value): boolean;
}

const SPACE = 0x20;
const COMMA = 0x2c;
const ZERO = 0x30;
const UNORDERED = 2;
const WHOLE_NUMBER = /^\s*[-+]?\d+\s*$/;

const decimals = new DecimalReader();

/**
 * A value whose type is known only when the expression runs, with the language's rules for null and text. It is
 * reused, and points at text without copying it. A number or boolean that came as text keeps that text, so that
 * an expression which passes it on loses no digit.
 */
export class Value {
  kind: number = ValueKind.Null;
  view: DataView = viewOf(new Uint8Array(0));
  at = 0;
  /** The length of the value's text, or 0 where it has none. */
  length = 0;
  items: Items | undefined;
  /** A double that crosses a call is boxed, so `number` and `setNumber` are short enough always to be inlined. */
  private readonly cell = new Float64Array([NaN]);
  /** False while the text has not been read as a number. */
  #hasNumber = true;

  /** Makes a value of a text. Unlike the text of a field, it may be empty. */
  static ofText(text: string, kind: number = ValueKind.Text): Value {
    const view = viewOf(encodeText(text));
    const value = new Value().setText(view, 0, view.byteLength);
    value.kind = kind;
    return value;
  }

  /** NaN for null, and for text that is no finite number. */
  get number(): number {
    return this.numberCell()[0];
  }

  setNumber(number: number): this {
    this.cell[0] = number;
    return this.takeCell();
  }

  setBoolean(truth: boolean): this {
    this.setNumber(truth ? 1 : 0).kind = ValueKind.Boolean;
    return this;
  }

  setCompound(items: Items): this {
    this.setNumber(NaN).kind = ValueKind.Compound;
    this.items = items;
    return this;
  }

  /** Points the value at a field's text. An empty field makes it null. */
  setText(view: DataView, at: number, length: number): this {
    this.kind = length > 0 ? ValueKind.Text : ValueKind.Null;
    if (view !== this.view) this.view = view;
    this.at = at;
    this.length = length;
    this.#hasNumber = false;
    return this;
  }

  /** Makes the text `true` or `false` a boolean, and says whether it was. */
  readAsBoolean(): boolean {
    const truth = this.#spells('true', 0);
    if (!truth && !this.#spells('false', 0)) return false;
    this.kind = ValueKind.Boolean;
    this.cell[0] = truth ? 1 : 0;
    return (this.#hasNumber = true);
  }

  /** Treats the value's text as the digits of a number. */
  readAsNumber(): void {
    this.kind = ValueKind.Number;
  }

  /** Sets the number that the text stands for, where the language alone cannot read it, as in `1,234.5`. */
  standFor(number: number): void {
    this.cell[0] = Number.isFinite(number) ? number : NaN;
    this.#hasNumber = true;
  }

  isNull(): boolean {
    return this.kind === ValueKind.Null;
  }

  isTrue(): boolean {
    if (this.kind === ValueKind.Compound) return true;
    if (this.kind !== ValueKind.Text) return Math.abs(this.number) > 0;
    if (this.length === 1) return this.view.getUint8(this.at) !== ZERO;
    return this.length > 0 && !this.#spells('false', SPACE);
  }

  and(other: Value): Value {
    return this.isTrue() ? other : this;
  }

  or(other: Value): Value {
    return this.isTrue() ? this : other;
  }

  ifNull(other: Value): Value {
    return this.isNull() ? other : this;
  }

  equals(other: Value): boolean {
    if (this.#isWritten() && other.#isWritten())
      return this.length === other.length && sameBytes(this.view, this.at, this.length, other.view, other.at);
    // An empty field arrives as null, and `x == ''` has to find it.
    if (this.isNull() || other.isNull()) return this.#isEmpty() && other.#isEmpty();
    if (this.kind === ValueKind.Boolean && other.#spellsBoolean(this)) return true;
    if (other.kind === ValueKind.Boolean && this.#spellsBoolean(other)) return true;
    return this.#order(other) === 0;
  }

  isBelow(other: Value): boolean {
    return this.#order(other) < 0;
  }

  isAtMost(other: Value): boolean {
    return this.#order(other) <= 0;
  }

  isAbove(other: Value): boolean {
    return other.isBelow(this);
  }

  isAtLeast(other: Value): boolean {
    return other.isAtMost(this);
  }

  /** Looks among a list's items, or among the parts of a text between commas and spaces. */
  has(wanted: Value): boolean {
    if (wanted.isNull() || this.isNull()) return false;
    if (this.kind === ValueKind.Compound) return (this.items as Items).includes(wanted);
    if (this.kind !== ValueKind.Text) return this.equals(wanted);
    const { view } = this;
    const end = this.at + this.length;
    for (let start = this.at, at = start; at <= end; at++) {
      if (at < end && view.getUint8(at) !== COMMA && view.getUint8(at) !== SPACE) continue;
      if (at > start && part.setText(view, start, at - start).equals(wanted)) return true;
      start = at + 1;
    }
    return false;
  }

  /** Copies another value. The copy is valid for as long as the other's text is. */
  copy(other: Value): this {
    this.setText(other.view, other.at, other.length).kind = other.kind;
    this.items = other.items;
    this.cell[0] = other.cell[0];
    this.#hasNumber = other.#hasNumber;
    return this;
  }

  toString(): string {
    return decodeText(new Uint8Array(this.view.buffer, this.view.byteOffset + this.at, this.length));
  }

  private numberCell(): Float64Array {
    if (!this.#hasNumber) this.#readNumber();
    return this.cell;
  }

  private takeCell(): this {
    const isFinite = Number.isFinite(this.cell[0]);
    this.kind = isFinite ? ValueKind.Number : ValueKind.Null;
    if (!isFinite) this.cell[0] = NaN;
    this.#hasNumber = true;
    this.length = 0;
    return this;
  }

  /** True where it can be compared as text. */
  #isWritten(): boolean {
    return this.kind === ValueKind.Text || (this.kind === ValueKind.Boolean && this.length > 0);
  }

  #isEmpty(): boolean {
    return this.isNull() || (this.kind === ValueKind.Text && this.length === 0);
  }

  #order(other: Value): number {
    const one = this.number;
    const two = other.number;
    if (one < two) return -1;
    if (one > two) return 1;
    if (one === two) return Math.abs(one) > Number.MAX_SAFE_INTEGER ? this.#orderByDigits(other) : 0;
    return this.#isWritten() && other.#isWritten() ? this.#orderByBytes(other) : UNORDERED;
  }

  /** Compares two numbers by their digits, since long ids that differ can round to the same double. */
  #orderByDigits(other: Value): number {
    if (this.length === 0 || other.length === 0) return 0;
    const texts = [this.toString(), other.toString()];
    if (!texts.every((text) => WHOLE_NUMBER.test(text))) return 0;
    return Math.sign(Number(BigInt(texts[0]) - BigInt(texts[1])));
  }

  #orderByBytes(other: Value): number {
    for (let i = 0; i < this.length && i < other.length; i++) {
      const difference = this.view.getUint8(this.at + i) - other.view.getUint8(other.at + i);
      if (difference !== 0) return difference < 0 ? -1 : 1;
    }
    return Math.sign(this.length - other.length);
  }

  #spellsBoolean(truth: Value): boolean {
    return this.#spells(truth.isTrue() ? 'true' : 'false', SPACE);
  }

  /** `caseBit` is 0 for an exact match, and `SPACE` for one in any letter case. */
  #spells(word: string, caseBit: number): boolean {
    if (this.length !== word.length) return false;
    for (let i = 0; i < word.length; i++)
      if ((this.view.getUint8(this.at + i) | caseBit) !== word.charCodeAt(i)) return false;
    return true;
  }

  #readNumber(): void {
    const { view } = this;
    const number = this.cell;
    let { at } = this;
    let end = at + this.length;
    while (at < end && view.getUint8(at) === SPACE) at++;
    while (at < end && view.getUint8(end - 1) === SPACE) end--;
    if (at === end || !decimals.read(view, at, end, number, 0) || !Number.isFinite(number[0]))
      number[0] = NaN;
    this.#hasNumber = true;
  }
}

const part = new Value();
