import type { Cells } from '../../mapping/cells';
import { quoted, type Fault } from '../../mapping/fault';
import type { Layout } from '../../mapping/field-reader';
import { findColumn, type CsvShape } from './csv-header';
import { csvParser, isBlankCell, withoutLateQuotes, type ParsedCsv } from './csv-parser';
import { decimalMarkOf, withDecimalPoint, type DecimalMark } from './decimal-comma';
import { PlainRows } from './plain-rows';
import { FENCE, MAX_LINE_BYTES, type Lines } from '../../files/lines';
import type { RecordSource } from '../../files/record-source';

/** How many lines a quoted cell may run over. Beyond that, its quote is taken for a stray. */
const MAX_RECORD_LINES = 1000;

/** How much of a file settles its decimal mark. */
const MARK_SAMPLE_BYTES = 32_768;

const BROKEN_QUOTES: Fault = {
  detail: 'the row has a quote that is not closed, or text after a closing quote',
};
const REMARK = /^[ \t]*([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)([ \t]*)#/;

export class CsvSource implements RecordSource {
  readonly format = 'csv';
  readonly header: Uint8Array;
  readonly elementBounds = [];
  readonly firstLines: number[] = [];
  readonly lastLines: number[] = [];
  readonly #columns: readonly string[];
  /** The columns up to the last that has a name. */
  readonly #width: number;
  readonly #parse: (text: string) => ParsedCsv;
  readonly #plain: PlainRows;
  /** The window's first records are those of `#plain`. */
  #plainCount = 0;
  /** The records after the plain ones. A record is undefined where its quotes are broken. */
  #rows: (string[] | undefined)[] = [];
  #nextLine: number;
  #firstRowWidth: number | undefined;
  #cells: Cells | undefined;
  /** By slot, its column or -1. */
  #columnOf: number[] = [];
  #numberColumns: number[] = [];
  /** Settled by the first rows that have a mark. */
  #decimalMark: DecimalMark | undefined;
  #remarks: 'never' | 'after-space' | 'always' = 'never';

  constructor(
    readonly lines: Lines,
    { separator, columns, firstDataLine }: CsvShape,
  ) {
    this.header = Uint8Array.from(lines.bytes.subarray(0, lines.starts[firstDataLine]));
    this.#columns = columns;
    this.#width = columns.findLastIndex((name) => name !== '') + 1;
    this.#parse = csvParser(separator);
    this.#plain = new PlainRows(separator, this.#width, columns.length);
    this.#nextLine = firstDataLine;
  }

  columns(): string[] {
    return this.#columns.filter((name) => name !== '');
  }

  bind(paths: readonly string[], cells: Cells, numbers?: readonly number[]): Layout {
    this.#cells = cells;
    this.#columnOf = paths.map((path) => findColumn(this.#columns, path, this.lines.source.name));
    this.#numberColumns = [...new Set(numbers?.map((slot) => this.#columnOf[slot]))].filter((at) => at >= 0);
    // An id such as 12#3 is data, so in a column of text a remark needs a space before it.
    const endsInNumber = numbers?.some((slot) => this.#columnOf[slot] === this.#width - 1);
    this.#remarks = endsInNumber === undefined ? 'never' : endsInNumber ? 'always' : 'after-space';
    return this.#columnOf.map((column) => (column < 0 ? undefined : {}));
  }

  async fill(): Promise<number> {
    const { lines } = this;
    for (this.#rows = []; ;) {
      this.#findPlainRows();
      this.#parseWindow();
      if (this.#count > 0 || lines.ended) break;
      await lines.advance(this.#nextLine);
      this.#nextLine = 0;
    }
    this.#decimalMark ??= await this.#findDecimalMark();
    if (this.#cells) this.#cells.hasDecimalPoint = this.#decimalMark === 'point';
    return this.#count;
  }

  read(record: number): Fault | undefined {
    const cells = this.#cells;
    if (record >= this.#plainCount || cells === undefined) return this.#readParsed(record - this.#plainCount);
    cells.clear();
    cells.record = this.lines.view;
    this.#plain.read(record, this.#columnOf, cells);
    return undefined;
  }

  get #count(): number {
    return this.#plainCount + this.#rows.length;
  }

  #readParsed(index: number): Fault | undefined {
    const row = this.#rows[index];
    const cells = this.#cells;
    if (row === undefined || cells === undefined) return BROKEN_QUOTES;
    if (this.#remarks !== 'never' && row[this.#width - 1]?.includes('#')) this.#dropRemark(row);
    this.#firstRowWidth ??= row.length;
    if (row.length !== this.#width && !this.#fits(row)) return this.#widthFault(row);
    const fault = this.#decimalMark === 'comma' ? this.#rewriteNumbers(row) : undefined;
    if (fault) return fault;
    cells.clear();
    const columnOf = this.#columnOf;
    for (let slot = 0; slot < columnOf.length; slot++)
      if (columnOf[slot] >= 0) setCell(cells, slot, row[columnOf[slot]]);
    return undefined;
  }

  /**
   * A pipe may bring a few rows at a time. Rows with no decimal mark need no answer, and a doubtful comma waits for
   * more rows.
   */
  async #findDecimalMark(): Promise<DecimalMark | undefined> {
    const { lines } = this;
    for (;;) {
      const cells = this.#rows.flatMap((row) => this.#numberColumns.map((column) => row?.[column] ?? ''));
      const mark = decimalMarkOf(cells);
      if (mark !== 'unknown' || lines.ended || lines.text.length >= MARK_SAMPLE_BYTES) return mark;
      if (!cells.some((cell) => cell.includes(',')))
        return cells.some((cell) => cell.includes('.')) ? mark : undefined;
      await lines.advance(0);
      this.#parseWindow();
    }
  }

  /**
   * Takes lines up to the first that needs the parser. The whole first window needs it, since that window settles the
   * file's dialect.
   */
  #findPlainRows(): void {
    const { view, starts, ends, count } = this.lines;
    let record = 0;
    const mayHaveCommas = this.#decimalMark === undefined || this.#decimalMark === 'comma';
    if (this.#firstRowWidth !== undefined && !mayHaveCommas) {
      let line = this.#nextLine;
      for (; line < count && this.#plain.find(record, view, starts[line], ends[line]); line++, record++)
        this.firstLines[record] = this.lastLines[record] = line;
      this.#nextLine = line;
    }
    this.#plainCount = record;
  }

  /** Parses the rest of the window in one call. Only where that does not give a row a line does it go line by line. */
  #parseWindow(): void {
    const { lines } = this;
    const first = this.#nextLine;
    if (first === lines.count) return;
    const text = lines.text.slice(lines.starts[first], lines.ends[lines.count - 1]);
    const { data, errors } = this.#parse(text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text);
    if (errors.length === 0 && data.length === lines.count - first)
      for (const row of data) this.#add(row, this.#nextLine);
    else while (this.#nextLine < lines.count && this.#parseRecord());
  }

  /** Returns false when the record may go on beyond the window. */
  #parseRecord(): boolean {
    const { lines } = this;
    const first = this.#nextLine;
    let last = first;
    let text = lines.line(first);
    let parsed = this.#parse(text);
    const isOpen = (): boolean => parsed.errors[0]?.code === 'MissingQuotes';
    while (isOpen() && last - first + 1 < MAX_RECORD_LINES && text.length <= MAX_LINE_BYTES) {
      if (last + 1 === lines.count) {
        if (!lines.ended) return false;
        break;
      }
      const line = lines.line(++last);
      text += `\n${line}`;
      // A doubled quote closes nothing, so it need not cost another parse.
      if (line.replaceAll('""', '').includes('"')) parsed = this.#parse(text);
    }
    const row = parsed.data[0] ?? [];
    // A stray quote costs its own line, and not those that it would have swallowed.
    if (parsed.errors.length === 0 && (last === first || this.#fits(row))) this.#add(row, last);
    else this.#add(undefined, first);
    return true;
  }

  #add(row: string[] | undefined, lastLine: number): void {
    if (row === undefined || !(row.every(isBlankCell) || this.#isFence(row))) {
      this.firstLines[this.#count] = this.#nextLine;
      this.lastLines[this.#count] = lastLine;
      this.#rows.push(row);
    }
    this.#nextLine = lastLine + 1;
  }

  #isFence(row: readonly string[]): boolean {
    return row.length === 1 && this.#width > 1 && FENCE.test(row[0]);
  }

  #rewriteNumbers(row: string[]): Fault | undefined {
    for (const column of this.#numberColumns) {
      const cell = withDecimalPoint(row[column]);
      if (cell === undefined) {
        const value = `${this.#columns[column]} is ${quoted(row[column])}`;
        return { detail: `${value}, but the file's first rows have a decimal comma` };
      }
      row[column] = cell;
    }
    return undefined;
  }

  #dropRemark(row: string[]): void {
    const match = REMARK.exec(row[this.#width - 1]);
    if (match === null || (match[2] === '' && this.#remarks === 'after-space')) return;
    // The remark may have separators in it.
    row.length = this.#width;
    row[this.#width - 1] = match[1];
  }

  /** Separators at the end of every row are harmless. In one row only, they mean that its cells have shifted. */
  #fits(row: readonly string[]): boolean {
    if (row.length <= this.#columns.length) return row.length >= this.#width;
    return row.length === (this.#firstRowWidth ?? row.length) && row.slice(this.#width).every(isBlankCell);
  }

  #widthFault(row: readonly string[]): Fault {
    const advice =
      row.length > this.#width
        ? 'Quote cells that have the separator in them, and check the header or input.columns.'
        : 'Give every row a cell for each column of the header or input.columns.';
    const cells = `${row.length} ${row.length === 1 ? 'cell' : 'cells'}`;
    return { detail: `the row has ${cells} for ${this.#width} columns`, advice, weak: true };
  }
}

function setCell(cells: Cells, slot: number, raw: string): void {
  const cell = raw.charCodeAt(0) <= 0x20 ? withoutLateQuotes(raw) : raw;
  let start = 0;
  let end = cell.length;
  while (start < end && cell.charCodeAt(start) <= 0x20) start++;
  while (start < end && cell.charCodeAt(end - 1) <= 0x20) end--;
  const { own } = cells;
  own.reserve(end - start);
  const { bytes, length: at } = own;
  for (let i = start; i < end; i++) bytes[at + i - start] = cell.charCodeAt(i);
  own.length = at + end - start;
  cells.claim(slot, at);
}
