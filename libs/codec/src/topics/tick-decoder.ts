import type { ExtraField, TickBatch } from '@ticksieve/engine';
import {
  FULL_CREDIT,
  HeaderFinder,
  type Lists,
  type RecordColumns,
  type TickDecoder,
} from '@ticksieve/runtime';
import { jsonReaders } from '../formats/json/json-reader';
import { requireRegistry, type Registry } from '../registry/registry';
import { entriesOf, type InputSettings, type TopicInput } from '../input-settings';
import { extraFieldsOf, underOwnNames } from '../mapping/extra-fields';
import { makePlan, makePlans } from '../mapping/plan';
import { rejectRow } from '../mapping/row-mapper';
import { rejectBrokenText } from '../mapping/utf8';
import { SchemaReaders, checkSchema, type SchemaReadersOptions } from './schema-readers';
import { FilterWarning } from './filter-warning';
import { InputDecoder } from './input-decoder';
import { cleanMarker, keyNeedsColumns, MarkerReader, REDRIVEN_HEADER } from './marker';
import { Siblings } from './siblings';
import { SkipWarning } from './skip-warning';
import type { Plans } from './value-readers';

/** `topic` is the first input, which records without origins come from. */
export interface TickDecoderOptions extends SchemaReadersOptions, TopicInput {
  readonly registry?: Registry;
  readonly moreInputs?: readonly TopicInput[];
  /** A record that was put straight into this topic counts as one of the first input. */
  readonly repartitionTopic?: string;
  /** The clean topic, where its records are to be read back. */
  readonly readsClean?: string;
}

/** With several inputs, the credit has one bit for each that has made a sound tick. */
export const MOST_INPUTS = 50;

const REDRIVEN = new HeaderFinder(REDRIVEN_HEADER);
/** In place of a decoder's index. */
const NO_INPUT = -1;
const BY_MARKER = -2;

/**
 * One decoder serves all partitions, so that a good record on any of them vouches for its topic's settings.
 * Until there is one, `decode` throws `usage` `input_mapping` when the settings evidently do not fit.
 */
export function createTickDecoder(options: TickDecoderOptions): TickDecoder {
  return new TopicDecoder(options);
}

/** What the mapping lacks in the topic's latest schema, as sentences. Undefined where nothing is known against it. */
export function checkTopicSchema(
  registry: Registry,
  topic: string,
  input: InputSettings,
): Promise<string | undefined> {
  return checkSchema(registry, topic, plansFor(input));
}

function plansFor(input: InputSettings, extra?: readonly ExtraField[]): Plans {
  const dedupKey = keyNeedsColumns(input) ? undefined : input.dedupKey;
  return {
    feed: makePlans(entriesOf(input))[0],
    marked: makePlan({ dedupKey, extra: underOwnNames(extra) }),
  };
}

function inputDecoder(
  options: TickDecoderOptions,
  { topic, format, input }: TopicInput,
  siblings: Siblings,
  marker = topic,
): InputDecoder {
  const all = [options, ...(options.moreInputs ?? [])].map((each) => each.input);
  const plans = plansFor(input, extraFieldsOf(all));
  const plain = format === 'avro' ? undefined : jsonReaders(plans);
  const readers =
    format === 'json'
      ? jsonReaders(plans)
      : new SchemaReaders(plans, requireRegistry(options.registry), { ...options, topic, format }, plain);
  const filters = options.warn && new FilterWarning(topic, plans.feed.together ?? [], options.warn);
  const markers = new MarkerReader(marker, keyNeedsColumns(input));
  return new InputDecoder(topic, readers, markers, siblings, filters);
}

class TopicDecoder implements TickDecoder {
  readonly split: TickDecoder['split'];
  readonly #siblings = new Siblings();
  readonly #options: TickDecoderOptions;
  readonly #inputs: readonly InputDecoder[];
  /** The inputs', and then that of the clean topic's standard ticks. */
  readonly #decoders: readonly InputDecoder[];
  readonly #skipWarnings: readonly SkipWarning[];
  readonly #indexOfTopic = new Map<string | undefined, number>();

  constructor(options: TickDecoderOptions) {
    const { input, moreInputs = [], repartitionTopic, readsClean } = options;
    this.#options = options;
    this.#inputs = [options, ...moreInputs].map((each) => inputDecoder(options, each, this.#siblings));
    const plans = [options, ...moreInputs].flatMap((each) => makePlans(entriesOf(each.input)));
    if (plans.some(({ list }) => list >= 0)) this.split = (records, lists) => this.#split(records, lists);
    const { warn } = options;
    this.#skipWarnings = warn
      ? this.#inputs.map(({ topic, watch }) => new SkipWarning(topic, watch, warn))
      : [];
    const standard = (topic: string): InputDecoder =>
      inputDecoder(options, { topic, format: 'auto', input }, this.#siblings, cleanMarker(topic));
    this.#decoders = readsClean === undefined ? this.#inputs : [...this.#inputs, standard(readsClean)];
    this.#indexOfTopic.set(repartitionTopic, 0).set(readsClean, BY_MARKER);
    this.#inputs.forEach(({ topic }, index) => this.#indexOfTopic.set(topic, index));
  }

  get credit(): number {
    const inputs = this.#inputs;
    if (inputs.length === 1) return inputs[0].watch.credit;
    if (inputs.every(({ watch }) => watch.satisfied)) return FULL_CREDIT;
    return inputs.reduce((bits, { watch }, index) => bits + (watch.satisfied ? 2 ** index : 0), 0);
  }

  vouch(credit: number): void {
    const inputs = this.#inputs;
    if (inputs.length === 1) return inputs[0].watch.vouch(credit);
    for (const [index, { watch }] of inputs.entries())
      if (Math.floor(credit / 2 ** index) % 2 === 1) watch.vouch(FULL_CREDIT);
  }

  decode(records: RecordColumns, batch: TickBatch): boolean | Promise<boolean> {
    const decoders = this.#decoders;
    const { spans, foreign } = this.#divide(records);
    const preparing = this.#prepare(records, spans);
    if (preparing.length > 0) return Promise.all(preparing).then(() => this.decode(records, batch));
    batch.clear();
    batch.count = records.count;
    const shift = copyValues(records, batch);
    decoders.forEach((decoder, index) => decoder.decode(records, spans[index], batch, shift));
    for (const row of foreign)
      rejectRow(batch, row, { detail: "the record's topic is not one of the inputs" });
    applyTimestamps(records, batch);
    rejectBrokenText(batch);
    const settled = decoders.every((decoder) => decoder.settled);
    const halt = decoders.find((decoder) => decoder.halt !== undefined)?.halt;
    // Committed ticks had their id. If they lack it now, the registry has left out the version with the alias.
    if (this.#options.review) return settled && halt === undefined;
    for (const { topic, watch, filters } of this.#inputs) {
      filters?.check();
      watch.judge(`The topic ${topic}`, false);
      for (const warning of watch.takeWarnings(`The topic ${topic}`)) this.#options.warn?.(warning);
    }
    for (const warning of this.#skipWarnings) warning.check();
    if (halt !== undefined) throw halt();
    return settled;
  }

  #split(records: RecordColumns, lists: Lists): boolean | Promise<boolean> {
    const { spans } = this.#divide(records);
    const preparing = this.#prepare(records, spans);
    if (preparing.length > 0) return Promise.all(preparing).then(() => this.#split(records, lists));
    this.#inputs.forEach((decoder, index) => decoder.split(records, spans[index], lists));
    return this.#inputs.every((decoder) => decoder.settled);
  }

  #prepare(records: RecordColumns, spans: readonly number[][]): Promise<void>[] {
    return this.#decoders.flatMap(({ readers }, index) => readers.prepare(records, spans[index]) ?? []);
  }

  /** The spans of each decoder, and the rows that are none's. A record's later rows are in no span. */
  #divide(records: RecordColumns): { spans: number[][]; foreign: number[] } {
    const { count, origins } = records;
    const spans = this.#decoders.map((): number[] => []);
    const foreign: number[] = [];
    this.#siblings.link(records);
    if (origins === undefined && !records.split) {
      spans[0].push(0, count);
      return { spans, foreign };
    }
    const ofPlace = origins?.places.map(({ topic }) => this.#indexOfTopic.get(topic) ?? NO_INPUT) ?? [0];
    let previous = NO_INPUT;
    for (let row = 0; row < count; row++) {
      let index = ofPlace[origins?.index[row] ?? 0];
      if (index === BY_MARKER) index = this.#ofCleanRecord(records, row);
      if (index === NO_INPUT) foreign.push(row);
      else if (this.#siblings.follows(row)) index = NO_INPUT;
      else if (index === previous) spans[index][spans[index].length - 1]++;
      else spans[index].push(row, row + 1);
      previous = index;
    }
    return { spans, foreign };
  }

  /** One without a marker has its input's bytes. Those are kept only while all inputs have the first one's mapping. */
  #ofCleanRecord(records: RecordColumns, row: number): number {
    return Math.max(
      this.#decoders.findIndex(({ marker }) => marker.isOn(records, row)),
      0,
    );
  }
}

/** Copies all the values into the batch's text at once. Returns how far their positions have moved. */
function copyValues({ count, split, bytes, valueAt, valueLength }: RecordColumns, batch: TickBatch): number {
  if (count === 0) return 0;
  let start = valueAt[0];
  let end = 0;
  for (let row = split ? 0 : count - 1; row < count; row++) {
    start = Math.min(start, valueAt[row]);
    end = Math.max(end, valueAt[row] + Math.max(valueLength[row], 0));
  }
  return batch.addText(bytes.subarray(start, end)) - start;
}

function applyTimestamps(records: RecordColumns, { timeUs, arrivalUs }: TickBatch): void {
  const { count, timestampMs } = records;
  for (let row = 0; row < count; row++) {
    if (timeUs[row] > arrivalUs[row] && REDRIVEN.find(records, row)) arrivalUs[row] = Infinity;
    const stampUs = timestampMs[row] * 1000;
    if (stampUs >= 0 && stampUs < arrivalUs[row]) arrivalUs[row] = stampUs;
  }
}
