import { Code, PassingError } from '../errors';
import type { Metadata } from '../protocol/metadata';

/** After an outage, a topic that was there is given this long to come back. */
const RETURN_WITHIN_MS = 30_000;
/**
 * After a broker has answered with no metadata, its first description of a topic is not trusted for this long, since
 * partitions may still be missing from it.
 */
const SETTLE_MS = 2000;

/**
 * Tells a deleted topic from one that a broker has not heard of yet. With ZooKeeper, a restarted broker answers
 * before it knows anything. A restarted controller then tells it of the brokers, and of the partitions in several steps.
 */
export class TopicHistory {
  readonly #seen = new Map<string, { readonly id: string; readonly partitions: number }>();
  #outageAtMs = -Infinity;
  #emptyAtMs = -Infinity;

  noteOutage(): void {
    this.#outageAtMs = performance.now();
  }

  /** Throws a passing error if the answer about this one topic may be incomplete. */
  accept(name: string, { brokers, topics: [topic] }: Metadata): void {
    const nowMs = performance.now();
    if (brokers.size === 0) this.#outageAtMs = this.#emptyAtMs = nowMs;
    const seen = this.#seen.get(name);
    const absent = topic.errorCode === Code.UnknownTopic;
    const shrunk =
      topic.errorCode === Code.None && topic.id === seen?.id && topic.partitions.length < seen.partitions;
    const hasHoles = topic.partitions.some(({ index }, at) => index !== at);
    const tooSoon = seen
      ? absent && nowMs - this.#outageAtMs < RETURN_WITHIN_MS
      : nowMs - this.#emptyAtMs < SETTLE_MS;
    if (shrunk || hasHoles || tooSoon) {
      throw new PassingError(`Kafka cannot describe topic ${name} yet, as happens after a broker's restart.`);
    }
    if (absent) this.#seen.delete(name);
    if (topic.errorCode === Code.None)
      this.#seen.set(name, { id: topic.id, partitions: topic.partitions.length });
  }
}
