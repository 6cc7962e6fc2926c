import type { Scope } from '../flow/scope';
import { ignore } from '../flow/signal';
import type { Host } from '../ports/host';

const CHECK_EVERY_MS = 1_000;
/** Checks are counted, not seconds, so that a process that was frozen does not blame Kafka when it wakes. */
const SILENT_CHECKS = 3;

/**
 * Notices that no broker answers, even while there is nothing to read or commit. The group's heartbeats show that one
 * does. Only when they stop, as they also do in a rebalance, does it ask a question of its own.
 */
export class KafkaWatch {
  readonly #host: Host;
  readonly #heartbeatAtMs: () => number;
  #answeredAtMs: number;
  #heardAtMs: number;
  #silentChecks = 0;
  #asking = false;

  constructor(host: Host, heartbeatAtMs: () => number) {
    this.#host = host;
    this.#heartbeatAtMs = heartbeatAtMs;
    this.#answeredAtMs = this.#heardAtMs = host.nowMs();
  }

  /** The time since the last answer, or undefined while Kafka counts as reachable. */
  get silentMs(): number | undefined {
    const silent = this.#silentChecks >= SILENT_CHECKS && this.#lastAnswerMs === this.#heardAtMs;
    return silent ? Math.round(this.#host.nowMs() - this.#heardAtMs) : undefined;
  }

  /** Ends only by throwing the scope's reason. */
  async run(scope: Scope, ask: () => Promise<unknown>): Promise<never> {
    for (;;) {
      await scope.sleep(CHECK_EVERY_MS);
      this.#silentChecks = this.#lastAnswerMs === this.#heardAtMs ? this.#silentChecks + 1 : 0;
      this.#heardAtMs = this.#lastAnswerMs;
      if (this.#silentChecks === 0 || this.#asking) continue;
      this.#asking = true;
      void ask()
        .then(() => (this.#answeredAtMs = this.#host.nowMs()), ignore)
        .then(() => (this.#asking = false));
    }
  }

  get #lastAnswerMs(): number {
    return Math.max(this.#heardAtMs, this.#answeredAtMs, this.#heartbeatAtMs());
  }
}
