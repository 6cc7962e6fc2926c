import { isUtf8 } from 'node:buffer';
import { BYTE_MARKS, TEXT_FIELDS, Verdict, type TextColumn, type TickBatch } from '@ticksieve/engine';
import { quoted } from './fault';

export const ENCODING_ADVICE = 'Name its encoding in input.encoding, such as gbk or windows-1252.';

/** A field that is put together from others is blamed last. */
const IN_ORDER_OF_BLAME = [...TEXT_FIELDS].sort((a, b) => Number('setting' in a) - Number('setting' in b));

/** Rejects rows whose text is not UTF-8, since different bytes would read as the same replacement character. */
export function rejectBrokenText(batch: TickBatch): void {
  for (const { name, setting = name, column } of IN_ORDER_OF_BLAME)
    rejectBroken(batch, setting, batch[column]);
  batch.extraColumns.forEach((column, index) => {
    if (!(column instanceof Float64Array)) rejectBroken(batch, batch.extra[index].name, column);
  });
}

function rejectBroken(batch: TickBatch, setting: string, column: TextColumn): void {
  for (let row = 0; (row = nextBeyondAscii(batch, column, row)) < batch.count; row++) {
    if (isUtf8(batch.text.subarray(column.at[row], column.at[row] + column.length[row]))) continue;
    if (batch.verdict[row] === Verdict.Pending) {
      const value = quoted(batch.getText(column, row));
      batch.reject(row, Verdict.Invalid, `${setting} is not UTF-8 text: ${value}. ${ENCODING_ADVICE}`);
    }
    batch.symbol.length[row] = 0;
  }
}

/** The first row from `row` on whose value is not all ASCII, or the batch's count. */
function nextBeyondAscii({ count, textView }: TickBatch, { at, length }: TextColumn, row: number): number {
  for (; row < count; row++) {
    let left = length[row];
    if (left === 0) continue;
    let next = at[row];
    let bits = 0;
    for (; left > 4; left -= 4, next += 4) bits |= textView.getInt32(next, true);
    // The shift drops the bytes that lie after the value.
    bits |= textView.getInt32(next, true) << (32 - 8 * left);
    if ((bits & BYTE_MARKS) !== 0) break;
  }
  return row;
}
