import type { TickBatch } from '@ticksieve/engine';
import type { RecordColumns, TickDecoder } from '@ticksieve/runtime';
import { requireRegistry, type Registry } from '../avro/registry';
import type { InputSettings, TopicFormat } from '../input-settings';
import type { Fault } from '../mapping/fault';
import { MappingWatch } from '../mapping/mapping-watch';
import { makePlan } from '../mapping/plan';
import { rejectRow } from '../mapping/row-mapper';
import { rejectBrokenText } from '../mapping/utf8';
import { AvroReaders, checkSchema } from './avro-readers';
import { keyNeedsColumns, MarkerReader } from './marker';
import { jsonReaders, type Plans, type ValueReaders } from './value-readers';

export interface TickDecoderOptions {
  readonly format: TopicFormat;
  readonly input: InputSettings;
  /** The input topic, also where the records come from its repartition topic. */
  readonly topic: string;
  /** The topic whose subject gets the input's schemas. */
  readonly cleanTopic?: string;
  readonly registry?: Registry;
  readonly warn?: (message: string) => void;
}

const NO_VALUE: Fault = { detail: 'the record has no value' };

/**
 * One decoder serves all partitions, so that a good record on any of them vouches for the settings.
 * Until there is one, `decode` throws `usage` `input_mapping` when the settings evidently do not fit.
 */
export function createTickDecoder(options: TickDecoderOptions): TickDecoder {
  const { format, input, topic, cleanTopic, registry, warn = () => undefined } = options;
  const plans = plansFor(input);
  const readers =
    format === 'json'
      ? jsonReaders(plans)
      : new AvroReaders(plans, requireRegistry(registry), cleanTopic, warn);
  return new TopicDecoder(topic, readers, new MarkerReader(topic, keyNeedsColumns(input)));
}

/** What the mapping lacks in the topic's latest schema, as sentences. Undefined where nothing is known against it. */
export function checkTopicSchema(
  registry: Registry,
  topic: string,
  input: InputSettings,
): Promise<string | undefined> {
  return checkSchema(registry, topic, plansFor(input));
}

function plansFor(input: InputSettings): Plans {
  const dedupKey = keyNeedsColumns(input) ? undefined : input.dedupKey;
  return { feed: makePlan(input), marked: makePlan({ dedupKey }) };
}

class TopicDecoder implements TickDecoder {
  readonly #origin: string;
  readonly #readers: ValueReaders;
  readonly #marker: MarkerReader;
  readonly #watch = new MappingWatch(false);
  #settled = true;

  constructor(topic: string, readers: ValueReaders, marker: MarkerReader) {
    this.#origin = `The topic ${topic}`;
    this.#readers = readers;
    this.#marker = marker;
  }

  decode(records: RecordColumns, batch: TickBatch): boolean | Promise<boolean> {
    const preparing = this.#readers.prepare(records);
    if (preparing !== undefined) return preparing.then(() => this.decode(records, batch));
    batch.clear();
    this.#settled = true;
    for (let row = 0; row < records.count; row++) this.#decodeRow(records, batch.addRow(), batch);
    applyTimestamps(records, batch);
    rejectBrokenText(batch);
    this.#watch.judge(this.#origin, false);
    return this.#settled;
  }

  #decodeRow(records: RecordColumns, row: number, batch: TickBatch): void {
    if (records.valueLength[row] <= 0) return this.#refuse(batch, row, NO_VALUE);
    const marked = this.#marker.isMarked(records, row);
    const reader = this.#readers.readerFor(records, row, marked);
    if (!('mapper' in reader)) {
      if (reader.provisional === true) this.#settled = false;
      return this.#refuse(batch, row, reader);
    }
    const damage = reader.read(records, row, batch);
    if (damage !== undefined) return this.#refuse(batch, row, damage);
    const fault = reader.mapper.map(batch, row);
    if (marked) {
      this.#marker.apply(records, batch, row);
      if (fault === undefined) this.#watch.countUnmapped();
    } else if (!this.#watch.satisfied) this.#watch.observe(batch, row, fault, reader.mapper);
  }

  #refuse(batch: TickBatch, row: number, fault: Fault): void {
    // What was read before the damage came to light is not to be trusted.
    batch.symbol.length[row] = 0;
    rejectRow(batch, row, fault);
    if (!this.#watch.satisfied) this.#watch.observe(batch, row, fault, undefined);
  }
}

function applyTimestamps({ count, timestampMs }: RecordColumns, { arrivalUs }: TickBatch): void {
  for (let row = 0; row < count; row++) {
    if (timestampMs[row] >= 0) arrivalUs[row] = Math.min(arrivalUs[row], timestampMs[row] * 1000);
  }
}
