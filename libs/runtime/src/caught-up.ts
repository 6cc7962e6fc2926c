import { samePlace } from './commit/position';
import type { Crew } from './crew';
import { hasRemedy, type Scope } from './flow/scope';
import { ignore } from './flow/signal';
import { decodeBookmark } from './state/bookmark';
import type { Topic } from './topology';

const POLL_MS = 20;
/** Other instances' offsets cost a request each. */
const REMOTE_POLL_MS = 200;

/** Resolves once the group has committed the input that can be read now. */
export async function caughtUp(scope: Scope, crew: Crew): Promise<void> {
  const { input, inputs, source } = crew.context.topology;
  await Promise.all(inputs.map((topic) => reach(scope, crew, topic, 'stableEnd')));
  // All that was forwarded lies below the end, though perhaps behind a transaction that is still open.
  if (source !== input) await reach(scope, crew, source, 'end');
}

async function reach(scope: Scope, crew: Crew, topic: Topic, bound: 'stableEnd' | 'end'): Promise<void> {
  const { log, settings } = crew.context;
  const local = (partition: number): number | undefined =>
    crew.tasks
      .flatMap(({ committed }) => committed)
      .find((input) => samePlace(input, { topic: topic.name, partition }))?.offset;
  const bounds = await Promise.all(
    Array.from({ length: topic.partitions }, (_, partition) =>
      scope.retry(() => log.bounds(topic.name, partition), ignore),
    ),
  );
  const committed = async (partition: number): Promise<number | undefined> => {
    if (!crew.ready) return undefined;
    if (local(partition) !== undefined) return local(partition);
    try {
      const offset = await scope.race(log.committedOffset(settings.app, topic.name, partition));
      return offset && decodeBookmark(offset).offset;
    } catch (error) {
      if (hasRemedy(error, 'retry')) return undefined;
      throw error;
    }
  };
  for (const [partition, { [bound]: target }] of bounds.entries()) {
    while (((await committed(partition)) ?? -1) < target) {
      await scope.sleep(crew.ready && local(partition) === undefined ? REMOTE_POLL_MS : POLL_MS);
    }
  }
}
