import { PARTITIONERS, type Partitioner } from '@ticksieve/runtime';
import { Finding } from './comparisons';
import type { Input } from './input-order';
import { mapTick } from './sim-codec';
import type { World } from './world';

/**
 * Returns the partitioner that places the state. An app that chooses may commit only one route, and where a
 * partitioner fits all of its input, that route must be such a partitioner. Throws a `Finding`.
 */
export function auditRoute(world: World, inputs: readonly Input[]): Partitioner {
  const [{ choice, repartition, partitioner }] = world.editions;
  if (!choice) return repartition ? 'murmur2' : partitioner;
  const routes = new Set(
    world.broker.commits.flatMap(({ metadata }) => /"route":"(?!undecided)(\w+)"/.exec(metadata)?.[1] ?? []),
  );
  if (routes.size > 1) throw new Finding(`the app committed the routes ${[...routes].join(' and ')}`);
  const chosen = PARTITIONERS.find((each) => routes.has(each));
  const fitting = PARTITIONERS.filter((each) =>
    inputs.every(({ text, timestampMs, topic, partition }) => {
      const tick = mapTick(text, '1', timestampMs);
      return !tick || world.homeOf(tick.symbol, topic, each) === partition;
    }),
  );
  if (routes.size > 0 && fitting.length > 0 && !fitting.some((each) => each === chosen))
    throw new Finding(`the app chose ${[...routes].join()}, though its input fits ${fitting.join(' and ')}`);
  return chosen ?? 'murmur2';
}
