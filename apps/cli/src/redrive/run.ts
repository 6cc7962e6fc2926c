import {
  createValuePrinter,
  parseRejectedJson,
  type RejectedRecord,
  type ValuePrinter,
} from '@ticksieve/codec';
import { CUT_SHORT, type Log, type Partitioner, type Producer, type Topic } from '@ticksieve/runtime';
import type { Config } from '../config';
import { registryOf } from '../topics/connect';
import { readUpTo, type OffsetRange } from '../topics/read-up-to';
import { FROM_A_FILE } from '../topics/rejected-rows';
import { fetchWhole } from './origin';
import { progressTopicName, type Progress } from './progress';
import { Report, type Obstacle } from './report';
import { Resender } from './resender';

/** Transactions are kept small and short, so that they end in time under a produce quota too. */
const COMMIT_AT_BYTES = 256 << 10;
const COMMIT_AFTER_MS = 1_000;

export interface RunParts {
  readonly config: Config;
  readonly log: Log;
  readonly producer: Producer;
  readonly inputs: readonly Topic[];
  readonly partitioner: Partitioner;
  /** Undefined takes every reason. */
  readonly reason?: string;
}

/** One pass over the rejected topic. A record and the note that it was sent are always in the same transaction. */
export class Run {
  readonly report = new Report();
  readonly #parts: RunParts;
  /** By topic. A record goes back to the one that it came from. */
  readonly #resenders: ReadonlyMap<string, Resender>;
  readonly #printer: ValuePrinter;
  #uncommittedBytes = 0;
  #committedAtMs = Date.now();

  constructor(parts: RunParts) {
    this.#parts = parts;
    this.#resenders = new Map(
      parts.inputs.map((input) => [
        input.name,
        new Resender(parts.config, parts.producer, input, parts.partitioner),
      ]),
    );
    this.#printer = createValuePrinter(registryOf(parts.config), parts.config.topics.rejected);
  }

  async sendPartition(partition: number, { first, end }: OffsetRange, progress: Progress): Promise<void> {
    const { log, config } = this.#parts;
    const topic = config.topics.rejected;
    for await (const records of readUpTo(log.read(topic, partition, first), end)) {
      const { count, offset } = records;
      for (let row = 0; row < count; row++) {
        const rejected = parseRejectedJson(await this.#printer.print(records, row));
        const obstacle = rejected ? await this.#offer(rejected, offset[row], progress) : 'unreadable';
        if (obstacle) {
          progress.markUnsent();
          this.report.addUnsent(obstacle, placeOf(rejected ?? { topic, partition, offset: offset[row] }));
        }
        if (this.#uncommittedBytes >= COMMIT_AT_BYTES || Date.now() - this.#committedAtMs >= COMMIT_AFTER_MS)
          await this.#commit(progress);
      }
    }
    await this.#commit(progress);
  }

  /** Sends a rejected record if it is wanted and has not been sent. Returns what stood in the way, if anything did. */
  async #offer(rejected: RejectedRecord, offset: number, progress: Progress): Promise<Obstacle | undefined> {
    const { log, reason = rejected.reason } = this.#parts;
    if (rejected.reason !== reason) return undefined;
    if (progress.wasSent(reason, offset)) {
      this.report.sentBefore++;
      return undefined;
    }
    if (rejected.partition === FROM_A_FILE) return 'file';
    const resender = this.#resenders.get(rejected.topic);
    if (!resender) return 'foreign';
    const whole = rejected.detail.endsWith(CUT_SHORT) ? await fetchWhole(log, rejected) : rejected;
    if (!whole) return 'gone';
    const bytes = await resender.send(whole);
    if (bytes === undefined) return 'large';
    progress.markSent(reason, offset);
    this.#uncommittedBytes += bytes;
    this.report.sent++;
    return undefined;
  }

  async #commit(progress: Progress): Promise<void> {
    const { producer, config } = this.#parts;
    progress.write(producer.writer(progressTopicName(config.app), 0));
    await producer.commit([], () => Promise.reject(new Error('a commit without offsets needs no group')));
    this.#uncommittedBytes = 0;
    this.#committedAtMs = Date.now();
  }
}

function placeOf({
  topic,
  partition,
  offset,
}: Pick<RejectedRecord, 'topic' | 'partition' | 'offset'>): string {
  return partition === FROM_A_FILE
    ? `${topic}:${offset}`
    : `${topic} partition ${partition} offset ${offset}`;
}
