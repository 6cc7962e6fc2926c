/** By default a broker measures a client's rate over this long. */
const WINDOW_MS = 10_000;
/** A quota is taken to apply for this long after a throttle has ended. */
const REMEMBERED_MS = 60_000;
/** A transaction holds about a second's worth of the quota, and no less than this. */
const LEAST_TRANSACTION_BYTES = 16 << 10;
const TIMEOUT_GROWTH = 3;
/** The brokers' default `transaction.max.timeout.ms`. */
const LONGEST_TIMEOUT_MS = 900_000;

/** Each broker applies the quota by itself. */
class BrokerQuota {
  inFlight = 0;
  throttledUntilMs = -Infinity;
  /** An estimate of the rate that the quota allows this client, in bytes before compression. */
  bytesPerSecond = Infinity;
  #recentBytes = 0;
  #countedAtMs = 0;

  /**
   * Estimates the quota from a throttle time. A broker throttles for just long enough to bring the rate over its
   * window down to the quota.
   */
  answered(bytes: number, throttleMs: number, nowMs: number): void {
    this.#recentBytes = this.#recentBytes * Math.exp((this.#countedAtMs - nowMs) / WINDOW_MS) + bytes;
    this.#countedAtMs = nowMs;
    const rate = (1000 * this.#recentBytes) / (WINDOW_MS + throttleMs);
    this.bytesPerSecond = throttleMs > 0 ? rate : Math.max(this.bytesPerSecond, rate);
    if (throttleMs > 0) this.throttledUntilMs = nowMs + throttleMs;
  }
}

/**
 * The produce quota, as the brokers' throttle times reveal it. All producers of a log share it, as they share
 * the connections. A broker takes a request that exceeds the quota, and then ignores the connection for a while.
 */
export class Quota {
  /** The open transactional producers, among which the quota is divided. */
  producers = 0;
  readonly #brokers = new Map<string, BrokerQuota>();
  /** The callbacks of the producers that are waiting to send, in the order in which they began to wait. */
  readonly #waiting = new Set<() => void>();
  readonly #onThrottle: ((broker: string, throttleMs: number) => void) | undefined;
  #appliesUntilMs = -Infinity;
  #reportedAtMs = -Infinity;
  #leastTimeoutMs = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(onThrottle?: (broker: string, throttleMs: number) => void) {
    this.#onThrottle = onThrottle;
  }

  get applies(): boolean {
    return this.#appliesUntilMs > 0 && performance.now() < this.#appliesUntilMs;
  }

  /** How much one producer should put into a transaction. */
  get transactionBytes(): number {
    if (!this.applies) return Infinity;
    const rates = [...this.#brokers.values()].map(({ bytesPerSecond }) => bytesPerSecond);
    return Math.max(Math.min(...rates) / Math.max(this.producers, 1), LEAST_TRANSACTION_BYTES);
  }

  /** The time-out for a new producer. */
  timeoutMs(usualMs: number): number {
    if (!this.applies) this.#leastTimeoutMs = 0;
    return Math.max(usualMs, this.#leastTimeoutMs);
  }

  /**
   * Lengthens the time-out of later transactions after one has expired. Smaller transactions may not be enough, since
   * work such as one large page cannot be divided.
   */
  outlasted(timeoutMs: number): void {
    const longerMs = Math.min(timeoutMs * TIMEOUT_GROWTH, LONGEST_TIMEOUT_MS);
    this.#leastTimeoutMs = Math.max(this.#leastTimeoutMs, longerMs);
  }

  /** Undefined where a request may go to the broker now. Otherwise the earliest time at which one might. */
  heldUntilMs(address: string): number | undefined {
    if (!this.applies) return undefined;
    const { inFlight, throttledUntilMs } = this.#at(address);
    // One request is sent at a time, because only its answer tells how long the next must wait.
    return inFlight > 0 || performance.now() < throttledUntilMs ? throttledUntilMs : undefined;
  }

  /** Calls `wake` once, when a broker may have become free. Returns at once. */
  wait(wake: () => void): void {
    this.#waiting.add(wake);
    const nowMs = performance.now();
    const waitsMs = [...this.#brokers.values()].map(({ throttledUntilMs }) => throttledUntilMs - nowMs);
    // The wait has an upper bound, in case the throttle has ended since the caller checked.
    const waitMs = Math.min(...waitsMs.filter((each) => each > 0), 100);
    this.#timer ??= setTimeout(this.#wakeAll, Math.ceil(waitMs));
  }

  sent(address: string): void {
    this.#at(address).inFlight++;
  }

  /** Call this once after each `sent`. The throttle time is left out if no answer came. */
  settled(address: string, bytes: number, throttleMs: number): void {
    const broker = this.#at(address);
    const nowMs = performance.now();
    broker.inFlight--;
    broker.answered(bytes, throttleMs, nowMs);
    this.#wakeAll();
    if (throttleMs <= 0) return;
    this.#appliesUntilMs = Math.max(this.#appliesUntilMs, nowMs + throttleMs + REMEMBERED_MS);
    if (nowMs - this.#reportedAtMs < REMEMBERED_MS) return;
    this.#reportedAtMs = nowMs;
    this.#onThrottle?.(address, throttleMs);
  }

  readonly #wakeAll = (): void => {
    if (this.#waiting.size === 0) return;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const waiting = [...this.#waiting];
    this.#waiting.clear();
    for (const wake of waiting) wake();
  };

  #at(address: string): BrokerQuota {
    let broker = this.#brokers.get(address);
    if (!broker) this.#brokers.set(address, (broker = new BrokerQuota()));
    return broker;
  }
}
