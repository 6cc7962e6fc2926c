import { SieveError } from '@ticksieve/engine';
import { CommanderError } from 'commander';
import { printable } from './printable';

export const Exit = { Ran: 0, Failed: 1, Usage: 2 } as const;

/** Tells the user what went wrong, and returns the exit status. Only a bug gets a stack trace, before the reason. */
export function reportFailure(error: unknown): number {
  // Commander has printed its own message.
  if (error instanceof CommanderError) return error.exitCode === 0 ? Exit.Ran : Exit.Usage;
  const expected = error instanceof SieveError || (error instanceof Error && 'syscall' in error);
  const trace = error instanceof Error && !expected ? `${error.stack}\n` : '';
  const text = `${trace}ticksieve: ${error instanceof Error ? error.message : String(error)}`;
  process.stderr.write(`${text.split('\n').map(printable).join('\n')}\n`);
  return error instanceof SieveError && error.remedy === 'usage' ? Exit.Usage : Exit.Failed;
}

/** A reader such as `head` may leave early. That ends the command and is no failure. */
export function exitOnClosedOutput(): void {
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    process.exit(error.code === 'EPIPE' ? undefined : reportFailure(error));
  });
  process.stderr.on('error', () => undefined);
}
