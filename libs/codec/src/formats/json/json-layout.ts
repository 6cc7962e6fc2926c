import { MAX_LINE_BYTES } from '../../files/lines';

/** One record a line, records that run over several lines, or an array of records. */
export type JsonLayout = 'lines' | 'spread' | 'array';

const STRING = /"[^"\\]*(?:\\.[^"\\]*)*"?/g;
/** The first line that has text, and the first character of the next. */
const OPENING = /^\s*(\S[^\r\n]*)(?:([\r\n]\s*)(\S)?)?/;

/**
 * Judges a file by its `start`, and by the paths that the mapping wants, which say whether a record is itself an array.
 * Undefined while what follows could change the answer.
 */
export function jsonLayoutOf(
  start: string,
  ended: boolean,
  wanted: readonly string[],
): JsonLayout | undefined {
  const isAll = ended || start.length > 2 * MAX_LINE_BYTES;
  const text = start.slice(0, 2 * MAX_LINE_BYTES).replace(/^\xef\xbb\xbf/, '');
  const [, line = '', gap = '', next = ''] = OPENING.exec(text) ?? [];
  if (gap === '' && !isAll) return undefined;
  if (!/^[[{]/.test(line)) return 'lines';
  const arrayPaths = wanted.filter((path) => /^(\*|\d+)(\.|$)/.test(path));
  const marks = line.replace(STRING, '');
  const isOpen = marks.split(/[[{]/).length > marks.split(/[\]}]/).length;
  if (!isOpen && (line[0] === '{' || arrayPaths.length > 0)) return 'lines';
  if (next === '' && !isAll) return undefined;
  // A first line that was cut short is followed by the start of another record, with no indent.
  const opensValue = /[[:]\s*$/.test(line) && /[ \t]$/.test(gap);
  if (line[0] === '{') return opensValue || /["}\],]/.test(next) ? 'spread' : 'lines';
  if (!isOpen && next !== '') return 'lines';
  if (arrayPaths.length === 0) return /^\s*\[\s*[{\]]/.test(text) ? 'array' : 'lines';
  if (/^\s*\[\s*\[/.test(text) && arrayPaths.every((path) => /^\d+$/.test(path))) return 'array';
  return next !== '[' || line.trim() === '[' ? 'spread' : 'lines';
}
