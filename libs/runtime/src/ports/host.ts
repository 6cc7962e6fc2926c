/** The clock, timers and random numbers. The simulator supplies its own, so that one seed replays a whole run. */
export interface Host {
  /** Wall time since 1970. It may have a fraction. */
  nowMs(): number;
  /** Like `setTimeout`. Returns the function that cancels it. */
  after(delayMs: number, callback: () => void): () => void;
  /** Like `setImmediate`: runs the callback once waiting I/O has had its turn. */
  defer(callback: () => void): void;
  /** From 0 up to 1. */
  random(): number;
}
