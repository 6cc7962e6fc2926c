import { Registry } from '@ticksieve/codec';
import { SieveError } from '@ticksieve/engine';
import { openLog, type LogSettings } from '@ticksieve/kafka';
import { KEEP_EVERY_RECORD, type Log, type TopicInfo } from '@ticksieve/runtime';
import type { Config } from '../config';

export async function withLog<T>(settings: LogSettings, use: (log: Log) => Promise<T>): Promise<T> {
  const log = await openLog(settings);
  try {
    return await use(log);
  } finally {
    await log.close();
  }
}

/** It connects only when asked for a schema, so an app that is all JSON never needs one. */
export function registryOf(config: Config): Registry {
  return new Registry(config.registry);
}

export async function requireTopic(log: Log, topic: string, remedy: string): Promise<TopicInfo> {
  const info = await log.describeTopic(topic);
  if (info) return info;
  throw new SieveError('fatal', 'topic_missing', `the topic ${topic} does not exist. ${remedy}`);
}

/** An existing topic keeps its own partition count. */
export async function ensureTopic(
  log: Log,
  topic: string,
  partitions: number,
  configs: Readonly<Record<string, string>> = KEEP_EVERY_RECORD,
): Promise<TopicInfo> {
  const info = await log.describeTopic(topic);
  if (info) return info;
  await log.createTopic(topic, partitions, configs);
  process.stderr.write(
    `Created the topic ${topic} with ${partitions} partition${partitions > 1 ? 's' : ''}.\n`,
  );
  return requireTopic(log, topic, 'It was deleted just after it had been created.');
}
