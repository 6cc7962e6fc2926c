import { SieveError } from '@ticksieve/engine';
import { fstatSync, statSync, type Stats } from 'node:fs';

export const STANDARD_STREAM = '-';

export function usageError(message: string): SieveError {
  return new SieveError('usage', 'wrong_usage', message);
}

/** Refuses a missing input before any work is done. Returns the bytes in all, where that is known. */
export function checkInputs(paths: readonly string[]): number | undefined {
  if (paths.filter((path) => path === STANDARD_STREAM).length > 1)
    throw usageError('standard input (-) can be read only once');
  const stats = paths.map(statInput);
  return stats.every((each) => each.isFile()) ? stats.reduce((sum, each) => sum + each.size, 0) : undefined;
}

/** Goes by inode, so that links and redirections are caught too. */
export function refuseOverwrite(inputs: readonly string[], outputs: readonly string[]): void {
  for (const output of outputs) {
    const target = output === STANDARD_STREAM ? fstatSync(1) : statSync(output, { throwIfNoEntry: false });
    if (!target?.isFile()) continue;
    if (inputs.map(statInput).some(({ dev, ino }) => dev === target.dev && ino === target.ino)) {
      const name = output === STANDARD_STREAM ? 'standard output' : output;
      throw usageError(`${name} is both an input and an output. Choose another place with --out.`);
    }
  }
}

function statInput(path: string): Stats {
  const stats = path === STANDARD_STREAM ? fstatSync(0) : statSync(path, { throwIfNoEntry: false });
  if (!stats) throw usageError(`there is no file ${path}`);
  if (stats.isDirectory()) throw usageError(`${path} is a directory. Name the files in it.`);
  return stats;
}
