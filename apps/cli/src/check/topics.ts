import {
  bySample,
  prepareTopics,
  resolveRouting,
  Scope,
  SILENT_PROBE,
  sizeWarnings,
  topicsOf,
  type Log,
} from '@ticksieve/runtime';
import type { Config } from '../config';
import { NODE_HOST } from '../run/node-host';
import { codecPorts, runtimeSettings } from '../run/wiring';
import { registryOf } from '../topics/connect';
import type { Finding } from './finding';
import { checkSample } from './sample';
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
  const impatient = { ...config, registry: { ...config.registry, schemaWaitMs: 0 } };
  const warnings: string[] = [];
  const warn = (text: string): void => void warnings.push(text);
  const ports = { host: NODE_HOST, log, ...codecPorts(impatient, SILENT_PROBE, { registers: false, warn }) };
  const settings = await resolveRouting(new Scope(NODE_HOST), ports, runtimeSettings(config), bySample());
  const topology = await prepareTopics(rehearsal as Log, settings);
  const start = { settings, ports, topology };
  const topics = topicsOf(topology).map(({ name, partitions }): Finding => ({
    level: 'ok',
    text: `topic ${name} ${planned.has(name) ? 'will be created' : 'exists'} (partitions: ${partitions})`,
  }));
  if (!planned.has(topology.state.name) && !planned.has(topology.source.name))
    topics.push(...(await checkState(start)));
  if (topics.every(({ level }) => level !== 'problem'))
    topics.push(...(await checkSample(start, registryOf(config))));
  return [
    ...topics,
    ...[...warnings, ...sizeWarnings(topology)].map((text): Finding => ({ level: 'note', text })),
  ];
}
