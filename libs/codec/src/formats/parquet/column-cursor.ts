import { viewOf } from '@ticksieve/engine';
import type { ColumnMetaData, PageHeader } from 'hyparquet';
import { parquetHeader } from 'hyparquet/src/column.js';
import { DEFAULT_PARSERS } from 'hyparquet/src/convert.js';
import { decompressPage, readDataPage, readDataPageV2 } from 'hyparquet/src/datapage.js';
import { readPlain } from 'hyparquet/src/plain.js';
import { crc32 } from 'node:zlib';
import { Cell, type Cells } from '../../mapping/cells';
import { unreadable, type ParquetFile } from './parquet-file';
import type { LeafNode } from './schema-tree';
import { Values } from './value-types';

/** A page's header is this short unless it has long statistics. */
const USUAL_HEADER_BYTES = 1024;
const MOST_HEADER_BYTES = 16 << 20;
const NULL = -1;

/**
 * Walks the entries of one leaf through the whole file. It holds one page and one dictionary, however large a row
 * group is. A row has one entry, or in a list one for each item.
 */
export class ColumnCursor {
  /** The values that an index from `take` points into. */
  values = new Values();
  readonly #file: ParquetFile;
  readonly #leaf: LeafNode;
  readonly #plain = this.values;
  readonly #dictionary = new Values();
  #group = -1;
  /** Where the next page of the row group's chunk starts, and how many of the chunk's entries are yet to be loaded. */
  #offset = 0;
  #entriesLeft = 0;
  /** The index of each entry's value in the page. */
  #indexes = new Int32Array(0);
  #levels: ArrayLike<number> = [];
  #depths: ArrayLike<number> = [];
  #entries = 0;
  #at = 0;
  /** The rows that start before the page, and before the next page. */
  #firstRow = 0;
  #endRow = 0;
  /** In a list: the rows that start before `#at`. */
  #row = 0;

  constructor(file: ParquetFile, leaf: LeafNode) {
    this.#file = file;
    this.#leaf = leaf;
  }

  /** The definition level of the next entry. */
  level(): number {
    while (this.#at === this.#entries) this.#loadPage();
    return this.#levels.length > 0 ? this.#levels[this.#at] : this.#leaf.level;
  }

  /** The repetition level of the next entry, which is 0 where a row ends. */
  depth(): number {
    while (this.#at === this.#entries && this.#entriesLeft > 0) this.#loadPage();
    return this.#at < this.#entries ? this.#depths[this.#at] : 0;
  }

  /** Passes an entry, and returns the index of its value, or -1 for null. */
  take(): number {
    while (this.#at === this.#entries) this.#loadPage();
    if (this.#leaf.repeats && this.#depths[this.#at] === 0) this.#row++;
    return this.#indexes[this.#at++];
  }

  /** Puts the next entry in an absent cell. */
  takeInto(cells: Cells, slot: number): void {
    const index = this.take();
    if (index === NULL) return;
    const { bounds, numbers, text } = this.values;
    const length = bounds[index + 1] - bounds[index];
    if (length > 0) {
      const start = cells.own.length;
      cells.own.copy(text.view, bounds[index], length);
      cells.claim(slot, start);
    } else if (numbers[index] === numbers[index]) {
      cells.type[slot] = Cell.Number;
      cells.number[slot] = numbers[index];
    }
  }

  /** Goes to the start of a row. Outside lists, the pages on the way are not decoded. */
  seek(row: number): void {
    const { groups } = this.#file;
    const { repeats } = this.#leaf;
    if (this.#group < 0 || row < (repeats ? this.#row : this.#firstRow) || row >= groups[this.#group].endRow)
      this.#openGroup(groups.findIndex(({ endRow }) => row < endRow));
    if (repeats) {
      while (this.#row < row || this.depth() > 0) this.take();
    } else {
      while (row >= this.#endRow) this.#loadPage(row);
      this.#at = row - this.#firstRow;
    }
  }

  #openGroup(group: number): void {
    const { chunks, firstRow } = this.#file.groups[group];
    const {
      dictionary_page_offset: dictionary,
      data_page_offset: data,
      num_values,
    } = chunks[this.#leaf.column];
    this.#group = group;
    this.#offset = Number(dictionary && dictionary < data ? dictionary : data);
    this.#entriesLeft = Number(num_values);
    this.#firstRow = this.#endRow = this.#row = firstRow;
    this.#at = this.#entries = this.#dictionary.count = 0;
  }

  #loadPage(wantedRow = 0): void {
    const file = this.#file;
    try {
      if (this.#entriesLeft <= 0) {
        const endRow = file.groups[this.#group]?.endRow ?? 0;
        if ((this.#leaf.repeats ? this.#row : this.#endRow) !== endRow || endRow === file.rows)
          throw new Error('it has not as many rows as its row group');
        this.#openGroup(this.#group + 1);
      }
      const header = this.#readHeader();
      const start = this.#offset;
      this.#offset += header.compressed_page_size;
      const entries = (header.data_page_header ?? header.data_page_header_v2)?.num_values ?? 0;
      if (!(entries >= 0 && entries <= this.#entriesLeft && this.#offset >= start))
        throw new Error('a page has a wrong size');
      this.#entriesLeft -= entries;
      this.#firstRow = this.#endRow;
      this.#endRow += entries;
      this.#at = this.#entries = 0;
      if (header.dictionary_page_header === undefined && (entries === 0 || this.#endRow <= wantedRow)) return;
      const bytes = file.read(start, header.compressed_page_size);
      if (header.crc !== undefined && (crc32(bytes) | 0) !== header.crc)
        throw new Error('a page fails its checksum');
      this.#decode(header, bytes, file.groups[this.#group].chunks[this.#leaf.column]);
      this.#entries = entries;
    } catch (cause) {
      const name = JSON.stringify(this.#leaf.schemaPath.at(-1)?.path.join('.'));
      throw unreadable(file.name, `column ${name} in row group ${this.#group + 1}`, cause);
    }
  }

  #readHeader(): PageHeader {
    const left = this.#file.sizeBytes - this.#offset;
    for (let size = USUAL_HEADER_BYTES; ; size *= 16) {
      const reader = { view: viewOf(this.#file.read(this.#offset, Math.min(size, left))), offset: 0 };
      try {
        const header = parquetHeader(reader);
        if (reader.offset >= reader.view.byteLength) throw new Error('a page header has no end');
        this.#offset += reader.offset;
        return header;
      } catch (error) {
        if (size >= Math.min(left, MOST_HEADER_BYTES)) throw error;
      }
    }
  }

  #decode(header: PageHeader, bytes: Uint8Array, { type, codec, path_in_schema }: ColumnMetaData): void {
    const { schemaPath, level, type: valueType } = this.#leaf;
    const { element } = schemaPath[schemaPath.length - 1];
    const compressors = this.#file.decompressors;
    const expand = (): Uint8Array => decompressPage(bytes, header.uncompressed_page_size, codec, compressors);
    if (header.dictionary_page_header !== undefined) {
      const count = header.dictionary_page_header.num_values;
      const stored = readPlain({ view: viewOf(expand()), offset: 0 }, type, count, element.type_length);
      return this.#dictionary.fill(valueType, stored);
    }
    const parsers = DEFAULT_PARSERS;
    const decoder = { pathInSchema: path_in_schema, type, element, schemaPath, codec, compressors, parsers };
    const { definitionLevels, repetitionLevels, dataPage } = header.data_page_header
      ? readDataPage(expand(), header.data_page_header, decoder)
      : readDataPageV2(bytes, header, decoder);
    const isCoded = (header.data_page_header ?? header.data_page_header_v2)?.encoding.endsWith('DICTIONARY');
    this.values = isCoded ? this.#dictionary : this.#plain;
    if (!isCoded) this.#plain.fill(valueType, dataPage);
    this.#levels = definitionLevels ?? [];
    this.#depths = repetitionLevels;
    this.#index(this.#endRow - this.#firstRow, level, isCoded ? (dataPage as number[]) : undefined);
  }

  #index(entries: number, level: number, codes: readonly number[] | undefined): void {
    if (this.#indexes.length < entries) this.#indexes = new Int32Array(entries);
    const indexes = this.#indexes;
    const levels = this.#levels;
    const { count } = this.values;
    // The levels may be left out where no entry is null.
    const allPresent = levels.length === 0;
    for (let entry = 0, next = 0; entry < entries; entry++) {
      if (allPresent || levels[entry] === level) {
        const index = codes === undefined ? next++ : codes[next++];
        if (!(index >= 0 && index < count)) throw new Error('a value is missing from its page or dictionary');
        indexes[entry] = index;
      } else indexes[entry] = NULL;
    }
  }
}
