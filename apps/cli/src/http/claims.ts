import { createTickEncoder, Registry, type TickEncoder } from '@ticksieve/codec';
import { addTick, SieveError, TickBatch, type Tick } from '@ticksieve/engine';
import {
  CLAIM_HEADER,
  type ClaimVerdict,
  type Inspector,
  type Log,
  type Publisher,
} from '@ticksieve/runtime';
import { randomUUID } from 'node:crypto';
import type { Config } from '../config';
import { publishFormat, type ReadingLog } from '../topics/formats';
import { Refused } from './refusal';

export const VERDICT_TIMEOUT_MS = 15_000;

export type ClaimLog = Pick<Log, 'openPublisher'> & ReadingLog;

interface Outlet {
  readonly publisher: Publisher;
  readonly encoder: TickEncoder;
  readonly batch: TickBatch;
}

/**
 * Publishes ticks for their owner's verdict. They go through the input topic like any other, so the
 * partition's order decides between concurrent claims, and recovery decides the same again.
 */
export class Claims {
  readonly #config: Config;
  readonly #runtime: Inspector;
  readonly #log: ClaimLog;
  #outlet?: Promise<Outlet>;

  constructor(config: Config, runtime: Inspector, log: ClaimLog) {
    this.#config = config;
    this.#runtime = runtime;
    this.#log = log;
  }

  async make(tick: Tick, headers: Readonly<Record<string, string>>): Promise<ClaimVerdict> {
    const opening = (this.#outlet ??= this.#open());
    const { publisher, encoder, batch } = await opening.catch((error: unknown) => {
      this.#discard(opening);
      throw error;
    });
    const place = this.#runtime.locate(tick.symbol);
    if (!place) throw new SieveError('retry', 'not_ready', 'this instance has not joined its group yet');
    const claim = randomUUID();
    const verdict = this.#runtime.awaitVerdict(tick.symbol, claim, VERDICT_TIMEOUT_MS);

    // From here on the tick may be in Kafka, so no failure may be reported as one that is safe to retry.
    const out = publisher.writer(this.#config.topics.input, place.partition);
    out.timestampMs = Date.now();
    batch.clear();
    encoder.write(out, batch, addTick(batch, tick), { ...headers, [CLAIM_HEADER]: claim });
    const published = publisher.flush().catch((error: unknown) => {
      this.#discard(opening);
      void publisher.close();
      throw error;
    });
    const answer = await Promise.race([verdict, published.then(() => verdict)]).catch((error: Error) => {
      throw unknownOutcome(error.message);
    });
    if (!answer) throw unknownOutcome('no committed verdict arrived in time');
    return answer;
  }

  async #open(): Promise<Outlet> {
    const { input, topics, registry, engine } = this.#config;
    const encoder = await createTickEncoder({
      format: await publishFormat(this.#log, this.#config, input),
      topic: topics.input,
      registry: new Registry(registry),
      input,
      extra: engine.extra,
    });
    return { encoder, publisher: await this.#log.openPublisher(), batch: new TickBatch(1, engine.extra) };
  }

  #discard(outlet: Promise<Outlet>): void {
    if (this.#outlet === outlet) this.#outlet = undefined;
  }
}

export function unknownOutcome(cause: string): Refused {
  return new Refused(504, 'outcome_unknown', `The tick may or may not have been published: ${cause}`);
}
