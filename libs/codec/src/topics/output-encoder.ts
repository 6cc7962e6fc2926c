import { viewOf, type CarriedField, type ExtraField } from '@ticksieve/engine';
import { NO_HEADERS, type OutputEncoder, type RecordWriter } from '@ticksieve/runtime';
import { FRAME_BYTES } from '../formats/avro/avro-input';
import {
  mostFeaturesBytes,
  mostTickBytes,
  writeCarried,
  writeFeatures,
  writeFrame,
} from '../formats/avro/avro-output';
import { ownType } from '../formats/avro/own-types';
import { requireRegistry, subjectOf, type Registry } from '../registry/registry';
import { featuresSchema, REJECTED_SCHEMA } from '../formats/avro/schemas';
import type { InputSettings, TopicFormat } from '../input-settings';
import { featureRows } from '../text/rows';
import { TextBuffer } from '../text/text-buffer';
import { BARS, createObjectEncoder, EVENTS } from './object-encoder';
import { beginKeyedBySymbol, writeLine } from './records';
import { rejectedJson, rejectedRecord, type RejectedRecord } from './rejected-record';
import { createTickEncoder } from './tick-encoder';

export interface OutputEncoderOptions {
  readonly format: TopicFormat;
  readonly featureNames: readonly string[];
  readonly carry?: readonly CarriedField[];
  readonly topics: { readonly features: string; readonly events: string; readonly rejected: string };
  readonly registry?: Registry;
  /** Each of these topics is given only where the app writes it. */
  readonly barsTopic?: string;
  readonly latestTopic?: string;
  /** Asks for standard ticks on the clean topic. */
  readonly clean?: {
    readonly topic: string;
    readonly input: InputSettings;
    readonly extra?: readonly ExtraField[];
  };
}

/** For Avro, it first registers the schemas. A registry outage rejects with `retry`. */
export async function createOutputEncoder(options: OutputEncoderOptions): Promise<OutputEncoder> {
  const { format, registry, clean, topics, barsTopic, latestTopic } = options;
  const featuresFor = async (topic: string): Promise<OutputEncoder['features']> =>
    format === 'json' ? jsonFeatures(options) : avroFeatures(options, topic);
  const features = await featuresFor(topics.features);
  const event = await createObjectEncoder(EVENTS, format, topics.events, registry);
  const ticks = clean && (await createTickEncoder({ format, registry, ...clean, clean: true }));
  return {
    clean: ticks?.write,
    carry: options.carry,
    features,
    latest: latestTopic === undefined ? undefined : await featuresFor(latestTopic),
    bar: barsTopic === undefined ? undefined : await createObjectEncoder(BARS, format, barsTopic, registry),
    event,
    rejected: await createRejectedEncoder(options),
  };
}

/** For Avro, it registers the rejected topic's schema and no other. */
export async function createRejectedEncoder({
  format,
  topics,
  registry,
}: Omit<OutputEncoderOptions, 'featureNames'>): Promise<OutputEncoder['rejected']> {
  const encode =
    format === 'json'
      ? (record: RejectedRecord): Uint8Array => Buffer.from(rejectedJson(record))
      : framed(
          await requireRegistry(registry).register(subjectOf(topics.rejected), REJECTED_SCHEMA),
          REJECTED_SCHEMA,
        );
  return (out, records, row, rejection) => {
    const record = rejectedRecord(records, row, rejection);
    writeRecord(out, record.key, encode(record));
  };
}

function writeRecord(out: RecordWriter, key: Uint8Array | null, value: Uint8Array): void {
  const at = out.begin(key === null ? NO_HEADERS : viewOf(key), 0, key?.length ?? -1, value.length, 1);
  out.bytes.set(value, at);
  out.end(value.length, NO_HEADERS, 0);
}

function jsonFeatures({ featureNames, carry }: OutputEncoderOptions): OutputEncoder['features'] {
  const rows = featureRows('jsonl', featureNames, carry);
  const line = new TextBuffer();
  return (out, batch, results, row, cause, headers) => {
    rows.write(line, batch, results, row, cause);
    writeLine(out, batch, row, line.take(), headers);
  };
}

async function avroFeatures(
  { featureNames, carry = [], registry }: OutputEncoderOptions,
  topic: string,
): Promise<OutputEncoder['features']> {
  const schemaId = await requireRegistry(registry).register(
    subjectOf(topic),
    featuresSchema(featureNames, carry),
  );
  const carries = carry.length > 0;
  return (out, batch, results, row, cause, headers) => {
    const mostBytes = mostFeaturesBytes(batch, results, row) + (carries ? mostTickBytes(batch, row) : 0);
    const start = beginKeyedBySymbol(out, batch, row, mostBytes, headers);
    const { view } = out;
    let end = writeFeatures(view, writeFrame(view, start, schemaId), batch, results, row, cause);
    if (carries) end = writeCarried(view, end, carry, batch, results, row, cause);
    out.end(end - start, headers, 0);
  };
}

function framed(schemaId: number, schema: string): (value: object) => Uint8Array {
  const type = ownType(schema);
  const frame = new Uint8Array(FRAME_BYTES);
  writeFrame(viewOf(frame), 0, schemaId);
  return (value) => Buffer.concat([frame, type.toBuffer(value)]);
}
