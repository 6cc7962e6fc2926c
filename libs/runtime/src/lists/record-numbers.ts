import type { RecordColumns } from '../ports/records';

// One long list in the wrong place is still one stray record, so routes are judged by records and not by rows.

/** How many records have their first tick in this batch. */
export function recordsBegun({ split, count, element }: RecordColumns): number {
  return split ? element.subarray(0, count).filter((index) => index <= 0).length : count;
}

/** The records of these rows, each once, numbered among those that begin in the batch. One that began before is -1. */
export function recordNumbers(records: RecordColumns, rows: readonly number[]): readonly number[] {
  if (!records.split) return rows;
  const { count, element, valueAt } = records;
  const numbers = new Map<number, number>();
  for (let row = 0, begun = 0; row < count; row++) if (element[row] <= 0) numbers.set(valueAt[row], begun++);
  return [...new Set(rows.map((row) => numbers.get(valueAt[row]) ?? -1))].sort((a, b) => a - b);
}
