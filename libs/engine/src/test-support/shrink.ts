import type { Row } from './nasty-stream';

const MOST_ROWS_TRIED = 400_000;

type Check = (rows: readonly Row[]) => string | undefined;

/** Throws the check's complaint, with as few of the rows as still cause one. */
export function holdsFor(rows: readonly Row[], check: Check, context: unknown): void {
  const attempt: Check = (some) => {
    try {
      return check(some);
    } catch (error) {
      return (error as Error).stack;
    }
  };
  let fault = attempt(rows);
  if (fault === undefined) return;

  let allowance = MOST_ROWS_TRIED;
  for (let span = rows.length >> 1; span > 0; span = span === 1 ? 0 : Math.ceil(span / 2)) {
    for (let at = rows.length - span; at >= 0 && allowance > 0; at -= span) {
      const fewer = rows.toSpliced(at, span);
      const remaining = attempt(fewer);
      allowance -= fewer.length + 50;
      if (remaining !== undefined) [rows, fault] = [fewer, remaining];
    }
  }
  const listed = rows.slice(-40).map((row) => JSON.stringify(row));
  throw new Error([fault, JSON.stringify(context), `${rows.length} rows, ending in:`, ...listed].join('\n'));
}
