import { SieveError } from '@ticksieve/engine';
import type { Tally } from '../files/tally';
import { printable } from '../printable';

/** Shows the first few, and fails when there was no other kind of row. */
export function reportInvalidRows({ examples, everyRowInvalid }: Tally): void {
  if (examples.length > 0) process.stdout.write('The first invalid rows:\n');
  for (const { file, line, detail } of examples)
    process.stdout.write(`  ${printable(`${file}:${line}: ${detail}`)}\n`);
  if (everyRowInvalid) {
    throw new SieveError(
      'fatal',
      'all_invalid',
      'every row was invalid. "ticksieve init FILE" drafts a mapping.',
    );
  }
}
