import { decodeText, viewOf, type EngineSettings } from '@ticksieve/engine';
import { repartitionTopicName, WHOLE, type RuntimeSettings } from '@ticksieve/runtime';
import type { Commit } from './broker';
import { Finding } from './comparisons';
import type { StoredRecord } from './partition-log';
import { TOPICS } from './editions';
import { elementsOf, labelOf, mapTick, type SimRejection } from './sim-codec';
import type { Place, World } from './world';

/** A committed record of an input topic, or one element of its list. */
export interface Input extends Place {
  readonly index: number | null;
  readonly text: string;
  /** The whole record. */
  readonly value: string;
  readonly headers: string;
  /** A label that no other input has. */
  readonly label: string;
  readonly timestampMs: number;
}

/** What one commit of a task covers, in the order in which the task took it. */
export interface Stretch {
  readonly settings: RuntimeSettings;
  readonly inputs: readonly Input[];
  readonly repartitioned: boolean;
}

export function nameOf({
  topic,
  partition,
  offset,
  index = null,
}: Place & { index?: number | null }): string {
  return `${topic}/${partition}@${offset}${index === null ? '' : `#${index}`}`;
}

/** By topic name, partition, offset and element. A list whose schema came late may have been rejected whole. */
export function readInputs(world: World): Input[] {
  const rejected = new Set(world.read<SimRejection>(TOPICS.rejected).map(nameOf));
  return world.inputs.toSorted().flatMap((topic) =>
    world.broker.partitionsOf(topic).flatMap((log, partition) =>
      log.committed().flatMap(({ offset, timestampMs, ...record }): Input[] => {
        const value = record.value ? decodeText(record.value) : '';
        const headers = decodeText(record.headers);
        const whole = {
          topic,
          partition,
          offset,
          timestampMs,
          value,
          headers,
          index: null,
          text: value,
          label: headers,
        };
        const elements =
          value.includes('schemaFromMs') && rejected.has(nameOf(whole)) ? undefined : elementsOf(value);
        return (
          elements?.map((text, index) => ({ ...whole, index, text, label: labelOf(headers, index) })) ?? [
            whole,
          ]
        );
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
  const unread = new Map(
    world.inputs.map((topic) => [
      topic,
      inputs
        .filter((input) => input.topic === topic && input.partition === partition)
        .map((input): Queued => ({ input, offset: input.offset, part: input.index ?? 0 })),
    ]),
  ).set(via, forwarded(broker.partitionsOf(via).at(partition)?.committed() ?? [], inputs));
  const take = ({ topic, offset, metadata }: Commit): Input[] => {
    const part = Number(/"part":(\d+)/.exec(metadata)?.[1] ?? 0);
    const queue = unread.get(topic) ?? [];
    const last = queue.findLastIndex(
      (next) => next.offset < offset || (next.offset === offset && next.part < part),
    );
    return queue.splice(0, last + 1).map(({ input }) => input);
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
      const turn = taken.get(input.label);
      if (turn === undefined) throw new Finding(`${nameOf(input)} was committed, but never taken`);
      return turn;
    };
    if (commits.length > 1) covered.sort((a, b) => turnOf(a) - turnOf(b));
    stretches.push({ settings: editions[edition], inputs: covered, repartitioned });
  }
  return stretches;
}

/** An input, and the position at which a task finds it. */
interface Queued {
  readonly input: Input;
  readonly offset: number;
  readonly part: number;
}

/** What a partition of the repartition topic holds, by the documented layout of its keys. */
function forwarded(records: readonly StoredRecord[], inputs: readonly Input[]): Queued[] {
  const byLabel = new Map(inputs.map((input) => [input.label, input]));
  const queue: Queued[] = [];
  let weaveOffset: number | undefined;
  for (const record of records) {
    const offset = weaveOffset ?? record.offset;
    const add = (part: number, element: number): void => {
      const input = byLabel.get(labelOf(decodeText(record.headers), element));
      if (!input) throw new Finding('the repartition topic has a tick that was never committed upstream');
      queue.push({ input, offset, part });
    };
    if (record.key?.[0] !== 3) {
      add(0, WHOLE);
      continue;
    }
    const share = viewOf(record.key.subarray(23 + record.key[22]));
    for (let tick = 0; tick < share.getUint16(1); tick++)
      add(share.getUint16(3 + 6 * tick), share.getInt32(5 + 6 * tick));
    weaveOffset = share.getUint8(0) === 1 ? offset : undefined;
  }
  return queue.sort((a, b) => a.offset - b.offset || a.part - b.part);
}

/** Names the first record that overtook an earlier one of its partition. */
export function findOvertaking(taken: readonly Input[]): string | undefined {
  for (const own of groups(taken, partitionName)) {
    const row = own.findIndex(
      (input, at) =>
        at > 0 && (input.offset - own[at - 1].offset || (input.index ?? 0) - (own[at - 1].index ?? 0)) < 0,
    );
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
