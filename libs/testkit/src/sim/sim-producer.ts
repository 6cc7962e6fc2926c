import { SieveError, viewOf } from '@ticksieve/engine';
import type { Generation, GroupOffset, Producer, RecordWriter } from '@ticksieve/runtime';
import type { Broker, Session, Write } from './broker';
import type { Process } from './process';

const LINGER_MS = 3;

function copyOf(view: DataView, at: number, length: number): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset + at, length).slice();
}

/** Hands each finished record on as bytes of its own. */
class SimWriter implements RecordWriter {
  bytes = new Uint8Array(512);
  view = viewOf(this.bytes);
  timestampMs = 0;
  readonly #take: (record: Omit<Write, 'topic' | 'partition'>) => void;
  #key: Uint8Array | null = null;
  #headersLength = 0;

  constructor(take: (record: Omit<Write, 'topic' | 'partition'>) => void) {
    this.#take = take;
  }

  begin(
    key: DataView,
    keyAt: number,
    keyLength: number,
    maxValueBytes: number,
    headersLength: number,
  ): number {
    if (maxValueBytes > this.bytes.length)
      this.view = viewOf((this.bytes = new Uint8Array(2 * maxValueBytes)));
    this.#key = keyLength < 0 ? null : copyOf(key, keyAt, keyLength);
    this.#headersLength = headersLength;
    return 0;
  }

  end(valueLength: number, headers: DataView, headersAt: number): void {
    this.#take({
      key: this.#key,
      value: valueLength < 0 ? null : this.bytes.slice(0, valueLength),
      headers: copyOf(headers, headersAt, this.#headersLength),
      timestampMs: this.timestampMs,
    });
  }
}

/** The producer port over the simulated broker. Records go out ahead of the commit, as they do on Kafka. */
export class SimProducer implements Producer {
  pendingBytes = 0;
  readonly transactionBytes = Infinity;
  readonly #process: Process;
  readonly #broker: Broker;
  readonly #session: Session;
  readonly #writers = new Map<string, SimWriter>();
  #unsent: Write[] = [];
  #sending: Promise<void> = Promise.resolve();
  #committing = false;
  #number = 0;
  #failure: unknown;

  constructor(process: Process, broker: Broker, session: Session) {
    this.#process = process;
    this.#broker = broker;
    this.#session = session;
  }

  writer(topic: string, partition: number): RecordWriter {
    const key = `${topic}/${partition}`;
    let writer = this.#writers.get(key);
    if (!writer) {
      writer = new SimWriter((record) => this.#queue({ topic, partition, ...record }));
      this.#writers.set(key, writer);
    }
    return writer;
  }

  async drain(): Promise<void> {
    if (!this.#committing) await this.#send();
    this.#check();
  }

  async commit(
    offsets: readonly GroupOffset[],
    ask: (refused?: Generation) => Promise<Generation>,
  ): Promise<void> {
    const [broker, session, number] = [this.#broker, this.#session, this.#number];
    const sent = this.#send();
    this.#committing = true;
    try {
      for (let refused: Generation | undefined, accepted = false; !accepted;) {
        const generation = await ask(refused);
        this.#check();
        accepted = await this.#process.request<boolean>('offsets', (answer) =>
          broker.sendOffsets(session, number, { offsets, generation }, answer),
        );
        refused = generation;
      }
      await sent;
      this.#check();
      await this.#process.ask('end', () => broker.end(session, number, true));
    } catch (error) {
      throw (this.#failure ??= error);
    }
    this.#number++;
    this.#committing = false;
  }

  async close(): Promise<void> {
    this.#failure ??= new SieveError('fenced', 'producer_closed', 'The producer is closed.');
    const number = this.#number;
    // The abort is a courtesy that may not come about.
    if (this.#process.random() < 0.3) return;
    await this.#process
      .ask('other', () => this.#broker.end(this.#session, number, false))
      .catch(() => undefined);
  }

  #queue(write: Write): void {
    if (this.#failure) return;
    this.pendingBytes += sizeOf(write);
    if (this.#unsent.push(write) > 1) return;
    this.#process.after(LINGER_MS * this.#process.random(), () => void (this.#committing || this.#send()));
  }

  #send(): Promise<void> {
    const [writes, number] = [this.#unsent, this.#number];
    if (writes.length === 0) return this.#sending;
    this.#unsent = [];
    this.#sending = this.#sending
      .then(async () => {
        this.#check();
        await this.#process.request<undefined>('produce', (answer) =>
          this.#broker.produce(this.#session, number, writes, answer),
        );
        for (const write of writes) this.pendingBytes -= sizeOf(write);
      })
      .catch((error: unknown) => void (this.#failure ??= error));
    return this.#sending;
  }

  #check(): void {
    if (this.#failure) throw this.#failure;
  }
}

function sizeOf({ value }: Write): number {
  return 16 + (value?.length ?? 0);
}
