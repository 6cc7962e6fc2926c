import type { Row } from '../suite';

const THREE_DIGITS = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 });
const WHOLE = new Intl.NumberFormat('en-US');

const SPELLINGS: readonly (readonly [RegExp, string])[] = [
  [/ ms$/, ', ms'],
  [/ us$/, ', µs'],
  [/ ns$/, ', ns'],
  [/ mb$/, ', MB'],
  [/ kb$/, ', KB'],
  [/ percent$/, ', %'],
  [/ seconds$/, ', s'],
  [/\bcpu\b/, 'CPU'],
  [/\bp999\b/, 'p99.9'],
];

/** Counts keep every digit, and measurements three. */
export function formatCell(value: Row[string] | undefined): string {
  if (typeof value === 'number') return (Number.isInteger(value) ? WHOLE : THREE_DIGITS).format(value);
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  return value ?? '';
}

function heading(key: string): string {
  const words = key.replaceAll(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
  const spelled = SPELLINGS.reduce((text, [pattern, spelling]) => text.replace(pattern, spelling), words);
  return /^p\d/.test(spelled) ? spelled : spelled[0].toUpperCase() + spelled.slice(1);
}

export function markdownTable(rows: readonly Row[]): string {
  const keys = [...new Set(rows.flatMap(Object.keys))];
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [
    line(keys.map(heading)),
    line(keys.map((key) => (rows.some((row) => typeof row[key] === 'number') ? '--:' : '---'))),
    ...rows.map((row) => line(keys.map((key) => formatCell(row[key])))),
  ].join('\n');
}
