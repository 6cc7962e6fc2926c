import type { ParseError } from 'papaparse';
import { papaparse } from '../../libraries';

export interface ParsedCsv {
  readonly data: string[][];
  readonly errors: readonly ParseError[];
}

/** Parses lines that end in LF. Text goes in and comes out with one character for each byte. */
export function csvParser(separator: string): (text: string) => ParsedCsv {
  const parser = new (papaparse().Parser)({ delimiter: separator, newline: '\n' });
  return (text) => parser.parse(text, 0, false) as ParsedCsv;
}

export function isBlankCell(cell: string): boolean {
  for (let i = 0; i < cell.length; i++) if (cell.charCodeAt(i) > 0x20) return false;
  return true;
}

/** The parser takes a quote that follows a space for data, as in `a, "b"`. */
export function withoutLateQuotes(cell: string): string {
  const inner = /^[ \t]+"(.*)"[ \t]*$/s.exec(cell)?.[1];
  return inner === undefined ? cell : inner.replaceAll('""', '"');
}
