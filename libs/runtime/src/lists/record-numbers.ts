import type { RecordColumns } from '../ports/records';

// Misrouting is counted in records rather than ticks, so that one long list in the wrong partition counts only once.

/** How many records have their first tick in this batch. */
export function recordsBegun({ split, count, element }: RecordColumns): number {
  return split ? element.subarray(0, count).filter((index) => index <= 0).length : count;
}

/**
 * Gives the numbers of the records to which these rows belong, each once. Records are numbered from the first that
 * begins in this batch, and one that began earlier is -1.
 */
export function recordNumbers(records: RecordColumns, rows: readonly number[]): readonly number[] {
  if (!records.split) return rows;
  const { count, element, valueAt } = records;
  const numbers = new Map<number, number>();
  for (let row = 0, begun = 0; row < count; row++) if (element[row] <= 0) numbers.set(valueAt[row], begun++);
  return [...new Set(rows.map((row) => numbers.get(valueAt[row]) ?? -1))].sort((a, b) => a - b);
}
