import { BATCH_ROWS } from '@ticksieve/engine';
import { setImmediate } from 'node:timers/promises';
import type { RecordFile, RowSource } from '../../files/record-source';
import { Cells } from '../../mapping/cells';
import type { Fault } from '../../mapping/fault';
import type { Layout } from '../../mapping/field-reader';
import { findColumn } from '../csv/csv-header';
import { JsonScanner } from '../json/json-scanner';
import { ColumnCursor } from './column-cursor';
import { ParquetFile } from './parquet-file';
import { RowPrinter } from './row-printer';
import { leavesOf, nodeAt, pathsIn, type LeafNode } from './schema-tree';

/**
 * A Parquet file's rows, which must be read in order. Only the mapped columns are decoded, until a row's text is asked
 * for. Lists and maps are put together as JSON, so that paths into them mean what they do there.
 */
export class ParquetSource implements RowSource, RecordFile {
  readonly format = 'parquet';
  readonly name: string;
  readonly sizeBytes: number;
  readonly #file: ParquetFile;
  #cells = new Cells(0);
  #flat: { readonly slot: number; readonly cursor: ColumnCursor }[] = [];
  #nested: { readonly printer: RowPrinter; readonly scanner: JsonScanner } | undefined;
  #wholeRows: RowPrinter | undefined;
  /** The window's rows that have been printed whole, since going back in a column is slow. */
  readonly #texts = new Map<number, string>();
  #firstRow = 0;
  #endRow = 0;

  private constructor(file: ParquetFile) {
    this.#file = file;
    this.name = file.name;
    this.sizeBytes = file.sizeBytes;
  }

  static async open(path: string): Promise<ParquetSource> {
    return new ParquetSource(await ParquetFile.open(path));
  }

  get ended(): boolean {
    return this.#endRow === this.#file.rows;
  }

  get bytesRead(): number {
    return this.ended ? this.sizeBytes : Math.floor((this.sizeBytes * this.#endRow) / this.#file.rows);
  }

  columns(): string[] {
    return pathsIn(this.#file.root);
  }

  bind(paths: readonly string[], cells: Cells): Layout {
    const { root } = this.#file;
    const scalars = root.fields.filter(({ node }) => node.kind === 'leaf');
    const names = scalars.map(({ name }) => name);
    const nested = new Set<LeafNode>();
    this.#cells = cells;
    this.#flat = [];
    const layout = paths.map((path, slot) => {
      const found = nodeAt(root, path);
      const node = found?.node ?? scalars[findColumn(names, path, this.name)]?.node;
      if (node === undefined) return undefined;
      if (node.kind === 'leaf' && !node.repeats)
        this.#flat.push({ slot, cursor: new ColumnCursor(this.#file, node) });
      else for (const leaf of [...leavesOf(node), ...(found?.keys ?? [])]) nested.add(leaf);
      return { time: node.kind === 'leaf' ? node.type.time : undefined };
    });
    this.#nested =
      nested.size > 0
        ? {
            printer: new RowPrinter(this.#file, [...nested], 'numbers'),
            scanner: new JsonScanner(paths, cells),
          }
        : undefined;
    // A boolean is the same text inside a list and outside it.
    cells.isJson = false;
    return layout;
  }

  async fill(): Promise<number> {
    // Pages are read synchronously, so signals and the freeing of native buffers need this turn of the event loop.
    await setImmediate();
    this.#texts.clear();
    this.#firstRow = this.#endRow;
    this.#endRow = Math.min(this.#firstRow + BATCH_ROWS, this.#file.rows);
    return this.#endRow - this.#firstRow;
  }

  read(record: number): Fault | undefined {
    const cells = this.#cells;
    let fault: Fault | undefined;
    if (this.#nested === undefined) cells.clear();
    else {
      const { printer, scanner } = this.#nested;
      printer.print(this.#firstRow + record);
      fault = scanner.scan(printer.out.bytes, printer.out.view, 0, printer.out.length);
    }
    const flat = this.#flat;
    for (let i = 0; i < flat.length; i++) flat[i].cursor.takeInto(cells, flat[i].slot);
    return fault;
  }

  numberOf(record: number): number {
    return this.#firstRow + record + 1;
  }

  textOf(record: number): string {
    this.#wholeRows ??= new RowPrinter(this.#file, leavesOf(this.#file.root), 'written');
    const text = this.#texts.get(record) ?? this.#wholeRows.textOf(this.#firstRow + record);
    this.#texts.set(record, text);
    return text;
  }

  warnings(): string[] {
    return [];
  }

  close(): void {
    this.#file.close();
  }
}
