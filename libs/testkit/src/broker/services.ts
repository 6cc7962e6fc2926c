import { randomBytes } from 'node:crypto';
import { type Cluster, type ClusterOptions, startCluster } from './cluster';
import { javaProblem } from './java';
import { fetchJars, kafkaClasspath } from './maven';
import { type LocalRegistry, REGISTRY_ARCHIVE, startRegistry } from './registry';

export interface Services {
  readonly cluster: Cluster;
  readonly registry: LocalRegistry;
  stop(): Promise<void>;
}

/** Downloads what is missing, and says why no broker can start here, if so. */
export async function brokerUnavailable(): Promise<string | undefined> {
  const downloadProblem = (): Promise<string | undefined> =>
    Promise.all([kafkaClasspath(), fetchJars([REGISTRY_ARCHIVE])]).then(
      () => undefined,
      (error: Error) => error.message,
    );
  return javaProblem() ?? (await downloadProblem());
}

/** A cluster and a registry, started side by side. */
export async function startServices(
  options: ClusterOptions & { registryPort?: number } = {},
): Promise<Services> {
  const starting = [startCluster(options), startRegistry({ port: options.registryPort })] as const;
  const stop = async (): Promise<void> => {
    await Promise.allSettled(starting.map(async (service) => (await service).stop()));
  };
  try {
    const [cluster, registry] = await Promise.all(starting);
    return { cluster, registry, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** The broker and registry that all `*.broker.test.ts` suites share. Name topics with `uniqueName`. */
export function sharedServices(): { brokers: string[]; registryUrl: string } {
  const { TICKSIEVE_TEST_BROKERS: brokers, TICKSIEVE_TEST_REGISTRY: registryUrl } = process.env;
  if (!brokers || !registryUrl) throw new Error('only *.broker.test.ts suites have the shared broker');
  return { brokers: brokers.split(','), registryUrl };
}

export function uniqueName(prefix: string): string {
  return `${prefix}-${randomBytes(5).toString('hex')}`;
}
