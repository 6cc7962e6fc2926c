import type { SchemaId } from './schema-id';

/** One unlucky answer proves nothing, however long ago the one before it was. */
const LEAST_MISSES = 3;
/** Junk that keeps naming new ids gets this many waits, and then no more until the oldest wait is an hour old. */
const VAIN_WAITS = 3;
const VAIN_WAITS_PER_MS = 3_600_000;
const MAX_IDS = 4096;

/**
 * Decides how long to wait for a schema that the registry says it does not have. A replica that lags or restarts
 * says so about good records, and every registry says so about junk that begins with a zero byte.
 */
export class SchemaWaits {
  readonly #waits = new Map<SchemaId, { readonly sinceMs: number; misses: number }>();
  readonly #givenUp = new Set<SchemaId>();
  #vainAtMs: number[] = [];

  constructor(readonly waitMs: number) {}

  /** Counts a miss. False once the records that name this id are to be rejected. */
  keepsWaiting(id: SchemaId, nowMs: number): boolean {
    if (this.#givenUp.has(id)) return false;
    let wait = this.#waits.get(id);
    if (wait === undefined) {
      this.#vainAtMs = this.#vainAtMs.filter((atMs) => nowMs - atMs < VAIN_WAITS_PER_MS);
      if (this.#vainAtMs.length >= VAIN_WAITS) return false;
      this.#waits.set(id, (wait = { sinceMs: nowMs, misses: 0 }));
    }
    if (++wait.misses < LEAST_MISSES || nowMs - wait.sinceMs < this.waitMs) return true;
    // Waits that ran side by side paused the input once, so they count as one.
    if (wait.sinceMs >= (this.#vainAtMs.at(-1) ?? 0)) this.#vainAtMs.push(nowMs);
    this.#waits.delete(id);
    if (this.#givenUp.size >= MAX_IDS) this.#givenUp.clear();
    this.#givenUp.add(id);
    return false;
  }

  /** The schema has come, or the registry is away. Time without an answer does not count against an id. */
  cancel(id: SchemaId): void {
    this.#waits.delete(id);
  }
}
