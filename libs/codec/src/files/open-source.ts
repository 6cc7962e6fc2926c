import type { FileFormat } from '../input-settings';
import { ByteSource } from './byte-source';
import { findShape, foldName, HEADER_SEARCH_LINES } from '../formats/csv/csv-header';
import { CsvSource } from '../formats/csv/csv-source';
import { jsonLayoutOf, type JsonLayout } from '../formats/json/json-layout';
import { JsonReflow } from '../formats/json/json-reflow';
import { JsonLinesSource } from '../formats/json/json-lines-source';
import { Lines, MAX_LINE_BYTES } from './lines';
import type { RecordSource } from './record-source';

export interface FileOptions {
  /** By default the extension says, and with any other name the first character. */
  readonly format?: FileFormat;
  /** The columns of a CSV file that has no header. */
  readonly columns?: readonly string[];
  /** A label for `TextDecoder`. By default UTF-8. */
  readonly encoding?: string;
  /** How much is read at once. More is faster, and takes more memory for each open file. */
  readonly chunkBytes?: number;
}

/** Opens a file, or standard input for `-`, and closes it again if `use` throws. `wanted` helps to find a CSV header. */
export function openSource<T>(
  path: string,
  options: FileOptions,
  wanted: readonly string[],
  use: (source: RecordSource) => T,
): Promise<T> {
  return openSourceAs(path, options, [{ columns: options.columns, wanted }], (sourceFor) =>
    use(sourceFor(0)),
  );
}

/** What one mapping expects of a file. */
interface Expectation {
  readonly columns?: readonly string[];
  readonly wanted: readonly string[];
}

/** For a file that may have any of several shapes. `use` may look at each, but may read only one. */
export async function openSourceAs<T>(
  path: string,
  options: FileOptions,
  shapes: readonly Expectation[],
  use: (sourceFor: (shape: number) => RecordSource) => T,
): Promise<T> {
  const bytes = await ByteSource.open(path, options.encoding, options.chunkBytes);
  try {
    const named = options.format ?? formatOfName(path);
    const layout = named === 'csv' ? 'lines' : await findLayout(bytes, shapes);
    const lines = new Lines(
      bytes,
      layout === 'lines' ? undefined : new JsonReflow(bytes.name, layout === 'array'),
    );
    while (!lines.ended && !enoughToJudge(lines) && !shapes.some((shape) => pipeIsPlain(lines, shape)))
      await lines.advance(0);
    const start = lines.text.slice(lines.starts[0]).trimStart();
    const format = named ?? (layout !== 'lines' || /^[{[]/.test(start) ? 'jsonl' : 'csv');
    return use((index) =>
      format === 'csv'
        ? new CsvSource(lines, findShape(lines, shapes[index].wanted, shapes[index].columns))
        : new JsonLinesSource(lines),
    );
  } catch (error) {
    bytes.close();
    throw error;
  }
}

function enoughToJudge(lines: Lines): boolean {
  return (
    (lines.count >= HEADER_SEARCH_LINES && lines.text.trim() !== '') || lines.text.length > MAX_LINE_BYTES
  );
}

/** A live pipe may send its next line at any time, so a whole JSON object or an evident header is enough. */
function pipeIsPlain(lines: Lines, { columns, wanted }: Expectation): boolean {
  if (lines.source.sizeBytes !== undefined || lines.count === 0) return false;
  if (/^\s*(\{.*\}|\[.*\])/.test(lines.text.slice(lines.starts[0]))) return true;
  if (columns !== undefined) return !lines.isBlank(0);
  const names = findShape(lines, wanted, undefined).columns.map(foldName);
  return wanted.filter((name) => names.includes(foldName(name))).length >= Math.min(wanted.length, 3);
}

function formatOfName(path: string): FileFormat | undefined {
  if (/\.[ct]sv(\.gz)?$/i.test(path)) return 'csv';
  return /\.(jsonl?|ndjson)(\.gz)?$/i.test(path) ? 'jsonl' : undefined;
}

async function findLayout(bytes: ByteSource, shapes: readonly Expectation[]): Promise<JsonLayout> {
  const paths = shapes.flatMap(({ wanted }) => wanted);
  for (let start = ''; ;) {
    const chunk = await bytes.peek();
    start += chunk?.toString('latin1') ?? '';
    const layout = jsonLayoutOf(start, chunk === undefined, paths);
    if (layout !== undefined) return layout;
  }
}
