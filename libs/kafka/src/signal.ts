/**
 * Wakes those who are waiting at the moment, and is not remembered for later. So a waiter checks its condition before
 * and after it waits.
 */
export class Signal {
  #next: Promise<void> | undefined;
  #wake: (() => void) | undefined;

  wait(): Promise<void> {
    return (this.#next ??= new Promise((resolve) => (this.#wake = resolve)));
  }

  notify(): void {
    this.#wake?.();
    this.#next = this.#wake = undefined;
  }
}
