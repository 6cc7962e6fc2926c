import { decodeText, type TextColumn, type TickBatch } from '@ticksieve/engine';
import type { TextFormat } from '../input-settings';
import { papaparse } from '../libraries';
import { Literal, type TextBuffer } from './text-buffer';

/** How one text format spells a row. */
export interface RowStyle {
  header(names: readonly string[]): string;
  /** What goes before the value of a column. */
  lead(name: string, first: boolean): string;
  word(value: string): string;
  text(out: TextBuffer, batch: TickBatch, column: TextColumn, row: number): void;
  /** True when a tick's absent fields are left out, and not written as `nothing`. */
  readonly sparse: boolean;
  readonly nothing: string;
  readonly ending: Literal;
}

const QUOTE = 0x22;
const FORMULA = /^[=+\-@\t\r]/;

function byteSet(member: (character: string) => boolean): Uint8Array {
  return Uint8Array.from({ length: 256 }, (_, byte) => Number(member(String.fromCharCode(byte))));
}

const JSON_SPECIAL = byteSet((character) => character < ' ' || '"\\'.includes(character));
const CSV_SPECIAL = byteSet((character) => character <= ' ' || '",;'.includes(character));
const FORMULA_START = byteSet((character) => FORMULA.test(character));

/** Copies text unless it has a special byte. */
function copyPlain(
  out: TextBuffer,
  from: DataView,
  at: number,
  length: number,
  special: Uint8Array,
): boolean {
  out.reserve(length);
  const { view, length: start } = out;
  let found = 0;
  let done = 0;
  for (; done + 4 <= length; done += 4) {
    const word = from.getInt32(at + done, true);
    found |=
      special[word & 255] | special[(word >> 8) & 255] | special[(word >> 16) & 255] | special[word >>> 24];
    view.setInt32(start + done, word, true);
  }
  for (; done < length; done++) {
    const byte = from.getUint8(at + done);
    found |= special[byte];
    view.setUint8(start + done, byte);
  }
  if (found === 0) out.length += length;
  return found === 0;
}

/** One CSV line with its line end. Text that a spreadsheet would run as a formula gets a leading `'`. */
export function csvLine(cells: readonly (string | number | null | undefined)[]): string {
  const quotes = (cell: unknown): boolean => typeof cell === 'string' && /[;\t]/.test(cell);
  return `${papaparse().unparse([cells], { escapeFormulae: FORMULA, quotes })}\n`;
}

const JSON_LINES: RowStyle = {
  header: () => '',
  lead: (name, first) => `${first ? '{' : ','}${JSON.stringify(name)}:`,
  word: (value) => `"${value}"`,
  text(out, batch, column, row) {
    const at = column.at[row];
    const length = column.length[row];
    out.byte(QUOTE);
    if (!copyPlain(out, batch.textView, at, length, JSON_SPECIAL)) {
      out.text(JSON.stringify(decodeText(batch.text, at, length)).slice(1, -1));
    }
    out.byte(QUOTE);
  },
  sparse: true,
  nothing: 'null',
  ending: new Literal('}\n'),
};

const CSV: RowStyle = {
  header: csvLine,
  lead: (_name, first) => (first ? '' : ','),
  word: (value) => value,
  text(out, batch, column, row) {
    const at = column.at[row];
    const length = column.length[row];
    if (FORMULA_START[batch.text[at]] === 0 && copyPlain(out, batch.textView, at, length, CSV_SPECIAL))
      return;
    out.text(csvLine([decodeText(batch.text, at, length)]).slice(0, -1));
  },
  sparse: false,
  nothing: '',
  ending: new Literal('\n'),
};

export const ROW_STYLES: Readonly<Record<TextFormat, RowStyle>> = { jsonl: JSON_LINES, csv: CSV };
