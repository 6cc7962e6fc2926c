import { Results, TickBatch, Verdict } from '@ticksieve/engine';
import { hasRemedy } from '../flow/scope';
import { originsAt, RecordColumns } from '../ports/records';
import { readRange, type Range } from '../read-range';
import { cannotKeepState } from '../refusals';
import { freshBinding, rebind, type Binding } from '../state/binding';
import type { OffsetMetadata } from '../task/offset-metadata';
import { positionOf, type Manifest } from '../changelog/records';
import type { StateManager } from '../state/state-manager';
import { lastCheckpoint, type LastCheckpoint } from '../changelog/last-checkpoint';
import { sameCheckpoint } from '../changelog/lineage';
import { extraOf, reviewOf } from '../state/rules';
import { sameOffset, type InputOffset } from '../task/position';
import { ticksOf } from '../lists/list-cursor';
import { homeOf } from '../routing/route';
import { runAgain, schemaGone, withCheckpoint } from '../task/recovery';
import { tighten } from '../task/route-watch';
import type { TaskAttempt } from '../task/task-attempt';

/** The clean topic is read from this long before the checkpoint, since a later owner's clock may have been behind. */
const CLOCK_SKEW_MS = 60_000;

/** Brings a partition's checkpoint up to its last commit. Resolves with that checkpoint. */
type Rescue = () => Promise<Manifest>;

/**
 * Plans how to recover the ticks that were committed after a partition's last checkpoint. They come from the input if
 * it still has them, and otherwise from the clean topic. It throws if neither has them. Nothing is written until the
 * returned function is called, and a partition that has never run gets none.
 */
export async function planRescue(
  attempt: TaskAttempt,
  metadata: OffsetMetadata | undefined,
): Promise<Rescue | undefined> {
  const { context, scope, place } = attempt;
  const { log, topology } = context;
  const stateRange = await wholeOf(attempt, topology.state.name, place.partition);
  const last = await lastCheckpoint(scope, log, stateRange);
  const clean = await wholeOf(attempt, topology.clean.name, place.partition % topology.clean.partitions);
  const named = metadata?.checkpoint;
  if (last ? named && !sameCheckpoint(named, last.manifest.lineage[0]) : (named ?? clean.to > 0))
    throw cannotKeepState(place, `its last checkpoint is not in ${topology.state.name}`);
  if (!last) return undefined;

  const manifest = { ...last.manifest, binding: (metadata ?? last.manifest).binding };
  carryOver(attempt, manifest.binding);
  const source = await wholeOf(attempt, place.topic, place.partition);
  const sameTopic = (manifest.binding.viaId ?? manifest.binding.inputId) === topology.source.id;
  // With several inputs, the clean topic alone shows the order in which they were merged.
  const single = manifest.others === undefined;
  if (single && metadata && sameOffset(metadata, manifest)) return () => Promise.resolve(manifest);
  if (single && metadata && sameTopic && source.from <= manifest.offset && metadata.offset <= source.to) {
    return () => amend(attempt, manifest, metadata, (stateManager) => runAgain(attempt, stateManager));
  }
  // The offset is gone, but no input lies beyond the checkpoint.
  if (single && !metadata && sameTopic && source.to === manifest.offset)
    return () => Promise.resolve(manifest);

  const range = await cleanSince(attempt, clean, last, manifest.binding);
  return () =>
    amend(attempt, manifest, manifest, (stateManager) => learn(attempt, stateManager, range, last));
}

/**
 * Carries the state's binding over to the present topics. A re-created input topic is allowed, but any other change
 * that `run` refuses is refused here too.
 */
export function carryOver({ context: { settings, topology } }: TaskAttempt, binding: Binding): Binding {
  const { inputId, viaId } = freshBinding(settings, topology);
  const moved = { ...binding, inputId, viaId: binding.viaId && (viaId ?? binding.viaId) };
  return rebind(moved, settings, topology);
}

async function wholeOf({ context, scope }: TaskAttempt, topic: string, partition: number): Promise<Range> {
  const { start, end } = await scope.race(context.log.bounds(topic, partition));
  return { topic, partition, from: start, to: end };
}

/** The part of the clean topic that holds all that was accepted after the checkpoint. */
async function cleanSince(
  { context, scope, place }: TaskAttempt,
  clean: Range,
  { writtenAtMs }: LastCheckpoint,
  { accepted }: Binding,
): Promise<Range> {
  const offsetAt = (timeMs: number): Promise<number> =>
    scope.race(context.log.offsetAt(clean.topic, clean.partition, Math.max(timeMs, 0)));
  // If ticks were accepted and the clean topic is empty, it has been created again. If retention has cut it, it must
  // still begin before the checkpoint.
  const whole = clean.from === 0 ? clean.to > 0 || !accepted : (await offsetAt(writtenAtMs)) > clean.from;
  if (whole) return { ...clean, from: await offsetAt(writtenAtMs - CLOCK_SKEW_MS) };
  throw cannotKeepState(
    place,
    `ticks may have been committed after its last checkpoint, of ${new Date(writtenAtMs).toISOString()}, ` +
      `and neither the input nor ${clean.topic} still shows which`,
  );
}

/**
 * Lets `work` add to the state, and checkpoints the result at `offset`. The binding keeps its topic ids, so
 * a reset that is interrupted after this leaves an app that either runs correctly or stops as before.
 */
function amend(
  attempt: TaskAttempt,
  manifest: Manifest,
  { offset, part }: Pick<InputOffset, 'offset' | 'part'>,
  work: (stateManager: StateManager) => Promise<unknown>,
): Promise<Manifest> {
  const { context, place, commit } = attempt;
  const tryOnce = (): Promise<Manifest> =>
    withCheckpoint(attempt, manifest, async (stateManager) => {
      const [first, ...others] = positionOf(manifest, context.settings.app, place.partition);
      const { binding } = manifest;
      commit.resume(
        [{ ...first, offset, part }, ...others].map((input, index) => ({
          ...input,
          committed: index > 0,
          binding,
        })),
      );
      commit.describe = () => ({ binding: stateManager.binding, checkpoint: stateManager.checkpointId });
      await work(stateManager);
      await stateManager.save(commit.position);
      return stateManager.manifest;
    });
  return tryOnce().catch((error: unknown) => {
    // The unusable store has been emptied by now.
    if (!hasRemedy(error, 'rebuild')) throw error;
    return tryOnce();
  });
}

/**
 * Feeds clean records to the engine without writing output. Ticks that it already knows count as duplicates. No
 * checkpoint is taken on the way, because it would look complete if the reset were interrupted.
 */
async function learn(
  attempt: TaskAttempt,
  stateManager: StateManager,
  range: Range,
  last: LastCheckpoint,
): Promise<void> {
  const { context, scope, place } = attempt;
  const { host, log, ports, settings, topology, tuning } = context;
  const decoder = await ports.decoder(stateManager.rules.mapping, reviewOf(stateManager.rules));
  const { partitioner } = settings.repartition ? settings : stateManager.rules;
  const records = new RecordColumns(tuning.batchRows);
  const batch = new TickBatch(tuning.batchRows, extraOf(stateManager.rules));
  const results = new Results(stateManager.featureCount, tuning.batchRows);
  const origins = originsAt(range, records.capacity);
  await readRange(scope, log, range, records, async () => {
    records.origins = origins;
    for await (const ticks of ticksOf(decoder, records)) await learnFrom(ticks);
  });

  async function learnFrom(ticks: RecordColumns): Promise<void> {
    if (!(await decoder.decode(ticks, batch))) throw schemaGone();
    for (let row = 0; row < batch.count; row++) {
      batch.arrivalUs[row] = Infinity;
      // A tick without an id cannot be recognised as a duplicate, so its timestamp has to tell whether the checkpoint
      // has counted it.
      const counted = ticks.timestampMs[row] <= last.writtenAtMs && !hasIdentity(batch, row);
      if (counted || homeOf(batch, row, partitioner, topology.source.partitions) !== place.partition)
        batch.verdict[row] = Verdict.Invalid;
    }
    await stateManager.run(stateManager.engine.rerun(batch, results, host.nowMs() * 1000));
    stateManager.binding = tighten(stateManager.binding, batch, place.partition);
    stateManager.judged(batch);
  }
}

function hasIdentity({ dedupKey, eventId, seq }: TickBatch, row: number): boolean {
  return dedupKey.length[row] + eventId.length[row] > 0 || !Number.isNaN(seq[row]);
}
