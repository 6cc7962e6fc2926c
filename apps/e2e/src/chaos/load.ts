import type { Message, Producer } from 'kafkajs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { App } from '../harness/app';
import { foreignProducer } from '../harness/foreign-producer';
import { Dice } from './dice';

const TRANSACTIONS_A_SECOND = 5;
export const TICKS_A_SECOND = 1000;
export const TICKS_A_TRANSACTION = TICKS_A_SECOND / TRANSACTIONS_A_SECOND;

/** Gives the next transaction's records. One that aborts holds ticks that exist nowhere else. */
export type Feed = (aborts: boolean) => Message[];

/** A steady transactional producer. One transaction in five is aborted, so any ticks that leak show in the audit. */
export class Load {
  readonly counts = { committed: 0, aborted: 0, interrupted: 0 };
  readonly #app: App;
  readonly #dice: Dice;
  readonly #messages: Feed;
  readonly #running: Promise<void>;
  #stopping = false;

  constructor(app: App, seed: number, feed: Feed) {
    this.#app = app;
    this.#dice = new Dice(seed + 1);
    this.#messages = feed;
    this.#running = this.#run();
  }

  /** It ends after a commit where it can, so that no transaction is left open. */
  stop(): Promise<void> {
    this.#stopping = true;
    return this.#running;
  }

  async #run(): Promise<void> {
    for (let lastTries = 5; lastTries > 0; lastTries -= Number(this.#stopping)) {
      const options = {
        transactionalId: `feed-${this.#app.name}`,
        maxInFlightRequests: 1,
        transactionTimeout: 10_000,
      };
      const producer = foreignProducer(this.#app.addresses.brokers, options);
      try {
        await producer.connect();
        return await this.#feed(producer);
      } catch {
        // The audit starts from what Kafka holds, so it does not matter how this transaction ended.
        this.counts.interrupted++;
        await sleep(200);
      } finally {
        await producer.disconnect().catch(() => undefined);
      }
    }
  }

  async #feed(producer: Producer): Promise<void> {
    do {
      const paced = sleep(1000 / TRANSACTIONS_A_SECOND);
      const aborts = !this.#stopping && this.#dice.between(0, 5) === 0;
      const transaction = await producer.transaction();
      await transaction.send({ topic: this.#app.topics.input, messages: this.#messages(aborts) });
      await (aborts ? transaction.abort() : transaction.commit());
      this.counts[aborts ? 'aborted' : 'committed']++;
      await paced;
    } while (!this.#stopping);
  }
}
