import { isAscii, isUtf8 } from 'node:buffer';
import { Verdict, type TextColumn, type TickBatch } from '@ticksieve/engine';
import { quoted } from './fault';

const NAMES = ['symbol', 'event_id', 'source', 'party', 'dedup.key'];

/**
 * Rejects rows whose text is not UTF-8, since different bytes would read as the same replacement character.
 * The usual batch is all ASCII, and is passed by one call.
 */
export function rejectBrokenText(batch: TickBatch): void {
  const columns = [batch.symbol, batch.eventId, batch.source, batch.party, batch.dedupKey];
  if (isAscii(batch.text.subarray(0, textEnd(columns, batch.count)))) return;
  for (let row = 0; row < batch.count; row++) {
    for (const [index, column] of columns.entries()) {
      if (isWellFormed(batch.text, column.at[row], column.length[row])) continue;
      if (batch.verdict[row] === Verdict.Pending) {
        const value = quoted(batch.getText(column, row));
        batch.reject(row, Verdict.Invalid, `${NAMES[index]} is not UTF-8 text: ${value}`);
      }
      batch.symbol.length[row] = 0;
    }
  }
}

function isWellFormed(text: Uint8Array, at: number, length: number): boolean {
  for (let i = at; i < at + length; i++) if (text[i] >= 0x80) return isUtf8(text.subarray(i, at + length));
  return true;
}

/** Rows are filled in order, so the last one with any text ends it. */
function textEnd(columns: readonly TextColumn[], rows: number): number {
  let end = 0;
  for (let row = rows - 1; row >= 0 && end === 0; row--) {
    for (const { at, length } of columns) if (length[row] > 0) end = Math.max(end, at[row] + length[row]);
  }
  return end;
}
