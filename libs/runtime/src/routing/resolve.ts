import { hasRemedy, type Scope } from '../flow/scope';
import type { Log } from '../ports/log';
import type { RuntimePorts, RuntimeSettings } from '../settings';
import type { Binding } from '../state/binding';
import { settledMetadata } from '../task/offset-metadata';
import { partitionsOf, repartitionTopicName } from '../topology';
import { sampleInputs } from './input-sample';
import { combine, partitionerOf, routeOf, type Route } from './route';
import { storedRoute } from './stored-route';

type Ports = Pick<RuntimePorts, 'log' | 'decoder'>;

/** Gives the route for an app that has stored none. */
export type RouteFinder = (scope: Scope, ports: Ports, settings: RuntimeSettings) => Route | Promise<Route>;

/** Finds the route from a sample of the input, combined with the route that is already `known`. */
export function bySample(known: Route = 'undecided'): RouteFinder {
  return async (scope, ports, settings) => {
    const { partitions = 1 } = (await ports.log.describeTopic(settings.topics.input)) ?? {};
    if (partitions === 1 || known === 'repartition') return known;
    let route: Route = known;
    try {
      const decoder = await ports.decoder(settings.mapping, { review: true });
      await sampleInputs(scope, ports.log, settings, decoder, ({ batch, place, partitions }) => {
        route = combine(route, routeOf(batch, place.partition, partitions));
      });
    } catch (error) {
      // During an outage the route stays undecided. Each task then waits by itself, and decides from the same records
      // afterwards.
      if (known !== 'undecided' || !hasRemedy(error, 'retry')) throw error;
      return known;
    }
    return route;
  };
}

/** The settings with the routing that is in force: the configured one, else the stored one, else what `find` says. */
export async function resolveRouting(
  scope: Scope,
  ports: Ports,
  settings: RuntimeSettings,
  find: RouteFinder,
): Promise<RuntimeSettings> {
  if (!settings.choice) return keepInternalPartitioner(ports.log, settings);
  const stored = (await storedRoute(scope, ports.log, settings)).route;
  if (settings.repartition) return { ...settings, partitioner: partitionerOf(stored), choice: undefined };
  const kept = stored !== 'undecided';
  const route = kept ? stored : await find(scope, ports, settings);
  return {
    ...settings,
    partitioner: partitionerOf(route),
    repartition: route === 'repartition',
    choice: { route, kept },
  };
}

/** A repartition topic keeps the partitioner that it began with: that of the state before it, or else `murmur2`. */
async function keepInternalPartitioner(log: Log, settings: RuntimeSettings): Promise<RuntimeSettings> {
  if (!settings.repartition) return settings;
  const binding =
    (await anyBinding(log, settings.app, repartitionTopicName(settings.app))) ??
    (await anyBinding(log, settings.app, settings.topics.input));
  if (binding && binding.viaId === undefined) return settings;
  return { ...settings, partitioner: binding?.fits[0] ?? 'murmur2' };
}

/** Throws `offsets_unstable` where the only offsets are being committed just now. */
async function anyBinding(log: Log, app: string, name: string): Promise<Binding | undefined> {
  const topic = await log.describeTopic(name);
  let unstable: unknown;
  for (const place of topic ? partitionsOf({ name, ...topic }) : []) {
    const metadata = await settledMetadata(log, app, place, (error) => (unstable = error));
    if (metadata) return metadata.binding;
  }
  if (unstable) throw unstable;
  return undefined;
}
