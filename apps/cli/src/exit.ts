import { SieveError } from '@ticksieve/engine';
import { CommanderError } from 'commander';
import { printable } from './printable';

export const Exit = { Ran: 0, Failed: 1, Usage: 2 } as const;

/** Tells the user what went wrong, and returns the exit status. Only a bug gets a stack trace. */
export function reportFailure(error: unknown): number {
  // Commander has printed its own message.
  if (error instanceof CommanderError) return error.exitCode === 0 ? Exit.Ran : Exit.Usage;
  const expected = error instanceof SieveError || (error instanceof Error && 'syscall' in error);
  const text = error instanceof Error ? (expected ? error.message : error.stack) : undefined;
  process.stderr.write(`ticksieve: ${(text ?? String(error)).split('\n').map(printable).join('\n')}\n`);
  return error instanceof SieveError && error.remedy === 'usage' ? Exit.Usage : Exit.Failed;
}

/** A reader such as `head` may leave early. That ends the command and is no failure. */
export function exitOnClosedOutput(): void {
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    process.exit(error.code === 'EPIPE' ? undefined : reportFailure(error));
  });
  process.stderr.on('error', () => undefined);
}
