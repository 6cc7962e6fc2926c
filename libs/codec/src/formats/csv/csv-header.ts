import { SieveError } from '@ticksieve/engine';
import { csvParser, isBlankCell, withoutLateQuotes } from './csv-parser';
import type { Lines } from '../../files/lines';

/** How far down a header may be. */
export const HEADER_SEARCH_LINES = 64;
const SEPARATORS = [',', ';', '\t', '|'];

export interface CsvShape {
  readonly separator: string;
  readonly columns: readonly string[];
  readonly firstDataLine: number;
}

interface Candidate {
  readonly separator: string;
  readonly line: number;
  readonly cells: readonly string[];
}

function foldCase(name: string): string {
  return name.trim().normalize().toLowerCase();
}

/** `Event Time` is `event_time`. */
export function foldName(name: string): string {
  return foldCase(name).replace(/[\s-]+/g, '_');
}

/**
 * The header is the line that has most of the `wanted` names, under whichever separator finds them. Failing that, it is
 * the first full line with the commonest number of cells. What lies above it is a title.
 */
export function findShape(
  lines: Lines,
  wanted: readonly string[],
  given: readonly string[] | undefined,
): CsvShape {
  const tables = SEPARATORS.map((separator) => candidates(lines, separator));
  const regular = best(tables.map(usualRows), (rows) =>
    rows[0]?.cells.length > 1 ? [rows.length, rows[0].cells.length] : [0, 0],
  );
  if (given !== undefined) {
    const fitting = tables.map((rows) => rows.filter(({ cells }) => cells.length === given.length));
    const first = best(fitting, (rows) => [rows.length, 0])[0] ?? regular[0];
    const isHeader = first?.cells.every((cell, index) => foldName(cell) === foldName(given[index] ?? ''));
    return {
      separator: first?.separator ?? ',',
      columns: given,
      firstDataLine: isHeader ? first.line + 1 : 0,
    };
  }
  if (regular.length === 0) return { separator: ',', columns: [], firstDataLine: 0 };
  const names = new Set(wanted.map(foldName));
  const matches = ({ cells }: Candidate): number =>
    new Set(cells.map(foldName).filter((name) => names.has(name))).size;
  const named = best(tables.flat(), (row) => [matches(row), row.cells.length]);
  const full = regular.find(({ cells }) => 2 * cells.filter(Boolean).length > cells.length) ?? regular[0];
  const { separator, cells, line } = matches(named) > 0 ? named : full;
  return { separator, columns: cells, firstDataLine: line + 1 };
}

function candidates(lines: Lines, separator: string): Candidate[] {
  const parse = csvParser(separator);
  const rows: Candidate[] = [];
  for (let line = 0; line < lines.count && rows.length < HEADER_SEARCH_LINES; line++) {
    const raw = parse(lines.line(line)).data[0] ?? [];
    const cells = raw.map((cell) => Buffer.from(withoutLateQuotes(cell), 'latin1').toString().trim());
    if (!cells.every(isBlankCell)) rows.push({ separator, line, cells });
  }
  return rows;
}

/** The rows of the commonest width. */
function usualRows(rows: readonly Candidate[]): Candidate[] {
  const alike = rows.map((row) => rows.filter(({ cells }) => cells.length === row.cells.length));
  return best(alike, (group) => [group.length, group[0].cells.length]) ?? [];
}

/** The first of the items with the highest rank. */
function best<T>(items: readonly T[], rank: (item: T) => readonly [number, number]): T {
  const ranked = items.map((item) => ({ item, rank: rank(item) }));
  return ranked.sort((a, b) => b.rank[0] - a.rank[0] || b.rank[1] - a.rank[1])[0]?.item;
}

/** The column with exactly this name, or else with the nearest spelling of it. -1 where there is none. */
export function findColumn(columns: readonly string[], name: string, file: string): number {
  const alike = [String, foldCase, foldName].map((fold) =>
    [...columns.keys()].filter((index) => fold(columns[index]) === fold(name)),
  );
  const found = alike.find((indexes) => indexes.length > 0) ?? [];
  if (found.length <= 1) return found[0] ?? -1;
  const message = `${file} has ${found.length} columns named ${JSON.stringify(name)}. Rename all but one.`;
  throw new SieveError('usage', 'input_mapping', message);
}
