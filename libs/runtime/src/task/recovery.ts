import { Results, SieveError } from '@ticksieve/engine';
import { sameInputs, samePosition } from '../commit/position';
import type { ResumedInput } from '../commit/seat';
import { RecordColumns } from '../ports/records';
import type { PageStore } from '../ports/store';
import { offsetsMissing } from '../refusals';
import { checksumOf, creditOf, freshBinding, rebind } from '../state/binding';
import type { Bookmark, RouteHistory } from '../state/bookmark';
import { catchUp } from '../state/catch-up';
import { mappingsOf, positionOf, type Manifest } from '../state/changelog';
import { Keeper } from '../state/keeper';
import { openEngine } from '../state/open-engine';
import { Replica } from '../state/replica';
import { rulesOf, sameRules } from '../state/rules';
import { sourcesOf } from '../topology';
import { Intake } from './intake';
import type { Stint } from './stint';

export interface Recovered {
  readonly keeper: Keeper;
  readonly routes: RouteHistory | undefined;
}

/**
 * Recovers a partition's state as of its committed offset, under the present rules, and lends it to `work`:
 * 1. Wait for the group's offset to be stable. It names the last checkpoint.
 * 2. Bring the local store to that checkpoint. Refuse a mapping that would not recognise its ticks.
 * 3. Run the input from there to the offset again, with output off, under the checkpoint's rules.
 * 4. If the rules or the inputs have changed, checkpoint the new ones.
 */
export function withState<T>(stint: Stint, work: (state: Recovered) => Promise<T>): Promise<T> {
  const { context, scope, place } = stint;
  return context.stores.use(place.partition, async (store) => {
    const recovery = new Recovery(stint);
    try {
      return await work(await recovery.run(store));
    } catch (error) {
      scope.end(error);
      throw scope.reason;
    } finally {
      scope.end();
      await recovery.keeper?.closed();
    }
  });
}

/** Lends `work` the state as of a checkpoint, under that checkpoint's rules. The stint outlives it. */
export function withCheckpoint<T>(
  { context, scope, seat, place }: Stint,
  manifest: Manifest,
  work: (keeper: Keeper) => Promise<T>,
): Promise<T> {
  return context.stores.use(place.partition, async (store) => {
    const replica = await Replica.open(store, context.topology.state.id, context.host.nowMs());
    await catchUp(context, scope, replica, place.partition, manifest.lineage[0]);
    const engine = await openEngine(context, scope, replica, manifest);
    const keeper = new Keeper(context, seat, replica, manifest, engine);
    try {
      await keeper.run(engine.recover());
      return await work(keeper);
    } finally {
      await keeper.closed();
    }
  });
}

/** Runs the input from the checkpoint to the seat's position again, with output off. Returns how many records that were. */
export async function runAgain(stint: Stint, keeper: Keeper): Promise<number> {
  const { context, place, scope, seat } = stint;
  const from = positionOf(keeper.manifest, context.settings.app, place.partition);
  if (samePosition(from, seat.position)) return 0;
  const { batchRows } = context.tuning;
  const reader = await stint.read(from, keeper.rules, seat.position);
  const intake = await Intake.open(stint, keeper.rules, 'review');
  const records = new RecordColumns(batchRows);
  const results = new Results(keeper.featureCount, batchRows);
  let count = 0;
  while (!samePosition(reader.position, seat.position)) {
    await context.turns.take();
    scope.check();
    if (!(await reader.poll(records))) {
      if (!samePosition(reader.position, seat.position)) await scope.race(reader.ready());
      continue;
    }
    // A verdict that rested on a changeable answer was followed by a checkpoint, so none lies here.
    if (!(await intake.decode(records))) throw schemaGone();
    intake.screen(records, place.partition);
    await keeper.run(keeper.engine.rerun(intake.batch, results, context.host.nowMs() * 1000));
    keeper.judged(intake.batch);
    context.claims.settle(records, intake.batch, place.partition, Promise.resolve());
    count += records.count;
    await keeper.tend(reader.position, false);
  }
  reader.close();
  return count;
}

/** The checkpoint of a partition that has read nothing. */
export function firstManifest({ context }: Stint, offset: number): Manifest {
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
  keeper: Keeper | undefined;
  readonly #stint: Stint;
  #pages = 0;
  #rerun = 0;

  constructor(stint: Stint) {
    this.#stint = stint;
  }

  async run(store: PageStore): Promise<Recovered> {
    const { context, place, seat } = this.#stint;
    const { host, probe } = context;
    const startedMs = host.nowMs();
    const span = probe.span('restore', place);
    try {
      const recovered = await this.#recover(store);
      span.end(this.#pages);
      const figures = { offset: seat.position[0].offset, pages: this.#pages, rerun: this.#rerun };
      probe.log('info', 'Restored', { ...place, ...figures, ms: Math.round(host.nowMs() - startedMs) }, span);
      return recovered;
    } catch (error) {
      span.end(this.#pages, error);
      throw error;
    }
  }

  async #recover(store: PageStore): Promise<Recovered> {
    const stint = this.#stint;
    const { context, place, scope, seat } = stint;
    const { host, settings, topology } = context;
    scope.check();
    const bookmark = (await stint.readBookmark()) ?? (await this.#bookmarkBeforeRepartitioning());
    const stored = bookmark ? rebind(bookmark.binding, settings, topology) : freshBinding(settings, topology);
    const replica = await Replica.open(store, topology.state.id, host.nowMs());
    const manifest = await this.#restore(replica, bookmark);
    if (stored.accepted) await stint.patiently(() => context.mappings.admit(scope, mappingsOf(manifest)));
    const credit = creditOf(stored, manifest.rules.mapping, settings.mapping);
    const binding = { ...stored, proof: { mapping: checksumOf(settings.mapping), credit } };
    const keeper = new Keeper(
      context,
      seat,
      replica,
      manifest,
      await openEngine(context, scope, replica, manifest),
    );
    this.keeper = keeper;
    const rules = rulesOf(settings, topology);
    const routes = rules.partitioner === manifest.rules.partitioner ? bookmark?.routes : undefined;

    const [first, ...others] = positionOf(manifest, settings.app, place.partition);
    const lead = {
      ...first,
      offset: bookmark?.offset ?? first.offset,
      committed: bookmark !== undefined,
      binding,
    };
    seat.resume([lead, ...(await stint.resume(others))]);
    seat.standing = () => ({ binding: keeper.binding, checkpoint: keeper.checkpointId, routes });
    // A checkpoint's binding says which topic its offset is in.
    keeper.binding = first.topic === place.topic ? binding : (bookmark ?? manifest).binding;
    await keeper.run(keeper.engine.recover());
    this.#rerun = await runAgain(stint, keeper);
    if (!bookmark || !sameRules(rules, manifest.rules)) await keeper.adopt(rules, seat.position);
    if (!sameInputs(seat.position, sourcesOf(topology, place.partition)))
      await this.#changeInputs(keeper, lead);
    return { keeper, routes };
  }

  async #bookmarkBeforeRepartitioning(): Promise<Bookmark | undefined> {
    const { context, place } = this.#stint;
    const { name } = context.topology.input;
    if (name === place.topic || place.partition >= context.topology.input.partitions) return undefined;
    const bookmark = await this.#stint.readBookmark({ topic: name, partition: place.partition });
    return bookmark?.checkpoint && bookmark;
  }

  /**
   * Goes over to the configured inputs with a checkpoint. Where that is the repartition topic, the same commit leaves
   * the former input's offset to the repartitioner, and with a binding that no task of the former kind accepts.
   */
  async #changeInputs(keeper: Keeper, lead: ResumedInput): Promise<void> {
    const stint = this.#stint;
    const { context, place, seat } = stint;
    const { settings, topology } = context;
    await keeper.stored();
    const inputs = await stint.resume(sourcesOf(topology, place.partition));
    const leaving =
      lead.topic === place.topic ? [] : [{ ...lead, binding: freshBinding(settings, topology) }];
    seat.resume(inputs, leaving);
    keeper.binding = lead.binding;
    keeper.checkpoint(seat.position);
  }

  async #restore(replica: Replica, bookmark: Bookmark | undefined): Promise<Manifest> {
    const { context, scope, place } = this.#stint;
    const { manifest, pages } = await catchUp(context, scope, replica, place.partition, bookmark?.checkpoint);
    this.#pages = pages;
    if (!manifest) {
      return firstManifest(
        this.#stint,
        (await scope.race(context.log.bounds(place.topic, place.partition))).start,
      );
    }
    if (bookmark) return manifest;
    // Another input topic has no offsets either, and deserves the more exact refusal.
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
