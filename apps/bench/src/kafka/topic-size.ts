import { join } from 'node:path';
import { withAdmin } from '@ticksieve/testkit';
import kafkajs from 'kafkajs';
import { directoryBytes } from '../measure/directory-size';
import { sum } from '../measure/statistics';
import { eachPartition, type Lab } from './lab';

const { BROKER, TOPIC } = kafkajs.ConfigResourceTypes;
const HOUR_MS = 3_600_000;

async function settingsOf(
  admin: kafkajs.Admin,
  resource: kafkajs.ResourceConfigQuery,
): Promise<kafkajs.ConfigEntries[]> {
  return (await admin.describeConfigs({ resources: [resource], includeSynonyms: false })).resources[0]
    .configEntries;
}

/** Returns a function that gives the size of the topic's segments on the broker's disk. */
export async function segmentBytes({ brokers }: Lab, topic: string): Promise<() => Promise<number>> {
  const [{ configValue: dataDir }] = await withAdmin(brokers, (admin) =>
    settingsOf(admin, { type: BROKER, name: '0', configNames: ['log.dirs'] }),
  );
  return async () =>
    sum(await eachPartition((partition) => directoryBytes(join(dataDir, `${topic}-${partition}`), '.log')));
}

/**
 * Does what `segmentBytes` does, with the topic's compaction held off, so that its size grows by exactly what is
 * written to it.
 */
export async function watchTopicSize(lab: Lab, topic: string): Promise<() => Promise<number>> {
  await withAdmin(lab.brokers, async (admin) => {
    // This request replaces all of a topic's own settings, so it repeats them.
    const kept = (await settingsOf(admin, { type: TOPIC, name: topic }))
      .filter(({ configSource }) => configSource === kafkajs.ConfigSource.TOPIC_CONFIG)
      .map(({ configName, configValue }): [string, string] => [configName, configValue]);
    const changed = new Map(kept).set('min.compaction.lag.ms', String(HOUR_MS));
    const configEntries = [...changed].map(([name, value]) => ({ name, value }));
    await admin.alterConfigs({
      validateOnly: false,
      resources: [{ type: TOPIC, name: topic, configEntries }],
    });
  });
  return segmentBytes(lab, topic);
}
