/**
 * What the caller can do about a failure.
 * - `usage`: the command line or configuration is wrong. Exit status 2.
 * - `retry`: passing trouble. The same work may succeed later.
 * - `fenced`: the partition or transaction may belong to someone else now. Drop it and recover.
 * - `rebuild`: the local copy of the state is unusable. Get it again from Kafka.
 * - `fatal`: a person has to act. Exit status 1.
 */
export type Remedy = 'usage' | 'retry' | 'fenced' | 'rebuild' | 'fatal';

/** An operating failure. Bad data gets a verdict instead, and a bug trips `assert`. */
export class SieveError extends Error {
  override readonly name = 'SieveError';

  constructor(
    readonly remedy: Remedy,
    readonly code: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export function assert(condition: unknown, invariant: string): asserts condition {
  if (!condition) throw new Error(`ticksieve bug: expected that ${invariant}`);
}
