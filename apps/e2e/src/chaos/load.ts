import type { Tick } from '@ticksieve/engine';
import { TickGenerator } from '@ticksieve/generator';
import type { Message, Producer } from 'kafkajs';
import { setTimeout as sleep } from 'node:timers/promises';
import TICK_SCHEMA from '../../../../schemas/tick.avsc';
import type { App } from '../harness/app';
import { foreignProducer } from '../harness/foreign-producer';
import { avroEncoder } from '../harness/value-decoder';
import { Dice } from './dice';

const TICKS_A_SECOND = 1000;
const TRANSACTIONS_A_SECOND = 5;

/**
 * A steady transactional feed with duplicates, disorder, gaps, amendments and bad records. One transaction
 * in five is aborted, and holds ticks that exist nowhere else, so any that leak show in the audit.
 */
export class Load {
  readonly counts = { committed: 0, aborted: 0, interrupted: 0 };
  readonly #app: App;
  readonly #dice: Dice;
  readonly #encode: (tick: object) => Buffer;
  readonly #ticks: Iterator<Tick>;
  readonly #running: Promise<void>;
  #stopping = false;

  private constructor(app: App, seed: number, encode: (tick: object) => Buffer) {
    const stream = {
      seed,
      ticks: 1e8,
      symbols: 60,
      ticksPerSecond: TICKS_A_SECOND,
      quoteShare: 0.1,
      amendmentShare: 0.02,
    };
    this.#app = app;
    this.#dice = new Dice(seed + 1);
    this.#encode = encode;
    this.#ticks = new TickGenerator({ ...stream, ids: 'random' })[Symbol.iterator]();
    this.#running = this.#run();
  }

  static async start(app: App, seed: number): Promise<Load> {
    return new Load(app, seed, await avroEncoder(app.addresses.registryUrl, app.topics.input, TICK_SCHEMA));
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

  #messages(aborts: boolean): Message[] {
    const ticks = Array.from(
      { length: TICKS_A_SECOND / TRANSACTIONS_A_SECOND },
      () => this.#ticks.next().value as Tick,
    );
    const [first] = ticks;
    const conflicting = { ...first, event_time_us: first.event_time_us + 1 };
    const tooOld = { ...first, event_id: `old-${first.event_id}`, event_time_us: 1 };
    const messages = [...ticks, conflicting, tooOld].map((tick) => ({
      key: tick.symbol,
      value: this.#encode(aborts ? { ...tick, event_id: `aborted-${tick.event_id}` } : tick),
    }));
    return [...messages, { key: first.symbol, value: Buffer.from('not a tick') }];
  }
}
