import type { Log, TopicInfo } from './ports/log';
import type { TopicPartition } from './ports/probe';
import {
  inputMissing,
  outputDeleted,
  sourceCountChanged,
  stateDeleted,
  topicRecreated,
  topicUnfit,
} from './refusals';
import type { RuntimeSettings } from './settings';

const DEFAULT_MESSAGE_BYTES = 1_048_588;
const DEFAULT_TOMBSTONE_MS = 86_400_000;
/** A batch's header and a record's own, which count against `max.message.bytes`. */
const FRAMING_BYTES = 96;
/** The engine's largest page, with room for its key. */
const STATE_RECORD_BYTES = (4 << 20) + 1024;
/** Room for a symbol, an id, a trace header and the fixed fields of any output record. */
const OUTPUT_RECORD_BYTES = 2048 - FRAMING_BYTES;

const OUTPUTS = ['clean', 'features', 'events', 'rejected'] as const;
const OPTIONAL_OUTPUTS = ['bars', 'latest'] as const;
type Output = (typeof OUTPUTS | typeof OPTIONAL_OUTPUTS)[number];

/** Stated, since a broker's default policy may be to compact. */
export const KEEP_EVERY_RECORD = { 'cleanup.policy': 'delete' };

const KEEP_LAST_RECORDS = {
  'cleanup.policy': 'compact',
  // The open segment is never compacted, so these bound what a reader meets beyond the live records.
  'segment.bytes': String(128 << 20),
  'segment.ms': String(3_600_000),
};

const STATE_CONFIGS = { ...KEEP_LAST_RECORDS, 'max.message.bytes': String(8 << 20) };

export interface Topic extends TopicInfo {
  readonly name: string;
  /** The most that a record's key, value and headers may hold together. `recheckTopics` keeps it current. */
  recordBytes: number;
  readonly configs: Readonly<Record<string, string>>;
}

export interface Topology {
  /** The first of `inputs`. */
  readonly input: Topic;
  readonly inputs: readonly Topic[];
  /** What the engines read: the input itself, or the repartition topic. */
  readonly source: Topic;
  readonly state: Topic;
  readonly clean: Topic;
  readonly features: Topic;
  readonly events: Topic;
  readonly rejected: Topic;
  /** The bars and latest topics exist only if the settings name them. */
  readonly bars?: Topic;
  readonly latest?: Topic;
}

export function stateTopicName(app: string): string {
  return `${app}.state`;
}

export function repartitionTopicName(app: string): string {
  return `${app}.repartition`;
}

export function partitionsOf({ name, partitions }: Pick<Topic, 'name' | 'partitions'>): TopicPartition[] {
  return Array.from({ length: partitions }, (_, partition) => ({ topic: name, partition }));
}

/** Lists every topic of the app once. */
export function topicsOf(topology: Topology): Topic[] {
  return [...new Set((Object.values(topology) as (Topic | readonly Topic[])[]).flat())];
}

/** Gives the topic partitions that the task of one state partition reads. */
export function sourcesOf({ input, inputs, source }: Topology, partition: number): TopicPartition[] {
  return (source === input ? inputs : [source]).map(({ name }) => ({ topic: name, partition }));
}

export function recordBytesOf(configs: Topic['configs']): number {
  return Number(configs['max.message.bytes'] ?? DEFAULT_MESSAGE_BYTES) - FRAMING_BYTES;
}

/** How long compaction keeps a tombstone in the state topic. */
export function tombstoneMs({ state }: Topology): number {
  return Number(state.configs['delete.retention.ms'] ?? DEFAULT_TOMBSTONE_MS);
}

/** Creates the topics that are missing, and refuses those that would lose or misplace records. */
export async function prepareTopics(log: Log, settings: RuntimeSettings): Promise<Topology> {
  const { app, topics, barsTopic, latestTopic } = settings;
  const inputs: Topic[] = [];
  for (const name of [topics.input, ...(settings.moreInputs ?? [])]) {
    const topic = await describe(log, name);
    if (!topic) throw inputMissing(name);
    checkUncompacted(topic);
    inputs.push(topic);
  }
  const [input] = inputs;
  const inputBytes = Math.max(...inputs.map(({ recordBytes }) => recordBytes));
  // The state keeps the count that it began with.
  const partitions = (await log.describeTopic(stateTopicName(app)))?.partitions ?? input.partitions;
  if (!settings.repartition) checkAlike(inputs, partitions, settings);
  // A rejected record wraps its input, and a clean one may gain a key.
  const roomyBytes =
    2 * (Math.max(inputBytes, ...OUTPUTS.map((output) => neededBytes(output, settings))) + FRAMING_BYTES);
  const roomy = { ...KEEP_EVERY_RECORD, 'max.message.bytes': String(Math.min(roomyBytes, 2 ** 31 - 1)) };
  const source = settings.repartition
    ? await ensure(log, repartitionTopicName(app), partitions, {
        ...roomy,
        ...('retention.ms' in input.configs && { 'retention.ms': input.configs['retention.ms'] }),
      })
    : input;
  const [state, clean, features, events, rejected] = await Promise.all([
    ensure(log, stateTopicName(app), source.partitions, STATE_CONFIGS),
    ...OUTPUTS.map((output) => ensure(log, topics[output], source.partitions, roomy)),
  ]);
  const bars = barsTopic && (await ensure(log, barsTopic, source.partitions, roomy));
  const latest =
    latestTopic && (await ensure(log, latestTopic, source.partitions, { ...roomy, ...KEEP_LAST_RECORDS }));
  const optional = { ...(bars && { bars }), ...(latest && { latest }) };
  const topology = { input, inputs, source, state, clean, features, events, rejected, ...optional };
  checkFit(topology, settings);
  for (const keyed of [clean, features, ...Object.values(optional)]) checkKeyed(keyed, source);
  return topology;
}

/**
 * Throws if the topics are no longer those of the start, or no longer fit. Notes their present size limits, and
 * returns the inputs as they are now.
 */
export async function recheckTopics(
  log: Log,
  settings: RuntimeSettings,
  topology: Topology,
): Promise<Topic[]> {
  const { inputs, source, state } = topology;
  const present = new Map<Topic, Topic>();
  for (const topic of topicsOf(topology)) {
    const now = await describe(log, topic.name);
    if (now?.id !== topic.id) {
      if (topic === state) throw stateDeleted(topic.name);
      throw [...inputs, source].includes(topic) ? topicRecreated(topic.name) : outputDeleted(topic.name);
    }
    present.set(topic, now);
  }
  const now = (topic: Topic): Topic => present.get(topic) as Topic;
  const roles = Object.entries(topology).map(([role, topic]) => [
    role,
    role === 'inputs' ? inputs.map(now) : now(topic),
  ]);
  if (!settings.repartition) checkAlike(inputs.map(now), state.partitions, settings);
  checkFit(Object.fromEntries(roles) as Topology, settings);
  for (const [topic, { recordBytes }] of present) topic.recordBytes = recordBytes;
  return inputs.map(now);
}

/**
 * Without repartitioning, task N reads partition N of every input, so all inputs need the same number of partitions.
 */
function checkAlike(inputs: readonly Topic[], partitions: number, settings: RuntimeSettings): void {
  if (inputs[0].partitions !== partitions) throw sourceCountChanged(settings, partitions, inputs[0]);
  const other = inputs.find((input) => input.partitions !== partitions);
  if (!other) return;
  const fault = `has ${other.partitions} partitions and ${inputs[0].name} has ${partitions}`;
  throw topicUnfit(other.name, fault, 'Set input.repartition: true, which keeps all state.');
}

/** Gives a text that changes whenever any topic's size limit does. */
export function sizeLimits(topology: Topology): string {
  return topicsOf(topology)
    .map(({ recordBytes }) => recordBytes)
    .join();
}

/** Limits that `run` accepts, although they can cost a tick its place in the clean topic. */
export function sizeWarnings({ inputs, source, clean }: Topology): string[] {
  const [input] = inputs.toSorted((a, b) => b.recordBytes - a.recordBytes);
  return (inputs.includes(source) ? [clean] : [source, clean])
    .filter(({ recordBytes }) => recordBytes < input.recordBytes)
    .map(
      ({ name, recordBytes }) =>
        `The topic ${name} has a lower max.message.bytes than ${input.name}, so a tick of more than ${recordBytes} bytes is rejected.`,
    );
}

/** The rules that hold at the start and ever after. */
function checkFit(topology: Topology, settings: RuntimeSettings): void {
  const { inputs, source, state, clean, events, rejected, bars, latest } = topology;
  // A features record holds its symbol's whole state, so that topic may be compacted.
  [...inputs, source, clean, events, rejected, ...(bars ? [bars] : [])].forEach(checkUncompacted);
  if (latest) checkCompacted(latest, "would lose quiet symbols' values to retention");
  if (source.partitions !== state.partitions) throw sourceCountChanged(settings, state.partitions, source);
  checkState(state);
  for (const output of [...OUTPUTS, ...OPTIONAL_OUTPUTS]) {
    const [topic, needed] = [topology[output], neededBytes(output, settings)];
    if (!topic || topic.recordBytes >= needed) continue;
    const fix = `Set its max.message.bytes to at least ${needed + FRAMING_BYTES}.`;
    throw topicUnfit(topic.name, `cannot take the largest ${output} records`, fix);
  }
}

function neededBytes(output: Output, { featureBytes = 0, tickBytes = 0 }: RuntimeSettings): number {
  if (output === 'features' || output === 'latest') return OUTPUT_RECORD_BYTES + featureBytes;
  return OUTPUT_RECORD_BYTES + (output === 'clean' ? tickBytes : 0);
}

function checkUncompacted({ name, configs }: Topic): void {
  if (!configs['cleanup.policy']?.includes('compact')) return;
  throw topicUnfit(
    name,
    'is compacted, which drops all but the last record of each key',
    'Set its cleanup.policy to delete.',
  );
}

function checkCompacted({ name, configs }: Topic, fault: string): void {
  if (configs['cleanup.policy'] !== 'compact')
    throw topicUnfit(name, fault, 'Set its cleanup.policy to compact.');
}

function checkState(state: Topic): void {
  checkCompacted(state, 'would lose state to retention');
  if (state.recordBytes < STATE_RECORD_BYTES) {
    const fix = `Set its max.message.bytes to ${STATE_CONFIGS['max.message.bytes']}.`;
    throw topicUnfit(state.name, 'cannot take the largest pages', fix);
  }
}

/**
 * Task N writes to partition N modulo the output's count. That is the partition of the record's key only if the
 * output's count divides the source's.
 */
function checkKeyed(output: Topic, source: Topic): void {
  if (source.partitions % output.partitions === 0) return;
  throw topicUnfit(
    output.name,
    `has ${output.partitions} partitions and ${source.name} has ${source.partitions}`,
    `Give it ${source.partitions}, or a number that divides that, or name a new topic for ticksieve to create.`,
  );
}

export async function describe(log: Log, name: string): Promise<Topic | undefined> {
  const info = await log.describeTopic(name);
  if (!info) return undefined;
  const configs = await log.topicConfigs(name);
  return { id: info.id, partitions: info.partitions, name, recordBytes: recordBytesOf(configs), configs };
}

async function ensure(
  log: Log,
  name: string,
  partitions: number,
  configs: Readonly<Record<string, string>>,
): Promise<Topic> {
  for (;;) {
    const topic = await describe(log, name);
    if (topic) return topic;
    await log.createTopic(name, partitions, configs);
  }
}
