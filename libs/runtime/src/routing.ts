import { hasCode } from './flow/scope';
import type { Log } from './ports/log';
import type { RuntimeSettings } from './settings';
import { decodeBookmark } from './state/bookmark';
import { partitionsOf, repartitionTopicName } from './topology';

/**
 * The settings with the partitioner that places symbols among the app's tasks. A repartition topic keeps the one
 * that it began with, since the state lies where that one put it.
 */
export async function resolveRouting(log: Log, settings: RuntimeSettings): Promise<RuntimeSettings> {
  const name = repartitionTopicName(settings.app);
  const topic = settings.repartition ? await log.describeTopic(name) : undefined;
  let unstable: unknown;
  for (const { partition } of topic ? partitionsOf({ name, ...topic }) : []) {
    try {
      const committed = await log.committedOffset(settings.app, name, partition);
      if (committed) return { ...settings, partitioner: decodeBookmark(committed).binding.fits[0] };
    } catch (error) {
      if (hasCode(error, 'offsets_unstable')) unstable = error;
      else if (!hasCode(error, 'offsets_reset')) throw error;
    }
  }
  if (unstable) throw unstable;
  return settings;
}
