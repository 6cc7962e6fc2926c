import { Verdict, type TickBatch } from '@ticksieve/engine';
import { HeaderFinder, type RecordColumns, type TickDecoder } from '@ticksieve/runtime';
import { requireRegistry, type Registry } from '../avro/registry';
import type { InputSettings, TopicFormat } from '../input-settings';
import type { Fault } from '../mapping/fault';
import { MappingWatch } from '../mapping/mapping-watch';
import { makePlan } from '../mapping/plan';
import { rejectRow, type RowMapper } from '../mapping/row-mapper';
import { rejectBrokenText } from '../mapping/utf8';
import { AvroReaders, checkSchema, type AvroReadersOptions } from './avro-readers';
import { keyNeedsColumns, MarkerReader, REDRIVEN_HEADER } from './marker';
import { jsonReaders, type Plans, type ValueReaders } from './value-readers';

export interface TickDecoderOptions extends AvroReadersOptions {
  readonly format: TopicFormat;
  readonly input: InputSettings;
  readonly registry?: Registry;
}

const REDRIVEN = new HeaderFinder(REDRIVEN_HEADER);
const NO_VALUE: Fault = { detail: 'the record has no value' };

/**
 * One decoder serves all partitions, so that a good record on any of them vouches for the settings.
 * Until there is one, `decode` throws `usage` `input_mapping` when the settings evidently do not fit.
 */
export function createTickDecoder(options: TickDecoderOptions): TickDecoder {
  const { format, input, topic, registry } = options;
  const plans = plansFor(input);
  const readers =
    format === 'json' ? jsonReaders(plans) : new AvroReaders(plans, requireRegistry(registry), options);
  return new TopicDecoder(
    topic,
    readers,
    new MarkerReader(topic, keyNeedsColumns(input)),
    options.review ?? false,
  );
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
  readonly #review: boolean;
  #settled = true;
  #halt: (() => Error) | undefined;

  constructor(topic: string, readers: ValueReaders, marker: MarkerReader, review: boolean) {
    this.#origin = `The topic ${topic}`;
    this.#readers = readers;
    this.#marker = marker;
    this.#review = review;
  }

  get credit(): number {
    return this.#watch.credit;
  }

  vouch(credit: number): void {
    this.#watch.vouch(credit);
  }

  decode(records: RecordColumns, batch: TickBatch): boolean | Promise<boolean> {
    const preparing = this.#readers.prepare(records);
    if (preparing !== undefined) return preparing.then(() => this.decode(records, batch));
    batch.clear();
    this.#settled = true;
    this.#halt = undefined;
    this.#marker.scan(records);
    batch.count = records.count;
    const shift = copyValues(records, batch);
    for (let row = 0; row < records.count;) {
      if (records.valueLength[row] <= 0) {
        this.#refuse(batch, row++, NO_VALUE);
        continue;
      }
      const end = this.#readers.runEnd(records, row);
      while (row < end) row = this.#decodeRun(records, batch, shift, row, end);
    }
    applyTimestamps(records, batch);
    rejectBrokenText(batch);
    // Committed ticks had their id. If they lack it now, the registry has left out the version with the alias.
    return this.#review ? this.#settled && this.#halt === undefined : this.#outcome();
  }

  #outcome(): boolean {
    this.#watch.judge(this.#origin, false);
    if (this.#halt !== undefined) throw this.#halt();
    return this.#settled;
  }

  /** Decodes the rows from `from` on that are marked as it is, up to `limit`. Returns where they end. */
  #decodeRun(records: RecordColumns, batch: TickBatch, shift: number, from: number, limit: number): number {
    const marker = this.#marker;
    const marked = marker.isMarked(from);
    let to = from + 1;
    while (to < limit && marker.isMarked(to) === marked) to++;
    const reader = this.#readers.readerFor(records, from, marked);
    if (!('mapper' in reader)) {
      if (reader.provisional === true) this.#settled = false;
      for (let row = from; row < to; row++) this.#refuse(batch, row, reader);
      return to;
    }
    const { mapper } = reader;
    const complete = mapper.idle && !marked && this.#watch.satisfied;
    const onRow = complete ? undefined : (row: number): void => this.#map(records, batch, row, mapper);
    for (let row = from; (row = reader.read(records, batch, shift, row, to, onRow)) < to; row++)
      this.#refuse(batch, row, reader.damage);
    if (reader.halt !== undefined && holdsTick(batch, from, to)) this.#halt = reader.halt;
    return to;
  }

  #map(records: RecordColumns, batch: TickBatch, row: number, mapper: RowMapper): void {
    const fault = mapper.map(batch, row);
    if (this.#marker.isMarked(row)) {
      this.#marker.apply(records, batch, row);
      if (fault === undefined) this.#watch.countUnmapped();
    } else if (!this.#watch.satisfied) this.#watch.observe(batch, row, fault, mapper);
  }

  #refuse(batch: TickBatch, row: number, fault: Fault): void {
    // What was read before the damage came to light is not to be trusted.
    batch.symbol.length[row] = 0;
    rejectRow(batch, row, fault);
    if (!this.#watch.satisfied) this.#watch.observe(batch, row, fault, undefined);
  }
}

/** False where the rows are all skipped or bound to be rejected. */
function holdsTick({ verdict, symbol, timeUs }: TickBatch, from: number, to: number): boolean {
  for (let row = from; row < to; row++)
    if (verdict[row] === Verdict.Pending && symbol.length[row] > 0 && !Number.isNaN(timeUs[row])) return true;
  return false;
}

/** Copies all the values into the batch's text at once. Returns how far their positions have moved. */
function copyValues({ count, bytes, valueAt, valueLength }: RecordColumns, batch: TickBatch): number {
  if (count === 0) return 0;
  const end = valueAt[count - 1] + Math.max(valueLength[count - 1], 0);
  return batch.addText(bytes.subarray(valueAt[0], end)) - valueAt[0];
}

function applyTimestamps(records: RecordColumns, { timeUs, arrivalUs }: TickBatch): void {
  const { count, timestampMs } = records;
  for (let row = 0; row < count; row++) {
    if (timeUs[row] > arrivalUs[row] && REDRIVEN.find(records, row)) arrivalUs[row] = Infinity;
    const stampUs = timestampMs[row] * 1000;
    if (stampUs >= 0 && stampUs < arrivalUs[row]) arrivalUs[row] = stampUs;
  }
}
