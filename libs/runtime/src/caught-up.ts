import { samePartition } from './task/position';
import type { TaskManager } from './task/task-manager';
import { ignoreRetry, type Scope } from './flow/scope';
import { ignore } from './flow/signal';
import { committedMetadata } from './task/offset-metadata';
import type { Topic } from './topology';

const POLL_MS = 20;
/** Other instances' offsets cost a request each. */
const REMOTE_POLL_MS = 200;

/** Resolves once the group has committed the input that can be read now. */
export async function caughtUp(scope: Scope, manager: TaskManager): Promise<void> {
  const { input, inputs, source } = manager.context.topology;
  await Promise.all(inputs.map((topic) => reach(scope, manager, topic, 'stableEnd')));
  // Every forwarded record lies below the topic's end, but may lie above its stable end while a transaction is open.
  if (source !== input) await reach(scope, manager, source, 'end');
}

async function reach(
  scope: Scope,
  manager: TaskManager,
  topic: Topic,
  bound: 'stableEnd' | 'end',
): Promise<void> {
  const { log, settings } = manager.context;
  const local = (partition: number): number | undefined =>
    manager.tasks
      .flatMap(({ committed }) => committed)
      .find((input) => samePartition(input, { topic: topic.name, partition }))?.offset;
  const bounds = await Promise.all(
    Array.from({ length: topic.partitions }, (_, partition) =>
      scope.retry(() => log.bounds(topic.name, partition), ignore),
    ),
  );
  const committed = async (partition: number): Promise<number | undefined> => {
    if (!manager.ready) return undefined;
    if (local(partition) !== undefined) return local(partition);
    const metadata = committedMetadata(log, settings.app, { topic: topic.name, partition });
    return (await scope.race(metadata).catch(ignoreRetry))?.offset;
  };
  for (const [partition, { [bound]: target }] of bounds.entries()) {
    while (((await committed(partition)) ?? -1) < target) {
      await scope.sleep(manager.ready && local(partition) === undefined ? REMOTE_POLL_MS : POLL_MS);
    }
  }
}
