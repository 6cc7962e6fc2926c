import { hasCode } from '../flow/scope';
import type { TopicPartition } from '../ports/probe';
import { RecordColumns } from '../ports/records';
import { readRange } from '../read-range';
import type { RuntimePorts, RuntimeSettings } from '../settings';
import { freshBinding } from '../state/binding';
import type { TaskMetadata } from '../task/offset-metadata';
import { pageKeyAt, writeManifest, writePage } from '../changelog/records';
import { extend, randomId } from '../changelog/lineage';
import { firstManifest } from '../task/recovery';
import type { TaskAttempt } from '../task/task-attempt';
import { partitionsOf } from '../topology';
import { carryOver, planRescue } from './keep-state';
import { takeOver } from './take-over';

export interface ResetOptions {
  /** The earliest offset, or a time in milliseconds since 1970. */
  readonly to: 'earliest' | number;
  /** Goes on from all that each partition has committed, rather than from an empty state. */
  readonly keepState?: boolean;
}

/** Gets one partition ready, and resolves with the function that writes its part of the reset. */
type Step = () => Promise<() => void>;

/** Moves the group to other offsets and gives it state to match, for all partitions in one transaction. */
export function resetApp(
  settings: RuntimeSettings,
  ports: RuntimePorts,
  options: ResetOptions,
): Promise<(TopicPartition & { offset: number })[]> {
  return takeOver(settings, ports, async (takeover) => {
    const { inputs, source } = takeover.context.topology;
    const places = [...new Set([...inputs, source])].flatMap(partitionsOf);
    const planned: { attempt: TaskAttempt; step: Step }[] = [];
    const visit = async ([place, ...rest]: TopicPartition[]): Promise<void> => {
      await takeover.attempt(place, async (attempt) => {
        planned.push({ attempt, step: await plan(attempt, options) });
        if (rest.length > 0) return visit(rest);
        // Every reason to refuse is looked for before anything is written.
        if (options.keepState) await takeover.context.mappings.check(attempt.scope);
        const writes: (() => void)[] = [];
        for (const { step } of planned) writes.push(await step());
        for (const write of writes) write();
        await Promise.all(planned.map(({ attempt: { commit } }) => commit.flush()));
      });
    };
    await visit(places);
    return planned
      .map(({ attempt }) => ({ ...attempt.place, offset: attempt.commit.position[0].offset }))
      .filter(({ topic }) => inputs.some(({ name }) => name === topic));
  });
}

async function plan(attempt: TaskAttempt, { to, keepState }: ResetOptions): Promise<Step> {
  const { context, scope, commit, place } = attempt;
  const { host, log, settings, topology } = context;
  const metadata = await attempt.readOffsetMetadata().catch((error: unknown) => {
    if (!hasCode(error, 'offsets_reset')) throw error;
    return undefined;
  });
  const { start, end } = await scope.race(log.bounds(place.topic, place.partition));
  const input = topology.inputs.find(({ name }) => name === place.topic);
  let part: number | undefined;
  const commitAt = (offset: number, task: TaskMetadata): void => {
    commit.resume([{ ...place, offset, part, committed: false, binding: task.binding }]);
    commit.describe = () => task;
    commit.enter();
  };
  let offset = end;
  if (input)
    offset = to === 'earliest' ? start : await scope.race(log.offsetAt(place.topic, place.partition, to));
  if (place.topic !== topology.source.name) {
    const write = (): void => commitAt(offset, { binding: freshBinding(settings, topology, input) });
    return () => Promise.resolve(write);
  }

  const rescue = keepState ? await planRescue(attempt, metadata) : undefined;
  const dropped = rescue ? [] : await livePages(attempt);
  return async () => {
    const kept = await rescue?.();
    // The repartition topic may hold ticks that the kept state has not seen, and those must still be read.
    if (kept && topology.source !== topology.input) {
      const sameTopic = kept.binding.viaId === topology.source.id;
      offset = sameTopic ? Math.min(Math.max(kept.offset, start), end) : start;
      if (sameTopic && offset === kept.offset) part = kept.part;
    }
    const base = kept
      ? { ...kept, binding: carryOver(attempt, kept.binding) }
      : firstManifest(attempt, offset);
    const manifest = {
      ...base,
      offset,
      part,
      others: undefined,
      lineage: extend(base.lineage, randomId(host.random())),
    };
    return () => {
      commitAt(offset, { binding: manifest.binding, checkpoint: manifest.lineage[0] });
      const out = commit.writer(topology.state);
      for (const key of dropped) writePage(out, key, undefined);
      writeManifest(out, manifest);
    };
  };
}

/** The page keys of the state topic. No manifest is opened, so a damaged one does not hinder a plain reset. */
async function livePages({ context, scope, place: { partition } }: TaskAttempt): Promise<Set<string>> {
  const { log, topology } = context;
  const topic = topology.state.name;
  const { start, end } = await scope.race(log.bounds(topic, partition));
  const records = new RecordColumns();
  const keys = new Set<string>();
  await readRange(scope, log, { topic, partition, from: start, to: end }, records, () => {
    for (let row = 0; row < records.count; row++) {
      const key = pageKeyAt(records, row);
      if (key === undefined) continue;
      if (records.valueLength[row] < 0) keys.delete(key);
      else keys.add(key);
    }
  });
  return keys;
}
