import { copyTick, Results, TickBatch, validateTicks, Verdict } from '@ticksieve/engine';
import { Tally, type Counts } from '../counts';
import { hasRemedy } from '../flow/scope';
import type { RuntimePorts, RuntimeSettings } from '../settings';
import type { StateManager } from '../state/state-manager';
import { bySample, type RouteFinder } from '../routing/resolve';
import { homeOf } from '../routing/route';
import { withState } from '../task/recovery';
import { tighten } from '../task/route-watch';
import type { TaskAttempt } from '../task/task-attempt';
import { takeOver, type Takeover } from './take-over';

/** One partition's engine, fed from a file with its output off. */
class Loader {
  readonly batch: TickBatch;
  readonly #attempt: TaskAttempt;
  readonly #stateManager: StateManager;
  readonly #results: Results;
  readonly #tally: Tally;

  constructor(attempt: TaskAttempt, stateManager: StateManager, tally: Tally) {
    this.#attempt = attempt;
    this.#stateManager = stateManager;
    this.batch = new TickBatch(attempt.context.tuning.batchRows, attempt.context.settings.engine.extra);
    this.#results = new Results(stateManager.featureCount, this.batch.capacity);
    this.#tally = tally;
    attempt.commit.describe = () => ({
      binding: stateManager.binding,
      checkpoint: stateManager.checkpointId,
    });
  }

  async load(): Promise<void> {
    const { context, commit, place, scope } = this.#attempt;
    const [stateManager, batch] = [this.#stateManager, this.batch];
    await context.turns.take();
    scope.check();
    await stateManager.run(
      stateManager.engine.process(batch, this.#results, Math.floor(context.host.nowMs() * 1000)),
    );
    stateManager.binding = tighten(stateManager.binding, batch, place.partition);
    this.#tally.addVerdicts(batch);
    this.#tally.unidentified += this.#results.unidentified;
    this.#tally.bars += this.#results.bars.length;
    batch.clear();
    await stateManager.tend(commit.position, true);
    if (commit.transactions.full) await commit.transactions.drain(commit);
  }

  async finish(): Promise<void> {
    await this.load();
    await this.#stateManager.save(this.#attempt.commit.position);
  }
}

/**
 * Teaches a stopped app historical ticks, and emits nothing. It commits as it goes, so one that is
 * interrupted can be run again: what it had loaded then counts as duplicates.
 */
export function preload(
  settings: RuntimeSettings,
  ports: RuntimePorts,
  batches: AsyncIterable<TickBatch>,
): Promise<Counts> {
  return takeOver(
    settings,
    ports,
    async (takeover) => {
      const tally = new Tally();
      const { partitioner } = takeover.context.settings;
      await withLoaders(takeover, tally, [], async (loaders) => {
        for await (const batch of batches) {
          validateTicks(batch);
          for (let row = 0; row < batch.count; row++) {
            if (batch.verdict[row] >= Verdict.Invalid || batch.symbol.length[row] === 0) {
              tally.verdicts[batch.verdict[row]]++;
              continue;
            }
            const loader = loaders[homeOf(batch, row, partitioner, loaders.length)];
            copyTick(batch, row, loader.batch);
            if (loader.batch.count === loader.batch.capacity) await loader.load();
          }
        }
        await Promise.all(loaders.map((loader) => loader.finish()));
      });
      return tally.counts();
    },
    decide,
  );
}

/**
 * Preloaded ticks need a partition now, so a partitioner is chosen even if the input does not yet show which one
 * fits.
 */
const decide: RouteFinder = async (scope, ports, settings) => {
  const route = await bySample()(scope, ports, settings);
  return route === 'undecided' ? 'murmur2' : route;
};

/** Recovers one partition after another, and holds them all while the work runs. */
async function withLoaders(
  takeover: Takeover,
  tally: Tally,
  loaders: readonly Loader[],
  work: (loaders: readonly Loader[]) => Promise<void>,
): Promise<void> {
  const { source } = takeover.context.topology;
  if (loaders.length === source.partitions) return work(loaders);
  let recovered = false;
  const tryOnce = (): Promise<void> =>
    takeover.attempt({ topic: source.name, partition: loaders.length }, (attempt) =>
      withState(attempt, ({ stateManager }) => {
        recovered = true;
        return withLoaders(takeover, tally, [...loaders, new Loader(attempt, stateManager, tally)], work);
      }),
    );
  return tryOnce().catch((error: unknown) => {
    // The unusable store has been emptied by now.
    if (recovered || !hasRemedy(error, 'rebuild')) throw error;
    return tryOnce();
  });
}
