import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { EVENT_SCHEMA, featuresSchema, REJECTED_SCHEMA } from '@ticksieve/codec';
import { DEFAULT_SETTINGS } from '@ticksieve/engine';
import { fetchJars, JAVA, QUIET } from '@ticksieve/testkit';
import JARS from '../../peer/jars.json';
import { Child } from '../measure/child';
import type { Session } from '../suite';
import { HORIZON_US, MEGABYTE } from '../workload';
import type { Contender, Launch } from './contender';
import { openLab, type App, type Lab } from './lab';

const SOURCE_DIR = 'apps/bench/peer';

export interface PeerOptions {
  /** A store entry for each id, or ids on the heap and a journal of chunks in the store. */
  readonly layout: 'keyed' | 'journal';
  readonly store: 'memory' | 'rocksdb';
  /** 0 turns the store's cache off. */
  readonly cacheMb: number;
  readonly chunkTicks: number;
  readonly batchKb: number;
  readonly lingerMs: number;
  readonly pollRecords: number;
  readonly threads: number;
  readonly collector: 'Parallel' | 'G1' | 'Serial' | 'Z';
  readonly heapMb: number;
  /** 0 leaves the young generation's size to the collector. */
  readonly youngMb: number;
  /** Transactional stores, which are not wiped after a crash. */
  readonly transactional: boolean;
}

/** These settings were chosen for speed. The `tune` and `heap` suites try others. */
export const BEST_PEER: PeerOptions = {
  layout: 'journal',
  store: 'rocksdb',
  cacheMb: 16,
  chunkTicks: 16,
  batchKb: 256,
  lingerMs: 100,
  pollRecords: 1000,
  threads: 2,
  collector: 'Parallel',
  heapMb: 1536,
  youngMb: 512,
  transactional: false,
};

export function peerOptions(changes: Partial<PeerOptions> = {}): PeerOptions {
  return {
    ...BEST_PEER,
    ...(JSON.parse(process.env.BENCH_PEER ?? '{}') as Partial<PeerOptions>),
    ...changes,
  };
}

async function compile(session: Session): Promise<string> {
  const classes = join(session.scratchDir, 'peer');
  const classpath = [classes, ...(await fetchJars(JARS))].join(delimiter);
  const sources = (await readdir(SOURCE_DIR)).filter((name) => name.endsWith('.java'));
  const args = [
    '-proc:none',
    '-d',
    classes,
    '-cp',
    classpath,
    ...sources.map((name) => join(SOURCE_DIR, name)),
  ];
  await new Child(`${JAVA}c`, args).finished();
  return classpath;
}

async function schemaIds({ registry }: Lab, { topics }: App): Promise<Record<string, number>> {
  const features = featuresSchema(DEFAULT_SETTINGS.features.map(({ name }) => name));
  const register = (topic: string, schema: string): Promise<number> =>
    registry.register(`${topic}-value`, schema);
  return {
    'peer.schema.features': await register(topics.features, features),
    'peer.schema.events': await register(topics.events, EVENT_SCHEMA),
    'peer.schema.rejected': await register(topics.rejected, REJECTED_SCHEMA),
  };
}

function streamsSettings(options: PeerOptions, launch: Launch): Record<string, string | number | boolean> {
  return {
    'processing.guarantee': 'exactly_once_v2',
    'default.key.serde': 'org.apache.kafka.common.serialization.Serdes$ByteArraySerde',
    'default.value.serde': 'org.apache.kafka.common.serialization.Serdes$ByteArraySerde',
    'commit.interval.ms': launch.commitEveryMs,
    // A commit is only made between polls, so a poll must not wait longer than the interval.
    'poll.ms': launch.commitEveryMs,
    'num.stream.threads': options.threads,
    'num.standby.replicas': launch.standbys,
    'max.task.idle.ms': -1,
    'buffered.records.per.partition': 2 * options.pollRecords,
    'statestore.cache.max.bytes': options.cacheMb * MEGABYTE,
    'enable.transactional.statestores': options.transactional,
    'rocksdb.config.setter': 'RocksSettings',
    'enable.metrics.push': false,
    'send.buffer.bytes': -1,
    'receive.buffer.bytes': -1,
    'main.consumer.group.instance.id': launch.instance,
    'main.consumer.heartbeat.interval.ms': 100,
    'main.consumer.session.timeout.ms': 6000,
    'consumer.max.poll.records': options.pollRecords,
    'producer.batch.size': options.batchKb * 1024,
    'producer.linger.ms': options.lingerMs,
    'producer.max.request.size': 8 * MEGABYTE,
    'producer.buffer.memory': 64 * MEGABYTE,
    'producer.retry.backoff.ms': 1,
    'peer.layout': options.layout,
    'peer.store': options.store,
    'peer.chunk.ticks': options.chunkTicks,
    'peer.horizon.us': HORIZON_US,
  };
}

function javaFlags({ collector, heapMb, youngMb }: PeerOptions): string[] {
  return [
    `-XX:+Use${collector}GC`,
    `-Xms${heapMb}m`,
    `-Xmx${heapMb}m`,
    ...(youngMb > 0 ? [`-Xmn${youngMb}m`] : []),
    // What survives one collection is state, and lives for minutes.
    '-XX:MaxTenuringThreshold=1',
    '-XX:MetaspaceSize=128m',
    '-XX:-UseAdaptiveSizePolicy',
    '-XX:+UseTransparentHugePages',
    '-XX:+ExitOnOutOfMemoryError',
    QUIET,
  ];
}

export function kafkaStreams(session: Session, changes?: Partial<PeerOptions>): Contender {
  const options = peerOptions({ ...changes, ...(session.toy && { heapMb: 512, youngMb: 0 }) });
  return {
    name: 'Kafka Streams',
    async start(app, launch) {
      const lab = await session.shared(openLab);
      const settings = {
        'application.id': app.name,
        'bootstrap.servers': lab.brokers.join(),
        'state.dir': join(app.dir, launch.instance),
        ...Object.fromEntries(
          Object.entries(app.topics).map(([role, topic]) => [`peer.topic.${role}`, topic]),
        ),
        ...(await schemaIds(lab, app)),
        ...streamsSettings(options, launch),
      };
      const path = join(app.dir, `${launch.instance}.properties`);
      await mkdir(app.dir, { recursive: true });
      await writeFile(
        path,
        Object.entries(settings).map((setting) => `${setting.join('=')}\n`),
      );
      // RocksDB unpacks its library into the temporary directory, and a killed process leaves it there.
      const flags = [
        ...javaFlags(options),
        `-Djava.io.tmpdir=${app.dir}`,
        ...session.sized([], ['-XX:TieredStopAtLevel=1']),
      ];
      return new Child(JAVA, [...flags, '-cp', await session.shared(compile), 'Peer', path]);
    },
  };
}
