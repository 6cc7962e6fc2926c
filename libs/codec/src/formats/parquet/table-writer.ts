import { TextColumn, Verdict, type Results, type TickBatch } from '@ticksieve/engine';
import type { RowGroup } from 'hyparquet';
import { ByteWriter } from 'hyparquet-writer/src/bytewriter.js';
import { writeMetadata } from 'hyparquet-writer/src/metadata.js';
import { appendFileSync, writeFileSync } from 'node:fs';
import type { TickColumn, TypedColumn } from '../../files/output-columns';
import type { PlainRecord } from '../../text/record-rows';
import { TextBuffer } from '../../text/text-buffer';
import { ColumnWriter } from './column-writer';

const MAGIC = Buffer.from('PAR1');
/**
 * The size of the open pages of all columns together. It is small enough to be compressed while in the processor's
 * cache.
 */
const PAGES_BYTES = 1 << 20;
/** A page of a table with thousands of columns must still be worth its header. */
const LEAST_PAGE_BYTES = 4096;
const GROUP_ROWS = 1 << 17;
const GROUP_BYTES = 32 << 20;
const RECORDS_AT_ONCE = 256;

/** One Parquet file of flat columns. It holds one row group in memory. */
export class TableWriter {
  readonly #columns: readonly ColumnWriter[];
  readonly #path: string;
  readonly #schema: readonly TypedColumn[];
  readonly #groups: RowGroup[] = [];
  #groupRows = 0;
  #offset = MAGIC.length;

  constructor(path: string, schema: readonly TypedColumn[]) {
    this.#columns = schema.map(({ name, type }) => new ColumnWriter(name, type));
    this.#path = path;
    this.#schema = schema;
    writeFileSync(path, MAGIC);
  }

  /** Adds the accepted rows. `sources` are the columns that the table was made with. */
  addTicks(sources: readonly TickColumn[], batch: TickBatch, results: Results): void {
    const all = new Int32Array(batch.count);
    let count = 0;
    for (let row = 0; row < all.length; row++)
      if (batch.verdict[row] === Verdict.Accepted) all[count++] = row;
    const rows = all.subarray(0, count);
    sources.forEach(({ valuesOf, words = [], stride, offset }, index) => {
      const values = valuesOf(batch, results);
      const column = this.#columns[index];
      if (values instanceof Float64Array) column.addNumbers(rows, values, stride, offset);
      else if (values instanceof Uint8Array) column.addWords(rows, values, words);
      else column.addTexts(rows, values, batch.textView);
    });
    this.#endRows(count);
  }

  /** A column that a record lacks is null. */
  addRecords(all: readonly PlainRecord[]): void {
    for (let from = 0; from < all.length; from += RECORDS_AT_ONCE) {
      const records = all.slice(from, from + RECORDS_AT_ONCE);
      const rows = Int32Array.from(records.keys());
      const [texts, text] = [new TextColumn(rows.length), new TextBuffer()];
      const numbers = new Float64Array(rows.length);
      this.#schema.forEach(({ name, type }, index) => {
        records.forEach(({ [name]: value }, row) => {
          texts.at[row] = text.length;
          if (typeof value === 'string') text.text(value);
          texts.length[row] = text.length - texts.at[row];
          numbers[row] = typeof value === 'number' ? value : NaN;
        });
        if (type === 'text') this.#columns[index].addTexts(rows, texts, text.view);
        else this.#columns[index].addNumbers(rows, numbers);
      });
      this.#endRows(rows.length);
    }
  }

  close(): void {
    if (this.#groupRows > 0) this.#endGroup();
    const footer = new ByteWriter();
    writeMetadata(footer, {
      version: 2,
      created_by: 'ticksieve',
      schema: [
        { name: 'schema', num_children: this.#columns.length },
        ...this.#columns.map(({ element }) => element),
      ],
      num_rows: this.#groups.reduce((sum, group) => sum + group.num_rows, 0n),
      row_groups: this.#groups,
      metadata_length: 0,
    });
    footer.appendBytes(MAGIC);
    appendFileSync(this.#path, footer.getBytes());
  }

  #endRows(count: number): void {
    const columns = this.#columns;
    this.#groupRows += count;
    const pagesBytes = columns.reduce((sum, { pageBytes }) => sum + pageBytes, 0);
    if (pagesBytes >= Math.max(PAGES_BYTES, LEAST_PAGE_BYTES * columns.length))
      for (const column of columns) column.endPage();
    const groupBytes = columns.reduce((sum, { chunkBytes }) => sum + chunkBytes, 0);
    if (this.#groupRows >= GROUP_ROWS || groupBytes >= GROUP_BYTES) this.#endGroup();
  }

  #endGroup(): void {
    const columns = this.#columns.map((column) => {
      const { bytes, chunk } = column.endChunk(this.#offset);
      appendFileSync(this.#path, bytes);
      this.#offset += bytes.length;
      return chunk;
    });
    const bytes = columns.reduce(
      (sum, { meta_data }) => sum + (meta_data?.total_uncompressed_size ?? 0n),
      0n,
    );
    this.#groups.push({ columns, total_byte_size: bytes, num_rows: BigInt(this.#groupRows) });
    this.#groupRows = 0;
  }
}
