import { SieveError, type Remedy } from '@ticksieve/engine';
import type { Host } from '../ports/host';

const FIRST_BACKOFF_MS = 10;
const LONGEST_BACKOFF_MS = 2_000;

/** Why a scope ends when nothing went wrong. */
export const CLOSED = new SieveError('retry', 'not_ready', 'The partition is stopping or moving. Try again.');

/** The wait grows with each failure. A `random` number below 1 spreads it, so that callers do not retry in step. */
export function backOffMs(failures: number, random: number, firstMs = FIRST_BACKOFF_MS): number {
  return Math.min(firstMs * 2 ** failures, LONGEST_BACKOFF_MS) * (0.5 + random / 2);
}

/** The lifetime of some work. Once it has ended, every wait inside it throws the reason. */
export class Scope {
  readonly host: Host;
  readonly #listeners = new Set<(reason: unknown) => void>();
  #ended = false;
  #reason: unknown;

  constructor(host: Host) {
    this.host = host;
  }

  get ended(): boolean {
    return this.#ended;
  }

  /** The first reason given to `end`. */
  get reason(): unknown {
    return this.#reason;
  }

  readonly end = (reason: unknown = CLOSED): void => {
    if (this.#ended) return;
    this.#ended = true;
    this.#reason = reason;
    for (const listener of [...this.#listeners]) listener(reason);
    this.#listeners.clear();
  };

  check(): void {
    if (this.#ended) throw this.#reason;
  }

  /** Returns the function that takes the listener off again. */
  onEnd(listener: (reason: unknown) => void): () => void {
    if (this.#ended) listener(this.#reason);
    else this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  child(): Scope {
    const child = new Scope(this.host);
    child.onEnd(this.onEnd(child.end));
    return child;
  }

  /** Stops waiting when the scope ends. The work itself goes on, so it must be harmless by then. */
  race<T>(work: T | Promise<T>): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      const forget = this.onEnd(reject);
      void Promise.resolve(work).then(resolve, reject).then(forget);
    });
  }

  async sleep(delayMs: number): Promise<void> {
    let cancel: (() => void) | undefined;
    try {
      await this.race(new Promise<void>((resolve) => (cancel = this.host.after(delayMs, resolve))));
    } finally {
      cancel?.();
    }
  }

  backOff(failures: number): Promise<void> {
    return this.sleep(backOffMs(failures, this.host.random()));
  }

  /** Repeats the work for as long as it fails with `retry`. */
  async retry<T>(work: () => T | Promise<T>, failed: (error: SieveError) => void): Promise<T> {
    for (let failures = 0; ; failures++) {
      this.check();
      try {
        return await this.race(work());
      } catch (error) {
        this.check();
        if (!hasRemedy(error, 'retry')) throw error;
        failed(error);
      }
      await this.backOff(failures);
    }
  }
}

export function hasRemedy(error: unknown, ...remedies: Remedy[]): error is SieveError {
  return error instanceof SieveError && remedies.includes(error.remedy);
}

/** For `catch`: a failure that may pass gives undefined, and any other is thrown again. */
export function ignoreRetry(error: unknown): undefined {
  if (!hasRemedy(error, 'retry')) throw error;
}

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof SieveError && error.code === code;
}

export function errorFields(error: unknown): { code: string; error: string } {
  return {
    code: error instanceof SieveError ? error.code : 'bug',
    error: error instanceof Error ? error.message : String(error),
  };
}
