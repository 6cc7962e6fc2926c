import type { Host } from '../ports/host';

/** Wakes one waiting loop. If it is raised while nobody waits, the next wait returns at once. */
export class Signal {
  readonly #host: Host;
  #raised = false;
  #wake: (() => void) | undefined;

  constructor(host: Host) {
    this.#host = host;
  }

  readonly raise = (): void => {
    if (this.#wake) this.#wake();
    else this.#raised = true;
  };

  wait(timeoutMs = Infinity): Promise<void> {
    if (this.#raised) {
      this.#raised = false;
      return Promise.resolve();
    }
    return new Promise((resolve) => {
      const cancel = timeoutMs < Infinity ? this.#host.after(Math.max(timeoutMs, 0), this.raise) : undefined;
      this.#wake = () => {
        this.#wake = undefined;
        cancel?.();
        resolve();
      };
    });
  }
}

/** The work's result, or undefined if it fails or takes longer than this. The work itself goes on. */
export function within<T>(host: Host, timeoutMs: number, work: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve) => {
    const cancel = host.after(timeoutMs, () => resolve(undefined));
    void work.then(resolve, () => resolve(undefined)).then(cancel);
  });
}

/** A promise with its `resolve` and `reject`. A rejection that nobody awaits is harmless. */
export class Deferred<T = void> {
  resolve!: (value: T) => void;
  reject!: (reason: unknown) => void;
  readonly promise = new Promise<T>((resolve, reject) => {
    this.resolve = resolve;
    this.reject = reject;
  });

  constructor() {
    this.promise.catch(ignore);
  }
}

export function ignore(): void {
  return undefined;
}
