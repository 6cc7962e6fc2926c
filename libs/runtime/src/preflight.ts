import type { Setup } from './context';
import { hasRemedy } from './flow/scope';
import { rebind } from './state/binding';
import { decodeBookmark } from './state/bookmark';

/**
 * Refuses a configuration that any partition would refuse, before one that has no state yet adopts it and
 * before the group is disturbed. An offset that is being committed just now is passed over: each
 * partition's owner checks again.
 */
export async function preflight({ settings, ports, topology }: Setup): Promise<void> {
  const { source } = topology;
  const check = async (partition: number): Promise<void> => {
    try {
      const committed = await ports.log.committedOffset(settings.app, source.name, partition);
      if (committed) rebind(decodeBookmark(committed).binding, settings, topology);
    } catch (error) {
      if (!hasRemedy(error, 'retry')) throw error;
    }
  };
  await Promise.all(Array.from({ length: source.partitions }, (_, partition) => check(partition)));
}
