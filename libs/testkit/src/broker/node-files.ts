import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { copyFile, mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { runKafkaTool } from './java';
import { cacheDir, KAFKA_VERSION, writeCached } from './maven';
import { freePort, LOOPBACK } from './ports';

export type Properties = Readonly<Record<string, string | number | boolean>>;

/** One broker's ports. `advertised` differs from `client` where a proxy stands between. */
export type NodePorts = Readonly<
  Record<'advertised' | 'client' | 'internal' | 'controller' | 'sasl' | 'mutual', number>
>;

const BOOTSTRAP = 'bootstrap.checkpoint';

export async function choosePorts(wanted: number | undefined, proxied: boolean): Promise<NodePorts> {
  const [spare, hidden, internal, controller, sasl, mutual] = await Promise.all(
    Array.from({ length: 6 }, freePort),
  );
  const advertised = wanted ?? spare;
  return { advertised, client: proxied ? hidden : advertised, internal, controller, sasl, mutual };
}

/** Three or more brokers have three controllers and replicas, so any one may be down. Fewer have one of each. */
export function nodeProperties(nodes: readonly NodePorts[], id: number, secure: boolean): Properties {
  const copies = nodes.length >= 3 ? 3 : 1;
  const ports = nodes[id];
  const listeners = (client: number): string =>
    Object.entries({
      CLIENT: client,
      INTERNAL: ports.internal,
      ...(id < copies && { CONTROLLER: ports.controller }),
      ...(secure && { SASL: ports.sasl, MUTUAL: ports.mutual }),
    })
      .map(([name, port]) => `${name}://${LOOPBACK}:${port}`)
      .join();
  return {
    'node.id': id,
    'process.roles': id < copies ? 'broker,controller' : 'broker',
    'controller.quorum.voters': nodes
      .slice(0, copies)
      .map((node, voter) => `${voter}@${LOOPBACK}:${node.controller}`)
      .join(),
    'controller.listener.names': 'CONTROLLER',
    'inter.broker.listener.name': 'INTERNAL',
    listeners: listeners(ports.client),
    'advertised.listeners': listeners(ports.advertised),
    'listener.security.protocol.map':
      'CLIENT:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL:SASL_SSL,MUTUAL:SSL',
    'default.replication.factor': copies,
    'min.insync.replicas': Math.min(copies, 2),
    'offsets.topic.replication.factor': copies,
    'offsets.topic.num.partitions': nodes.length,
    'transaction.state.log.replication.factor': copies,
    'transaction.state.log.min.isr': Math.min(copies, 2),
    'transaction.state.log.num.partitions': nodes.length,
    'transaction.abort.timed.out.transaction.cleanup.interval.ms': 1000,
    'group.initial.rebalance.delay.ms': 0,
    'group.min.session.timeout.ms': 500,
    'broker.heartbeat.interval.ms': 500,
    'broker.session.timeout.ms': nodes.length > 1 ? 4000 : 9000,
    'auto.create.topics.enable': false,
    'log.cleaner.dedupe.buffer.size': 16 << 20,
    'log.index.size.max.bytes': 4 << 20,
    'num.network.threads': 2,
    'num.io.threads': 4,
  };
}

export function propertiesText(properties: Properties): string {
  return Object.entries(properties)
    .map(([name, value]) => `${name}=${String(value).replaceAll('\\', '\\\\')}\n`)
    .join('');
}

/**
 * Writes each node's configuration and formats its storage, and returns the configuration files. Kafka's
 * formatter takes a JVM and its result is the same for every node, so it runs once and is cached.
 */
export async function formatNodes(
  dir: string,
  nodes: readonly Properties[],
  formatArguments: readonly string[],
): Promise<string[]> {
  const clusterId = Buffer.concat([Buffer.of(0x40), randomBytes(15)]).toString('base64url');
  const dataDir = (id: number): string => join(dir, `data-${id}`);
  const files = nodes.map((_, id) => join(dir, `broker-${id}.properties`));
  for (const [id, node] of nodes.entries()) {
    await writeFile(files[id], propertiesText({ ...node, 'log.dirs': dataDir(id) }));
    await mkdir(dataDir(id));
  }
  const bootstrap = join(formatArguments.length > 0 ? dir : cacheDir(), `${KAFKA_VERSION}-${BOOTSTRAP}`);
  if (!existsSync(bootstrap)) {
    const format = ['format', '-t', clusterId, '-c', files[0], ...formatArguments];
    await runKafkaTool('kafka.tools.StorageTool', format);
    await writeCached(bootstrap, await readFile(join(dataDir(0), BOOTSTRAP)));
  }
  for (const id of nodes.keys()) {
    await copyFile(bootstrap, join(dataDir(id), BOOTSTRAP));
    const meta = { version: 1, 'cluster.id': clusterId, 'node.id': id };
    await writeFile(join(dataDir(id), 'meta.properties'), propertiesText(meta));
  }
  return files;
}
