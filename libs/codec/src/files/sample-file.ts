import { isUtf8 } from 'node:buffer';
import { setTimeout as sleep } from 'node:timers/promises';
import { SieveError } from '@ticksieve/engine';
import { findShape } from '../formats/csv/csv-header';
import { CsvSource } from '../formats/csv/csv-source';
import { TICK_FIELDS } from '../input-settings';
import { Cells } from '../mapping/cells';
import { ENCODING_ADVICE } from '../mapping/utf8';
import type { Lines } from './lines';
import { isParquet, openParquet } from './open-parquet';
import { openSource, type FileOptions } from './open-source';
import type { RecordSource } from './record-source';
import { MOST_SAMPLED_KEYS, sampleJson, sampleText, type SampleValue } from './sample-value';

/** A pipe may never end, so it is read for this long after its first records. */
const PIPE_MS = 3000;
/** No name of a column is a number or starts with a date or a time. */
const DATA_CELL = /^-?\d+(\.\d+)?$|^\d+[-/.:]\d+[-/.:]\d+/;

export interface SampleTaker {
  /** Names the columns of a CSV file that has no header. */
  nameColumns(firstRow: readonly string[]): readonly string[];
  /** Returns false when it has had enough. Malformed records are left out. */
  take(record: SampleValue, bytes: number): boolean;
}

type ReadRecord = (record: number) => SampleValue | undefined;

/** Hands a file's records to `taker` in order, and returns whether it reached the end. */
export async function sampleFile(path: string, options: FileOptions, taker: SampleTaker): Promise<boolean> {
  if (await isParquet(path, options.format)) return sampleParquet(path, taker);
  const opened = await openSource(path, options, TICK_FIELDS, (source) => source);
  const { lines } = opened;
  try {
    if (options.encoding === undefined) requireUtf8(lines);
    const source = opened.format === 'csv' ? withColumnNames(opened, taker) : opened;
    const read = source.format === 'csv' ? csvReader(source) : jsonReader(source);
    const timeUp = lines.source.sizeBytes === undefined ? [sleep(PIPE_MS, -1, { ref: false })] : [];
    let records = await source.fill();
    for (; records > 0; records = await Promise.race([...timeUp, source.fill()])) {
      for (let record = 0; record < records; record++) {
        const value = read(record);
        const bytes = lines.ends[source.lastLines[record]] - lines.starts[source.firstLines[record]];
        if (value !== undefined && !taker.take(value, bytes)) return false;
      }
    }
    return records === 0;
  } finally {
    lines.source.close();
  }
}

async function sampleParquet(path: string, taker: SampleTaker): Promise<boolean> {
  const source = await openParquet(path, (opened) => opened);
  try {
    for (let records; (records = await source.fill()) > 0;) {
      for (let record = 0; record < records; record++) {
        const text = source.textOf(record);
        const value = sampleJson(text);
        if (value !== undefined && !taker.take(value, text.length)) return false;
      }
    }
    return true;
  } finally {
    source.close();
  }
}

function requireUtf8({ bytes, starts, count, source }: Lines): void {
  if (isUtf8(bytes.subarray(0, starts[count]))) return;
  throw new SieveError(
    'usage',
    'input_format',
    `${source.name} is not UTF-8 text. ${ENCODING_ADVICE} For init, that is --encoding.`,
  );
}

function withColumnNames(source: RecordSource, taker: SampleTaker): RecordSource {
  const { lines } = source;
  const { columns } = findShape(lines, TICK_FIELDS, undefined);
  if (!columns.some((cell) => DATA_CELL.test(cell))) return source;
  return new CsvSource(lines, findShape(lines, [], taker.nameColumns(columns)));
}

function csvReader(source: RecordSource): ReadRecord {
  const all = source.columns().slice(0, MOST_SAMPLED_KEYS);
  // A mapping cannot name a column whose name is repeated.
  const columns = all.filter((name) => all.indexOf(name) === all.lastIndexOf(name));
  const cells = new Cells(columns.length);
  source.bind(columns, cells, []);
  return (record) =>
    source.read(record) === undefined
      ? new Map(columns.map((name, slot) => [name, sampleText(cells.stringOf(slot))]))
      : undefined;
}

function jsonReader({ lines, firstLines }: RecordSource): ReadRecord {
  return (record) =>
    sampleJson(
      lines.bytes.toString('utf8', lines.starts[firstLines[record]], lines.ends[firstLines[record]]),
    );
}
