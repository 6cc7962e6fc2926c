import { copyBytes, viewOf, type TextColumn } from '@ticksieve/engine';
import type { ColumnChunk, SchemaElement, Statistics } from 'hyparquet';
import { ByteWriter } from 'hyparquet-writer/src/bytewriter.js';
import { writePageHeader } from 'hyparquet-writer/src/datapage.js';
import { writeRleBitPackedHybrid } from 'hyparquet-writer/src/encoding.js';
import type * as Snappy from 'snappy';
import { loadNative } from '@ticksieve/runtime';
import { createRequire } from 'node:module';
import type { ColumnType } from '../../files/output-columns';
import { TextBuffer } from '../../text/text-buffer';

const { compressSync } = loadNative<typeof Snappy>(createRequire(import.meta.url), 'snappy');

const ELEMENTS = {
  text: { type: 'BYTE_ARRAY', converted_type: 'UTF8', logical_type: { type: 'STRING' } },
  number: { type: 'DOUBLE' },
  integer: { type: 'INT64' },
  time: {
    type: 'INT64',
    converted_type: 'TIMESTAMP_MICROS',
    logical_type: { type: 'TIMESTAMP', isAdjustedToUTC: true, unit: 'MICROS' },
  },
} satisfies Record<ColumnType, Partial<SchemaElement>>;

/** One nullable column of the open row group. Values go straight from typed arrays into the bytes of a page. */
export class ColumnWriter {
  readonly element: SchemaElement;
  readonly #type: ColumnType;
  /** The open page's values, and for each of its rows a 1 where the row has a value. */
  readonly #values = new TextBuffer();
  readonly #levels = new TextBuffer();
  #pageNulls = 0;
  readonly #packedLevels = new ByteWriter();
  /** The row group's finished pages. */
  readonly #pages = new ByteWriter();
  #savedBytes = 0;
  #rows = 0;
  #nulls = 0;
  #least = Infinity;
  #most = -Infinity;
  readonly #leastText = new TextBuffer();
  readonly #mostText = new TextBuffer();

  constructor(name: string, type: ColumnType) {
    this.element = { name, repetition_type: 'OPTIONAL', ...ELEMENTS[type] };
    this.#type = type;
  }

  get pageBytes(): number {
    return this.#values.length + this.#levels.length;
  }

  get chunkBytes(): number {
    return this.#pages.index;
  }

  /** Adds `column[row * stride + offset]` for each of the rows. A number that is not finite is null. */
  addNumbers(rows: Int32Array, column: Float64Array, stride = 1, offset = 0): void {
    const values = this.#values;
    values.reserve(8 * rows.length);
    const first = this.#addLevels(rows.length);
    const levels = this.#levels.bytes;
    const { view } = values;
    const isDouble = this.#type === 'number';
    let at = values.length;
    let least = this.#least;
    let most = this.#most;
    for (let i = 0; i < rows.length; i++) {
      const value = column[rows[i] * stride + offset];
      if (value - value !== 0) {
        levels[first + i] = 0;
        continue;
      }
      if (value < least) least = value;
      if (value > most) most = value;
      if (isDouble) view.setFloat64(at, value, true);
      else {
        const high = Math.floor(value / 2 ** 32);
        view.setUint32(at, value - high * 2 ** 32, true);
        view.setInt32(at + 4, high, true);
      }
      at += 8;
    }
    this.#pageNulls += rows.length - (at - values.length) / 8;
    values.length = at;
    this.#least = least;
    this.#most = most;
  }

  /** Empty text is null. */
  addTexts(rows: Int32Array, { at, length }: TextColumn, text: DataView): void {
    const first = this.#addLevels(rows.length);
    const levels = this.#levels.bytes;
    for (let i = 0; i < rows.length; i++) {
      const row = rows[i];
      if (length[row] > 0) {
        this.#append(text, at[row], length[row]);
        this.#note(text, at[row], length[row]);
      } else {
        levels[first + i] = 0;
        this.#pageNulls++;
      }
    }
  }

  /** `codes` has each row's place in `words`. */
  addWords(rows: Int32Array, codes: Uint8Array, words: readonly string[]): void {
    const views = words.map((word) => viewOf(Buffer.from(word)));
    const lengths = views.map(({ byteLength }) => byteLength);
    const used = new Uint8Array(words.length);
    this.#addLevels(rows.length);
    for (let i = 0; i < rows.length; i++) {
      const code = codes[rows[i]];
      this.#append(views[code], 0, lengths[code]);
      used[code] = 1;
    }
    for (const [code, view] of views.entries()) if (used[code]) this.#note(view, 0, lengths[code]);
  }

  endPage(): void {
    const levels = this.#levels.take();
    if (levels.length === 0) return;
    const packed = this.#packedLevels;
    packed.index = 0;
    writeRleBitPackedHybrid(packed, levels, 1);
    const values = this.#values.take();
    const compressed = compressSync(values);
    writePageHeader(this.#pages, {
      type: 'DATA_PAGE_V2',
      uncompressed_page_size: packed.index + values.length,
      compressed_page_size: packed.index + compressed.length,
      data_page_header_v2: {
        num_values: levels.length,
        num_nulls: this.#pageNulls,
        num_rows: levels.length,
        encoding: 'PLAIN',
        definition_levels_byte_length: packed.index,
        repetition_levels_byte_length: 0,
        is_compressed: true,
      },
    });
    this.#pages.appendBytes(packed.getBytes());
    this.#pages.appendBytes(compressed);
    this.#savedBytes += values.length - compressed.length;
    this.#rows += levels.length;
    this.#nulls += this.#pageNulls;
    this.#pageNulls = 0;
  }

  /** Ends the row group's part, which will lie at `offset` in the file. Its bytes are valid until the next page ends. */
  endChunk(offset: number): { bytes: Uint8Array; chunk: ColumnChunk } {
    this.endPage();
    const bytes = this.#pages.getBytes();
    const chunk: ColumnChunk = {
      file_offset: BigInt(offset),
      meta_data: {
        type: ELEMENTS[this.#type].type,
        encodings: ['PLAIN', 'RLE'],
        path_in_schema: [this.element.name],
        codec: 'SNAPPY',
        num_values: BigInt(this.#rows),
        total_uncompressed_size: BigInt(bytes.length + this.#savedBytes),
        total_compressed_size: BigInt(bytes.length),
        data_page_offset: BigInt(offset),
        statistics: { null_count: BigInt(this.#nulls), ...this.#takeRange() },
      },
    };
    this.#pages.index = this.#savedBytes = this.#rows = this.#nulls = 0;
    return { bytes, chunk };
  }

  #takeRange(): Statistics {
    if (this.#nulls === this.#rows) return {};
    if (this.#type === 'text')
      return {
        min_value: Uint8Array.from(this.#leastText.take()),
        max_value: Uint8Array.from(this.#mostText.take()),
      };
    const [least, most] = [this.#least, this.#most];
    [this.#least, this.#most] = [Infinity, -Infinity];
    // The format asks for a range that holds both zeros.
    if (this.#type === 'number') return { min_value: least || -0, max_value: most || 0 };
    return { min_value: BigInt(Math.floor(least)), max_value: BigInt(Math.floor(most)) };
  }

  /** Adds rows that have a value, and returns where they start. */
  #addLevels(count: number): number {
    const levels = this.#levels;
    const first = levels.length;
    levels.reserve(count);
    levels.bytes.fill(1, first, (levels.length += count));
    return first;
  }

  #append(text: DataView, at: number, length: number): void {
    const values = this.#values;
    values.reserve(4 + length);
    values.view.setInt32(values.length, length, true);
    copyBytes(text, at, length, values.view, values.length + 4);
    values.length += 4 + length;
  }

  #note(text: DataView, at: number, length: number): void {
    const least = this.#leastText;
    const most = this.#mostText;
    if (compare(text, at, length, most) > 0) {
      most.length = 0;
      most.copy(text, at, length);
    }
    if (least.length === 0 || compare(text, at, length, least) < 0) {
      least.length = 0;
      least.copy(text, at, length);
    }
  }
}

function compare(text: DataView, at: number, length: number, other: TextBuffer): number {
  const { view } = other;
  const shared = Math.min(length, other.length);
  let i = 0;
  while (i + 4 <= shared && text.getInt32(at + i, true) === view.getInt32(i, true)) i += 4;
  while (i < shared && text.getUint8(at + i) === view.getUint8(i)) i++;
  return i < shared ? text.getUint8(at + i) - view.getUint8(i) : length - other.length;
}
