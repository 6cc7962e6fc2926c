import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { withAdmin } from '@ticksieve/testkit';
import kafkajs from 'kafkajs';
import { sum } from '../measure/statistics';
import { eachPartition, type Lab } from './lab';

const { BROKER, TOPIC } = kafkajs.ConfigResourceTypes;
const HOUR_MS = 3_600_000;

/**
 * Holds off the topic's compaction, so that its size grows by exactly what is written to it.
 * Returns a function that gives the size of its segments on the broker's disk, in bytes.
 */
export async function watchTopicSize({ brokers }: Lab, topic: string): Promise<() => Promise<number>> {
  const dataDir = await withAdmin(brokers, async (admin) => {
    const settings = async (resource: kafkajs.ResourceConfigQuery): Promise<kafkajs.ConfigEntries[]> =>
      (await admin.describeConfigs({ resources: [resource], includeSynonyms: false })).resources[0]
        .configEntries;
    // This request replaces all of a topic's own settings, so it repeats them.
    const kept = (await settings({ type: TOPIC, name: topic }))
      .filter(({ configSource }) => configSource === kafkajs.ConfigSource.TOPIC_CONFIG)
      .map(({ configName, configValue }): [string, string] => [configName, configValue]);
    const changed = new Map(kept).set('min.compaction.lag.ms', String(HOUR_MS));
    const configEntries = [...changed].map(([name, value]) => ({ name, value }));
    await admin.alterConfigs({
      validateOnly: false,
      resources: [{ type: TOPIC, name: topic, configEntries }],
    });
    return (await settings({ type: BROKER, name: '0', configNames: ['log.dirs'] }))[0].configValue;
  });
  const partitionBytes = async (partition: number): Promise<number> => {
    const dir = join(dataDir, `${topic}-${partition}`);
    const segments = (await readdir(dir)).filter((name) => name.endsWith('.log'));
    return sum(await Promise.all(segments.map(async (name) => (await stat(join(dir, name))).size)));
  };
  return async () => sum(await eachPartition(partitionBytes));
}
