import { delimiter } from 'node:path';
import { moveLeaders, withAdmin } from './admin';
import { compileJava, JAVA, javaProblem, QUICK_START, QUIET } from './java';
import { kafkaClasspath, zooKeeperKafkaClasspath } from './maven';
import { choosePorts, formatNodes, type NodePorts, nodeProperties, type Properties } from './node-files';
import { isPortFree, LOOPBACK } from './ports';
import { FaultProxy, type Saboteur } from './proxy';
import { prepareSecurity, type Security } from './security';
import { type Server, Workspace } from './workspace';
import { startZooKeeper } from './zookeeper';

export interface ClusterOptions {
  /** Default 1. With three or more, any one may be down. */
  readonly brokers?: number;
  /** The brokers' client ports. The default is free ones. */
  readonly ports?: readonly number[];
  readonly heapMb?: number;
  /** `throughput` keeps the JVM's optimising compiler and default collector, for benchmarks. */
  readonly tuning?: 'quick-start' | 'throughput';
  /** Adds TLS, SASL and ACLs on further listeners. */
  readonly secure?: boolean;
  /** Routes clients through proxies in this process, for `cutConnections` and `saboteur`. */
  readonly proxied?: boolean;
  /** Kafka 3.9 with ZooKeeper, in place of Kafka 4. It cannot be `secure`. */
  readonly zooKeeper?: boolean;
  /** Java source files for the brokers' class path, such as a policy that `properties` names. */
  readonly plugins?: readonly string[];
  readonly properties?: Properties;
}

/** Real Apache Kafka on loopback. A broker's number is its node id and its place in `brokers`. */
export class Cluster {
  saboteur: Saboteur | undefined;
  readonly #options: ClusterOptions;
  readonly #nodes: readonly NodePorts[];
  readonly #workspace = new Workspace();
  readonly #servers = new Map<number, Server>();
  readonly #proxies: FaultProxy[] = [];
  #classpath = '';
  #configFiles: string[] = [];
  #security: Security | undefined;

  private constructor(options: ClusterOptions, nodes: readonly NodePorts[]) {
    this.#options = options;
    this.#nodes = nodes;
  }

  static async start(options: ClusterOptions = {}): Promise<Cluster> {
    const problem = javaProblem();
    if (problem) throw new Error(problem);
    for (const port of options.ports ?? []) {
      if (!(await isPortFree(port))) throw new Error(`port ${port} is in use; stop what listens there`);
    }
    const nodes = await Promise.all(
      Array.from({ length: options.brokers ?? 1 }, (_, id) =>
        choosePorts(options.ports?.[id], options.proxied ?? false),
      ),
    );
    const cluster = new Cluster(options, nodes);
    try {
      await cluster.#boot();
    } catch (error) {
      await cluster.stop();
      throw error;
    }
    return cluster;
  }

  get brokers(): string[] {
    return this.#addresses('advertised');
  }

  get security(): Security {
    if (!this.#security) throw new Error('start the cluster with `secure`');
    return this.#security;
  }

  pid(broker = 0): number {
    return this.#servers.get(broker)?.pid ?? NaN;
  }

  /** SIGTERM hands its partitions over first. */
  async kill(broker: number, signal: NodeJS.Signals = 'SIGKILL'): Promise<void> {
    const server = this.#servers.get(broker);
    this.#servers.delete(broker);
    await server?.kill(signal);
  }

  /** Kills it if it runs, and resolves once it serves again from the same data. */
  async restart(broker: number): Promise<void> {
    await this.kill(broker);
    await this.#launch(broker);
  }

  /** Coordinators move with `__consumer_offsets` and `__transaction_state`. */
  moveLeaders(topic: string): Promise<void> {
    const direct = this.#addresses('internal').filter((_, id) => this.#servers.has(id));
    return moveLeaders(direct, topic);
  }

  cutConnections(): void {
    if (!this.#options.proxied) throw new Error('start the cluster with `proxied`');
    for (const proxy of this.#proxies) proxy.cut();
  }

  /** Deletes the data too. */
  async stop(): Promise<void> {
    for (const proxy of this.#proxies) proxy.close();
    await this.#workspace.remove();
  }

  #addresses(listener: keyof NodePorts): string[] {
    return this.#nodes.map((node) => `${LOOPBACK}:${node[listener]}`);
  }

  async #boot(): Promise<void> {
    const { dir } = this.#workspace;
    const secure = this.#options.secure ? await prepareSecurity(dir) : undefined;
    this.#security = secure && {
      ...secure.credentials,
      saslBrokers: this.#addresses('sasl'),
      mutualTlsBrokers: this.#addresses('mutual'),
    };
    const properties = this.#nodes.map((_, id) => ({
      ...nodeProperties(this.#nodes, id, secure !== undefined),
      ...secure?.properties,
      ...this.#options.properties,
    }));
    const { zooKeeper, plugins } = this.#options;
    const jars = await (zooKeeper ? zooKeeperKafkaClasspath() : kafkaClasspath());
    this.#classpath = jars + delimiter + dir;
    this.#configFiles = await (zooKeeper
      ? startZooKeeper(this.#workspace, properties)
      : formatNodes(dir, properties, secure?.formatArguments ?? []));
    if (plugins) await compileJava(plugins, jars, dir);
    for (const [id, node] of this.#options.proxied ? this.#nodes.entries() : []) {
      const proxy = new FaultProxy(node.client, (bytes) => this.saboteur?.(bytes.readInt16BE(0), bytes, id));
      this.#proxies.push(proxy);
      await proxy.listen(node.advertised);
    }
    await Promise.all(this.#nodes.map((_, id) => this.#launch(id)));
  }

  async #launch(id: number): Promise<void> {
    const { heapMb = 512, tuning = 'quick-start' } = this.#options;
    const flags = [`-Xmx${heapMb}m`, QUIET, ...(tuning === 'quick-start' ? QUICK_START : [])];
    const args = [...flags, '-cp', this.#classpath, 'kafka.Kafka', this.#configFiles[id]];
    const server = this.#workspace.start(`broker-${id}`, JAVA, args);
    this.#servers.set(id, server);
    await server.until(async () => {
      const { brokers } = await withAdmin([this.#addresses('internal')[id]], (admin) =>
        admin.describeCluster(),
      );
      return [...this.#servers.keys()].every((living) => brokers.some(({ nodeId }) => nodeId === living));
    });
  }
}

export function startCluster(options?: ClusterOptions): Promise<Cluster> {
  return Cluster.start(options);
}
