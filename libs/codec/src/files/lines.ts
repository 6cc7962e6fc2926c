import { isUtf8 } from 'node:buffer';
import { BYTE_MARKS, SieveError, viewOf } from '@ticksieve/engine';
import type { JsonReflow } from '../formats/json/json-reflow';
import type { ByteSource } from './byte-source';

export const MAX_LINE_BYTES = 1 << 20;
/** A line that opens or closes a block of code in Markdown. */
export const FENCE = /^```\w*\s*$/;
const BOM = Buffer.from('\ufeff');
const SPARE_BYTES = 3;
const [FEED, CARRIAGE] = Buffer.from('\n\r');

/** A window of whole lines that moves through a file. They end in LF, CRLF or CR, in any mix. */
export class Lines {
  bytes = Buffer.alloc(1 << 17);
  /** A whole word can be read at any byte of a line. */
  view: DataView = viewOf(this.bytes);
  count = 0;
  /** Where each line starts. The extra entry at the end is where the unfinished line starts. */
  readonly starts: number[] = [0];
  /** Where each line ends, before its line end. */
  readonly ends: number[] = [];
  /** The number in the file of this window's first line, counting from 1. */
  firstNumber = 1;
  ended = false;
  /** The number of the first line so far that is not UTF-8. */
  brokenLine: number | undefined;
  #used = 0;
  #text: string | undefined;
  #atFileStart = true;

  /** With `reflow`, the lines are those that it writes. */
  constructor(
    readonly source: ByteSource,
    readonly reflow?: JsonReflow,
  ) {}

  /** The window's bytes, one character each. Most windows never need it. */
  get text(): string {
    return (this.#text ??= this.bytes.toString('latin1', 0, this.#used));
  }

  /** Where a line starts in the file, counting from 1. */
  numberOf(index: number): number {
    return this.reflow?.lineNumbers[index] ?? this.firstNumber + index;
  }

  /** Drops the lines before `keepFrom`, and reads until there is at least one more or the file ends. */
  async advance(keepFrom: number): Promise<void> {
    const kept = this.count - keepFrom;
    if (keepFrom > 0) {
      this.bytes.copyWithin(0, this.starts[keepFrom], this.#used);
      this.#used -= this.starts[keepFrom];
      this.firstNumber += keepFrom;
      this.reflow?.lineNumbers.splice(0, keepFrom);
      this.#atFileStart = false;
    }
    do {
      const chunk = this.ended ? undefined : await this.source.read();
      this.ended = chunk === undefined;
      if (chunk === undefined) this.reflow?.end();
      else this.#append(this.reflow?.part(chunk) ?? chunk);
      this.#split();
    } while (this.count === kept && !this.ended);
    this.brokenLine ??= this.#findBrokenLine();
  }

  line(index: number): string {
    return this.text.slice(this.starts[index], this.ends[index]);
  }

  isBlank(index: number): boolean {
    for (let at = this.starts[index]; at < this.ends[index]; at++) if (this.bytes[at] > 0x20) return false;
    return true;
  }

  #findBrokenLine(): number | undefined {
    const { bytes, starts, count } = this;
    if (isUtf8(bytes.subarray(0, starts[count]))) return undefined;
    let line = 0;
    while (line < count && isUtf8(bytes.subarray(starts[line], starts[line + 1]))) line++;
    return this.numberOf(line);
  }

  #append(chunk: Buffer): void {
    if (this.#used + chunk.length + SPARE_BYTES > this.bytes.length) {
      this.bytes = Buffer.concat([this.bytes], 2 * (this.#used + chunk.length));
      this.view = viewOf(this.bytes);
    }
    this.#used += chunk.copy(this.bytes, this.#used);
  }

  #split(): void {
    const { bytes, view } = this;
    const used = this.#used;
    let start =
      this.#atFileStart && bytes.subarray(0, Math.min(used, BOM.length)).equals(BOM) ? BOM.length : 0;
    this.#text = undefined;
    for (this.count = 0; start < used; this.count++) {
      const end = findLineEnd(view, start, used);
      if (end - start > MAX_LINE_BYTES) throw this.#tooLong();
      const isCarriage = end < used && bytes[end] === CARRIAGE;
      // A CR that is the last byte so far may be half of a CRLF.
      if (!this.ended && end + Number(isCarriage) === used) break;
      this.starts[this.count] = start;
      this.ends[this.count] = end;
      start = Math.min(end + (isCarriage && bytes[end + 1] === FEED ? 2 : 1), used);
    }
    this.starts[this.count] = start;
  }

  #tooLong(): SieveError {
    const place = `${this.reflow ? 'The record on line' : 'Line'} ${this.numberOf(this.count)} of ${this.source.name}`;
    return new SieveError(
      'fatal',
      'line_too_long',
      `${place} is longer than 1 MiB. The file needs one record a line.`,
    );
  }
}

/** True where one of the four bytes is at most CR, since subtracting then borrows from its top bit. */
function mayEndLine(word: number): boolean {
  return ((word - 0x0e0e0e0e) & ~word & BYTE_MARKS) !== 0;
}

/** The place of the first LF or CR, or `end`. It looks at four bytes at a time. */
function findLineEnd(view: DataView, start: number, end: number): number {
  for (let at = start; at < end; at++) {
    while (at + 4 < end && !mayEndLine(view.getInt32(at, true))) at += 4;
    const byte = view.getUint8(at);
    if (byte === FEED || byte === CARRIAGE) return at;
  }
  return end;
}
