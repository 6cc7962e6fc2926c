import { checkSettings } from '@ticksieve/engine';
import { SHARED_PRODUCER } from '../transaction/producers';
import { TaskCommit } from '../task/task-commit';
import { Context, prepare } from '../context';
import { Scope } from '../flow/scope';
import { Deferred } from '../flow/signal';
import type { TopicPartition } from '../ports/probe';
import { Claims } from '../queries/claims';
import { Recent } from '../queries/recent';
import { appRunning } from '../refusals';
import type { RouteFinder } from '../routing/resolve';
import type { RuntimePorts, RuntimeSettings } from '../settings';
import { randomId } from '../changelog/lineage';
import { TaskAttempt } from '../task/task-attempt';

/** Access to all the partitions of a stopped app. */
export interface Takeover {
  readonly context: Context;
  /** Runs work on one partition, in the producer that all of them share. */
  attempt<T>(place: TopicPartition, work: (attempt: TaskAttempt) => Promise<T>): Promise<T>;
}

/**
 * Joins the group as its only member, so that the same fencing protects this work as protects `run`.
 * An instance that starts meanwhile is given nothing until it is over.
 */
export async function takeOver<T>(
  settings: RuntimeSettings,
  ports: RuntimePorts,
  work: (takeover: Takeover) => Promise<T>,
  findRoute: RouteFinder = () => 'undecided',
): Promise<T> {
  checkSettings(settings.engine);
  const scope = new Scope(ports.host);
  const role = { instanceId: `admin-${randomId(ports.host.random())}`, exclusive: true };
  const setup = await prepare(
    scope,
    { settings, ports, recent: new Recent(), claims: new Claims(ports.host) },
    role,
    findRoute,
  );
  const { source } = setup.topology;
  const granted = new Deferred();
  let owned: readonly number[] = [];
  const context = new Context(scope, setup, {
    profile: setup.profile,
    holdings: () => ({ owned, warm: [], stored: [] }),
    places: (partitions) => partitions.map((partition) => ({ topic: source.name, partition })),
    assigned(assignment) {
      owned = assignment?.owned ?? [];
      if (owned.length < source.partitions) scope.end(appRunning(settings.app));
      else granted.resolve();
    },
  });
  context.memory.divide(source.partitions);
  context.membership.run().catch(scope.end);

  const attempt: Takeover['attempt'] = async (place, job) => {
    const commit = new TaskCommit(place, scope.child(), await context.producers.open(SHARED_PRODUCER));
    try {
      return await job(new TaskAttempt(context, commit));
    } finally {
      commit.scope.end();
    }
  };
  try {
    await scope.race(granted.promise);
    return await work({ context, attempt });
  } catch (error) {
    throw scope.ended ? scope.reason : error;
  } finally {
    scope.end();
    await context.producers.closed();
    await context.membership.close(true);
    await context.stores.close();
  }
}
