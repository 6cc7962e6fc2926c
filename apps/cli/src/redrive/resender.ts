import {
  createTickDecoder,
  ELEMENT_HEADER,
  readsPath,
  REDRIVEN_HEADER,
  Registry,
  TIMESTAMP_HEADER,
  TIMESTAMP_PATH,
  type RejectedRecord,
} from '@ticksieve/codec';
import { SieveError, TickBatch, viewOf } from '@ticksieve/engine';
import {
  encodeHeaderList,
  partitionOf,
  passOn,
  RecordColumns,
  ticksOf,
  type Partitioner,
  type Producer,
  type TickDecoder,
  type Topic,
} from '@ticksieve/runtime';
import type { Config } from '../config';

/** Writes rejected records to one input topic, each to its symbol's partition. */
export class Resender {
  readonly #producer: Producer;
  readonly #input: Topic;
  readonly #partitioner: Partitioner;
  readonly #decoder: TickDecoder;
  readonly #keepsTimestamp: boolean;
  readonly #record = new RecordColumns(1);
  readonly #batch = new TickBatch(1);

  constructor(config: Config, producer: Producer, topic: Topic, partitioner: Partitioner) {
    const input = config.inputs.find((each) => each.topic === topic.name) ?? config.input;
    this.#producer = producer;
    this.#input = topic;
    this.#partitioner = partitioner;
    this.#keepsTimestamp = readsPath(input, TIMESTAMP_PATH);
    this.#decoder = createTickDecoder({
      format: input.format,
      input,
      topic: topic.name,
      // A schema that is still unknown is left for `run` to wait for.
      registry: new Registry({ ...config.registry, schemaWaitMs: 0 }),
      review: true,
    });
  }

  /** Returns the record's size, or undefined where it is too large for the topic and was not written. */
  async send(rejected: RejectedRecord): Promise<number | undefined> {
    const record = this.#record;
    const { name, partitions, recordBytes } = this.#input;
    layOut(rejected, headersFor(rejected, this.#keepsTimestamp), record);
    if (record.bytes.length > recordBytes) return undefined;
    // The key may be what was wrong, so the symbol is read from the value, under the present settings.
    await this.#decode();
    const { text, symbol } = this.#batch;
    const partition =
      symbol.length[0] > 0
        ? partitionOf(this.#partitioner, text, symbol.at[0], symbol.length[0], partitions)
        : rejected.partition % partitions;
    const out = this.#producer.writer(name, partition, recordBytes);
    out.timestampMs = Date.now();
    passOn(out, record.view, record.keyAt[0], record.keyLength[0], record, 0);
    return record.bytes.length;
  }

  /** The decoder asks the registry a few times before it gives a schema up. */
  async #decode(): Promise<void> {
    try {
      // The record goes where its first tick belongs, which is its only one if it names an element.
      for await (const ticks of ticksOf(this.#decoder, this.#record)) {
        await this.#decoder.decode(ticks, this.#batch);
        if (this.#batch.symbol.length[0] > 0) return;
      }
    } catch (error) {
      if (!(error instanceof SieveError && error.code === 'schema_awaited')) throw error;
      await this.#decode();
    }
  }
}

/** A record that has been sent before keeps what its headers said then. */
function headersFor(rejected: RejectedRecord, keepsTimestamp: boolean): RejectedRecord['headers'] {
  const { reason, index, timestamp_ms, headers } = rejected;
  const marks = {
    [REDRIVEN_HEADER]: reason === 'future' ? reason : undefined,
    [ELEMENT_HEADER]: index ?? undefined,
    [TIMESTAMP_HEADER]: keepsTimestamp ? timestamp_ms : undefined,
  };
  const added = Object.entries(marks)
    .filter(([name, value]) => value !== undefined && !headers.some(({ key }) => key?.toString() === name))
    .map(([name, value]) => ({ key: Buffer.from(name), value: Buffer.from(String(value)) }));
  return [...headers, ...added];
}

function layOut(
  { key, value }: RejectedRecord,
  headers: RejectedRecord['headers'],
  record: RecordColumns,
): void {
  const encoded = encodeHeaderList(headers);
  record.bytes = Buffer.concat([encoded, key, value].filter((part) => part !== null));
  record.view = viewOf(record.bytes);
  record.count = 1;
  record.timestampMs[0] = -1;
  record.headersLength[0] = record.keyAt[0] = encoded.length;
  record.keyLength[0] = key?.length ?? -1;
  record.valueAt[0] = encoded.length + (key?.length ?? 0);
  record.valueLength[0] = value?.length ?? -1;
}
