import { createOutputEncoder, createTickDecoder } from '@ticksieve/codec';
import {
  NO_CHOICE,
  repartitionTopicName,
  type Log,
  type OutputEncoder,
  type Probe,
  type RuntimePorts,
  type RuntimeSettings,
  type TickDecoder,
} from '@ticksieve/runtime';
import { openDisk } from '@ticksieve/store';
import type { Config } from '../config';
import { registryOf, withLog } from '../topics/connect';
import { alwaysStandard, namesRegistry, outputFormat, writesStandardTicks } from '../topics/formats';
import { NODE_HOST } from './node-host';
import { inputsFor, mappingSettings, mappingText } from './stored-mapping';

const FETCHES_PER_COMMIT = 4;

/** A union's branch and a double. */
const AVRO_FEATURE_BYTES = 9;
/** The longest number, and the punctuation around it and its name. */
const JSON_FEATURE_BYTES = 29;
/** The longest texts and dedup key, with every byte of the texts escaped in JSON. */
const TICK_BYTES = 6144;
/** The most that an extra field takes in JSON, with its name. */
const EXTRA_BYTES = { text: 1608, number: 96 };

export function runtimeSettings(config: Config): RuntimeSettings {
  const { partitioner, repartition, patience, dedupKey } = config.input;
  return {
    app: config.app,
    topics: config.topics,
    barsTopic: config.barsTopic,
    latestTopic: config.topics.latest,
    moreInputs: config.inputs.map(({ topic }) => topic).filter((topic) => topic !== config.topics.input),
    engine: config.engine,
    filter: config.filter,
    mapping: mappingText(config),
    identity: { 'dedup.key': JSON.stringify(dedupKey ?? []) },
    ...(partitioner === 'auto' ? { partitioner: 'murmur2', choice: NO_CHOICE } : { partitioner }),
    repartition,
    patienceMs: patience / 1000,
    emit: config.emit,
    featureBytes: featureBytes(config),
    tickBytes: alwaysStandard(config) || config.inputs.length > 1 ? tickBytes(config) : 0,
    commitEveryMs: config.commitEveryMs,
    commitMinIntervalMs: config.commitMinIntervalMs,
    retireAfterMs: config.retireAfterUs / 1000,
    idleEveryMs: config.idleEveryUs / 1000,
    dedupMemoryBytes: config.budget.dedupBytes,
    windowMemoryBytes: config.budget.windowBytes,
    standbys: config.standbys,
    instanceId: config.instanceId,
    tuning: { sessionTimeoutMs: config.sessionTimeoutMs, producerPerPartition: config.commitPerPartition },
  };
}

function tickBytes({ engine: { extra = [] } }: Config): number {
  return extra.reduce((sum, { type }) => sum + EXTRA_BYTES[type], TICK_BYTES);
}

function featureBytes(config: Config): number {
  const { features } = config.engine;
  return config.output.format !== 'json' && namesRegistry(config)
    ? features.length * AVRO_FEATURE_BYTES
    : features.reduce((sum, { name }) => sum + name.length + JSON_FEATURE_BYTES, 0);
}

/** Opens Kafka and the first free slot of the state directory, and closes both afterwards. */
export function withPorts<T>(
  config: Config,
  probe: Probe,
  use: (ports: RuntimePorts) => Promise<T>,
): Promise<T> {
  const onRetry = ({ message }: Error, routine: boolean): void =>
    probe.log(routine ? 'debug' : 'warn', 'retrying a Kafka request', { error: message });
  const onNotice = (detail: string): void =>
    probe.log('info', 'a topic was created with other settings', { detail });
  const onThrottle = (broker: string, throttleMs: number): void =>
    probe.log('warn', "Kafka's produce quota is throttling the output, so transactions are kept small", {
      broker,
      throttleMs,
    });
  // A few fetches for each commit are enough, and each costs both sides a turn.
  const fetchPauseMs = Math.floor(config.commitMinIntervalMs / FETCHES_PER_COMMIT);
  return withLog({ ...config.kafka, fetchPauseMs, onRetry, onNotice, onThrottle }, async (log) => {
    const disk = await openDisk(config.stateDir);
    try {
      return await use({
        host: NODE_HOST,
        log,
        disk,
        probe,
        ...codecPorts(config, probe),
        mappingSettings,
        encoder: () => openEncoder(log, config, probe),
      });
    } finally {
      await disk.close();
    }
  });
}

export function codecPorts(
  config: Config,
  probe: Probe,
  {
    registers = true,
    warn = (detail: string): void => probe.log('warn', 'the input may be mapped wrongly', { detail }),
  } = {},
): Pick<RuntimePorts, 'decoder'> {
  const { app, topics } = config;
  const registry = registryOf(config);
  const decoders = new Map<string, TickDecoder>();
  return {
    decoder(mapping, { review, asFirstRelease } = {}) {
      const options = {
        ...inputsFor(mapping, config),
        registry,
        repartitionTopic: repartitionTopicName(app),
      };
      if (review) return createTickDecoder({ ...options, review, asFirstRelease, readsClean: topics.clean });
      // Standard ticks have a schema of their own, beside which the registry would refuse the inputs' schemas.
      const cleanTopic = registers && !alwaysStandard(config) ? topics.clean : undefined;
      const decoder = decoders.get(mapping) ?? createTickDecoder({ ...options, cleanTopic, warn });
      decoders.set(mapping, decoder);
      return decoder;
    },
  };
}

async function openEncoder(log: Log, config: Config, probe: Probe): Promise<OutputEncoder> {
  const { topics, engine, input, output } = config;
  const format = await outputFormat(log, config);
  const standard = await writesStandardTicks(config, format);
  if (format === 'json' && output.format === 'auto')
    probe.log('info', 'the output is JSON, as the app began without a registry', {
      setting: 'output.format',
    });
  return createOutputEncoder({
    format,
    featureNames: engine.features.map(({ name }) => name),
    carry: config.carry,
    topics,
    barsTopic: config.barsTopic,
    latestTopic: topics.latest,
    registry: registryOf(config),
    clean: standard ? { topic: topics.clean, input, extra: engine.extra } : undefined,
  });
}
