import { setTimeout as sleep } from 'node:timers/promises';
import { SieveError } from '@ticksieve/engine';
import { Code, PassingError } from '../errors';

const FIRST_DELAY_MS = 10;
const LONGEST_DELAY_MS = 500;
/** Electing the leaders of a new topic, or loading a coordinator, should take no longer than this. */
const ROUTINE_FOR_MS = 10_000;

export interface RetryPolicy {
  readonly retryForMs: number;
  readonly onRetry?: (error: Error, routine: boolean) => void;
}

/** Sets the delays between the retries of one request, and gives up when it has failed for too long. */
export class Backoff {
  readonly #policy: RetryPolicy;
  #failures = 0;
  #sinceMs: number | undefined;

  constructor(policy: RetryPolicy) {
    this.#policy = policy;
  }

  /** Gives the time to wait before the next attempt. It throws if there should be no further attempt. */
  delayMs(error: unknown): number {
    if (!(error instanceof PassingError)) throw error;
    const nowMs = performance.now();
    const elapsedMs = nowMs - (this.#sinceMs ??= nowMs);
    if (elapsedMs >= this.#policy.retryForMs) {
      const advice = `Still so after ${Math.round(elapsedMs / 1000)} s. Check the brokers and the network.`;
      throw new SieveError('retry', error.code, `${error.message} ${advice}`, { cause: error });
    }
    // The previous transaction's markers are still being written. Every commit waits for that, so the delay is kept
    // short.
    if (error.brokerCode === Code.ConcurrentTransactions) return Math.min(1 + Math.floor(elapsedMs / 20), 20);
    this.#policy.onRetry?.(error, error.routine && elapsedMs < ROUTINE_FOR_MS);
    return Math.min(FIRST_DELAY_MS * 2 ** this.#failures++, LONGEST_DELAY_MS);
  }

  succeeded(): void {
    this.#failures = 0;
    this.#sinceMs = undefined;
  }
}

export async function retry<T>(
  policy: RetryPolicy,
  attempt: () => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  const backoff = new Backoff(policy);
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      signal?.throwIfAborted();
      await sleep(backoff.delayMs(error), undefined, { signal }).catch(() => signal?.throwIfAborted());
    }
  }
}

/** Stops waiting when the signal aborts. The work itself goes on. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    void work.then(resolve, reject).then(() => signal.removeEventListener('abort', abort));
  });
}
