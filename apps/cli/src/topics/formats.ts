import {
  latestRecordName,
  passesOnWhole,
  schemaFormatOf,
  SchemaIdReader,
  subjectOf,
  type TopicFormat,
} from '@ticksieve/codec';
import { SieveError } from '@ticksieve/engine';
import type { Log } from '@ticksieve/runtime';
import { isDeepStrictEqual } from 'node:util';
import type { Config, Input } from '../config';
import { mappingOf } from '../config/inputs';
import { registryOf } from './connect';
import { readUpTo } from './read-up-to';

export type ReadingLog = Pick<Log, 'describeTopic' | 'bounds' | 'read'>;

/** Enough to get past the markers of transactions. */
const LAST_OFFSETS = 64;

/** True where the configuration alone says that there is a registry. */
export function namesRegistry({ registry, inputs, output }: Config): boolean {
  return registry.stated || [output, ...inputs].some(({ format }) => format !== 'auto' && format !== 'json');
}

/** True where `run` cannot do without the registry, whatever the topics hold. */
export function needsRegistry(config: Config): boolean {
  return namesRegistry(config) && [config.output, ...config.inputs].some(({ format }) => format !== 'json');
}

/** Under `auto` the outputs keep the format that they have, whether or not a registry is up today. */
export async function outputFormat(log: ReadingLog, config: Config): Promise<TopicFormat> {
  const { output, topics } = config;
  if (output.format !== 'auto') return output.format;
  if (namesRegistry(config)) return 'avro';
  const written = await formatIn(log, [
    topics.features,
    topics.events,
    topics.rejected,
    ...[config.barsTopic, topics.latest].filter((topic) => topic !== undefined),
    ...(alwaysStandard(config) ? [topics.clean] : []),
  ]);
  return written ?? firstFormat(log, config);
}

/**
 * Chooses the format of the ticks that ticksieve itself writes to an input. A subject of Protobuf or JSON Schema would
 * refuse Avro.
 */
export async function publishFormat(
  log: ReadingLog,
  config: Config,
  { format, topic }: Input,
): Promise<TopicFormat> {
  if (format !== 'auto') return format === 'avro' ? 'avro' : 'json';
  const usual = namesRegistry(config) ? 'avro' : await firstFormat(log, config);
  return usual === 'avro' && (await holdsOtherSchemas(config, topic)) ? 'json' : usual;
}

/** A registry that does not answer is met again, and reported, when the tick's schema is registered. */
async function holdsOtherSchemas(config: Config, topic: string): Promise<boolean> {
  try {
    const latest = await registryOf(config).latest(subjectOf(topic));
    return latest !== undefined && schemaFormatOf(latest)?.setting !== 'avro';
  } catch (error) {
    if (error instanceof SieveError) return false;
    throw error;
  }
}

/** True where the configuration alone makes clean records standard ticks. */
export function alwaysStandard({ input, inputs, output }: Config): boolean {
  return (
    output.clean === 'tick' ||
    inputs.some(({ fields }) => fields.total_qty !== undefined) ||
    inputs.some((other) => !passesOnWhole(other) || !isDeepStrictEqual(mappingOf(other), mappingOf(input)))
  );
}

/** Whether clean records are standard ticks. Schemas go by their record's name, so a new version changes nothing. */
export async function writesStandardTicks(config: Config, format: TopicFormat): Promise<boolean> {
  const { input, inputs } = config;
  if (alwaysStandard(config)) return true;
  if (inputs.length === 1 || input.format === 'json' || !(format === 'avro' || namesRegistry(config)))
    return false;
  const registry = registryOf(config);
  const names = await Promise.all(inputs.map(({ topic }) => latestRecordName(registry, topic)));
  return new Set(names.filter((name) => name !== undefined)).size > 1;
}

/** Avro input shows that there is a registry, even while it is down. */
async function firstFormat(log: ReadingLog, config: Config): Promise<TopicFormat> {
  if (await registryAnswers(config)) return 'avro';
  return (
    (await formatIn(
      log,
      config.inputs.map(({ topic }) => topic),
    )) ?? 'json'
  );
}

async function registryAnswers(config: Config): Promise<boolean> {
  try {
    await registryOf(config).latest(subjectOf(config.topics.input));
    return true;
  } catch (error) {
    if (!(error instanceof SieveError)) throw error;
    return error.code !== 'registry_unavailable';
  }
}

/** Returns the format of the newest record in the first partition that has one and that this user may read. */
async function formatIn(log: ReadingLog, topics: readonly string[]): Promise<TopicFormat | undefined> {
  for (const topic of topics) {
    const format = await formatOf(log, topic).catch((error: unknown) => {
      if (error instanceof SieveError && error.code === 'kafka_not_authorized') return undefined;
      throw error;
    });
    if (format) return format;
  }
  return undefined;
}

async function formatOf(log: ReadingLog, topic: string): Promise<TopicFormat | undefined> {
  const ids = new SchemaIdReader();
  const partitions = (await log.describeTopic(topic))?.partitions ?? 0;
  let format: TopicFormat | undefined;
  for (let partition = 0; partition < partitions && !format; partition++) {
    const { start, stableEnd } = await log.bounds(topic, partition);
    if (start >= stableEnd) continue;
    const reader = log.read(topic, partition, Math.max(start, stableEnd - LAST_OFFSETS));
    for await (const records of readUpTo(reader, stableEnd))
      format = ids.idOf(records, records.count - 1) === undefined ? 'json' : 'avro';
  }
  return format;
}
