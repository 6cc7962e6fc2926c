import { hasCode } from './flow/scope';
import type { Log } from './ports/log';
import type { RuntimeSettings } from './settings';
import type { Binding } from './state/binding';
import { decodeOffsetMetadata } from './task/offset-metadata';
import { partitionsOf, repartitionTopicName } from './topology';

/**
 * The settings with the partitioner that places symbols among the app's tasks. A repartition topic keeps the one
 * that it began with, which is that of the state before it, or else `murmur2`.
 */
export async function resolveRouting(log: Log, settings: RuntimeSettings): Promise<RuntimeSettings> {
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
  for (const { partition } of topic ? partitionsOf({ name, ...topic }) : []) {
    try {
      const committed = await log.committedOffset(app, name, partition);
      if (committed) return decodeOffsetMetadata(committed).binding;
    } catch (error) {
      if (hasCode(error, 'offsets_unstable')) unstable = error;
      else if (!hasCode(error, 'offsets_reset')) throw error;
    }
  }
  if (unstable) throw unstable;
  return undefined;
}
