import type { Publisher, RecordWriter } from '@ticksieve/runtime';
import { check, closedError } from '../errors';
import { retry } from '../network/retry';
import { initProducerIdRequest, NEW_PRODUCER } from '../protocol/transactions';
import { Outbox, type OutboxPorts } from './outbox';

const NO_TRANSACTION_TIMEOUT_MS = 2 ** 31 - 1;

export class IdempotentPublisher implements Publisher {
  readonly #outbox: Outbox;

  private constructor(outbox: Outbox) {
    this.#outbox = outbox;
  }

  static async open(ports: OutboxPorts): Promise<IdempotentPublisher> {
    const request = initProducerIdRequest(
      { transactionalId: null, ...NEW_PRODUCER },
      NO_TRANSACTION_TIMEOUT_MS,
    );
    return retry(ports.cluster.policy, async () => {
      const { errorCode, identity } = await ports.cluster.ask(request);
      check(errorCode, 'start a producer');
      return new IdempotentPublisher(new Outbox(ports, identity));
    });
  }

  get pendingBytes(): number {
    return this.#outbox.pendingBytes;
  }

  writer(topic: string, partition: number, mostBatchBytes?: number): RecordWriter {
    return this.#outbox.writer(topic, partition, mostBatchBytes);
  }

  drain(bytes: number): Promise<void> {
    return this.#outbox.drain(bytes);
  }

  flush(): Promise<void> {
    return this.#outbox.delivered(this.#outbox.endRound());
  }

  async close(): Promise<void> {
    this.#outbox.end(closedError('publisher'));
  }
}
