import type { TickBatch } from './batch';

/** Copies a row to the end of another batch, and returns its row there. That batch has the same extra fields, or none. */
export function copyTick(from: TickBatch, row: number, to: TickBatch): number {
  const copy = to.addRow();
  const { textColumns, numberColumns, wordColumns } = from;
  for (let index = 0; index < to.textColumns.length; index++) {
    const { at, length } = textColumns[index];
    if (length[row] > 0) to.setBytes(to.textColumns[index], copy, from.textView, at[row], length[row]);
  }
  for (let index = 0; index < to.numberColumns.length; index++)
    to.numberColumns[index][copy] = numberColumns[index][row];
  for (let index = 0; index < wordColumns.length; index++)
    to.wordColumns[index][copy] = wordColumns[index][row];
  to.verdict[copy] = from.verdict[row];
  const detail = from.details.get(row);
  if (detail !== undefined) to.details.set(copy, detail);
  return copy;
}
