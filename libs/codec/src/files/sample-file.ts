import { TICK_FIELDS, type FileFormat } from '../input-settings';
import { Cells } from '../mapping/cells';
import { openSource, type FileOptions } from './open-source';

export interface FileSample {
  readonly format: FileFormat;
  /** For JSON, dotted paths. */
  readonly columns: string[];
  /** The same with repeated names kept, which `columns` leaves out. */
  readonly header: string[];
  /** Malformed records are left out. An absent value is empty. */
  readonly rows: Record<string, string>[];
}

export async function sampleFile(
  path: string,
  maxRows: number,
  options: FileOptions = {},
): Promise<FileSample> {
  const source = await openSource(path, options, TICK_FIELDS, (opened) => opened);
  try {
    const all = source.columns();
    const columns = all.filter((name) => all.indexOf(name) === all.lastIndexOf(name));
    const cells = new Cells(columns.length);
    source.bind(columns, cells, []);
    const rows: Record<string, string>[] = [];
    for (let read = 0, records = 1; read < maxRows && records > 0;) {
      records = await source.fill();
      for (let record = 0; record < records && read < maxRows; record++, read++) {
        if (source.read(record) !== undefined) continue;
        rows.push(Object.fromEntries(columns.map((name, slot) => [name, cells.stringOf(slot)])));
      }
    }
    return { format: source.format, columns, header: all, rows };
  } finally {
    source.lines.source.close();
  }
}
