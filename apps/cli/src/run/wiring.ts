import { createOutputEncoder, createTickDecoder } from '@ticksieve/codec';
import type { Probe, RuntimePorts, RuntimeSettings, TickDecoder } from '@ticksieve/runtime';
import { openDisk } from '@ticksieve/store';
import type { Config } from '../config';
import { registryOf, withLog } from '../topics/connect';
import { NODE_HOST } from './node-host';

/** A union's branch and a double. */
const AVRO_FEATURE_BYTES = 9;
/** The longest number, and the punctuation around it and its name. */
const JSON_FEATURE_BYTES = 29;

export function runtimeSettings(config: Config): RuntimeSettings {
  const { partitioner, repartition, patience, ...mapping } = config.input;
  return {
    app: config.app,
    topics: config.topics,
    engine: config.engine,
    filter: config.filter,
    mapping: JSON.stringify(mapping),
    identity: { 'dedup.key': JSON.stringify(mapping.dedupKey ?? []) },
    partitioner,
    repartition,
    patienceMs: patience / 1000,
    emit: config.emit,
    featureBytes: featureBytes(config),
    commitEveryMs: config.commitEveryMs,
    idleEveryMs: config.idleEveryUs / 1000,
    dedupMemoryBytes: config.budget.dedupBytes,
    windowMemoryBytes: config.budget.windowBytes,
    standbys: config.standbys,
    instanceId: config.instanceId,
    tuning: { sessionTimeoutMs: config.sessionTimeoutMs, producerPerPartition: config.commitPerPartition },
  };
}

function featureBytes({ engine: { features }, output }: Config): number {
  return output.format === 'avro'
    ? features.length * AVRO_FEATURE_BYTES
    : features.reduce((sum, { name }) => sum + name.length + JSON_FEATURE_BYTES, 0);
}

/** Opens Kafka and the first free slot of the state directory, and closes both afterwards. */
export function withPorts<T>(
  config: Config,
  probe: Probe,
  use: (ports: RuntimePorts) => Promise<T>,
): Promise<T> {
  const onRetry = ({ message }: Error): void =>
    probe.log('warn', 'retrying a Kafka request', { error: message });
  const onThrottle = (broker: string, throttleMs: number): void =>
    probe.log('warn', "Kafka's produce quota is throttling the output, so transactions are kept small", {
      broker,
      throttleMs,
    });
  return withLog({ ...config.kafka, onRetry, onThrottle }, async (log) => {
    const disk = await openDisk(config.stateDir);
    try {
      return await use({ host: NODE_HOST, log, disk, probe, ...codecPorts(config, probe) });
    } finally {
      await disk.close();
    }
  });
}

export function codecPorts(config: Config, probe: Probe): Pick<RuntimePorts, 'decoder' | 'encoder'> {
  const { topics, output, engine } = config;
  const featureNames = engine.features.map(({ name }) => name);
  const registry = registryOf(config);
  const warn = (detail: string): void => probe.log('warn', 'the input may be mapped wrongly', { detail });
  const decoders = new Map<string, TickDecoder>();
  return {
    decoder(mapping, { review, asFirstRelease } = {}) {
      const { format, ...input } = JSON.parse(mapping) as Config['input'];
      if (review)
        return createTickDecoder({ format, input, topic: topics.input, registry, review, asFirstRelease });
      const decoder =
        decoders.get(mapping) ??
        createTickDecoder({ format, input, topic: topics.input, cleanTopic: topics.clean, registry, warn });
      decoders.set(mapping, decoder);
      return decoder;
    },
    encoder: () => createOutputEncoder({ format: output.format, featureNames, topics, registry }),
  };
}
