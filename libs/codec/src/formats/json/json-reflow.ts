import { SieveError } from '@ticksieve/engine';

const [TAB, FEED, CARRIAGE, SPACE, QUOTE, COMMA, COLON, BACKSLASH] = Buffer.from('\t\n\r ",:\\');
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('[]{}');

/** Puts each record of a JSON file on one line. It only finds where records end, and the scanner judges them. */
export class JsonReflow {
  /** For each line written, where its record starts in the file. The reader removes those that it is done with. */
  readonly lineNumbers: number[] = [];
  #line = 1;
  #previous = 0;
  #hasBegun = false;
  #inArray = false;
  /** The first byte of the open record, or 0 between records. */
  #opener = 0;
  /** The latest byte that is not white space. */
  #mark = 0;
  #depth = 0;
  #inString = false;
  #escaped = false;
  #inIndent = false;

  constructor(
    readonly name: string,
    readonly isArray: boolean,
  ) {}

  part(chunk: Buffer): Buffer {
    const out = Buffer.allocUnsafe(2 * chunk.length + 1);
    let length = 0;
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at];
      const isBreak = byte === FEED || byte === CARRIAGE;
      if (isBreak && !(byte === FEED && this.#previous === CARRIAGE)) this.#line++;
      this.#previous = byte;
      if (this.#inString) {
        // No string may hold a line end. It may not hold a tab either, so the record stays malformed.
        out[length++] = isBreak ? TAB : byte;
        this.#inString = !isBreak && (this.#escaped || byte !== QUOTE);
        this.#escaped = !this.#escaped && byte === BACKSLASH;
        continue;
      }
      if (this.#opener !== 0 && this.#endsBefore(byte, isBreak)) {
        out[length++] = FEED;
        this.#opener = this.#depth = 0;
      }
      if (isBreak || byte === SPACE || byte === TAB) {
        if (this.#opener !== 0 && !this.#inIndent) out[length++] = SPACE;
        this.#inIndent = true;
      } else if (this.#opener !== 0 || this.#begins(byte)) {
        out[length++] = byte;
        if (this.#closes(byte)) {
          out[length++] = FEED;
          this.#opener = this.#depth = 0;
        }
      }
    }
    return out.subarray(0, length);
  }

  end(): void {
    if (!this.#inArray) return;
    const message = `Cannot read ${this.name}: its JSON array is not closed by line ${this.#line}, so it is damaged or cut short.`;
    throw new SieveError('fatal', 'input_unreadable', message);
  }

  /** True after a value that has no brackets, and where an object that lacks its closing brace meets the next. */
  #endsBefore(byte: number, isBreak: boolean): boolean {
    if (this.#depth === 0) return isBreak || (this.#inArray && (byte === COMMA || byte === CLOSE_LIST));
    return byte === OPEN_OBJECT && this.#depth === 1 && this.#opener === OPEN_OBJECT && this.#mark !== COLON;
  }

  /** Takes a byte between records, and says whether it starts one. Only a byte-order mark is before the first bracket. */
  #begins(byte: number): boolean {
    this.#hasBegun ||= byte === OPEN_LIST || byte === OPEN_OBJECT;
    if (!this.#hasBegun || byte === COMMA) return false;
    if (this.isArray && byte === (this.#inArray ? CLOSE_LIST : OPEN_LIST)) {
      this.#inArray = !this.#inArray;
      return false;
    }
    this.#opener = byte;
    this.lineNumbers.push(this.#line);
    return true;
  }

  /** Takes a byte of a record, and says whether it is the last. */
  #closes(byte: number): boolean {
    this.#mark = byte;
    this.#inIndent = this.#escaped = false;
    this.#inString = byte === QUOTE;
    if (byte === OPEN_LIST || byte === OPEN_OBJECT) this.#depth++;
    return (byte === CLOSE_LIST || byte === CLOSE_OBJECT) && --this.#depth <= 0;
  }
}
