import { Results, SieveError } from '@ticksieve/engine';
import { sameInputs, samePosition } from './position';
import type { ResumedInput } from './task-commit';
import { RecordColumns } from '../ports/records';
import type { PageStore } from '../ports/store';
import { offsetsMissing } from '../refusals';
import { checksumOf, creditOf, freshBinding, rebind } from '../state/binding';
import type { LatestMark, OffsetMetadata, RouteHistory } from './offset-metadata';
import { catchUp } from '../changelog/catch-up';
import { mappingsOf, positionOf, type Manifest } from '../changelog/records';
import { StateManager } from '../state/state-manager';
import { openEngine } from '../state/open-engine';
import { LocalStore } from '../state/local-store';
import { rulesOf, sameRules } from '../state/rules';
import { sourcesOf } from '../topology';
import { Intake } from './intake';
import { resumeLatest } from './latest-backfill';
import type { TaskAttempt } from './task-attempt';

export interface Recovered {
  readonly stateManager: StateManager;
  readonly routes: RouteHistory | undefined;
  /** How far the topic of latest values has been filled. Each commit stores its present value. */
  latest: LatestMark | undefined;
}

/**
 * Recovers a partition's state as of its committed offset, under the present rules, and lends it to `work`:
 * 1. Wait for the group's offset to be stable. It names the last checkpoint.
 * 2. Bring the local store to that checkpoint. Refuse a mapping that would not recognise its ticks.
 * 3. Run the input from there to the offset again, with output off, under the checkpoint's rules.
 * 4. If the rules or the inputs have changed, checkpoint the new ones.
 */
export function withState<T>(attempt: TaskAttempt, work: (state: Recovered) => Promise<T>): Promise<T> {
  const { context, scope, place } = attempt;
  return context.stores.use(place.partition, async (store) => {
    const recovery = new Recovery(attempt);
    try {
      return await work(await recovery.run(store));
    } catch (error) {
      scope.end(error);
      throw scope.reason;
    } finally {
      scope.end();
      await recovery.stateManager?.closed();
    }
  });
}

/** Lends `work` the state as of a checkpoint, under that checkpoint's rules. The attempt outlives it. */
export function withCheckpoint<T>(
  { context, scope, commit, place }: TaskAttempt,
  manifest: Manifest,
  work: (stateManager: StateManager) => Promise<T>,
): Promise<T> {
  return context.stores.use(place.partition, async (store) => {
    const local = await LocalStore.open(store, context.topology.state.id, context.host.nowMs());
    await catchUp(context, scope, local, place.partition, manifest.lineage[0]);
    const engine = await openEngine(context, scope, local, manifest);
    const stateManager = new StateManager(context, commit, local, manifest, engine);
    try {
      await stateManager.run(engine.recover());
      return await work(stateManager);
    } finally {
      await stateManager.closed();
    }
  });
}

/** Runs the input from the checkpoint to the task's position again, with output off. Returns how many records that were. */
export async function runAgain(attempt: TaskAttempt, stateManager: StateManager): Promise<number> {
  const { context, place, scope, commit } = attempt;
  const from = positionOf(stateManager.manifest, context.settings.app, place.partition);
  if (samePosition(from, commit.position)) return 0;
  const { batchRows } = context.tuning;
  const reader = await attempt.read(from, stateManager.rules, commit.position);
  const intake = await Intake.open(attempt, stateManager.rules, 'review');
  const records = new RecordColumns(batchRows);
  const results = new Results(stateManager.featureCount, batchRows);
  let count = 0;
  while (!samePosition(reader.position, commit.position)) {
    await context.turns.take();
    scope.check();
    if (!(await reader.poll(records))) {
      if (!samePosition(reader.position, commit.position)) await scope.race(reader.ready());
      continue;
    }
    // A batch whose verdicts depended on a changeable registry answer was committed with a checkpoint, so it is never
    // read again. Such an answer here means that a schema has gone.
    if (!(await intake.decode(records))) throw schemaGone();
    intake.screen(records, place.partition);
    await stateManager.run(stateManager.engine.rerun(intake.batch, results, context.host.nowMs() * 1000));
    stateManager.judged(intake.batch);
    context.claims.settle(records, intake.batch, place.partition, Promise.resolve());
    count += records.count;
    await stateManager.tend(reader.position, false);
  }
  reader.close();
  return count;
}

/** The checkpoint of a partition that has read nothing. */
export function firstManifest({ context }: TaskAttempt, offset: number): Manifest {
  const { host, settings, topology } = context;
  const seed = Math.floor(host.random() * 2 ** 31);
  return {
    lineage: [],
    offset,
    seed,
    symbols: 0,
    rules: rulesOf(settings, topology),
    binding: freshBinding(settings, topology),
  };
}

class Recovery {
  stateManager: StateManager | undefined;
  readonly #attempt: TaskAttempt;
  #pages = 0;
  #rerun = 0;

  constructor(attempt: TaskAttempt) {
    this.#attempt = attempt;
  }

  async run(store: PageStore): Promise<Recovered> {
    const { context, place, commit } = this.#attempt;
    const { host, probe } = context;
    const startedMs = host.nowMs();
    const span = probe.span('restore', place);
    try {
      const recovered = await this.#recover(store);
      span.end(this.#pages);
      const figures = { offset: commit.position[0].offset, pages: this.#pages, rerun: this.#rerun };
      probe.log('info', 'Restored', { ...place, ...figures, ms: Math.round(host.nowMs() - startedMs) }, span);
      return recovered;
    } catch (error) {
      span.end(this.#pages, error);
      throw error;
    }
  }

  async #recover(store: PageStore): Promise<Recovered> {
    const attempt = this.#attempt;
    const { context, place, scope, commit } = attempt;
    const { host, settings, topology } = context;
    scope.check();
    const metadata = (await attempt.readOffsetMetadata()) ?? (await this.#metadataBeforeRepartitioning());
    commit.countOn(metadata);
    const stored = metadata ? rebind(metadata.binding, settings, topology) : freshBinding(settings, topology);
    const local = await LocalStore.open(store, topology.state.id, host.nowMs());
    const manifest = await this.#restore(local, metadata);
    if (stored.accepted) await attempt.patiently(() => context.mappings.admit(scope, mappingsOf(manifest)));
    const credit = creditOf(stored, manifest.rules.mapping, settings.mapping);
    const binding = { ...stored, proof: { mapping: checksumOf(settings.mapping), credit } };
    const stateManager = new StateManager(
      context,
      commit,
      local,
      manifest,
      await openEngine(context, scope, local, manifest),
    );
    this.stateManager = stateManager;
    const rules = rulesOf(settings, topology);
    const routes = rules.partitioner === manifest.rules.partitioner ? metadata?.routes : undefined;
    const recovered = { stateManager, routes, latest: resumeLatest(metadata?.latest, topology) };

    const [first, ...others] = positionOf(manifest, settings.app, place.partition);
    const lead = {
      ...first,
      offset: (metadata ?? first).offset,
      part: (metadata ?? first).part,
      committed: metadata !== undefined,
      binding,
    };
    commit.resume([lead, ...(await attempt.resume(others))]);
    // The offsets were read one by one, and are those of one commit only if nobody else has owned the task since.
    if (others.length > 0) await scope.race(context.membership.confirm(0));
    commit.describe = () => ({
      binding: stateManager.binding,
      checkpoint: stateManager.checkpointId,
      routes,
      latest: recovered.latest,
    });
    // A checkpoint's binding says which topic its offset is in.
    stateManager.binding = first.topic === place.topic ? binding : (metadata ?? manifest).binding;
    await stateManager.run(stateManager.engine.recover());
    this.#rerun = await runAgain(attempt, stateManager);
    if (!metadata || !sameRules(rules, manifest.rules)) await stateManager.adopt(rules, commit.position);
    if (!sameInputs(commit.position, sourcesOf(topology, place.partition)))
      await this.#changeInputs(stateManager, lead);
    return recovered;
  }

  async #metadataBeforeRepartitioning(): Promise<OffsetMetadata | undefined> {
    const { context, place } = this.#attempt;
    const { name } = context.topology.input;
    if (name === place.topic || place.partition >= context.topology.input.partitions) return undefined;
    const metadata = await this.#attempt.readOffsetMetadata({ topic: name, partition: place.partition });
    return metadata?.checkpoint && metadata;
  }

  /**
   * Goes over to the configured inputs with a checkpoint. Where that is the repartition topic, the same commit leaves
   * the former input's offset to the repartitioner, and with a binding that no task of the former kind accepts.
   */
  async #changeInputs(stateManager: StateManager, lead: ResumedInput): Promise<void> {
    const attempt = this.#attempt;
    const { context, place, commit } = attempt;
    const { settings, topology } = context;
    await stateManager.stored();
    const inputs = await attempt.resume(sourcesOf(topology, place.partition));
    const leaving =
      lead.topic === place.topic ? [] : [{ ...lead, binding: freshBinding(settings, topology) }];
    commit.resume(inputs, leaving);
    stateManager.binding = lead.binding;
    stateManager.checkpoint(commit.position);
  }

  async #restore(local: LocalStore, metadata: OffsetMetadata | undefined): Promise<Manifest> {
    const { context, scope, place } = this.#attempt;
    const { manifest, pages } = await catchUp(context, scope, local, place.partition, metadata?.checkpoint);
    this.#pages = pages;
    if (!manifest) {
      return firstManifest(
        this.#attempt,
        (await scope.race(context.log.bounds(place.topic, place.partition))).start,
      );
    }
    if (metadata) return manifest;
    // A changed input topic has no offsets either. `rebind` goes first, so that this case gets its own, clearer
    // refusal.
    rebind(manifest.binding, context.settings, context.topology);
    throw offsetsMissing(place);
  }
}

export function schemaGone(): SieveError {
  return new SieveError(
    'retry',
    'schema_missing',
    'The registry no longer has a schema of ticks that were accepted. Restore it, or check registry.url.',
  );
}
