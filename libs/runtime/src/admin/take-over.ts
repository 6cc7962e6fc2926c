import { checkSettings } from '@ticksieve/engine';
import { SHARED_LANE } from '../commit/lanes';
import { Seat } from '../commit/seat';
import { Context, prepare } from '../context';
import { Scope } from '../flow/scope';
import { Deferred } from '../flow/signal';
import type { Place } from '../ports/probe';
import { Recent } from '../recent';
import { appRunning } from '../refusals';
import type { RuntimePorts, RuntimeSettings } from '../settings';
import { randomId } from '../state/lineage';
import { Stint } from '../task/stint';

/** A stopped app's partitions, all of them. */
export interface Takeover {
  readonly context: Context;
  /** Runs work on one partition, in the lane that all of them share. */
  stint<T>(place: Place, work: (stint: Stint) => Promise<T>): Promise<T>;
}

/**
 * Joins the group as its only member, so that the same fencing protects this work as protects `run`.
 * An instance that starts meanwhile is given nothing until it is over.
 */
export async function takeOver<T>(
  settings: RuntimeSettings,
  ports: RuntimePorts,
  work: (takeover: Takeover) => Promise<T>,
): Promise<T> {
  checkSettings(settings.engine);
  const scope = new Scope(ports.host);
  const role = { instanceId: `admin-${randomId(ports.host.random())}`, exclusive: true };
  const setup = await prepare(scope, { settings, ports, recent: new Recent() }, role);
  const { source } = setup.topology;
  const granted = new Deferred();
  let owned: readonly number[] = [];
  const context = new Context(scope, setup, {
    profile: setup.profile,
    holdings: () => ({ owned, warm: [], stored: [] }),
    places: (partitions) => partitions.map((partition) => ({ topic: source.name, partition })),
    assigned(duties) {
      owned = duties?.owned ?? [];
      if (owned.length < source.partitions) scope.end(appRunning(settings.app));
      else granted.resolve();
    },
  });
  context.divideMemory(source.partitions);
  context.membership.run().catch(scope.end);

  const stint: Takeover['stint'] = async (place, job) => {
    const seat = new Seat(place, scope.child(), await context.lanes.open(SHARED_LANE));
    try {
      return await job(new Stint(context, seat));
    } finally {
      seat.scope.end();
    }
  };
  try {
    await scope.race(granted.promise);
    return await work({ context, stint });
  } catch (error) {
    throw scope.ended ? scope.reason : error;
  } finally {
    scope.end();
    await context.lanes.closed();
    await context.membership.close(true);
    await context.stores.close();
  }
}
