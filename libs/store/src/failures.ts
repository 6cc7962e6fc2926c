import { SieveError } from '@ticksieve/engine';

const FULL = /ENOSPC|EDQUOT|EFBIG|No space left|quota exceeded|File too large/i;
const UNUSABLE =
  /EACCES|EPERM|EROFS|EMFILE|ENOTDIR|EEXIST|Permission denied|Read-only file|Too many open files/i;

/** The binding wraps RocksDB's own message in a general one. */
function innermost(error: unknown): string {
  if (error instanceof AggregateError) return innermost(error.errors.find(Boolean));
  if (error instanceof Error) return error.cause ? innermost(error.cause) : error.message;
  return String(error);
}

export function unusableDirectory(dir: string, cause: unknown): SieveError {
  const detail = innermost(cause);
  return FULL.test(detail)
    ? new SieveError(
        'fatal',
        'disk_full',
        `The disk that holds ${dir} is full (${detail}). Free some space, or use a larger disk (state.dir for run).`,
        { cause },
      )
    : new SieveError(
        'fatal',
        'state_dir_unusable',
        `Cannot keep state in ${dir} (${detail}). Use a directory that this user may write to (state.dir for run), and allow enough open files.`,
        { cause },
      );
}

/**
 * Whether an error means that the store is damaged. Errors that a new store would have too, such as a full disk, do
 * not.
 */
export function isDamage(cause: unknown): boolean {
  const detail = innermost(cause);
  return !FULL.test(detail) && !UNUSABLE.test(detail);
}

export function storeFailure(dir: string, cause: unknown): SieveError {
  // A `SieveError` comes from the engine, which was given a page to look at, so it is passed on unchanged.
  if (cause instanceof SieveError) return cause;
  if (!isDamage(cause)) return unusableDirectory(dir, cause);
  const detail = innermost(cause);
  return new SieveError('rebuild', 'store_damaged', `The store in ${dir} is damaged (${detail}).`, { cause });
}
