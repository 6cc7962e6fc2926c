/** Wakes whoever waits now. A waiter checks its own condition before and after. */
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
