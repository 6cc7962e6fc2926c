import type { Log, TopicInfo } from './ports/log';
import { inputMissing, partitionCountChanged, topicRecreated, topicUnfit } from './refusals';
import type { RuntimeSettings } from './settings';

const DEFAULT_MESSAGE_BYTES = 1_048_588;
const DEFAULT_TOMBSTONE_MS = 86_400_000;
/** A batch's header and a record's own, which count against `max.message.bytes`. */
const FRAMING_BYTES = 96;
/** The engine's largest page, with room for its key. */
const STATE_RECORD_BYTES = (4 << 20) + 1024;

const STATE_CONFIGS = {
  'cleanup.policy': 'compact',
  'max.message.bytes': String(8 << 20),
  // The open segment is never compacted, so these bound what a restore reads beyond the live state.
  'segment.bytes': String(128 << 20),
  'segment.ms': String(3_600_000),
};

export interface Topic extends TopicInfo {
  readonly name: string;
  /** The most that a record's key, value and headers may hold together. */
  readonly recordBytes: number;
  readonly configs: Readonly<Record<string, string>>;
}

export interface Topology {
  readonly input: Topic;
  /** What the engines read: the input itself, or the repartition topic. */
  readonly source: Topic;
  readonly state: Topic;
  readonly clean: Topic;
  readonly features: Topic;
  readonly events: Topic;
  readonly rejected: Topic;
}

export function stateTopicName(app: string): string {
  return `${app}.state`;
}

export function repartitionTopicName(app: string): string {
  return `${app}.repartition`;
}

/** How long compaction keeps a tombstone in the state topic. */
export function tombstoneMs({ state }: Topology): number {
  return Number(state.configs['delete.retention.ms'] ?? DEFAULT_TOMBSTONE_MS);
}

/** Creates the topics that are missing, and refuses those that would lose or misplace records. */
export async function prepareTopics(log: Log, settings: RuntimeSettings): Promise<Topology> {
  const { app, topics } = settings;
  const input = await describe(log, topics.input);
  if (!input) throw inputMissing(topics.input);
  if (input.configs['cleanup.policy']?.includes('compact')) {
    throw topicUnfit(input.name, 'is compacted, which drops ticks', 'Set its cleanup.policy to delete.');
  }
  // A rejected record wraps its input, and a clean one may gain a key.
  const roomy = {
    'max.message.bytes': String(Math.min(2 * (input.recordBytes + FRAMING_BYTES), 2 ** 31 - 1)),
  };
  const source = settings.repartition
    ? await ensure(log, repartitionTopicName(app), input.partitions, {
        ...roomy,
        'cleanup.policy': 'delete',
        ...('retention.ms' in input.configs && { 'retention.ms': input.configs['retention.ms'] }),
      })
    : input;
  const [state, clean, features, events, rejected] = await Promise.all([
    ensure(log, stateTopicName(app), source.partitions, STATE_CONFIGS),
    ...[topics.clean, topics.features, topics.events, topics.rejected].map((name) =>
      ensure(log, name, source.partitions, roomy),
    ),
  ]);
  checkState(state, source);
  checkKeyed(clean, source);
  checkKeyed(features, source);
  return { input, source, state, clean, features, events, rejected };
}

/** Throws if the topics are no longer those of the start. Returns the input's present partition count. */
export async function recheckTopics(log: Log, { input, source, state }: Topology): Promise<number> {
  let inputPartitions = input.partitions;
  for (const topic of new Set([input, source, state])) {
    const now = await log.describeTopic(topic.name);
    if (now?.id !== topic.id) throw topicRecreated(topic.name);
    if (topic === source && now.partitions > source.partitions) {
      throw partitionCountChanged(source.name, source.partitions, now.partitions, state.name);
    }
    if (topic === input) inputPartitions = now.partitions;
  }
  return inputPartitions;
}

function checkState(state: Topic, source: Topic): void {
  if (state.partitions !== source.partitions) {
    throw partitionCountChanged(source.name, state.partitions, source.partitions, state.name);
  }
  if (state.configs['cleanup.policy'] !== 'compact') {
    throw topicUnfit(state.name, 'would lose state to retention', 'Set its cleanup.policy to compact.');
  }
  if (state.recordBytes < STATE_RECORD_BYTES) {
    const fix = `Set its max.message.bytes to ${STATE_CONFIGS['max.message.bytes']}.`;
    throw topicUnfit(state.name, 'cannot take the largest pages', fix);
  }
}

/** A partition writes to its own number modulo the count, which is the key's partition only if that divides. */
function checkKeyed(output: Topic, source: Topic): void {
  if (source.partitions % output.partitions === 0) return;
  throw topicUnfit(
    output.name,
    `has ${output.partitions} partitions and ${source.name} has ${source.partitions}`,
    `Give it ${source.partitions}, or a number that divides that, or name a new topic for ticksieve to create.`,
  );
}

async function describe(log: Log, name: string): Promise<Topic | undefined> {
  const info = await log.describeTopic(name);
  if (!info) return undefined;
  const configs = await log.topicConfigs(name);
  const recordBytes = Number(configs['max.message.bytes'] ?? DEFAULT_MESSAGE_BYTES) - FRAMING_BYTES;
  return { id: info.id, partitions: info.partitions, name, recordBytes, configs };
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
