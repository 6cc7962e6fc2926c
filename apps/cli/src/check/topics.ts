import { prepareTopics, sizeWarnings, topicsOf, type Log } from '@ticksieve/runtime';
import type { Config } from '../config';
import { runtimeSettings } from '../run/wiring';
import type { Finding } from './finding';
import { checkState } from './state';

/** Rehearses the start of `run`, which throws for a topic that it would refuse. Nothing is created. */
export async function checkTopics(log: Log, config: Config): Promise<Finding[]> {
  const planned = new Map<string, { partitions: number; configs: Readonly<Record<string, string>> }>();
  const rehearsal: Pick<Log, 'createTopic' | 'describeTopic' | 'topicConfigs'> = {
    createTopic: async (topic, partitions, configs) => void planned.set(topic, { partitions, configs }),
    describeTopic: async (topic) => {
      const plan = planned.get(topic);
      return plan ? { id: '', partitions: plan.partitions } : log.describeTopic(topic);
    },
    topicConfigs: async (topic) => planned.get(topic)?.configs ?? log.topicConfigs(topic),
  };
  const topology = await prepareTopics(rehearsal as Log, runtimeSettings(config));
  const topics = topicsOf(topology).map(({ name, partitions }): Finding => ({
    level: 'ok',
    text: `topic ${name} ${planned.has(name) ? 'will be created' : 'exists'} (partitions: ${partitions})`,
  }));
  if (!planned.has(topology.state.name) && !planned.has(topology.source.name))
    topics.push(await checkState(log, config, topology));
  return [...topics, ...sizeWarnings(topology).map((text): Finding => ({ level: 'note', text }))];
}
