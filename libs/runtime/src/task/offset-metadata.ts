import type { Counts } from '../counts';
import { hasCode } from '../flow/scope';
import type { GroupOffset, Log } from '../ports/log';
import type { TopicPartition } from '../ports/probe';
import { newerFormat, offsetsReset } from '../refusals';
import type { Binding } from '../state/binding';
import type { CheckpointId } from '../changelog/lineage';

const PREFIX = /^ticksieve\/(\d+) /;
/** Version 2 has `part`. Metadata without one is still written as version 1.  */
const VERSION = 2;

/** Of a partition's last 100 records: how many there are, and how far back each misrouted one lies. */
export interface RouteHistory {
  readonly seen: number;
  readonly strays: readonly number[];
}

/** How far the topic of latest values has been given the symbols that were there before it. */
export interface LatestMark {
  readonly topicId: string;
  readonly partitions: number;
  /** The number of the next symbol to write. Absent once the topic has them all. */
  readonly next?: number;
}

/** What a task says of itself in each commit. */
export interface TaskMetadata {
  readonly binding: Binding;
  /** The newest checkpoint. Only the first input of a task with state has one. */
  readonly checkpoint?: CheckpointId;
  readonly routes?: RouteHistory;
  /** A commit that changes the state without writing to that topic leaves this out. */
  readonly latest?: LatestMark;
  /** What the task has committed under all its owners. Only its first input has them. */
  readonly counts?: Counts;
  /** From the repartitioner: it has a backlog. */
  readonly behind?: true;
}

/** The metadata of a committed offset. */
export interface OffsetMetadata extends TaskMetadata {
  /** A copy of the offset. If the two differ, another tool has moved the offset and kept the metadata. */
  readonly offset: number;
  /** How many ticks of the record at `offset` have been read, if it holds several. */
  readonly part?: number;
  readonly instance: string;
  /** The last part of the transactional id. */
  readonly lane: string;
}

export function encodeOffsetMetadata(metadata: OffsetMetadata): string {
  return `ticksieve/${metadata.part === undefined ? 1 : VERSION} ${JSON.stringify(metadata)}`;
}

/** Fetches the group's offset and decodes its metadata. Gives undefined where the group has no offset. */
export async function committedMetadata(
  log: Log,
  app: string,
  { topic, partition }: TopicPartition,
): Promise<OffsetMetadata | undefined> {
  const committed = await log.committedOffset(app, topic, partition);
  return committed && decodeOffsetMetadata(committed);
}

/**
 * The same, for a caller that can do without it. An offset that another tool has set counts as none, and one that is
 * pending in a transaction is reported to `pending` and counts as none too.
 */
export async function settledMetadata(
  log: Log,
  app: string,
  place: TopicPartition,
  pending?: (error: unknown) => void,
): Promise<OffsetMetadata | undefined> {
  try {
    return await committedMetadata(log, app, place);
  } catch (error) {
    if (hasCode(error, 'offsets_unstable')) pending?.(error);
    else if (!hasCode(error, 'offsets_reset')) throw error;
    return undefined;
  }
}

/** Refuses an offset that ticksieve did not commit. */
export function decodeOffsetMetadata(committed: GroupOffset): OffsetMetadata {
  const prefix = PREFIX.exec(committed.metadata);
  if (prefix && Number(prefix[1]) > VERSION) throw newerFormat("The group's offset", Number(prefix[1]));
  const metadata = prefix ? parse(committed.metadata.slice(prefix[0].length)) : undefined;
  if (metadata?.offset !== committed.offset || !metadata.binding)
    throw offsetsReset(committed, committed.offset);
  return metadata as OffsetMetadata;
}

function parse(text: string): Partial<OffsetMetadata> | null {
  try {
    return JSON.parse(text) as Partial<OffsetMetadata> | null;
  } catch {
    return null;
  }
}
