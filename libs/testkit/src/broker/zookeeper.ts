import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { JAVA, QUICK_START, QUIET } from './java';
import { zooKeeperKafkaClasspath } from './maven';
import { type Properties, propertiesText } from './node-files';
import { freePort, LOOPBACK } from './ports';
import type { Workspace } from './workspace';

const KRAFT_ONLY = /^(process\.roles|controller\.)/;

/** Starts ZooKeeper, which the brokers wait for, and returns their configuration files. */
export async function startZooKeeper(workspace: Workspace, nodes: readonly Properties[]): Promise<string[]> {
  const write = async (name: string, properties: Properties): Promise<string> => {
    const file = join(workspace.dir, `${name}.properties`);
    await writeFile(file, propertiesText(properties));
    return file;
  };
  const clientPort = await freePort();
  const config = await write('zookeeper', {
    dataDir: join(workspace.dir, 'zookeeper'),
    clientPortAddress: LOOPBACK,
    clientPort,
    'admin.enableServer': false,
    forceSync: 'no',
  });
  const main = 'org.apache.zookeeper.server.ZooKeeperServerMain';
  const classpath = await zooKeeperKafkaClasspath();
  workspace.start('zookeeper', JAVA, ['-Xmx128m', QUIET, ...QUICK_START, '-cp', classpath, main, config]);
  return Promise.all(
    nodes.map((node, id) =>
      write(`broker-${id}`, {
        ...Object.fromEntries(Object.entries(node).filter(([name]) => !KRAFT_ONLY.test(name))),
        'advertised.listeners': String(node['advertised.listeners']).replace(/,CONTROLLER:[^,]+/, ''),
        'log.dirs': join(workspace.dir, `data-${id}`),
        'zookeeper.connect': `${LOOPBACK}:${clientPort}`,
        'zookeeper.session.timeout.ms': 60_000,
      }),
    ),
  );
}
