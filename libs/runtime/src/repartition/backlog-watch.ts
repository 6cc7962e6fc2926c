import { ignore } from '../flow/signal';
import type { Host } from '../ports/host';
import type { Log } from '../ports/log';
import { decodeOffsetMetadata } from '../task/offset-metadata';

const ASK_EVERY_MS = 200;
const ANSWER_HOLDS_MS = 1_000;

/**
 * Learns from the repartitioner's commits whether input is waiting for it. A symbol is not quiet while its ticks
 * may be among that input.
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

  /** True also until a fresh answer has come. */
  behind(): boolean {
    if (this.#host.nowMs() >= this.#askAtMs) this.#ask().catch(ignore);
    return this.#host.nowMs() >= this.#clearUntilMs;
  }

  /** It fails while the offset is being committed, and may then be asked again at once. */
  async #ask(): Promise<void> {
    this.#askAtMs = Infinity;
    const committed = await this.#committed().finally(() => (this.#askAtMs = 0));
    const nowMs = this.#host.nowMs();
    this.#askAtMs = nowMs + ASK_EVERY_MS;
    this.#clearUntilMs = !committed || decodeOffsetMetadata(committed).behind ? 0 : nowMs + ANSWER_HOLDS_MS;
  }
}
