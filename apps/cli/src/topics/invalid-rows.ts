import type { Tally } from '../files/tally';
import { printable } from '../printable';

/** Shows the first few invalid rows, and fails when no row could be sent. */
export function reportInvalidRows(tally: Tally): void {
  if (tally.examples.length > 0) process.stdout.write('The first invalid rows:\n');
  for (const { file, line, detail } of tally.examples)
    process.stdout.write(`  ${printable(`${file}:${line}: ${detail}`)}\n`);
  tally.requireUsableRow();
}
