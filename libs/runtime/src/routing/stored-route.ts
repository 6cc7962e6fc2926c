import { SieveError } from '@ticksieve/engine';
import { lastCheckpoint } from '../changelog/last-checkpoint';
import type { Manifest } from '../changelog/records';
import { hasRemedy, type Scope } from '../flow/scope';
import type { Log } from '../ports/log';
import type { TopicPartition } from '../ports/probe';
import type { RuntimeSettings } from '../settings';
import type { Binding } from '../state/binding';
import { settledMetadata } from '../task/offset-metadata';
import { partitionsOf, repartitionTopicName, stateTopicName } from '../topology';
import type { Route } from './route';

interface StoredRoute {
  readonly route: Route;
  /** False where an offset is being committed just now, and may be about to decide. */
  readonly settled: boolean;
}

/** The route that an app has committed, or has run under before it was left to choose. */
export async function storedRoute(
  scope: Scope,
  log: Log,
  { app, topics }: Pick<RuntimeSettings, 'app' | 'topics'>,
): Promise<StoredRoute> {
  const state = await log.describeTopic(stateTopicName(app));
  if (!state) return { route: 'undecided', settled: true };
  let settled = true;
  const committedBinding = async (place: TopicPartition): Promise<Binding | undefined> =>
    (await settledMetadata(log, app, place, () => (settled = false)))?.binding;
  const places = await Promise.all(
    [repartitionTopicName(app), topics.input].map(async (name) => {
      const topic = await log.describeTopic(name);
      return topic ? partitionsOf({ name, ...topic }) : [];
    }),
  );
  const committed = (await Promise.all(places.flat().map(committedBinding))).filter((each) => !!each);
  const route = routeIn(committed);
  if (route) return { route, settled: true };

  // The checkpoints stand in for offsets that are pending or gone, and name the partitioner that was configured.
  const checkpoints = partitionsOf({ name: stateTopicName(app), ...state });
  const manifests = (await Promise.all(checkpoints.map((place) => lastManifest(scope, log, place)))).filter(
    (each) => !!each,
  );
  const bindings = [...committed, ...manifests.map(({ binding }) => binding)];
  const configured = bindings.some(({ accepted, route }) => accepted && route === undefined);
  const former = routeIn(bindings) ?? (configured ? manifests.at(0)?.rules.partitioner : undefined);
  return former ? { route: former, settled: true } : { route: 'undecided', settled };
}

/**
 * The partitioner that has placed the accepted ticks takes priority over a stored route, which may date from before a
 * change of settings.
 */
function routeIn(bindings: readonly Binding[]): Route | undefined {
  if (bindings.some(({ route }) => route === 'repartition')) return 'repartition';
  return (
    bindings.find(({ fits, viaId }) => fits.length === 1 || viaId !== undefined)?.fits[0] ??
    bindings.find(({ route }) => route !== undefined && route !== 'undecided')?.route
  );
}

/** A damaged checkpoint is for its partition's owner to refuse, and must not hinder a reset. */
async function lastManifest(scope: Scope, log: Log, place: TopicPartition): Promise<Manifest | undefined> {
  const { start, stableEnd } = await log.bounds(place.topic, place.partition);
  try {
    return (await lastCheckpoint(scope, log, { ...place, from: start, to: stableEnd }))?.manifest;
  } catch (error) {
    scope.check();
    if (error instanceof SieveError && !hasRemedy(error, 'retry')) return undefined;
    throw error;
  }
}
