import { decodeText, type EngineSettings } from '@ticksieve/engine';
import { repartitionTopicName, type RuntimeSettings } from '@ticksieve/runtime';
import type { Commit } from './broker';
import { Finding } from './comparisons';
import type { StoredRecord } from './partition-log';
import { mapTick } from './sim-codec';
import type { Place, World } from './world';

/** A committed record of an input topic. */
export interface Input extends Place {
  readonly text: string;
  /** No two inputs have the same. */
  readonly headers: string;
  readonly timestampMs: number;
}

/** What one commit of a task covers, in the order in which the task took it. */
export interface Stretch {
  readonly settings: RuntimeSettings;
  readonly inputs: readonly Input[];
  readonly repartitioned: boolean;
}

export function nameOf({ topic, partition, offset }: Place): string {
  return `${topic}/${partition}@${offset}`;
}

/** By topic name, partition and offset. */
export function readInputs({ broker, inputs }: World): Input[] {
  return inputs.toSorted().flatMap((topic) =>
    broker.partitionsOf(topic).flatMap((log, partition) =>
      log.committed().map(({ offset, value, headers, timestampMs }) => {
        const text = value ? decodeText(value) : '';
        return { topic, partition, offset, text, headers: decodeText(headers), timestampMs };
      }),
    ),
  );
}

/** The documented order of a backlog, as one sort. `inputs` are in the order of `readInputs`, which settles ties. */
export function backlogOrder(inputs: readonly Input[], { horizonUs, maxFutureUs }: EngineSettings): Input[] {
  const timeOf = ({ text, timestampMs }: Input): number | undefined => {
    const timeUs = mapTick(text, '1', timestampMs)?.event_time_us;
    return timeUs !== undefined && timeUs <= 1000 * timestampMs + maxFutureUs ? timeUs : undefined;
  };
  const keyed = groups(inputs, partitionName).flatMap((own) => {
    const times = own.map(timeOf);
    let highestUs = -1;
    return own.map((input, row) => {
      const [timeUs, nextUs] = [times[row], times.at(row + 1)];
      if (timeUs !== undefined && (nextUs === undefined || timeUs - nextUs <= horizonUs))
        highestUs = Math.max(highestUs, timeUs);
      return { input, highestUs };
    });
  });
  return keyed.sort((a, b) => a.highestUs - b.highestUs).map(({ input }) => input);
}

/**
 * What a task with state has committed. The offsets say which records, and where a commit covers several partitions,
 * the decoder of the process that made it says in which order.
 */
export function stretchesOf(world: World, inputs: readonly Input[], partition: number): Stretch[] {
  const { broker, editions } = world;
  const via = repartitionTopicName(editions[0].app);
  const byHeaders = new Map(inputs.map((input) => [input.headers, input]));
  const inputOf = ({ headers }: StoredRecord): Input => {
    const input = byHeaders.get(decodeText(headers));
    if (!input) throw new Finding(`${via} has a record that was never committed upstream`);
    return input;
  };
  const unread = new Map(
    [via, ...world.inputs].map((topic) => [
      topic,
      broker.partitionsOf(topic).at(partition)?.committed() ?? [],
    ]),
  );
  const take = ({ topic, offset }: Commit): Input[] => {
    const records = unread.get(topic) ?? [];
    return records.splice(0, records.findLastIndex((record) => record.offset < offset) + 1).map(inputOf);
  };
  const stretches: Stretch[] = [];
  const own = broker.commits.filter((commit) => commit.partition === partition);
  let repartitioned = false;
  for (const all of groups(own, ({ transaction }) => transaction)) {
    // From a task's first commit on the repartition topic, the inputs' offsets are the repartitioner's.
    repartitioned ||= all.some(({ topic }) => topic === via);
    const commits = repartitioned ? all.filter(({ topic }) => topic === via) : all;
    if (commits.length === 0) continue;
    const { edition, taken } = commits[0].author;
    const covered = commits.flatMap(take);
    const turnOf = (input: Input): number => {
      const turn = taken.get(input.headers);
      if (turn === undefined) throw new Finding(`${nameOf(input)} was committed, but never taken`);
      return turn;
    };
    if (commits.length > 1) covered.sort((a, b) => turnOf(a) - turnOf(b));
    stretches.push({ settings: editions[edition], inputs: covered, repartitioned });
  }
  return stretches;
}

/** Names the first record that overtook an earlier one of its partition. */
export function findOvertaking(taken: readonly Input[]): string | undefined {
  for (const own of groups(taken, partitionName)) {
    const row = own.findIndex(({ offset }, index) => index > 0 && offset < own[index - 1].offset);
    if (row > 0) return `${nameOf(own[row - 1])} was taken before ${nameOf(own[row])}`;
  }
  return undefined;
}

function partitionName({ topic, partition }: Place): string {
  return `${topic}/${partition}`;
}

function groups<T>(items: readonly T[], keyOf: (item: T) => string | number): T[][] {
  const found = new Map<string | number, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!found.get(key)?.push(item)) found.set(key, [item]);
  }
  return [...found.values()];
}
