import { ignore } from '../flow/signal';
import type { Host } from '../ports/host';
import type { Log } from '../ports/log';
import { decodeOffsetMetadata } from '../task/offset-metadata';

const ASK_EVERY_MS = 200;
const ANSWER_HOLDS_MS = 1_000;

/**
 * Reads the repartitioner's commit metadata to learn whether it has a backlog. While it has, no symbol may be treated
 * as quiet, since its ticks may be in that backlog.
 */
export class BacklogWatch {
  readonly #host: Host;
  readonly #committed: () => ReturnType<Log['committedOffset']>;
  #askAtMs = 0;
  #clearUntilMs = 0;

  constructor(host: Host, log: Log, app: string, firstInput: string) {
    this.#host = host;
    this.#committed = () => log.committedOffset(app, firstInput, 0);
  }

  /** Whether the repartitioner has a backlog. Without a recent answer, it is assumed to have one. */
  behind(): boolean {
    if (this.#host.nowMs() >= this.#askAtMs) this.#ask().catch(ignore);
    return this.#host.nowMs() >= this.#clearUntilMs;
  }

  /**
   * Fetches the repartitioner's metadata. That fails while its offset is being committed, and may then be retried at
   * once.
   */
  async #ask(): Promise<void> {
    this.#askAtMs = Infinity;
    const committed = await this.#committed().finally(() => (this.#askAtMs = 0));
    const nowMs = this.#host.nowMs();
    this.#askAtMs = nowMs + ASK_EVERY_MS;
    this.#clearUntilMs = !committed || decodeOffsetMetadata(committed).behind ? 0 : nowMs + ANSWER_HOLDS_MS;
  }
}
